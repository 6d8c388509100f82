// Package memory holds queries to one budget.
//
// Whatever grows with the data is charged to an [Account] before it is allocated, and any
// charge can fail. Bulk data lives in blocks outside the Go heap, on huge pages where the
// system has them: the garbage collector never scans it, and freed blocks are reused at once.
package memory

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// A Budget is the memory that all queries of an engine share. It is safe for concurrent use.
type Budget struct {
	limit int64
	used  atomic.Int64
	pool  pool
	heap  heapCharge
	gate  func() error

	mu         sync.Mutex // held while reclaiming
	reclaimers []Reclaimer
}

// A Reclaimer holds memory that it can move to disk, on any goroutine and at any time.
type Reclaimer interface {
	// Reclaim frees about n bytes if it can, and reports whether it freed any. It must not charge the budget.
	Reclaim(n int64) (freed bool, err error)
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) *Budget {
	return &Budget{limit: limit, pool: newPool()}
}

// SetGate makes the budget, which must not be in use yet, call the gate before each charge, which fails with its error.
// There a test can refuse the charge, cancel the query, or force a spill with ReclaimAll.
func (b *Budget) SetGate(gate func() error) { b.gate = gate }

// ReclaimAll moves to disk all that can be moved.
func (b *Budget) ReclaimAll() (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for freed := true; freed && err == nil; {
		freed, err = b.reclaim(b.limit)
	}
	return err
}

// Limit returns the size of the budget.
func (b *Budget) Limit() int64 { return b.limit }

// Used returns the bytes now reserved.
func (b *Budget) Used() int64 { return b.used.Load() }

// Trim returns the blocks that are kept for reuse to the system.
func (b *Budget) Trim() { b.pool.trim() }

// MakeRoom returns blocks that wait for reuse to the system, so that the Go heap
// can grow by n bytes that are charged only afterwards.
func (b *Budget) MakeRoom(n int64) { b.pool.fit(max(b.Free()-n, 0)) }

// trimIdle keeps the memory that waits for reuse within the part of the budget that nothing is charged for.
func (b *Budget) trimIdle() {
	free := b.Free()
	b.pool.fit(free)
	b.heap.fit(free-b.pool.idle.Load(), allowedGarbage(b.limit))
}

// NewAccount opens an account. Errors say that the memory was wanted for purpose: "the join's hash table".
func (b *Budget) NewAccount(purpose string) *Account {
	return &Account{budget: b, purpose: purpose}
}

// AddReclaimer makes r the first to be asked for memory when the budget runs out. The newest
// holder goes first because its data will be read last.
func (b *Budget) AddReclaimer(r Reclaimer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reclaimers = append(b.reclaimers, r)
}

// RemoveReclaimer undoes AddReclaimer. When it returns, r is not being called.
func (b *Budget) RemoveReclaimer(r Reclaimer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reclaimers = slices.DeleteFunc(b.reclaimers, func(other Reclaimer) bool { return other == r })
}

// Free returns the bytes that can be reserved without anything being moved to disk.
func (b *Budget) Free() int64 { return b.limit - b.used.Load() }

// IsExceeded reports whether err is the budget's refusal of a charge.
func IsExceeded(err error) bool { return sqlerr.Is(err, sqlerr.MemoryBudgetExceeded) }

func (b *Budget) reserve(n int64, purpose string) error {
	if b.gate != nil {
		if err := b.gate(); err != nil {
			return err
		}
	}
	if b.tryReserve(n) {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for freed := n <= b.limit; freed; {
		if b.tryReserve(n) {
			return nil
		}
		var err error
		if freed, err = b.reclaim(n - b.Free()); err != nil {
			return err
		}
	}
	if b.tryReserve(n) { // A holder may have spilled by itself in the meantime.
		return nil
	}
	return sqlerr.MemoryBudgetExceeded.New(
		"%s needs %s more, and %s of the %s memory budget is in use; raise --memory or lower --threads",
		purpose, FormatSize(n), FormatSize(b.Used()), FormatSize(b.limit))
}

func (b *Budget) tryReserve(n int64) bool {
	for {
		used := b.used.Load()
		if n > b.limit-used {
			return false
		}
		if b.used.CompareAndSwap(used, used+n) {
			return true
		}
	}
}

func (b *Budget) reclaim(n int64) (bool, error) {
	for _, r := range slices.Backward(b.reclaimers) {
		if freed, err := r.Reclaim(n); freed || err != nil {
			return freed, err
		}
	}
	return false, nil
}

func (b *Budget) release(n int64) { b.used.Add(-n) }
