//go:build !race

package memory

import (
	"math/rand/v2"
	"os"
	"testing"
)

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

	if resident := budget.pool.mapped - budget.pool.discarded; resident > limit+idleSlack {
		t.Fatalf("%d bytes are resident", resident)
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
	budget.MakeRoom(limit / 2)
	if mapped := budget.pool.mapped; mapped != limit/2+idleSlack {
		t.Errorf("%d bytes are mapped after making room for half the budget", mapped)
	}
	const step = 1 << 10
	for range limit / step {
		if err := account.Reserve(step); err != nil {
			t.Fatal(err)
		}
	}
	if mapped := budget.pool.mapped; mapped > 2*slabSize {
		t.Errorf("%d bytes stay mapped", mapped)
	}
}

func TestHolesAndTheHeapStayWithinTheBudget(t *testing.T) {
	const limit, rounds, sizes = 32 << 20, 40, 7
	budget := NewBudget(limit)
	account := budget.NewAccount("a test")
	random := rand.New(rand.NewPCG(1, 2))
	var blocks [][]byte
	for round := range rounds {
		heap := random.Int64N(budget.Free())
		if err := account.Reserve(heap); err != nil {
			t.Fatal(err)
		}
		size := os.Getpagesize() << random.IntN(sizes)
		for budget.Free() >= int64(size) {
			block, err := account.Alloc(size)
			if err != nil {
				t.Fatal(err)
			}
			block[0] = 1
			blocks = append(blocks, block)
		}
		if total := budget.pool.mapped - budget.pool.discarded + heap; total > limit+idleSlack {
			t.Fatalf("round %d: the pool and the heap have %d bytes", round, total)
		}
		account.Release(heap)
		random.Shuffle(len(blocks), func(i, j int) { blocks[i], blocks[j] = blocks[j], blocks[i] })
		kept := len(blocks) / 8
		for _, block := range blocks[kept:] {
			if block[0] != 1 {
				t.Fatalf("round %d: a block lost its contents", round)
			}
			account.Free(block)
		}
		blocks = blocks[:kept]
	}
	account.Close()
	budget.Trim()
	if p := &budget.pool; p.mapped != 0 || p.discarded != 0 || p.idle.Load() != 0 {
		t.Errorf("%d bytes are mapped, %d discarded and %d idle", p.mapped, p.discarded, p.idle.Load())
	}
}
