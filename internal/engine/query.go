package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/estimate"
	"github.com/dovetail/dovetail/internal/sql/optimize"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Query is a bound plan, which can be run any number of times.
type Query struct {
	statement *statement
	plan      plan.Node
	source    *syntax.Query // what was bound, or nil
	written   []bind.WrittenJoin
	metadata  []string
	outline   *bind.Outline
	// explanation, if not nil, computes the one string that is the query's result.
	explanation func(context.Context) (string, error)
	asText      textCast // nil unless the columns are cast to STRING
	state       *queryState
}

// queryState is what runs of a query leave for the caller to read.
type queryState struct {
	progress schedule.Progress

	mu       sync.Mutex
	warnings []string
	profile  *profile.Profile
}

func (s *queryState) warn(warnings []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, warning := range warnings {
		if !slices.Contains(s.warnings, warning) {
			s.warnings = append(s.warnings, warning)
		}
	}
}

func (s *statement) newQuery(root plan.Node) *Query {
	return &Query{statement: s, plan: root, state: s.state}
}

// Fields returns the columns of the result. A command that gives no rows has none.
func (q *Query) Fields() (fields []types.Field) {
	for _, c := range q.plan.Output() {
		if q.asText != nil {
			c.Type = types.Of(types.String)
		}
		fields = append(fields, types.Field{Name: c.Name, Type: c.Type, Nullable: c.Nullable})
	}
	return fields
}

// AsText returns the query with every column cast to STRING. The two share their progress and warnings.
func (q *Query) AsText() *Query {
	changed := *q
	changed.asText = func(e *expr.Expr) (*expr.Expr, error) {
		return expr.Cast(e, types.Of(types.String), expr.ExplicitCast)
	}
	return &changed
}

// AsTextWithBase64Parts is AsText, except that a BINARY inside an array, a map or a struct is spelt in Base64.
func (q *Query) AsTextWithBase64Parts() *Query {
	changed := *q
	changed.asText = expr.TextWithBase64Parts
	return &changed
}

// A textCast makes a STRING of a column.
type textCast func(*expr.Expr) (*expr.Expr, error)

// Env returns the time zone and the time that the query's values are computed and spelt with.
func (q *Query) Env() expr.Env { return q.statement.env }

// Progress returns how far the running query is. The total is 0 until it has started.
func (q *Query) Progress() (done, total int64) { return q.state.progress.Read() }

// Warnings returns what the user asked for and did not get, as far as is known yet.
func (q *Query) Warnings() []string {
	q.state.mu.Lock()
	defer q.state.mu.Unlock()
	return slices.Clone(q.state.warnings)
}

// Profile returns what happened in the last run, or nil if there was none.
func (q *Query) Profile() *profile.Profile {
	q.state.mu.Lock()
	defer q.state.mu.Unlock()
	return q.state.profile
}

// Discard runs the query for its profile. Every value is computed, and none is kept.
func (q *Query) Discard(ctx context.Context) error {
	return q.onPresentTables(ctx, func(q *Query) error {
		purpose := analyzed
		if q.source == nil {
			purpose = collected
		}
		return q.execute(ctx, purpose, func(e *schedule.Execution) error { return e.Discard(ctx) })
	})
}

// Run pushes the rows to emit in order, from one goroutine at a time.
func (q *Query) Run(ctx context.Context, emit vector.Emit) error {
	return q.onPresentTables(ctx, func(q *Query) error {
		return q.execute(ctx, collected, func(e *schedule.Execution) error { return e.Stream(ctx, emit) })
	})
}

// onPresentTables runs the query while the files of its tables are sure to stay. If one has changed
// since the query was bound, it binds it again.
func (q *Query) onPresentTables(ctx context.Context, run func(*Query) error) error {
	if q.source == nil || q.statement.pinned {
		return run(q)
	}
	arePresent, release, err := q.statement.holdReadings()
	defer release()
	if err != nil {
		return err
	}
	if arePresent {
		return run(q)
	}
	again := *q.statement
	again.resetBindings()
	defer again.release()
	rebound, err := again.bind(ctx, q.source)
	if err != nil {
		return err
	}
	if rebound.asText = q.asText; !types.SameColumns(rebound.Fields(), q.Fields()) {
		return sqlerr.ConcurrentWrite.New("a table has changed its columns since the query was analysed; run the statement again")
	}
	return run(rebound)
}

// Write puts the rows in a folder of Parquet files, which appears whole or not at all.
func (q *Query) Write(ctx context.Context, dir string, overwrite bool) (written schedule.Written, err error) {
	mode := output.Create
	if overwrite {
		mode = output.Replace
	}
	err = q.onPresentTables(ctx, func(q *Query) error {
		node := plan.Write{Format: q.statement.formats().Default()}
		written, err = q.writeToPath(ctx, q.statement.asLocal(dir), node, mode)
		return err
	})
	if err == nil {
		err = q.statement.session.RefreshPath(dir)
	}
	return written, err
}

// inputsOf returns the files that a plan reads, but for those of some tables. A cached DataFrame reads its cache.
func inputsOf(n plan.Node, except []*dataset.Table) (paths []string) {
	switch n := n.(type) {
	case *plan.Cached:
		return nil
	case *plan.Scan:
		if !slices.Contains(except, scannedFiles(n)) {
			return filesUnder(n)
		}
	}
	for _, input := range n.Inputs() {
		paths = append(paths, inputsOf(input, except)...)
	}
	return paths
}

