package dataset

import (
	"sync"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/storage"
)

// Files is one query's way to its tables of files. It counts the memory of their lists, and is safe for concurrent use.
type Files struct {
	access *format.Access
	budget int64 // of the query; 0 if it is not known

	mu       sync.Mutex
	lists    map[*spill.Buffer]int64 // the memory of each FileList that it reads, by its records
	listings map[*File]int64         // that of the Files of each other table, by the first
}

// NewFiles returns a handle on the store's files.
func NewFiles(store storage.Store) *Files {
	return &Files{access: format.NewAccess(store), lists: map[*spill.Buffer]int64{}, listings: map[*File]int64{}}
}

// Within lets f, which must not be in use yet, keep as many footers as suit a query that has so much memory.
func (f *Files) Within(budget int64) *Files {
	f.budget = budget
	f.access.SetBudget(budget)
	return f
}

// OnAnotherMachine says that the tables to be read were listed elsewhere, as a cluster's driver does for its workers.
// It returns f, and must come before any other use of it.
func (f *Files) OnAnotherMachine() *Files {
	f.access.SetListedElsewhere()
	return f
}

// Charge charges the account for the lists of files that the query holds, and for the footers that are kept.
// If the budget has no room for the footers, it forgets them.
func (f *Files) Charge(account *memory.Account) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if lists := f.listBytes() + f.listingBytes(); lists > 0 {
		if err := account.Reserve(lists); err != nil {
			return err
		}
	}
	return f.access.ChargeFooters(account)
}
