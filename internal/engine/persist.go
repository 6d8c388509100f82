package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// A cacheSet is a session's cached DataFrames, views and tables. Each is a snapshot: its rows are computed when a
// query first needs them, and again only after a refresh (refresh.go).
type cacheSet struct {
	keeper *keeper

	mu      sync.Mutex
	entries map[string]*cacheEntry // by the key of a syntax.Cached
	closed  bool
}

type cacheEntry struct {
	key   string
	level any
	tree  syntax.Relation // has a syntax.Cached of the key in it
	// Only CACHE TABLE has a name, and a step that records what the name meant.
	name tableKey
	step *Step

	// The set's lock guards the rest.
	sources   *sources
	holds     []*keptRows // that the tree reads
	rows      *keptRows   // nil until a query has needed them
	refreshes int
}

// Persist has the rows under each syntax.Cached of the key computed once, from the tree.
// The level is only for StorageLevel to return.
func (s *Session) Persist(ctx context.Context, key string, tree syntax.Relation, level any) error {
	return s.persist(ctx, &cacheEntry{key: key, tree: &syntax.Cached{Key: key, Input: tree}, level: level})
}

func (s *Session) persist(ctx context.Context, entry *cacheEntry) error {
	q, err := s.PrepareTree(ctx, &syntax.Query{Relation: entry.tree}, "cache", Params{})
	if err != nil {
		return err
	}
	c := s.caches
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[entry.key] != nil || c.closed {
		return nil
	}
	if err := c.keeper.hold(q.statement.keptRead...); err != nil {
		return err
	}
	entry.holds = q.statement.keptRead
	entry.sources = q.statement.sources
	c.entries[entry.key] = entry
	return nil
}

// Unpersist undoes Persist.
func (s *Session) Unpersist(key string) {
	s.caches.remove(func(entry *cacheEntry) bool { return entry.key == key })
}

// StorageLevel returns what Persist was given with a key, if that still holds.
func (s *Session) StorageLevel(key string) (level any, ok bool) {
	if entry := s.caches.find(key); entry != nil {
		return entry.level, true
	}
	return nil, false
}

// CacheKeys returns the keys for which Persist holds.
func (s *Session) CacheKeys() []string {
	s.caches.mu.Lock()
	defer s.caches.mu.Unlock()
	return slices.Collect(maps.Keys(s.caches.entries))
}

// IsCached implements bind.Sources.
func (s *statement) IsCached(key string) bool { return s.session.caches.find(key) != nil }

func (c *cacheSet) find(key string) *cacheEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[key]
}

// named returns what CACHE TABLE has made for a name, or nil.
func (c *cacheSet) named(name tableKey) *cacheEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range c.entries {
		if entry.step != nil && entry.name == name {
			return entry
		}
	}
	return nil
}

// remove ends the caches that match. The test is called under the lock.
func (c *cacheSet) remove(matches func(*cacheEntry) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, entry := range c.entries {
		if matches(entry) {
			c.keeper.release(entry.rows)
			c.keeper.release(entry.holds...)
			delete(c.entries, key)
		}
	}
}

func (c *cacheSet) clear() { c.remove(func(*cacheEntry) bool { return true }) }

func (c *cacheSet) close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.clear()
}

// refresh has the caches that match computed again. The test is called under the lock.
func (c *cacheSet) refresh(matches func(*cacheEntry) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range c.entries {
		if matches(entry) {
			c.keeper.release(entry.rows)
			entry.rows = nil
			entry.refreshes++
		}
	}
}

// sourcesOf returns what the caches that match have read. The test is called under the lock.
func (c *cacheSet) sourcesOf(matches func(*cacheEntry) bool) (all []*sources) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range c.entries {
		if matches(entry) {
			all = append(all, entry.sources)
		}
	}
	return all
}

// holdRows returns an entry's rows, held, or nil if they must be computed. The number is for offer.
func (c *cacheSet) holdRows(entry *cacheEntry) (rows *keptRows, refreshes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[entry.key] != entry || entry.rows == nil {
		return nil, entry.refreshes
	}
	_ = c.keeper.hold(entry.rows) // The entry holds them, so they are not gone.
	return entry.rows, entry.refreshes
}

// offer takes held rows that were computed for an entry, and returns the rows to read, held.
func (c *cacheSet) offer(entry *cacheEntry, refreshes int, computed *keptRows, from *sources) *keptRows {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[entry.key] != entry || entry.refreshes != refreshes {
		return computed // They are out of date for any later query.
	}
	if entry.rows == nil {
		entry.rows = computed
		entry.sources = from
	} else { // Another query was quicker, and all must see the same rows.
		c.keeper.release(computed)
	}
	_ = c.keeper.hold(entry.rows)
	return entry.rows
}
