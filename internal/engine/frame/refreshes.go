package frame

import (
	"sync"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// Refreshes pass a session's writes of tables on to the listings of its DataFrames.
//
// In Spark, the DataFrames that are made from a table between two of the session's writes share one list of its files.
// The next write, or REFRESH TABLE, updates that list and gives later DataFrames a new one. So a DataFrame sees one
// write, and then keeps its files, unless a cache that reads it is refreshed. ANALYZE TABLE gives later DataFrames
// a new list too, but leaves the old one as it is.
type Refreshes struct {
	growth *growth

	// mu guards pending. No lock is taken under it.
	mu      sync.Mutex
	pending map[catalog.Name]*refresh // only for tables that a DataFrame has read since their last one
}

// A refresh is the session's next write or refresh of a table.
type refresh struct {
	// outcome is nil until it has happened.
	outcome atomic.Pointer[refreshOutcome]
}

type refreshOutcome struct {
	// files are the table's just afterwards, or nil if DataFrames go on to follow the table.
	files *dataset.Table
	// hidesOutsideWrites keeps from DataFrames the files that other programs have added.
	hidesOutsideWrites bool
}

// A Lister returns the present files of a table, or nil if DataFrames are to follow it.
type Lister func() *dataset.Table

// Update gives the DataFrames that have seen no write of a table its present files, to keep.
// It calls list only if there are any.
func (r *Refreshes) Update(name catalog.Name, list Lister) { r.finish(name, list, false) }

// Freeze has the DataFrames that have seen no write of a table keep the files that they have.
func (r *Refreshes) Freeze(name catalog.Name, list Lister) { r.finish(name, list, true) }

// MarkStale has the DataFrames that have seen no write of a table follow it from now on.
func (r *Refreshes) MarkStale(name catalog.Name) {
	r.finish(name, func() *dataset.Table { return nil }, false)
}

func (r *Refreshes) finish(name catalog.Name, list Lister, hidesOutsideWrites bool) {
	r.mu.Lock()
	awaited := r.pending[name]
	delete(r.pending, name)
	r.mu.Unlock()
	if awaited == nil {
		return
	}
	files := list()
	if files != nil {
		r.growth.add(len(files.Files) * bytesPerFile)
	}
	awaited.outcome.Store(&refreshOutcome{files: files, hidesOutsideWrites: hidesOutsideWrites})
}

// next returns the coming refresh of a table.
func (r *Refreshes) next(name catalog.Name) *refresh {
	r.mu.Lock()
	defer r.mu.Unlock()
	return recordOnce(&r.pending, name, &refresh{})
}
