package engine

import (
	"context"

	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// PersistBriefly is Persist for the queries of one action, unless the key is cached already. It computes the rows at
// once. The user has not cached them, so a write in that action refreshes neither them nor their listings.
func (s *Session) PersistBriefly(ctx context.Context, key string, tree syntax.Relation) (release func(), err error) {
	if s.caches.find(key) != nil {
		return func() {}, nil
	}
	if err := s.Persist(ctx, key, tree, nil); err != nil {
		return nil, err
	}
	entry := s.caches.find(key)
	if entry == nil {
		return func() {}, nil
	}
	release = func() { s.caches.remove(func(other *cacheEntry) bool { return other == entry }) }
	statement := s.newStatement(Params{})
	statement.description = "rows to observe"
	rows, err := statement.fill(ctx, entry)
	if err != nil {
		release()
		return nil, err
	}
	s.engine.keeper.release(rows)
	s.caches.mu.Lock()
	defer s.caches.mu.Unlock()
	entry.sources = newSources()
	return release, nil
}
