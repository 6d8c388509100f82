package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/bind"
	"github.com/dovetail/dovetail/internal/catalog"
	"github.com/dovetail/dovetail/internal/schedule"
	"github.com/dovetail/dovetail/internal/syntax"
)

// A cached view has its rows in Parquet files under the scratch folder. They are a change to a
// catalog there that is never committed, so they go when it is aborted or its process is dead.
type cached struct {
	change *catalog.Change
	files  *bind.View
	source *statement // that computed them
}

// isFresh reports whether the views and tables that the rows came from are those that s sees.
func (c *cached) isFresh(s *statement) bool {
	for name, view := range c.source.viewsRead {
		if s.views[name] != view {
			return false
		}
	}
	arePresent, release, _ := c.source.holdReadings() // Reading them again reports any error.
	release()
	return arePresent && !slices.ContainsFunc(c.source.cachesRead, func(under *cached) bool { return !under.isFresh(s) })
}

func (s *statement) cache(ctx context.Context, c *syntax.Cache) (err error) {
	defer func() {
		if err == nil {
			s.session.markCached(c.Name, true)
		}
	}()
	if c.Query != nil {
		if err := s.defineView(ctx, &syntax.CreateView{Origin: c.Origin, Name: strings.Join(c.Name, "."), Query: c.Query.Relation}); err != nil {
			return err
		}
		state, text := s.state, s.text
		s = s.session.newStatement(s.params)
		s.state, s.text = state, text
		defer s.release()
	}
	key := strings.ToLower(c.Name[0])
	delete(s.cached, key)
	q, err := s.bind(ctx, &syntax.Query{Origin: c.Origin, Relation: &syntax.Table{Origin: c.Origin, Name: c.Name}})
	if err != nil || len(c.Name) > 1 || s.views[key] == nil || s.views[key].IsFiles() { // The system caches files.
		return err
	}
	entry := &cached{source: s}
	if entry.files, err = entry.fill(ctx, q, s.views[key].Name); err != nil {
		if entry.change != nil {
			entry.change.Abort()
		}
		return err
	}
	s.session.setCached(func(all map[string]*cached) { all[key] = entry })
	return nil
}

func (c *cached) fill(ctx context.Context, q *Query, name string) (*bind.View, error) {
	_, err := q.writeFiles(ctx, layout{format: "parquet"}, func() (_ schedule.Folder, err error) {
		c.change, err = c.source.session.engine.beginScratch()
		return c.change, err
	})
	if err != nil {
		return nil, err
	}
	files, err := c.source.OpenFiles(ctx, "parquet", map[string]string{"path": c.change.Dir()}, q.Fields())
	if err != nil {
		return nil, err
	}
	return bind.FileView(name, files), nil
}

func (s *statement) uncache(ctx context.Context, c *syntax.TableCommand) error {
	if c.Verb == syntax.ClearCache {
		s.session.setCached(func(all map[string]*cached) { clear(all) })
		s.session.unpersistAll()
		return nil
	}
	q, err := s.bind(ctx, &syntax.Query{Origin: c.Origin, Relation: &syntax.Table{Origin: c.Origin, Name: c.Name}})
	switch {
	case err != nil && !c.IfExists:
		return err
	case c.Verb == syntax.Uncache:
		s.session.markCached(c.Name, false)
	case err == nil:
		files := map[string]bool{}
		for _, path := range filesUnder(q.plan) {
			files[path] = true
		}
		s.session.Refresh(func(path string) bool { return files[path] })
	}
	s.session.setCached(func(all map[string]*cached) { delete(all, strings.ToLower(strings.Join(c.Name, "."))) })
	return nil
}

// setCached changes the session's cached views, and removes the files of those that go.
func (s *Session) setCached(change func(map[string]*cached)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := maps.Clone(s.cached)
	change(s.cached)
	kept := slices.Collect(maps.Values(s.cached))
	for _, entry := range before {
		if !slices.Contains(kept, entry) {
			entry.change.Abort()
		}
	}
}

// Close removes the files of the session's cached views, and all that a rehearsal has written.
func (s *Session) Close() {
	s.setCached(func(all map[string]*cached) { clear(all) })
	s.closeFrames()
	if s.rehearsal != nil {
		_ = s.rehearsal.overlay.Close() // What stays, the next rehearsal removes.
	}
}
