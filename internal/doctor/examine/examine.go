// Package examine adds to a diagnosis what only the tables can say, and proves its fixes.
//
// The keys of both sides of a join go through one aggregation, which gives the rows of each key on each side.
// All else is arithmetic on those counts, so the work does not grow with the rows that the join would give.
// The sides are those of our own logical plan, or are built again from a record over tables that the user gives.
//
// A fix for one of our runs is the user's own text, edited at the positions of its syntax tree.
// A proof runs that very text.
package examine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// maxInputRows is the most that a join within a side may give, unless that is no more than it reads.
// Counting the side's keys runs that join.
const maxInputRows = 200_000_000

// An examined is one join and what is known of it.
type examined struct {
	probe  *engine.Probe
	source *source // nil unless the query's text can be edited
	query  *doctor.Query
	report *doctor.Join
	// isRecord says that the tables only stand for those of the run, so its own measurements count for more.
	isRecord bool

	plan      *plan.Join
	keys      []plan.Key
	condition []*expr.Expr
	inputs    [2]plan.Node     // the sides, with the NULL keys that the join would drop
	carried   [2][]expr.Column // the columns of each side that the query reads
	notes     []string
	loose     bool // the sides are not quite the join's

	tally   tally
	salting *salting // nil unless it has skew that can be salted
}

// Run examines the queries that a session has kept, which the report is of. With verify it also proves their fixes.
// What cannot be examined is listed as not checked, so the only error is the context's.
func Run(ctx context.Context, session *engine.Session, report *doctor.Report, verify bool) error {
	for _, query := range report.Queries {
		q := session.Kept(query.Profile.ID)
		if q == nil || len(query.Joins) == 0 {
			continue
		}
		if probe, err := q.Probe(ctx); err != nil {
			query.NotChecked = append(query.NotChecked, "The keys in the data: "+session.NewProbe().Hide(reason(err))+".")
		} else {
			examineRun(ctx, probe, query, verify)
		}
	}
	return context.Cause(ctx)
}

func examineRun(ctx context.Context, probe *engine.Probe, query *doctor.Query, verify bool) {
	source, err := newSource(ctx, probe)
	if err != nil && verify && len(query.Findings) > 0 { // Without it, fixes keep their general form.
		query.NotChecked = append(query.NotChecked, probe.Hide("The fixes: "+err.Error()+"."))
	}
	joins := map[*doctor.Join]*examined{}
	byPlan := map[*plan.Join]*doctor.Join{}
	for _, report := range inputsFirst(query) {
		j := &examined{probe: probe, source: source, query: query, report: report}
		j.plan = planOf(probe.Plan, report.Node, byPlan)
		if j.plan == nil {
			j.skip(errors.New("it is not in the plan as written, like the later steps of a recursion"))
			continue
		}
		joins[report] = j
		byPlan[j.plan] = report
		j.carried = [2][]expr.Column{j.plan.Sides[0].Output(), j.plan.Sides[1].Output()}
		j.examine(ctx, func(below *plan.Join) *doctor.Join { return byPlan[below] })
	}
	for _, finding := range query.Findings {
		for _, fix := range finding.Fixes {
			if j := joins[finding.Join]; j != nil && source != nil {
				j.complete(ctx, fix, verify)
			}
		}
	}
}

// Log examines the joins of a record over tables that stand for its own. The only error is the context's.
func Log(ctx context.Context, session *engine.Session, report *doctor.Report, tables []Table) error {
	columns := columnPattern()
	for _, query := range report.Queries {
		query.NotChecked = slices.DeleteFunc(query.NotChecked, func(s string) bool { return s == doctor.KeysNotChecked })
		for _, join := range inputsFirst(query) {
			r := &replay{
				probe:     session.NewProbe(),
				functions: session.Functions(),
				tables:    tables,
				root:      query.Profile.Plan,
				columns:   columns,
				joins:     map[*plan.Join]int{},
			}
			j := &examined{probe: r.probe, query: query, report: join, isRecord: true}
			built, err := r.operator(ctx, join.Node)
			if err != nil {
				j.skip(err)
				continue
			}
			j.plan = built.node.(*plan.Join)
			j.notes = r.notes
			j.loose = r.loose
			for side, input := range j.plan.Sides {
				j.carried[side] = r.read(input)
			}
			j.examine(ctx, func(below *plan.Join) *doctor.Join { return joinOf(query, r.joins[below]) })
		}
	}
	return context.Cause(ctx)
}

