package cache

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/dovetail/dovetail/internal/engine/frame"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// A Set is a session's cached DataFrames, views and tables.
type Set struct {
	// mu guards the fields below, and the unexported ones of each entry. It is never held while rows are computed.
	mu      sync.Mutex
	entries map[string]*Entry // by key
	closed  bool
}

// An Entry is one cache. Its exported fields never change once it is in a set.
type Entry struct {
	Key   string
	Tree  syntax.Relation // has a syntax.Cached of the key in it
	Level any             // what the user asked for, which is only reported back

	// Only the entry of CACHE TABLE has a name, and a step that records what the name meant.
	Name catalog.Name
	Step *frame.Step

	dependencies *Dependencies
	holds        Holds // on the checkpoints that the tree reads
	rows         *Rows // held; nil until a query has needed them
	generation   int   // counts refreshes
}

// Compute runs the tree of an entry. It returns the rows with a hold for the caller, and what they were computed from.
// They are nil if the entry has ended meanwhile.
type Compute func(context.Context, *Entry) (*Rows, *Dependencies, error)

// NewSet returns an empty set, which the caller must close.
func NewSet() *Set { return &Set{entries: map[string]*Entry{}} }

// Add starts a cache, unless there is one of its key. The dependencies are those of one binding of its tree.
func (s *Set) Add(entry *Entry, dependencies *Dependencies) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries[entry.Key] != nil || s.closed {
		return nil
	}
	holds, err := dependencies.HoldRows()
	if err != nil {
		return err
	}
	entry.holds = holds
	entry.dependencies = dependencies
	s.entries[entry.Key] = entry
	return nil
}

// Find returns the entry of a key, or nil.
func (s *Set) Find(key string) *Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries[key]
}

// Named returns the entry that CACHE TABLE has made for a name, or nil.
func (s *Set) Named(name catalog.Name) *Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range s.entries {
		if entry.Step != nil && entry.Name == name {
			return entry
		}
	}
	return nil
}

// Keys returns those of all entries.
func (s *Set) Keys() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.entries))
}

// Fill computes an entry's rows now, unless it has them. If that fails, the cache ends.
func (s *Set) Fill(ctx context.Context, entry *Entry, compute Compute) error {
	rows, err := s.load(ctx, entry, compute)
	if err != nil {
		s.Remove(entry)
		return err
	}
	if rows != nil {
		rows.Release()
	}
	return nil
}

// load returns an entry's rows with a hold for the caller. They are nil if the entry has ended, and if they are
// missing and compute is nil.
func (s *Set) load(ctx context.Context, entry *Entry, compute Compute) (*Rows, error) {
	rows, generation := s.holdRows(entry)
	if rows != nil || compute == nil {
		return rows, nil
	}
	rows, dependencies, err := compute(ctx, entry)
	if err != nil || rows == nil {
		return nil, err
	}
	return s.offer(entry, generation, rows, dependencies), nil
}

// holdRows returns an entry's rows, held, or nil if it has none.
func (s *Set) holdRows(entry *Entry) (rows *Rows, generation int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if entry.rows != nil {
		entry.rows.TryHold() // The entry holds them, so they are not gone.
	}
	return entry.rows, entry.generation
}

// offer takes held rows that were computed for a generation of an entry, and returns the rows to read, held.
func (s *Set) offer(entry *Entry, generation int, computed *Rows, dependencies *Dependencies) *Rows {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries[entry.Key] != entry || entry.generation != generation {
		return computed // They are out of date for any later query.
	}
	if entry.rows == nil {
		entry.rows = computed
		entry.dependencies = dependencies
	} else {
		// Another query was quicker, and all must see the same rows.
		computed.Release()
	}
	entry.rows.TryHold()
	return entry.rows
}

// Detach makes an entry depend on nothing, so that no write refreshes it or its listings, and no drop ends it.
func (s *Set) Detach(entry *Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry.dependencies = NewDependencies()
}

// Remove ends a cache. The entry may be nil, or have ended.
func (s *Set) Remove(entry *Entry) {
	s.removeIf(func(other *Entry) bool { return other == entry })
}

// Clear ends all caches.
func (s *Set) Clear() {
	s.removeIf(func(*Entry) bool { return true })
}

// Close ends all caches, and has Add start no more.
func (s *Set) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.Clear()
}

// ViewDropped ends the caches that go with a temporary view. The successor has replaced it, or is nil.
func (s *Set) ViewDropped(old, successor *bind.View) {
	isFrame := old.CacheKey() != ""
	if isFrame && successor != nil && successor.CacheKey() == old.CacheKey() {
		return
	}
	// As in Spark, the caches over the view go too, unless it is a DataFrame's that is only dropped.
	cascades := successor != nil || !isFrame
	s.removeIf(func(entry *Entry) bool {
		// A DataFrame's own cache outlasts a view of it, unless it was made by the view's name.
		return entry.dependencies.views[old] && (cascades || entry.Key == old.CacheKey())
	})
}

// removeIf ends the caches that match. It calls matches under the lock.
func (s *Set) removeIf(matches func(*Entry) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, entry := range s.entries {
		if matches(entry) {
			entry.dropRows()
			entry.holds.Release()
			delete(s.entries, key)
		}
	}
}

// invalidateIf has the caches that match computed again. It calls matches under the lock.
func (s *Set) invalidateIf(matches func(*Entry) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range s.entries {
		if matches(entry) {
			entry.dropRows()
		}
	}
}

// dependenciesIf returns those of the caches that match. It calls matches under the lock.
func (s *Set) dependenciesIf(matches func(*Entry) bool) []*Dependencies {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []*Dependencies
	for _, entry := range s.entries {
		if matches(entry) {
			all = append(all, entry.dependencies)
		}
	}
	return all
}

// dropRows lets go of the entry's rows, and makes those that are being computed out of date. The caller has the
// set's lock.
func (e *Entry) dropRows() {
	if e.rows != nil {
		e.rows.Release()
	}
	e.rows = nil
	e.generation++
}
