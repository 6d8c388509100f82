package engine

import (
	"context"
	"maps"
	"path"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/secret"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/warehouse"
)

// A Probe asks questions of parts of a plan, and tries variants of a query. It sees the session as it was
// at one moment, and never changes it. It is for one goroutine.
type Probe struct {
	// Of the query, if the probe has one.
	Plan    plan.Node // optimized, with the column ids that its profile shows
	Written []bind.WrittenJoin
	Text    sqlerr.Span

	statement statement
	secrets   []string
	files     map[fileIdentity]bool // that the query reads
}

// NewProbe returns a probe of the session's tables.
func (s *Session) NewProbe() *Probe { return s.newStatement(Params{}).probe() }

func (s *statement) probe() *Probe {
	p := &Probe{statement: *s, secrets: s.secrets()}
	p.statement.session = s.fork()
	return p
}

// fork returns an unobserved session that is as the statement saw its own. It owns nothing, and is not to be closed.
func (s *statement) fork() *Session {
	fork := s.session.engine.NewSession()
	fork.catalog = s.session.catalog
	fork.settings = s.settings
	fork.database = s.database
	fork.views = s.views.withoutHolds()
	fork.functions = s.functions
	fork.caches = s.session.caches
	fork.isFork = true
	fork.sandbox = s.session.sandbox
	return fork
}

// Probe returns a probe of the query, which need not have run.
func (q *Query) Probe(ctx context.Context) (*Probe, error) {
	p := q.statement.probe()
	p.Written = q.writtenJoins
	p.files = filesOf(q.plan)
	if q.source != nil {
		p.Text = q.source.Span
	}
	return p, parallel.Guard(func() error {
		planned, err := q.planOnly(ctx)
		if err != nil {
			return err
		}
		p.Plan = planned.optimized
		p.statement.ids = *planned.ids
		return nil
	})
}

// Env returns what the values of expressions depend on.
func (p *Probe) Env() expr.Env { return p.statement.env }

// Hide takes out of a text the secrets that profiles leave out.
func (p *Probe) Hide(text string) string { return secret.Hider(p.secrets)(secret.Mask(text)) }

// NewID returns a column id that none of the probe's plans has.
func (p *Probe) NewID() expr.ColumnID { return p.statement.ids.Next() }

// Table returns a plan that reads a temporary view, with columns of its own.
func (p *Probe) Table(ctx context.Context, name string) (plan.Node, error) {
	query := &syntax.Query{Relation: &syntax.Table{Name: []string{name}}}
	bound, err := bind.Query(ctx, query, p.statement.bindOptions())
	return bound.Plan, err
}

// Over binds a query that reads plans, each once, by their names in lower case. It runs with the default
// settings, since those of the session may be the very ones that are slow.
func (p *Probe) Over(ctx context.Context, sql string, plans map[string]plan.Node) (*Query, error) {
	s := p.statement
	s.views = viewSet{}
	s.state = &queryState{}
	s.values = settings.Settings{}.Resolve()
	s.params.Step = nil
	s.resetBindings()
	s.values.AllowLossyKeyCast = p.statement.values.AllowLossyKeyCast
	for name, node := range plans {
		s.views[name] = &tempView{View: bind.PlanView(name, node)}
	}
	return s.bindRows(ctx, sqlerr.Span{Text: sql, End: len(sql)})
}

// Try carries out a script, but for its last statement, in a copy of the session. It returns that
// statement's query, which writes nothing and has the files and the current time of the probe's.
func (p *Probe) Try(ctx context.Context, script string) (*Query, error) {
	from := &p.statement
	session := from.fork()
	statements := syntax.Split(script)
	if len(statements) == 0 {
		return nil, errNoQuery
	}
	for _, text := range statements[:len(statements)-1] {
		if err := session.isolate(text); err != nil {
			return nil, err
		}
		if _, err := session.Prepare(ctx, text, from.params); err != nil {
			return nil, err
		}
	}
	s := session.newStatement(from.params)
	defer s.release()
	s.env.Now = from.env.Now
	if session.catalog == from.session.catalog && session.sandbox != nil {
		// A sandbox keeps the files of old versions.
		s.loaded = maps.Clone(from.loaded)
		s.isPinned = true
	}
	q, err := s.bindRows(ctx, statements[len(statements)-1])
	if err == nil && !maps.Equal(filesOf(q.plan), p.files) {
		return nil, sqlerr.ConcurrentWrite.New("the files that the query read have since been changed")
	}
	return q, err
}

// filesOf identifies the files that a plan reads. A new version of a table has the same files in another folder.
func filesOf(root plan.Node) map[fileIdentity]bool {
	files := map[fileIdentity]bool{}
	plan.Walk(root, func(n plan.Node) {
		scanned := tables.ScannedFiles(n)
		if scanned == nil {
			return
		}
		if snapshot := scanned.Snapshot; snapshot != nil {
			files[fileIdentity{snapshot.Name, int64(snapshot.Digest)}] = true
		}
		for _, file := range scanned.Files {
			files[fileIdentity{path.Base(file.Path), file.Size}] = true
		}
	})
	return files
}

type fileIdentity struct {
	name string
	size int64
}

// isolate makes sure that what a statement changes in a fork is seen by no other session.
func (s *Session) isolate(text sqlerr.Span) error {
	parsed, err := syntax.ParseSpan(text)
	if err != nil {
		return err
	}
	view, isView := parsed.(*syntax.CreateView)
	_, isSet := parsed.(*syntax.Set)
	if isSet || isView && !view.Stored {
		return nil
	}
	_, analyzes := parsed.(*syntax.Analyze)
	present, isWarehouse := s.catalog.(*warehouse.Catalog)
	if !analyzes || s.sandbox == nil || !isWarehouse {
		return sqlerr.Unsupported("trying a statement that changes tables")
	}
	s.catalog, err = s.sandbox.Warehouse(present)
	return err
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
		query := syntax.QueryOf(parsed)
		if query == nil {
			return errNoQuery
		}
		q, err = s.bind(ctx, query)
		return err
	})
	return q, err
}
