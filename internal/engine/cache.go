package engine

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/syntax"
)

// CacheTable caches a table or a view, with a level for TableLevel to return. Its rows are computed when they are
// first read.
func (s *Session) CacheTable(ctx context.Context, table TableInfo, level any) error {
	if _, isCached := s.TableLevel(table); isCached {
		return nil
	}
	step := s.NewStep(nil)
	entry := &cacheEntry{level: level, tree: &syntax.Pinned{Step: step, Input: &syntax.Table{Name: table.parts()}}}
	if table.view != nil && table.view.CacheKey() != "" { // The view and its DataFrame share one cache.
		entry.key = table.view.CacheKey()
		return s.persist(ctx, entry)
	}
	entry.key = rand.Text()
	entry.name = table.key()
	entry.step = step
	entry.tree = &syntax.Cached{Key: entry.key, Input: entry.tree}
	return s.persist(ctx, entry)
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
	if err != nil { // It is a path, or a table of another catalog, which have no place in the session's.
		return nil //nolint:nilerr // Binding it has reported any real error.
	}
	if err := s.session.CacheTable(ctx, table, nil); err != nil {
		return sqlerr.Locate(err, c.Span)
	}
	entry := s.session.cacheOf(table)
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

// uncache is UNCACHE TABLE.
func (s *statement) uncache(ctx context.Context, c *syntax.TableCommand) error {
	table, err := s.session.FindTable(c.Name)
	if err != nil {
		if c.IfExists {
			return nil
		}
		_, err = s.bindTable(ctx, c.Origin, c.Name)
		return err
	}
	if entry := s.session.cacheOf(table); entry != nil {
		s.session.Unpersist(entry.key)
	}
	return nil
}
