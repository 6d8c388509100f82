package engine

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/estimate"
	"github.com/dovetail/dovetail/internal/sql/optimize"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// plans are a query's plans for one run.
type plans struct {
	optimized plan.Node
	ids       *expr.IDs // goes on from those of the plans
	model     estimate.Model
	planner   *physical.Planner
	tables    *table.Query
	cluster   schedule.Cluster // or nil
}

// planOnly returns the plans of a query that is not going to run. It reads the caches that have rows, and fills none.
func (q *Query) planOnly(ctx context.Context) (*plans, error) {
	q, holds, err := q.withCaches(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer holds.Release()
	return q.planRun(ctx, toCaller)
}

// planRun optimizes a query that withCaches has returned, and makes its physical planner.
func (q *Query) planRun(ctx context.Context, purpose purpose) (*plans, error) {
	s := q.statement
	e := s.session.engine
	p := &plans{ids: new(s.ids)}
	root, err := q.resultPlan(ctx, p.ids)
	if err != nil {
		return nil, err
	}
	granted := e.admission.Granted(ctx)
	p.tables = &table.Query{Store: s.store(ctx), Memory: granted}
	scans := estimate.NewScans(ctx, p.tables)

	rules := optimize.Options{
		Env:               s.env,
		IDs:               p.ids,
		Off:               !s.values.Optimize,
		AllowLossyKeyCast: s.values.AllowLossyKeyCast,
		Validate:          s.session.engine.options.Testing.ValidatePlans,
	}
	p.model = estimate.NewSpark(scans)
	if s.values.Planner == settings.PlannerAuto {
		var sampler *estimate.Sampler
		if hasJoin(root) { // No other choice is worth reading rows for.
			sampler = estimate.NewSampler(ctx, p.tables, e.budget, s.env)
		}
		rules.Costs = estimate.NewFooters(scans, sampler)
		p.model = rules.Costs
	}
	p.optimized = optimize.Plan(root, rules)

	config := physical.Config{
		Values:    s.values,
		Memory:    granted,
		Threads:   e.options.Threads,
		Collected: purpose != toFiles,
		Forced:    e.options.Testing.Plan,
	}
	if p.cluster, err = s.cluster(ctx, &config); err != nil {
		return nil, err
	}
	if p.planner, err = physical.NewPlanner(p.optimized, config, p.model, scans, p.ids); err != nil {
		return nil, err
	}
	q.state.warn(p.planner.Warnings()...)
	return p, nil
}

// resultPlan returns the plan of the rows as the caller gets them. For EXPLAIN it computes their text.
func (q *Query) resultPlan(ctx context.Context, ids *expr.IDs) (plan.Node, error) {
	root := q.plan
	if q.explanation != nil {
		text, err := q.explanation(ctx)
		if err != nil {
			return nil, err
		}
		cell := expr.Literal(types.Of(types.String), types.Value{Str: text})
		root = &plan.Values{Columns: root.Output(), Rows: [][]*expr.Expr{{cell}}}
	}
	if q.asText != nil {
		return castToText(root, q.asText, ids)
	}
	return root, nil
}

func hasJoin(n plan.Node) bool {
	_, ok := n.(*plan.Join)
	return ok || slices.ContainsFunc(n.Inputs(), hasJoin)
}
