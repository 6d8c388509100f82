package engine

import (
	"context"

	"github.com/dovetail/dovetail/internal/engine/cache"
	"github.com/dovetail/dovetail/internal/engine/command"
	"github.com/dovetail/dovetail/internal/engine/write"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// runCommand carries out a statement that is no query, and returns a query of the rows that it gave.
func (s *statement) runCommand(ctx context.Context, parsed syntax.Statement) (*Query, error) {
	c, err := command.For(parsed)
	if err != nil {
		return nil, err
	}
	if c.IsAction {
		s.session.action.Store(s.state)
		defer s.session.action.CompareAndSwap(s.state, nil)
		s.params.Step = nil // It is carried out now, whenever its text was first seen.
	}
	rows, err := c.Run(ctx, s.commandEnv())
	if rows == nil {
		return nil, err
	}
	return s.newQuery(rows), err
}

func (s *statement) commandEnv() *command.Env {
	return &command.Env{
		Settings:     s.settings,
		Values:       s.values,
		Binding:      s.bindOptions(),
		Catalog:      s.session.catalog,
		Tables:       s.tables(),
		Writer:       s.writer(),
		Refresher:    s.session.refresher(),
		Dependencies: s.dependencies,
		Planner:      commandPlanner{s},
		Session:      commandSession{s.session},
		Views:        commandViews{s},
		Caches:       commandCaches{s},
	}
}

// commandPlanner is a statement as a command.Planner.
type commandPlanner struct{ statement *statement }

func (p commandPlanner) Bind(ctx context.Context, query *syntax.Query) (write.Query, []string, error) {
	q, err := p.statement.bind(ctx, query)
	if err != nil {
		return write.Query{}, nil, err
	}
	return q.forWrite(), q.metadata, nil
}

func (p commandPlanner) Query(root plan.Node) write.Query {
	return p.statement.newQuery(root).forWrite()
}

// commandSession is a session as a command.Session.
type commandSession struct{ *Session }

func (s commandSession) Reset(key string) error { return s.reset(key) }

func (s commandSession) Use(database string) { s.use(database) }

func (s commandSession) NoteSecrets(options map[string]string) { s.noteSecrets(options) }

// commandViews is a statement as a command.Views.
type commandViews struct{ statement *statement }

func (v commandViews) Define(ctx context.Context, view *syntax.CreateView) error {
	return v.statement.defineView(ctx, view)
}

func (v commandViews) Drop(name string, global bool) bool {
	return v.statement.session.dropView(name, global) != nil
}

func (v commandViews) Names(global bool) []string {
	if global {
		return v.statement.session.engine.globalViews.names()
	}
	return v.statement.views.names()
}

// commandCaches is a statement as a command.Caches.
type commandCaches struct{ statement *statement }

func (c commandCaches) Add(ctx context.Context, name []string) error {
	session := c.statement.session
	table, err := session.FindTable(name)
	if err != nil { // The name binds, so it is a path or a table of another catalog.
		return session.cacheName(ctx, outsideName(name), name, nil)
	}
	return session.CacheTable(ctx, table, nil)
}

func (c commandCaches) Fill(ctx context.Context, name []string) error {
	entry, _ := c.find(name)
	if entry == nil {
		return nil
	}
	return c.statement.session.caches.Fill(ctx, entry, c.statement.computeCache)
}

func (c commandCaches) Remove(name []string) (isKnown bool) {
	entry, isTable := c.find(name)
	c.statement.session.caches.Remove(entry)
	return entry != nil || isTable
}

func (c commandCaches) Clear() { c.statement.session.caches.Clear() }

// find returns the cache of a name or nil, and whether the name is that of one of the session's tables or views.
func (c commandCaches) find(name []string) (entry *cache.Entry, isTable bool) {
	session := c.statement.session
	table, err := session.FindTable(name)
	if err != nil {
		return session.caches.Named(outsideName(name)), false
	}
	return session.cacheOf(table), true
}
