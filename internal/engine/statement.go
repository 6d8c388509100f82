package engine

import (
	"context"
	"maps"
	"math"
	"time"

	"github.com/dovetail/dovetail/internal/engine/cache"
	"github.com/dovetail/dovetail/internal/engine/frame"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/engine/write"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table"
)

// Params are what a statement takes besides its text: above all, the values of its parameter markers.
type Params struct {
	Named      map[string]*expr.Expr
	Positional []*expr.Expr
	// Step gives a query its meaning, if it is a DataFrame's.
	Step *frame.Step
	// Over is the outline in a tree that has a syntax.Outlined. The query cannot be run.
	Over *bind.Outline
}

// A statement is the state in which one statement is bound and run. One goroutine binds it. After that it is only read,
// and whoever needs new column ids or other settings takes a copy.
type statement struct {
	session     *Session
	text        string
	description string // stands for the text of a statement that has none
	params      Params
	state       *queryState

	// The session as it was when the statement began.
	settings  settings.Settings
	values    settings.Values
	env       expr.Env
	database  string
	views     viewSet // which it does not hold
	functions *fn.Catalog

	// What it has bound.
	ids          expr.IDs
	loaded       tables.Loaded
	snapshots    map[string]table.Table // of tables that are not listed, by what names them
	dependencies *cache.Dependencies
	isPinned     bool // it reads the versions that it has loaded, whatever has been written since
}

// newStatement begins a statement. A caller that binds with it must release it.
func (s *Session) newStatement(params Params) *statement {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started = true
	values := s.settings.Resolve()
	begun := &statement{
		session:   s,
		params:    params,
		state:     &queryState{},
		settings:  s.settings,
		values:    values,
		env:       expr.Env{Zone: values.Zone, Now: time.Now().UnixMicro(), KeepNullFields: values.KeepNullFields},
		database:  s.database,
		views:     maps.Clone(s.views),
		functions: s.functions,
	}
	begun.resetBindings()
	if params.Over != nil {
		begun.ids = params.Over.IDs()
	}
	return begun
}

// resetBindings forgets the tables that the statement has bound, so that a copy of it shares none of them.
func (s *statement) resetBindings() {
	s.loaded = tables.Loaded{}
	s.snapshots = map[string]table.Table{}
	s.dependencies = cache.NewDependencies()
}

// release lets go of the versions of tables that the statement has loaded. Each run of its query holds them anew.
func (s *statement) release() { s.loaded.Release() }

func (s *statement) bind(ctx context.Context, query *syntax.Query) (*Query, error) {
	pinned := *query
	if s.params.Step != nil {
		pinned.Relation = &syntax.Pinned{Input: query.Relation, Step: s.params.Step, IsSource: s.text != ""}
	}
	bound, err := bind.Query(ctx, &pinned, s.bindOptions())
	if err != nil {
		return nil, err
	}
	s.state.warn(bound.Warnings...)
	q := s.newQuery(bound.Plan)
	q.source = query
	q.writtenJoins = bound.Joins
	q.metadata = bound.Metadata
	q.outline = bound.Outline
	return q, nil
}

func (s *statement) bindOptions() bind.Options {
	dialect := expr.ANSI
	if !s.values.ANSI {
		dialect = expr.Legacy
	}
	return bind.Options{
		Catalog:       resolver{statement: s},
		Sources:       resolver{statement: s},
		Functions:     s.functions,
		Database:      s.database,
		Dialect:       dialect,
		NullHasNoSize: !s.values.SizeOfNull,
		Env:           s.env,
		IDs:           &s.ids,
		Named:         s.params.Named,
		Positional:    s.params.Positional,
	}
}

// tables returns the statement's way to tables, under its present settings.
func (s *statement) tables() *tables.Reader {
	e := s.session.engine
	env := table.Env{Budget: e.budget, Settings: s.fileSettings(), Disk: e.disk, HeldBytes: e.options.Memory / 16}
	if e.cluster != nil {
		env.HeldBytes = math.MaxInt64 // A list of files goes to a cluster's workers within their plan.
	}
	registry := e.options.Registry
	return &tables.Reader{
		Opener: tables.Opener{
			Formats:   registry.Formats,
			Providers: registry.Providers,
			Catalogs:  registry.Catalogs,
			Settings:  s.settings,
			Env:       env,
			Store:     s.store,
		},
		Catalog:    s.session.catalog,
		Database:   s.database,
		IsTempView: func(name string) bool { return s.views[name] != nil },
		Loaded:     s.loaded,
	}
}

// fileSettings is what the settings say about files.
func (s *statement) fileSettings() format.Settings {
	return format.Settings{
		Zone:              s.values.Zone,
		MergeSchema:       s.values.MergeSchema,
		MaxRows:           s.values.MaxRowsPerFile,
		KeepNullFields:    s.env.KeepNullFields,
		ParquetCodec:      s.values.ParquetCodec,
		ParquetTimestamps: s.values.ParquetTimestamps,
	}
}

// openPaths opens the table that a user has described to a reader, whose options may have secrets.
func (s *statement) openPaths(ctx context.Context, files *syntax.Files) (table.Table, error) {
	s.session.noteSecrets(files.Options)
	return s.tables().OpenPaths(ctx, files)
}

// writer returns the statement's way to write. It takes column ids from the statement.
func (s *statement) writer() *write.Writer {
	return &write.Writer{
		Tables:      s.tables(),
		Values:      s.values,
		Env:         s.env,
		IDs:         &s.ids,
		Lease:       s.session.engine.options.Testing.Lease,
		BeginFolder: s.beginFolder,
		WrapFolder:  s.wrapFolder,
		Warn:        s.state.warn,
	}
}
