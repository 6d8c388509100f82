// Package memory holds queries to one budget.
//
// Whatever grows with the data is charged to an [Account] before it is allocated, and any
// charge can fail. Bulk data lives in blocks outside the Go heap, on huge pages where the
// system has them: the garbage collector never scans it, and freed blocks are reused at once.
package memory

import (
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/sqlerr"
)

// ExceededCondition is the error condition of a charge that the budget refuses.
const ExceededCondition = "MEMORY_BUDGET_EXCEEDED"

// A Budget is the memory that all queries of an engine share. It is safe for concurrent use.
type Budget struct {
	limit int64
	used  atomic.Int64
	pool  pool
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) *Budget {
	return &Budget{limit: limit, pool: newPool(limit)}
}

// Limit returns the size of the budget.
func (b *Budget) Limit() int64 { return b.limit }

// Used returns the bytes now reserved.
func (b *Budget) Used() int64 { return b.used.Load() }

// Trim returns the blocks that are kept for reuse to the system.
func (b *Budget) Trim() { b.pool.trim() }

// NewAccount opens an account. Errors say that the memory was wanted for purpose: "the join's hash table".
func (b *Budget) NewAccount(purpose string) *Account {
	return &Account{budget: b, purpose: purpose}
}

func (b *Budget) reserve(n int64, purpose string) error {
	for {
		used := b.used.Load()
		if n > b.limit-used {
			return sqlerr.New(ExceededCondition,
				"%s needs %s more, and %s of the %s memory budget is in use; raise --memory or lower --threads",
				purpose, FormatSize(n), FormatSize(used), FormatSize(b.limit))
		}
		if b.used.CompareAndSwap(used, used+n) {
			return nil
		}
	}
}

func (b *Budget) release(n int64) { b.used.Add(-n) }
