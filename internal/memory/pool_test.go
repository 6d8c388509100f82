//go:build !race

package memory

import "testing"

func TestDiscardingHolesLeavesLiveBlocksWhole(t *testing.T) {
	const limit, blockSize, keptEvery = 16 << 20, 64 << 10, 16
	budget := NewBudget(limit)
	defer budget.Trim()
	account := budget.NewAccount("a test")
	defer account.Close()
	alloc := func(n int) []byte {
		block, err := account.Alloc(n)
		if err != nil {
			t.Fatal(err)
		}
		return block
	}
	var blocks [][]byte
	for range limit / blockSize {
		block := alloc(blockSize)
		poison(block)
		blocks = append(blocks, block)
	}
	for i, block := range blocks {
		if i%keptEvery != 0 {
			account.Free(block)
		}
	}
	alloc(limit / 2) // No slab is wholly free.

	for _, hole := range budget.pool.free[orderOf(blockSize)] {
		if !hole.slab.isDiscarded[hole.unit] {
			t.Fatal("a hole keeps its pages")
		}
	}
	for i := 0; i < len(blocks); i += keptEvery {
		if block := blocks[i]; block[0] == 0 || block[len(block)-1] == 0 {
			t.Fatalf("block %d lost its contents", i)
		}
	}
}

func TestIdleSlabsMakeWayForTheHeap(t *testing.T) {
	const limit = 32 << 20
	budget := NewBudget(limit)
	defer budget.Trim()
	account := budget.NewAccount("a test")
	for range limit / slabSize {
		if _, err := account.Alloc(slabSize); err != nil {
			t.Fatal(err)
		}
	}
	account.Close()
	if err := account.Reserve(limit); err != nil {
		t.Fatal(err)
	}
	if mapped := budget.pool.mapped; mapped > 2*slabSize {
		t.Errorf("%d bytes stay mapped", mapped)
	}
}