func joinOf(query *doctor.Query, id int) *doctor.Join {
	if at := slices.IndexFunc(query.Joins, func(j *doctor.Join) bool { return j.Node.ID == id }); at >= 0 {
		return query.Joins[at]
	}
	return nil
}

// inputsFirst returns the joins of a query, each after those that it reads.
func inputsFirst(query *doctor.Query) (joins []*doctor.Join) {
	query.Profile.Plan.Walk(func(n *profile.Node) {
		if at := slices.IndexFunc(query.Joins, func(j *doctor.Join) bool { return j.Node == n }); at >= 0 {
			joins = append(joins, query.Joins[at])
		}
	})
	slices.Reverse(joins)
	return joins
}

// planOf finds the logical join of an operator by their columns and keys, among those that are not yet taken.
func planOf(root plan.Node, n *profile.Node, taken map[*plan.Join]*doctor.Join) (found *plan.Join) {
	plan.Walk(root, func(node plan.Node) {
		join, ok := node.(*plan.Join)
		if !ok || taken[join] != nil || join.Type.String() != n.Join.Type {
			return
		}
		keys, _ := join.Keys()
		for side, printed := range n.Join.Keys {
			var ours []string
			if len(printed) > 0 {
				ours = mapEach(keys, func(k plan.Key) string { return k.Sides[side].String() })
			} else {
				printed = n.Inputs[side].Columns
				ours = mapEach(join.Sides[side].Output(), expr.Column.String)
			}
			if !slices.Equal(printed, ours) {
				return
			}
		}
		found = join
	})
	return found
}

func (j *examined) skip(why error) {
	names := mapEach(j.report.Sides[:], doctor.Side.Name)
	sentence := fmt.Sprintf("The keys of the join of %s with %s: %s.", names[0], names[1], reason(why))
	j.query.NotChecked = append(j.query.NotChecked, j.probe.Hide(sentence))
}

// reason words why data was not examined. A file that only the rehearsal has dropped must not sound lost.
func reason(err error) string {
	if errors.Is(err, fs.ErrNotExist) {
		return "a file that the query read is out of view, " +
			"as when a later statement replaces its path in the doctor's scratch copy"
	}
	return err.Error()
}

// examine counts the join's keys, and adds what they show to the diagnosis.
func (j *examined) examine(ctx context.Context, reportOf func(*plan.Join) *doctor.Join) {
	if err := j.prepareInputs(reportOf); err != nil {
		j.skip(err)
		return
	}
	if err := j.countAndDiagnose(ctx); err != nil {
		j.skip(err)
	}
}

// prepareInputs finds the keys and the plans to count them over. It fails if those plans are not to be run.
func (j *examined) prepareInputs(reportOf func(*plan.Join) *doctor.Join) error {
	j.keys, j.condition = j.plan.Keys()
	var err error
	for side, input := range j.plan.Sides {
		j.inputs[side] = withNulls(input, j.dropsNullsOf(plan.Side(side)))
		plan.Walk(input, func(n plan.Node) {
			if below, ok := n.(*plan.Join); ok && err == nil {
				err = checkAffordable(reportOf(below), j.query.Profile.State == profile.Planned)
			}
		})
		if plan.ReadsOuterLevel(input) {
			err = errors.New("it is part of a recursive step")
		}
	}
	return err
}

func (j *examined) countAndDiagnose(ctx context.Context) error {
	if err := j.count(ctx); err != nil {
		return err
	}
	j.report.Data = j.describe()
	var err error
	j.report.Data.NearMisses, err = j.nearMisses(ctx)
	if err != nil {
		return err
	}
	return j.diagnose(ctx)
}

