package engine

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// frameState is what a session holds for DataFrames. The session's lock guards all but the steps.
type frameState struct {
	steps     stepTable
	owned     []*keptRows
	viewHolds map[*bind.View][]*keptRows // what each temporary view reads
	refreshes map[tableKey]*tableRefresh
	isFork    bool // its caches are another session's
	closed    bool
}

func (s *Session) closeFrames() {
	s.ForgetSteps()
	s.caches.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.engine.keeper.release(s.frames.owned...)
	for _, holds := range s.frames.viewHolds {
		s.engine.keeper.release(holds...)
	}
	clear(s.frames.viewHolds)
	s.frames.owned = nil
	s.frames.closed = true
}

// globalViews are the temporary views that all an engine's sessions see.
type globalViews struct {
	mu    sync.Mutex
	views map[string]globalView // by name in lower case
}

type globalView struct {
	*bind.View
	holds []*keptRows
}

func (e *Engine) globalView(name string) *bind.View {
	e.global.mu.Lock()
	defer e.global.mu.Unlock()
	return e.global.views[strings.ToLower(name)].View
}

func (e *Engine) globalViewNames() []string {
	e.global.mu.Lock()
	defer e.global.mu.Unlock()
	return slices.Sorted(maps.Keys(e.global.views))
}

func (e *Engine) addGlobalView(view globalView, replace bool) error {
	e.global.mu.Lock()
	defer e.global.mu.Unlock()
	key := strings.ToLower(view.Name)
	old, exists := e.global.views[key]
	if exists && !replace {
		return sqlerr.TempTableOrViewAlreadyExists.New("the global view `%s` exists already; drop it, or replace it", view.Name)
	}
	e.global.views[key] = view
	e.keeper.release(old.holds...)
	return nil
}

func (e *Engine) dropGlobalView(name string) *bind.View {
	e.global.mu.Lock()
	defer e.global.mu.Unlock()
	old := e.global.views[strings.ToLower(name)]
	delete(e.global.views, strings.ToLower(name))
	e.keeper.release(old.holds...)
	return old.View
}

// DropView drops a temporary view, and reports whether there was one.
// Unlike SQL's DROP VIEW, it also ends the cache of the view's DataFrame.
func (s *Session) DropView(name string, global bool) bool {
	drop := s.dropView
	if global {
		drop = s.dropGlobalView
	}
	view := drop(name)
	if view == nil {
		return false
	}
	s.Unpersist(view.CacheKey())
	return true
}

// dropGlobalView returns the view that it dropped, or nil if there was none.
func (s *Session) dropGlobalView(name string) *bind.View {
	view := s.engine.dropGlobalView(name)
	if view != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.forgetView(view, nil)
	}
	return view
}

// forgetView frees what was held for a view that has gone. The caller has the lock.
func (s *Session) forgetView(old, successor *bind.View) {
	if old == nil {
		return
	}
	s.engine.keeper.release(s.frames.viewHolds[old]...)
	delete(s.frames.viewHolds, old)
	s.frames.steps.growth.Add(viewBytes(old))
	isFrame := old.CacheKey() != ""
	if s.frames.isFork || isFrame && successor != nil && successor.CacheKey() == old.CacheKey() {
		return
	}
	// As in Spark, the caches over the view go too, unless it is a DataFrame's that is only dropped.
	cascades := successor != nil || !isFrame
	s.caches.remove(func(entry *cacheEntry) bool {
		// A DataFrame's own cache outlasts a view of it, unless it was made by the view's name.
		return entry.sources.views[old] && (cascades || entry.key == old.CacheKey())
	})
}

// hasView reports whether a temporary view still has its name.
func (s *Session) hasView(view *bind.View) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.views[strings.ToLower(view.Name)] == view || s.engine.globalView(view.Name) == view
}

// holdsOf returns the kept rows that a temporary view reads.
func (s *Session) holdsOf(name tableKey, view *bind.View) []*keptRows {
	if name.Database == bind.GlobalViews {
		s.engine.global.mu.Lock()
		defer s.engine.global.mu.Unlock()
		return s.engine.global.views[name.Table].holds
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.frames.viewHolds[view]
}

func (s *statement) defineView(ctx context.Context, c *syntax.CreateView) error {
	definition := *c
	if c.Global { // It is not among the session's views, and cannot depend on them.
		definition.Replace, definition.Frozen = true, true
	}
	view, err := bind.DefineView(ctx, &definition, s.bindOptions())
	if err != nil {
		return err
	}
	files := &syntax.Files{Format: c.Format, Options: c.Options, Schema: c.Schema}
	if isLake(c.Format) {
		view = s.session.following(view, files)
	} else if c.Query == nil {
		view = s.session.refreshable(view, files)
	}
	s.noteView()
	keeper := &s.session.engine.keeper
	if err := keeper.hold(s.keptRead...); err != nil {
		return err
	}
	if c.Global {
		err = s.session.engine.addGlobalView(globalView{view, s.keptRead}, c.Replace)
	} else {
		err = s.session.addView(view, c.Replace, s.keptRead...)
	}
	if err != nil {
		keeper.release(s.keptRead...)
	}
	return err
}
