package engine

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// CacheTable caches a table or a view, with a level for TableLevel to return. Its rows are computed when they are
// first read.
func (s *Session) CacheTable(ctx context.Context, table TableInfo, level any) error {
	if table.view == nil || table.view.CacheKey() == "" {
		return s.cacheName(ctx, table.key(), table.parts(), level)
	}
	// The view and its DataFrame share one cache.
	tree := &syntax.Pinned{Step: s.NewStep(nil), Input: &syntax.Table{Name: table.parts()}}
	return s.persist(ctx, &cacheEntry{key: table.view.CacheKey(), level: level, tree: tree})
}

func (s *Session) cacheName(ctx context.Context, name tableKey, parts []string, level any) error {
	if s.caches.named(name) != nil {
		return nil
	}
	entry := &cacheEntry{key: rand.Text(), level: level, name: name, step: s.NewStep(nil)}
	source := &syntax.Pinned{Step: entry.step, Input: &syntax.Table{Name: parts}}
	entry.tree = &syntax.Cached{Key: entry.key, Input: source}
	return s.persist(ctx, entry)
}

// outsideKey returns the key of a name that is not in the session's catalog: a path, or a table of another.
func outsideKey(parts []string) tableKey {
	last := len(parts) - 1
	return tableKey{Database: strings.ToLower(strings.Join(parts[:last], ".")) + ":", Table: parts[last]}
}

// TableLevel reports whether a table or a view is cached. The level is nil after CACHE TABLE.
func (s *Session) TableLevel(table TableInfo) (level any, ok bool) {
	if entry := s.cacheOf(table); entry != nil {
		return entry.level, true
	}
	return nil, false
}

func (s *Session) cacheOf(table TableInfo) *cacheEntry {
	if table.view != nil && table.view.CacheKey() != "" {
		return s.caches.find(table.view.CacheKey())
	}
	return s.caches.named(table.key())
}

// cache is CACHE TABLE, which computes the rows at once.
func (s *statement) cache(ctx context.Context, c *syntax.Cache) error {
	if c.Query != nil {
		view := &syntax.CreateView{Origin: c.Origin, Name: strings.Join(c.Name, "."), Query: c.Query.Relation}
		if err := s.defineView(ctx, view); err != nil {
			return err
		}
	} else if _, err := s.bindTable(ctx, c.Origin, c.Name); err != nil {
		return err
	}
	table, err := s.session.FindTable(c.Name)
	if err == nil {
		err = s.session.CacheTable(ctx, table, nil)
	} else { // Binding it has reported any real error.
		err = s.session.cacheName(ctx, outsideKey(c.Name), c.Name, nil)
	}
	if err != nil {
		return sqlerr.Locate(err, c.Span)
	}
	entry := s.session.cacheCalled(c.Name)
	if entry == nil {
		return nil
	}
	rows, err := s.fill(ctx, entry)
	if err != nil {
		s.session.Unpersist(entry.key)
		return err
	}
	s.session.engine.keeper.release(rows)
	return nil
}

func (s *statement) bindTable(ctx context.Context, origin syntax.Origin, name []string) (*Query, error) {
	return s.bind(ctx, &syntax.Query{Origin: origin, Relation: &syntax.Table{Origin: origin, Name: name}})
}

// cacheCalled returns the cache of what a name stands for, or nil.
func (s *Session) cacheCalled(parts []string) *cacheEntry {
	if table, err := s.FindTable(parts); err == nil {
		return s.cacheOf(table)
	}
	return s.caches.named(outsideKey(parts))
}

// uncache is UNCACHE TABLE.
func (s *statement) uncache(ctx context.Context, c *syntax.TableCommand) error {
	if entry := s.session.cacheCalled(c.Name); entry != nil {
		s.session.Unpersist(entry.key)
		return nil
	}
	if _, err := s.session.FindTable(c.Name); err == nil || c.IfExists {
		return nil
	}
	_, err := s.bindTable(ctx, c.Origin, c.Name)
	return err
}
