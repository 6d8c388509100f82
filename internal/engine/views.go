package engine

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/cache"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// A tempView is a temporary view, and the checkpoints that it reads. It never changes.
type tempView struct {
	*bind.View
	holds cache.Holds // taken once for each session or engine that has the view
}

// A viewSet has temporary views by their names in lower case. Its owner's lock guards it.
type viewSet map[string]*tempView

// put adds a view and takes over its holds. It returns the one that it has replaced, or nil.
func (v viewSet) put(view *tempView) *bind.View {
	old := v.drop(view.Name)
	v[strings.ToLower(view.Name)] = view
	return old
}

// drop returns the view that it has dropped, or nil if there was none.
func (v viewSet) drop(name string) *bind.View {
	old := v.find(name)
	if old == nil {
		return nil
	}
	old.holds.Release()
	delete(v, strings.ToLower(name))
	return old.View
}

func (v viewSet) find(name string) *tempView { return v[strings.ToLower(name)] }

// has reports whether a view still has its name.
func (v viewSet) has(view *bind.View) bool {
	present := v.find(view.Name)
	return present != nil && present.View == view
}

func (v viewSet) names() []string { return slices.Sorted(maps.Keys(v)) }

// clone returns the same views, with holds of their own. v must still have its holds.
func (v viewSet) clone() viewSet {
	for _, view := range v {
		for _, rows := range view.holds {
			rows.TryHold()
		}
	}
	return maps.Clone(v)
}

// withoutHolds returns the same views, for a set that need not be released.
func (v viewSet) withoutHolds() viewSet {
	borrowed := make(viewSet, len(v))
	for name, view := range v {
		borrowed[name] = &tempView{View: view.View}
	}
	return borrowed
}

// release gives up the holds of all the views, which stay.
func (v viewSet) release() {
	for name, view := range v {
		view.holds.Release()
		v[name] = &tempView{View: view.View}
	}
}

// globalViews are the temporary views that all an engine's sessions see.
type globalViews struct {
	// mu guards views. It may be taken under a session's lock.
	mu    sync.Mutex
	views viewSet
}

func (g *globalViews) find(name string) *tempView {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.views.find(name)
}

func (g *globalViews) has(view *bind.View) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.views.has(view)
}

func (g *globalViews) names() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.views.names()
}

// add takes over the view's holds, unless it fails.
func (g *globalViews) add(view *tempView, replace bool) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.views.find(view.Name) != nil && !replace {
		return sqlerr.TempTableOrViewAlreadyExists.New(
			"the global view `%s` exists already; drop it, or replace it", view.Name)
	}
	g.views.put(view)
	return nil
}

func (g *globalViews) drop(name string) *bind.View {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.views.drop(name)
}

func (g *globalViews) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.views.release()
	clear(g.views)
}

// AddTable makes the files at a path a view.
func (s *Session) AddTable(ctx context.Context, name, path string) error {
	statement := s.newStatement(Params{})
	reader := statement.tables()
	files := &syntax.Files{
		Format:  reader.ProviderAt(ctx, path),
		Options: map[string]string{"path": reader.AsLocal(path)},
	}
	table, err := statement.openPaths(ctx, files)
	if err != nil {
		return err
	}
	view := s.likeDataFrame(bind.TableView(name, table), files, true)
	return s.addView(&tempView{View: view}, false)
}

// defineView is CREATE TEMPORARY VIEW.
func (s *statement) defineView(ctx context.Context, c *syntax.CreateView) error {
	definition := *c
	if c.Global {
		// It is not among the session's views, and cannot depend on them.
		definition.Replace = true
		definition.Frozen = true
	}
	view, err := bind.DefineView(ctx, &definition, s.bindOptions())
	if err != nil {
		return err
	}
	if c.Query == nil {
		files := &syntax.Files{Format: c.Format, Options: c.Options, Schema: c.Schema}
		view = s.session.likeDataFrame(view, files, s.session.Providers().Traits(c.Format).Listed)
	}
	if s.session.isFork && !c.Global {
		// A fork is never closed, so nothing would release the view's holds.
		return s.session.addView(&tempView{View: view}, c.Replace)
	}
	holds, err := s.dependencies.HoldRows()
	if err != nil {
		return err
	}
	add := s.session.addView
	if c.Global {
		add = s.session.engine.globalViews.add
	}
	if err := add(&tempView{View: view, holds: holds}, c.Replace); err != nil {
		holds.Release()
		return err
	}
	return nil
}

// likeDataFrame returns a view of files that reads them as a DataFrame's reader does. If it keeps its files, a refresh
// lists them again. Otherwise it has the latest snapshot for each statement.
func (s *Session) likeDataFrame(view *bind.View, files *syntax.Files, keepsFiles bool) *bind.View {
	files.Name = view.Name
	step := s.NewStep(nil)
	step.RecordColumns(view.Fields)
	if listed, isFiles := view.Table().(*dataset.Table); isFiles && keepsFiles {
		step.RecordFiles(files, listed)
	}
	return view.Through(&syntax.Pinned{Step: step, Input: files, IsSource: true})
}

// addView takes over the view's holds, unless it fails.
func (s *Session) addView(view *tempView, replace bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.views.find(view.Name) != nil && !replace {
		return sqlerr.TempTableOrViewAlreadyExists.New(
			"the view `%s` exists already; drop it, or use CREATE OR REPLACE", view.Name)
	}
	if old := s.views.put(view); old != nil {
		s.viewDropped(old, view.View)
	}
	return nil
}

// DropView drops a temporary view, and reports whether there was one.
// Unlike SQL's DROP VIEW, it also ends the cache of the view's DataFrame.
func (s *Session) DropView(name string, global bool) bool {
	view := s.dropView(name, global)
	if view == nil {
		return false
	}
	s.Unpersist(view.CacheKey())
	return true
}

// dropView returns the temporary view that it has dropped, or nil if there was none.
func (s *Session) dropView(name string, global bool) *bind.View {
	s.mu.Lock()
	defer s.mu.Unlock()
	drop := s.views.drop
	if global {
		drop = s.engine.globalViews.drop
	}
	view := drop(name)
	if view != nil {
		s.viewDropped(view, nil)
	}
	return view
}

// viewDropped tells the steps and the caches that a view has gone. The caller has the lock, so no statement sees the
// successor together with a cache of the old view.
func (s *Session) viewDropped(old, successor *bind.View) {
	s.steps.ViewDropped(old)
	if !s.isFork {
		s.caches.ViewDropped(old, successor)
	}
}

// hasView reports whether a temporary view still has its name.
func (s *Session) hasView(view *bind.View) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.views.has(view) || s.engine.globalViews.has(view)
}
