package engine

import (
	"context"
	"maps"

	"github.com/dovetail/dovetail/internal/bind"
	"github.com/dovetail/dovetail/internal/catalog"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/parallel"
	"github.com/dovetail/dovetail/internal/plan"
	"github.com/dovetail/dovetail/internal/settings"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/syntax"
)

// A Probe asks questions of parts of a plan, and tries variants of a query. It sees the session as it was
// at one moment, and never changes it. It is for one goroutine.
type Probe struct {
	// Of the query, if the probe has one.
	Plan    plan.Node // optimized, with the column ids that its profile shows
	Written []bind.WrittenJoin
	Text    sqlerr.Span

	statement statement
}

// NewProbe returns a probe of the session's tables.
func (s *Session) NewProbe() *Probe { return &Probe{statement: *s.newStatement(Params{})} }

// Probe returns a probe of the query, which need not have run.
func (q *Query) Probe(ctx context.Context) (*Probe, error) {
	p := &Probe{Written: q.written, statement: *q.statement}
	if q.source != nil {
		p.Text = q.source.Span
	}
	return p, parallel.Guard(func() error {
		planned, err := q.prepareRun(ctx, collected)
		if err == nil {
			p.Plan, p.statement.ids = planned.optimized, *planned.ids
		}
		return err
	})
}

// Env returns what the values of expressions depend on.
func (p *Probe) Env() expr.Env { return p.statement.env }

// NewID returns a column id that none of the probe's plans has.
func (p *Probe) NewID() expr.ColumnID { return p.statement.ids.Next() }

// Table returns a plan that reads a temporary view, with columns of its own.
func (p *Probe) Table(ctx context.Context, name string) (plan.Node, error) {
	bound, err := bind.Query(ctx, &syntax.Query{Relation: &syntax.Table{Name: []string{name}}}, p.statement.bindOptions())
	return bound.Plan, err
}

// Over binds a query that reads plans, each once, by their names in lower case. It runs with the default
// settings, since those of the session may be the very ones that are slow.
func (p *Probe) Over(ctx context.Context, sql string, plans map[string]plan.Node) (*Query, error) {
	s := p.statement
	s.views, s.cached, s.state, s.values = map[string]*bind.View{}, nil, &queryState{}, settings.Settings{}.Resolve()
	s.readings, s.viewsRead, s.cachesRead = map[catalog.Name]*reading{}, map[string]*bind.View{}, nil
	s.values.AllowLossyKeyCast = p.statement.values.AllowLossyKeyCast
	for name, node := range plans {
		s.views[name] = bind.PlanView(name, node)
	}
	return s.bindRows(ctx, sqlerr.Span{Text: sql, End: len(sql)})
}

// Try carries out a script, but for its last statement, in a copy of the session. It returns that
// statement's query, which writes nothing and has the probe's current time.
func (p *Probe) Try(ctx context.Context, script string) (*Query, error) {
	from := &p.statement
	session := &Session{engine: from.session.engine, settings: from.settings, views: maps.Clone(from.views), cached: maps.Clone(from.cached), database: from.database}
	statements := syntax.Split(script)
	if len(statements) == 0 {
		return nil, errNoQuery
	}
	for _, text := range statements[:len(statements)-1] {
		if _, err := session.Prepare(ctx, text, from.params); err != nil {
			return nil, err
		}
	}
	s := session.newStatement(from.params)
	defer s.release()
	s.env.Now = from.env.Now
	return s.bindRows(ctx, statements[len(statements)-1])
}

var errNoQuery = sqlerr.Unsupported("trying a statement that has no query")

// bindRows binds a query, or the query of a statement that would store its rows.
func (s *statement) bindRows(ctx context.Context, text sqlerr.Span) (q *Query, err error) {
	err = parallel.Guard(func() error {
		if text, err = s.substitute(text); err != nil {
			return err
		}
		parsed, err := syntax.ParseSpan(text)
		if err != nil {
			return err
		}
		var query *syntax.Query
		switch c := parsed.(type) {
		case *syntax.Query:
			query = c
		case *syntax.Insert:
			query = c.Query
		case *syntax.InsertDirectory:
			query = c.Query
		case *syntax.CreateTable:
			query = c.Query
		case *syntax.Cache:
			query = c.Query
		case *syntax.Explain:
			query = c.Query
		}
		if query == nil {
			return errNoQuery
		}
		q, err = s.bind(ctx, query)
		return err
	})
	return q, err
}
