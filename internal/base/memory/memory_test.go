package memory

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestBudgetRefusesWhatPassesItsLimit(t *testing.T) {
	budget := NewBudget(1000)
	account := budget.NewAccount("the test")
	if err := account.Reserve(600); err != nil {
		t.Fatal(err)
	}
	for _, n := range []int64{401, math.MaxInt64} {
		if err := account.Reserve(n); !IsExceeded(err) || !strings.Contains(err.Error(), "the test needs") {
			t.Errorf("reserving %d: %v", n, err)
		}
	}
	if _, err := account.Alloc(1); !IsExceeded(err) {
		t.Errorf("allocating a block: %v", err)
	}
	account.Release(100)
	if account.Used() != 500 || account.Peak() != 600 || budget.Free() != 500 {
		t.Errorf("used %d, peak %d, free %d", account.Used(), account.Peak(), budget.Free())
	}
}

func TestAllocReservedNeedsNoMoreOfTheBudget(t *testing.T) {
	budget := NewBudget(4096)
	defer budget.Trim()
	account := budget.NewAccount("the test")
	if err := account.Reserve(int64(BlockSize(3000))); err != nil {
		t.Fatal(err)
	}
	block, err := account.AllocReserved(3000)
	if account.Free(block); err != nil || len(block) != 3000 || budget.Used() != 0 {
		t.Errorf("got %d bytes, %v, and %d stay used", len(block), err, budget.Used())
	}
}

// holder gives up 100 bytes each time that it is asked.
type holder struct {
	account *Account
	err     error
}

func (h *holder) Reclaim(int64) (bool, error) {
	if h.err != nil || h.account.Used() == 0 {
		return false, h.err
	}
	h.account.Release(100)
	return true, nil
}

func TestReclaimersAreAskedNewestFirst(t *testing.T) {
	budget := NewBudget(1000)
	older, newer := &holder{account: budget.NewAccount("older")}, &holder{account: budget.NewAccount("newer")}
	for _, h := range []*holder{older, newer} {
		if err := h.account.Reserve(500); err != nil {
			t.Fatal(err)
		}
		budget.AddReclaimer(h)
	}
	account := budget.NewAccount("the test")
	if err := account.Reserve(1001); !IsExceeded(err) || budget.Used() != 1000 {
		t.Errorf("a hopeless charge gave %v and left %d used", err, budget.Used())
	}
	if err := account.Reserve(650); err != nil || newer.account.Used() != 0 || older.account.Used() != 300 {
		t.Errorf("%v; the holders have %d and %d", err, older.account.Used(), newer.account.Used())
	}
	older.err = errors.New("the disk is full")
	if err := account.Reserve(100); !errors.Is(err, older.err) {
		t.Errorf("with a failing reclaimer: %v", err)
	}
	budget.RemoveReclaimer(older)
	if err := account.Reserve(100); !IsExceeded(err) {
		t.Errorf("with no reclaimer left: %v", err)
	}
}

func TestBlocksNeverOverlapAndAllComeBack(t *testing.T) {
	budget := NewBudget(1 << 30)
	var group sync.WaitGroup
	for seed := range 4 {
		group.Go(func() { churn(t, budget.NewAccount("the test"), seed) })
	}
	group.Wait()
	if budget.Trim(); budget.Used() != 0 || budget.pool.mapped != 0 {
		t.Errorf("%d bytes are used and %d mapped", budget.Used(), budget.pool.mapped)
	}
}

func churn(t *testing.T, account *Account, seed int) {
	defer account.Close()
	rng := rand.New(rand.NewPCG(uint64(seed), 0))
	var held [][]byte
	for step := range 400 {
		if len(held) > rng.IntN(40) {
			i := rng.IntN(len(held))
			if block := held[i]; bytes.Count(block, block[:1]) != len(block) {
				t.Error("a block was written by another holder")
			}
			account.Free(held[i][:0])
			held = slices.Delete(held, i, i+1)
			continue
		}
		n := rng.IntN(1 << rng.IntN(23))
		block, err := account.Alloc(n)
		if err != nil || len(block) != n || cap(block) != BlockSize(n) || address(block)%16 != 0 {
			t.Errorf("asked for %d, got %d of %d, %v", n, len(block), cap(block), err)
			return
		}
		block = block[:cap(block)]
		block[0] = byte(step*4 + seed)
		for filled := 1; filled < len(block); filled *= 2 {
			copy(block[filled:], block[:filled])
		}
		held = append(held, block)
	}
}

func TestFreeingAForeignBlockPanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	NewBudget(1).NewAccount("the test").Free(make([]byte, 8))
}

func TestGrowKeepsValuesAndZeroesTheRest(t *testing.T) {
	budget := NewBudget(64 << 10)
	defer budget.Trim()
	account := budget.NewAccount("the test")
	var values []int64
	var err error
	for err == nil {
		n := len(values)
		if values, err = Grow(account, values, n+1); err == nil {
			values[n] += int64(n) + 1
		}
	}
	for i, value := range values {
		if value != int64(i)+1 {
			t.Fatalf("value %d is %d", i, value)
		}
	}
	if Free(account, values); !IsExceeded(err) || len(values) != 4096 || budget.Used() != 0 {
		t.Errorf("stopped at %d values with %v, and %d bytes stay used", len(values), err, budget.Used())
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "-1": -1, "12b": 12, "64MB": 64 << 20, " 64 m ": 64 << 20, "2GiB": 2 << 30, "8191p": 8191 << 50} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("ParseSize(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "MB", "1.5g", "1x", "1bb", "8192p", "99999999999999999999"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("ParseSize(%q) = %d", text, got)
		}
	}
	for n, want := range map[int64]string{0: "0 B", 1023: "1023 B", 1536: "1.5 KiB", 572 << 20: "572.0 MiB", math.MaxInt64: "8.0 EiB"} {
		if got := FormatSize(n); got != want {
			t.Errorf("FormatSize(%d) = %q, want %q", n, got, want)
		}
	}
}
