package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"

	"github.com/dovetail/dovetail/internal/engine/cache"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// Persist has the rows under each syntax.Cached of the key computed once, from the tree, when they are first read.
// The level is only for StorageLevel to return.
func (s *Session) Persist(ctx context.Context, key string, tree syntax.Relation, level any) error {
	return s.addCache(ctx, &cache.Entry{Key: key, Tree: &syntax.Cached{Key: key, Input: tree}, Level: level})
}

// PersistBriefly is Persist for the queries of one action, unless the key is cached already. It computes the rows at
// once. The user has not cached them, so a write in that action refreshes neither them nor their listings.
func (s *Session) PersistBriefly(ctx context.Context, key string, tree syntax.Relation) (release func(), err error) {
	if s.caches.Find(key) != nil {
		return func() {}, nil
	}
	if err := s.Persist(ctx, key, tree, nil); err != nil {
		return nil, err
	}
	entry := s.caches.Find(key)
	if entry == nil {
		return func() {}, nil
	}
	statement := s.newStatement(Params{})
	statement.description = "rows to observe"
	if err := s.caches.Fill(ctx, entry, statement.computeCache); err != nil {
		return nil, err
	}
	s.caches.Detach(entry)
	return func() { s.caches.Remove(entry) }, nil
}

// Unpersist undoes Persist.
func (s *Session) Unpersist(key string) { s.caches.Remove(s.caches.Find(key)) }

// StorageLevel returns what Persist was given with a key, if that still holds.
func (s *Session) StorageLevel(key string) (level any, ok bool) { return levelOf(s.caches.Find(key)) }

// CacheKeys returns the keys for which Persist holds.
func (s *Session) CacheKeys() []string { return s.caches.Keys() }

// CacheTable is Persist for a table or a view, with a level for TableLevel to return.
func (s *Session) CacheTable(ctx context.Context, table TableInfo, level any) error {
	if table.view == nil || table.view.CacheKey() == "" {
		return s.cacheName(ctx, table.key(), table.parts(), level)
	}
	// The view and its DataFrame share one cache.
	tree := &syntax.Pinned{Step: s.NewStep(nil), Input: &syntax.Table{Name: table.parts()}}
	return s.addCache(ctx, &cache.Entry{Key: table.view.CacheKey(), Tree: tree, Level: level})
}

// TableLevel reports whether a table or a view is cached. The level is nil after CACHE TABLE.
func (s *Session) TableLevel(table TableInfo) (level any, ok bool) { return levelOf(s.cacheOf(table)) }

// RefreshPath has the caches that read a folder, or a path under it, list it again and compute their rows again.
func (s *Session) RefreshPath(path string) error {
	path, err := s.engine.options.Registry.Stores.ParsePath(path)
	if err != nil {
		return err
	}
	return s.refresher().PathWritten(path)
}

func levelOf(entry *cache.Entry) (level any, ok bool) {
	if entry == nil {
		return nil, false
	}
	return entry.Level, true
}

// addCache binds an entry's tree, for its errors and its dependencies, and starts the cache.
func (s *Session) addCache(ctx context.Context, entry *cache.Entry) error {
	q, err := s.PrepareTree(ctx, &syntax.Query{Relation: entry.Tree}, "cache", Params{})
	if err != nil {
		return err
	}
	return s.caches.Add(entry, q.statement.dependencies)
}

// cacheName starts the cache that the resolver finds by a name, unless there is one.
func (s *Session) cacheName(ctx context.Context, name catalog.Name, parts []string, level any) error {
	if s.caches.Named(name) != nil {
		return nil
	}
	entry := &cache.Entry{Key: rand.Text(), Level: level, Name: name, Step: s.NewStep(nil)}
	source := &syntax.Pinned{Step: entry.Step, Input: &syntax.Table{Name: parts}}
	entry.Tree = &syntax.Cached{Key: entry.Key, Input: source}
	return s.addCache(ctx, entry)
}

// outsideName returns the name for the cache of what is not in the session's catalog: a path, or a table of another.
func outsideName(parts []string) catalog.Name {
	last := len(parts) - 1
	return catalog.Name{Database: strings.ToLower(strings.Join(parts[:last], ".")) + ":", Table: parts[last]}
}

// cacheOf returns the cache of a table or a view, or nil.
func (s *Session) cacheOf(table TableInfo) *cache.Entry {
	if table.view != nil && table.view.CacheKey() != "" {
		return s.caches.Find(table.view.CacheKey())
	}
	return s.caches.Named(table.key())
}

// computeCache is the statement's cache.Compute. The rows come from the tree that was cached: an equal one in the
// query at hand may have listed its files at another time.
func (s *statement) computeCache(ctx context.Context, entry *cache.Entry) (*cache.Rows, *cache.Dependencies, error) {
	inner := s.session.newStatement(Params{})
	defer inner.release()
	inner.state = s.state
	inner.text = s.text
	inner.description = s.description
	inner.env.Now = s.env.Now
	q, err := inner.bind(ctx, &syntax.Query{Relation: entry.Tree})
	if err != nil {
		return nil, nil, err
	}
	input := entry.Input(q.plan)
	if input == nil {
		return nil, nil, nil
	}
	rows, err := inner.newQuery(input).materialize(ctx, cmp.Or(entry.Name.Table, "cache"))
	return rows, inner.dependencies, err
}

// withCaches returns the query without Cached nodes, and holds on all the kept rows that it then reads.
// See cache.Set.Substitute for compute.
func (q *Query) withCaches(ctx context.Context, compute cache.Compute) (*Query, cache.Holds, error) {
	checkpoints, err := q.statement.dependencies.HoldRows()
	if err != nil {
		return nil, nil, err
	}
	changed := q.copy()
	root, caches, err := q.statement.session.caches.Substitute(ctx, q.plan, &changed.statement.ids, compute)
	if err != nil {
		checkpoints.Release()
		return nil, nil, err
	}
	changed.plan = root
	return changed, append(checkpoints, caches...), nil
}

func (s *Session) refresher() cache.Refresher {
	return cache.Refresher{Caches: s.caches, Refreshes: &s.steps.Refreshes, Catalog: refreshCatalog{s}}
}

// refreshCatalog is a session as a cache.Catalog.
type refreshCatalog struct{ session *Session }

// Location implements cache.Catalog.
func (c refreshCatalog) Location(name catalog.Name) string {
	version, _ := c.session.catalog.Load(name)
	if version == nil {
		return ""
	}
	defer version.Release()
	return version.Location
}

// Files implements cache.Catalog.
func (c refreshCatalog) Files(ctx context.Context, name catalog.Name) *dataset.Table {
	version, _ := c.session.catalog.Load(name)
	if version == nil {
		return nil
	}
	defer version.Release()
	// Spark asks its catalog for the partitions at each action, so it does not keep those.
	if version.Kind == catalog.View || version.Folders > 0 || !c.session.Providers().Traits(version.Format).Listed {
		return nil
	}
	files, err := tables.AsFiles(c.session.newStatement(Params{}).tables().OpenVersion(ctx, version))
	if err != nil {
		return nil
	}
	return files
}