// checkAffordable says why a join within a side is not to be run, if it is not.
func checkAffordable(below *doctor.Join, dryRun bool) error {
	switch {
	case below == nil:
		return nil
	case below.Data == nil && !dryRun && 0 <= below.Rows && below.Rows <= maxInputRows:
		return nil
	case below.Data == nil:
		return errors.New("a side is a join whose size is unknown")
	}
	data := below.Data
	rows := data.Rows
	if data.Bound != "" && below.Rows >= 0 && !dryRun {
		rows = below.Rows
	}
	if rows > max(maxInputRows, data.Sides[0].Rows+data.Sides[1].Rows) {
		return fmt.Errorf("counting them would run a join below it of up to %s", countRows(rows))
	}
	return nil
}

// dropsNullsOf returns the keys of a side in which a NULL makes the join drop the row.
func (j *examined) dropsNullsOf(side plan.Side) (keys []*expr.Expr) {
	for _, key := range j.keys {
		if !key.NullSafe && !j.plan.Type.KeepsUnmatched(side) && !j.plan.NullAware {
			keys = append(keys, key.Sides[side])
		}
	}
	return keys
}

// withNulls undoes the filters that a planner adds to drop NULL keys early, so that those can be counted.
func withNulls(n plan.Node, keys []*expr.Expr) plan.Node {
	switch n := n.(type) {
	case *plan.Hint:
		return withNulls(n.Input, keys)
	case *plan.Project:
		definitions := expr.Definitions(n.Columns)
		below := mapEach(keys, func(key *expr.Expr) *expr.Expr {
			if defined := definitions[key.Column]; key.Op == expr.OpColumn && defined != nil {
				return defined
			}
			return key
		})
		return n.WithInputs([]plan.Node{withNulls(n.Input, below)})
	case *plan.Filter:
		return plan.Where(withNulls(n.Input, keys), slices.DeleteFunc(expr.Conjuncts(n.Condition), func(e *expr.Expr) bool {
			return e.IsCall(expr.IsNotNull) && slices.ContainsFunc(keys, e.Args[0].Equal)
		})...)
	}
	return n
}

// complete makes a fix that keeps the rows the whole query to paste, and proves it if asked to.
func (j *examined) complete(ctx context.Context, fix *doctor.Fix, verify bool) {
	script, err := j.scriptOf(ctx, fix)
	switch {
	case err != nil && verify:
		fix.Proof = &doctor.Proof{Failure: j.probe.Hide(err.Error())}
	case err == nil && script != "":
		fix.SQL = script + ";"
		if verify {
			fix.Proof = j.source.prove(ctx, fix, j.report.Node)
			fix.Proof.Failure = j.probe.Hide(fix.Proof.Failure)
			fix.Proof.Reason = j.probe.Hide(fix.Proof.Reason)
		}
		fix.SQL = j.probe.Hide(fix.SQL)
	}
}

// scriptOf returns the statements that apply a fix's action and run the query, or "" if it has none.
func (j *examined) scriptOf(ctx context.Context, fix *doctor.Fix) (script string, err error) {
	a := fix.Action
	if fix.ChangesRows || a.Settings == nil && a.Hint == "" && !a.Analyze && a.Salt == 0 {
		return "", nil
	}
	for _, key := range slices.Sorted(maps.Keys(a.Settings)) {
		script += fmt.Sprintf("SET %s=%s;\n", key, a.Settings[key])
	}
	plan.Walk(j.plan.Sides[a.Side], func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok && a.Analyze {
			script += fmt.Sprintf("ANALYZE TABLE %s COMPUTE STATISTICS FOR ALL COLUMNS;\n", quoteTable(scan.Name))
		}
	})
	query := j.source.text()
	switch {
	case a.Salt > 0 && j.salting == nil:
		err = errors.New("the data shows no hot key that can be salted")
	case a.Salt > 0:
		query, err = j.salted(ctx, j.salting)
	case a.Hint != "":
		query, err = j.hinted(ctx, a.Hint, a.Side)
	}
	return script + query, err
}
