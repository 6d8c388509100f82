package engine

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/engine/cache"
	"github.com/dovetail/dovetail/internal/engine/frame"
	"github.com/dovetail/dovetail/internal/expr/fn"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// A Session is one user's settings, temporary views, functions, caches and DataFrames. It is safe for concurrent use.
type Session struct {
	engine  *Engine
	catalog catalog.Writable // Configure may change it, under the lock, until the first statement
	sandbox Sandbox          // nil if the session really writes
	caches  *cache.Set
	steps   *frame.Steps
	isFork  bool // it is a probe's, and its caches are another session's

	// mu guards the fields below. A statement copies what it needs of them when it begins.
	mu          sync.Mutex
	started     bool // it has begun a statement, so its static settings and its catalog are fixed
	closed      bool
	settings    settings.Settings
	database    string
	views       viewSet
	functions   *fn.Catalog
	checkpoints map[int64]*cache.Rows // held, by their ids
	secrets     []string              // that statements have spelt out
	observer    Observer
	keptQueries map[int]*Query // by the IDs of their profiles; nil unless KeepQueries was called

	action atomic.Pointer[queryState] // of the command that is being carried out
}

// NewSession returns a session with nothing set or defined.
func (e *Engine) NewSession() *Session {
	s := &Session{
		engine:      e,
		catalog:     e.catalog,
		caches:      cache.NewSet(),
		views:       viewSet{},
		functions:   e.options.Registry.Functions,
		checkpoints: map[int64]*cache.Rows{},
		database:    catalog.DefaultDatabase,
	}
	s.settings.Warehouse = warehouseURL(e.catalog)
	s.steps = frame.NewSteps(s.hasView)
	return s
}

// Close removes the files of the session's caches and checkpoints, and all that is in its sandbox.
func (s *Session) Close() {
	s.steps.Clear()
	s.caches.Close()
	s.releaseHolds()
	if s.sandbox != nil {
		s.sandbox.Close()
	}
}

// releaseHolds gives up those of the session's checkpoints and views.
func (s *Session) releaseHolds() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rows := range s.checkpoints {
		rows.Release()
	}
	clear(s.checkpoints)
	s.views.release()
	s.closed = true
}

// Clone returns a session that starts with the settings, warehouse, views, functions and database of s.
func (s *Session) Clone() *Session {
	clone := s.engine.NewSession()
	s.mu.Lock()
	defer s.mu.Unlock()
	clone.catalog = s.catalog
	clone.settings = s.settings
	clone.views = s.views.clone()
	clone.functions = s.functions
	clone.database = s.database
	clone.secrets = slices.Clone(s.secrets)
	return clone
}

// Database returns the one that bare names are in.
func (s *Session) Database() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.database
}

func (s *Session) use(database string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.database = database
}

// Progress returns how far a command that writes or counts rows is. The total is 0 if none is running.
func (s *Session) Progress() (done, total int64) {
	if state := s.action.Load(); state != nil {
		return state.progress.Read()
	}
	return 0, 0
}
