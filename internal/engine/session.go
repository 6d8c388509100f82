package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/cache"
	"github.com/dovetail/dovetail/internal/engine/frame"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// A Session is settings and temporary views. It is safe for concurrent use.
type Session struct {
	engine  *Engine
	catalog catalog.Writable
	sandbox Sandbox // nil if the session really writes
	caches  *cache.Set
	steps   *frame.Steps
	isFork  bool // its caches are another session's

	mu          sync.Mutex
	settings    settings.Settings
	started     bool // it has begun a statement, so its static settings and its catalog are fixed
	closed      bool
	views       viewSet
	functions   *fn.Catalog
	checkpoints map[int64]*cache.Rows // held, by their ids
	database    string
	observer    Observer
	kept        map[int]*Query // by the ID of its profile; nil unless queries are kept
	secrets     []string       // that statements have spelt out

	command atomic.Pointer[queryState] // of one that is being carried out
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

func (s *Session) use(database string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.database = database
}

// Progress returns how far a command that writes or counts rows is. The total is 0 if none is running.
func (s *Session) Progress() (done, total int64) {
	if state := s.command.Load(); state != nil {
		return state.progress.Read()
	}
	return 0, 0
}

// Names returns the words that an editor might complete.
func (s *Session) Names() []string {
	names := slices.Concat(syntax.Keywords(), s.Functions().Names(), settings.Names())
	now := s.newStatement(Params{})
	names = append(names, now.StoredNames(now.database)...)
	for _, view := range now.views {
		names = append(names, view.Name)
		for _, field := range view.Fields {
			names = append(names, field.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Params are what a statement takes besides its text: above all, the values of its parameter markers.
type Params struct {
	Named      map[string]*expr.Expr
	Positional []*expr.Expr
	// Step gives a query its meaning, if it is a DataFrame's.
	Step *frame.Step
	// Over is the outline in a tree that has a syntax.Outlined. The query cannot be run.
	Over *bind.Outline
}

// Prepare parses and binds a statement. A command is carried out at once; a query runs when its rows are asked for.
func (s *Session) Prepare(ctx context.Context, text sqlerr.Span, params Params) (q *Query, err error) {
	err = s.withParsed(text, params, func(statement *statement, parsed syntax.Statement) error {
		q, err = statement.prepare(ctx, parsed)
		return err
	})
	return q, err
}

// withParsed begins a statement, which lasts for the call of use.
func (s *Session) withParsed(text sqlerr.Span, params Params, use func(*statement, syntax.Statement) error) error {
	return parallel.Guard(func() error {
		statement := s.newStatement(params)
		defer statement.release()
		text, err := statement.substituteAsMade(text)
		if err != nil {
			return err
		}
		statement.text = text.Text[text.Start:text.End]
		parsed, err := syntax.ParseSpan(text)
		if err != nil {
			return err
		}
		return use(statement, parsed)
	})
}

// A statement sees the session as it was when the statement began.
type statement struct {
	session   *Session
	text      string
	settings  settings.Settings
	values    settings.Values
	views     viewSet // which it does not hold
	functions *fn.Catalog
	params    Params
	env       expr.Env
	ids       expr.IDs
	database  string
	state     *queryState

	description string // stands for the text of a statement that has none

	// What it has bound.
	readings     map[catalog.Name]*reading
	dependencies *cache.Dependencies
	snapshots    map[string]table.Table // of tables that are not listed, by what names them
	pinned       bool                   // it reads those versions, whatever has been written since
}

func (s *Session) newStatement(params Params) *statement {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started = true
	values := s.settings.Resolve()
	begun := &statement{
		session: s, settings: s.settings, values: values, views: maps.Clone(s.views), params: params,
		database: s.database, state: &queryState{}, functions: s.functions,
		env: expr.Env{Zone: values.Zone, Now: time.Now().UnixMicro(), KeepNullFields: values.KeepNullFields},
	}
	begun.resetBindings()
	if params.Over != nil {
		begun.ids = params.Over.IDs()
	}
	return begun
}

// resetBindings forgets what the statement has bound, so that a copy of it shares none of that.
func (s *statement) resetBindings() {
	s.readings = map[catalog.Name]*reading{}
	s.dependencies = cache.NewDependencies()
	s.snapshots = map[string]table.Table{}
}

func (s *statement) bindOptions() bind.Options {
	dialect := expr.ANSI
	if !s.values.ANSI {
		dialect = expr.Legacy
	}
	return bind.Options{
		Catalog: resolver{statement: s}, Sources: resolver{statement: s}, Database: s.database, Dialect: dialect, NullHasNoSize: !s.values.SizeOfNull,
		Functions: s.functions,
		Env:       s.env, IDs: &s.ids, Named: s.params.Named, Positional: s.params.Positional,
	}
}
