// Package cache keeps the rows of queries on disk, so that they are computed once.
//
// # Rows and holds
//
// Whatever is kept, be it for CACHE TABLE, persist(), checkpoint() or a large local relation, is [Rows]: Parquet files
// in a folder of their own under the scratch folder. They take no memory while no query reads them. An engine's one
// [Store] owns them all, and counts the holds on each. A [Draft] writes them and returns them with one hold, and the
// last release removes the files. Whoever may read them later has a hold: a cache, a running query, a view or a
// DataFrame's step over a checkpoint, and the session that made the checkpoint.
//
// # Caches
//
// A checkpoint is only its rows, and cannot be computed again. A cache is an [Entry] in a session's [Set]: a tree
// under a key, and the rows of that tree once a query has needed them. The binder turns each syntax.Cached whose key is
// in the set into a plan.Cached, and [Set.Substitute] replaces that by a scan of the rows just before the plan runs.
// CACHE TABLE is the same, with a name by which the binder's catalog finds the entry.
//
// A cache is a snapshot. It is computed again only when a [Refresher] is told of a change to something among its
// [Dependencies], and it ends when a table or a view among them is dropped.
//
// Everything here but a Draft and Dependencies is safe for concurrent use. A Set's lock is taken before the Store's.
package cache

import (
	"sync"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Store owns the kept rows of all an engine's sessions.
type Store struct {
	scratch string
	format  format.Format

	// mu guards the fields below, and the holders of all rows. No lock is taken and no file is touched under it.
	mu     sync.Mutex
	lastID int64
	rows   map[int64]*Rows
}

// NewStore returns a store whose files are under a scratch folder. It makes nothing there until rows are written.
func NewStore(scratch string, files format.Format) *Store {
	return &Store{scratch: scratch, format: files, rows: map[int64]*Rows{}}
}

// Rows are the kept result of a query. They never change, and their files stay while they have a hold.
type Rows struct {
	ID     int64 // for a syntax.Kept
	Table  *dataset.Table
	Fields []types.Field // what the table's stand for

	store   *Store
	folder  catalog.Change
	holders int
}

// add gives new rows their id and their first hold.
func (s *Store) add(rows *Rows) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	rows.ID = s.lastID
	rows.store = s
	rows.holders = 1
	s.rows[rows.ID] = rows
}

// Find returns the rows with an id. It takes no hold, so they may be gone by the time that the caller asks for one.
func (s *Store) Find(id int64) (*Rows, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rows := s.rows[id]
	if rows == nil {
		return nil, released()
	}
	return rows, nil
}

func released() error {
	return sqlerr.CheckpointRDDBlockIDNotFound.New(
		"the rows of a checkpoint or a local relation have been released; compute them again")
}

// TryHold adds a hold, unless the rows are gone. It cannot fail while the caller knows of another hold.
func (r *Rows) TryHold() bool {
	r.store.mu.Lock()
	defer r.store.mu.Unlock()
	if r.holders == 0 {
		return false
	}
	r.holders++
	return true
}

// Release gives up one hold, and removes the files if it was the last.
func (r *Rows) Release() {
	r.store.mu.Lock()
	r.holders--
	isLast := r.holders == 0
	if isLast {
		delete(r.store.rows, r.ID)
	}
	r.store.mu.Unlock()
	if isLast {
		r.folder.Abort()
	}
}

// Holders returns how many holds there are.
func (r *Rows) Holders() int {
	r.store.mu.Lock()
	defer r.store.mu.Unlock()
	return r.holders
}

// Bytes returns the size of the files.
func (r *Rows) Bytes() int64 { return r.Table.Bytes() }

// Holds are one hold on each of some rows. Their owner releases them once.
type Holds []*Rows

// Hold takes a hold on all of the rows or, if some are gone, on none.
func Hold(all []*Rows) (Holds, error) {
	var holds Holds
	for _, rows := range all {
		if !rows.TryHold() {
			holds.Release()
			return nil, released()
		}
		holds = append(holds, rows)
	}
	return holds, nil
}

// Release gives up the holds.
func (h Holds) Release() {
	for _, rows := range h {
		rows.Release()
	}
}