// filesUnder returns all the files that a plan's rows come from.
func filesUnder(root plan.Node) (paths []string) {
	plan.Walk(root, func(n plan.Node) {
		scan, ok := n.(*plan.Scan)
		if !ok {
			return
		}
		if files, ok := scan.Table.(table.Files); ok {
			paths = slices.AppendSeq(paths, files.Paths())
		}
	})
	return paths
}

// scannedFiles returns the table that a node reads, if it is a scan and the table is a folder or a snapshot of files.
func scannedFiles(n plan.Node) *dataset.Table {
	scan, ok := n.(*plan.Scan)
	if !ok {
		return nil
	}
	files, _ := scan.Table.(*dataset.Table)
	return files
}

// A purpose is what a query is planned for.
type purpose uint8

const (
	collected purpose = iota
	toFiles
	analyzed
)

func (q *Query) execute(ctx context.Context, purpose purpose, run func(*schedule.Execution) error) error {
	if q.statement.params.Over != nil {
		return sqlerr.InternalError.New("a query over an outline has no rows")
	}
	return parallel.Guard(func() error {
		q, holds, err := q.withCaches(ctx, q.statement.computeCache)
		if err != nil {
			return err
		}
		defer holds.Release()
		engine := q.statement.session.engine
		isCommand := q.source == nil && purpose == collected // Its rows, such as those of SHOW or EXPLAIN, are at hand.
		if !isCommand {
			release, err := engine.admission.Admit(ctx)
			if err != nil {
				return err
			}
			defer release()
		}
		start := time.Now()
		planned, err := q.prepareRun(ctx, purpose)
		if err != nil {
			return err
		}
		testing := engine.options.Testing
		place := schedule.Place{
			Budget: engine.budget, Memory: engine.admission.Granted(ctx), Threads: engine.options.Threads, Disk: engine.disk,
			Tables: planned.tables, Progress: &q.state.progress, Cluster: planned.cluster,
			Conditions: schedule.Conditions{
				Env: q.statement.env, BatchRows: testing.BatchRows, ConstantHash: testing.ConstantHash, LargeTables: testing.LargeTables,
				Share: testing.Share, MeasureText: purpose == analyzed,
			},
		}
		place.Progress.Reset()
		execution := schedule.New(planned.planner, place)
		if isCommand {
			return run(execution)
		}
		record := q.startRecord(start, planned.planner)
		err = parallel.Guard(func() error { return run(execution) })
		q.state.warn(planned.planner.Warnings())
		record.end(execution.Profile(), err)
		return err
	})
}

// planned is a query's plans for one run.
type planned struct {
	optimized plan.Node
	ids       *expr.IDs
	model     estimate.Model
	planner   *physical.Planner
	tables    *table.Query
	cluster   *schedule.Cluster // or nil
}

func (q *Query) prepareRun(ctx context.Context, purpose purpose) (p planned, err error) {
	q, holds, err := q.withCaches(ctx, nil) // for a plan that is only shown
	if err != nil {
		return p, err
	}
	defer holds.Release()
	s, root, ids := q.statement, q.plan, q.statement.ids
	if q.explanation != nil {
		explained, err := q.explanation(ctx)
		if err != nil {
			return p, err
		}
		root = &plan.Values{Columns: root.Output(), Rows: [][]*expr.Expr{{text(explained)}}}
	}
	if q.asText != nil {
		if root, err = castToText(root, q.asText, &ids); err != nil {
			return p, err
		}
	}
	options := s.session.engine.options
	p.tables = &table.Query{Store: s.store(ctx), Memory: s.session.engine.admission.Granted(ctx)}
	scans := estimate.NewScans(ctx, p.tables)
	rules := optimize.Options{Env: s.env, IDs: &ids, Off: !s.values.Optimize, AllowLossyKeyCast: s.values.AllowLossyKeyCast}
	if p.model = estimate.NewSpark(scans); s.values.Planner == settings.PlannerAuto {
		var sampler *estimate.Sampler
		if hasJoin(root) { // No other choice is worth reading rows for.
			sampler = estimate.NewSampler(ctx, p.tables, s.session.engine.budget, s.env)
		}
		rules.Costs = estimate.NewFooters(scans, sampler)
		p.model = rules.Costs
	}
	p.optimized, p.ids = optimize.Plan(root, rules), &ids
	config := physical.Config{Values: s.values, Memory: s.session.engine.admission.Granted(ctx), Threads: options.Threads, Collected: purpose != toFiles, Forced: options.Testing.Plan}
	if p.cluster, err = s.cluster(ctx, &config); err != nil {
		return p, err
	}
	if p.planner, err = physical.NewPlanner(p.optimized, config, p.model, scans, &ids); err != nil {
		return p, err
	}
	q.state.warn(p.planner.Warnings())
	return p, nil
}

func hasJoin(n plan.Node) bool {
	_, ok := n.(*plan.Join)
	return ok || slices.ContainsFunc(n.Inputs(), hasJoin)
}

// castToText casts the columns to STRING. A limit stays on top, where it can stop the query.
func castToText(n plan.Node, toText textCast, ids *expr.IDs) (plan.Node, error) {
	if limit, ok := n.(*plan.Limit); ok {
		input, err := castToText(limit.Input, toText, ids)
		return limit.WithInputs([]plan.Node{input}), err
	}
	project := &plan.Project{Input: n}
	for _, c := range n.Output() {
		cast, err := toText(expr.Ref(c))
		if err != nil {
			return nil, err
		}
		project.Columns = append(project.Columns, expr.Named{ID: ids.Next(), Name: c.Name, Expr: cast})
	}
	return project, nil
}
