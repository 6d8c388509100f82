package engine

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dovetail/dovetail/internal/bind"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/syntax"
)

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
		return sqlerr.New("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", "the global view `%s` exists already; drop it, or replace it", view.Name)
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

// DropView drops a temporary view, and its cache with it. It reports whether there was one.
func (s *Session) DropView(name string, global bool) bool {
	if !global {
		return s.dropView(name)
	}
	view := s.engine.dropGlobalView(name)
	if view != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.forgetView(bind.GlobalViews+"."+strings.ToLower(name), view, nil)
	}
	return view != nil
}

// forgetView frees what was held for a view that has gone. The caller has the lock.
func (s *Session) forgetView(key string, old, successor *bind.View) {
	if old == nil {
		return
	}
	if successor == nil || successor.CacheKey() != old.CacheKey() {
		s.unpersist(old.CacheKey())
	}
	s.engine.keeper.release(s.frames.viewHolds[old]...)
	delete(s.frames.viewHolds, old)
	delete(s.frames.marked, key)
}

func (s *statement) defineView(ctx context.Context, c *syntax.CreateView) error {
	definition := *c
	if c.Global { // It is not among the session's views, and cannot depend on them.
		definition.Replace, definition.Frozen = true, true
	}
	if definition.Frozen { // It would outlive the files of CACHE TABLE.
		s.cached = nil
	}
	view, err := bind.DefineView(ctx, &definition, s.bindOptions())
	if err != nil {
		return err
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
