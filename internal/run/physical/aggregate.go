package physical

import (
	"slices"

	"github.com/dovetail/dovetail/internal/exec/agg"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
)

func (p *Planner) lowerAggregate(n *plan.Aggregate, input *Node) *Node {
	spec := agg.Spec{Keys: n.Keys, Output: agg.Results}
	for _, call := range n.Calls {
		step := agg.Step{Call: call}
		for _, state := range call.States() {
			column := expr.Column{ID: p.ids.Next(), Name: state.Name, Type: state.Type, Nullable: state.Nullable}
			step.States = append(step.States, column)
		}
		spec.Steps = append(spec.Steps, step)
	}
	if slices.ContainsFunc(n.Calls, func(c aggregate.Call) bool { return c.Distinct }) {
		spec, input = p.groupDistinct(spec, input)
	} else if p.config.isAuto() {
		spec, input = p.groupBeforeExpanding(spec, input)
	}
	return p.node(&Aggregate{Spec: spec}, input)
}

// groupBeforeExpanding aggregates the input of grouping sets once, by all their keys, and then copies
// groups in place of rows. That is safe because the rows of such a group fall into the same group of each set.
func (p *Planner) groupBeforeExpanding(spec agg.Spec, input *Node) (agg.Spec, *Node) {
	under := input
	if project, ok := input.Op.(*Project); ok && !slices.ContainsFunc(project.Columns, isComputed) {
		under = input.Inputs[0]
	}
	expand, ok := under.Op.(*Expand)
	if !ok || len(spec.Keys) == 0 {
		return spec, input
	}
	rows := under.Inputs[0]
	present := expr.SetOf(rows.Columns)
	copied := map[expr.ColumnID]bool{}
	for _, e := range slices.Concat(slices.Concat(expand.Rows...), keyExprs(spec.Keys)) {
		ok = ok && (e.Op == expr.OpColumn || e.Op == expr.OpLiteral)
		copied[e.Column] = copied[e.Column] || e.Op == expr.OpColumn
	}
	for _, step := range spec.Steps {
		for _, e := range p.filteredArgs(step.Call) {
			e.Walk(func(e *expr.Expr) bool {
				ok = ok && (e.Op != expr.OpColumn || present.Has(e.Column))
				return ok
			})
		}
		ok = ok && (step.Call.Filter == nil || len(step.Call.Args) > 0)
	}
	keys := slices.DeleteFunc(slices.Clone(rows.Columns), func(c expr.Column) bool { return !copied[c.ID] })
	if !ok || len(keys) == 0 {
		return spec, input
	}
	_, merging := splitAggregate(spec)
	merging.Keys = spec.Keys
	finest := p.node(&Aggregate{Spec: agg.Spec{Keys: expr.KeepAll(keys), Steps: spec.Steps, Output: agg.States}}, rows)
	return merging, p.node(expand, finest)
}

func isComputed(c expr.Named) bool { return c.Expr.Op != expr.OpColumn || c.Expr.Column != c.ID }

// filteredArgs returns the call's arguments, made NULL where its filter is not true.
func (p *Planner) filteredArgs(call aggregate.Call) []*expr.Expr {
	args := slices.Clone(call.Args)
	for i := 0; call.Filter != nil && i < len(args); i++ {
		filtered, err := expr.Call(expr.Case, call.Filter, args[i], expr.Literal(args[i].Type, types.Value{Null: true}))
		if err != nil {
			p.fail(err)
			break
		}
		args[i] = filtered
	}
	return args
}

// splitAggregate returns the aggregate as a partial one on each worker, and one that merges their states.
func splitAggregate(spec agg.Spec) (partial, final agg.Spec) {
	partial = agg.Spec{Keys: spec.Keys, Steps: spec.Steps, Output: agg.Partial}
	final = agg.Spec{Keys: expr.KeepAll(expr.ColumnsOf(spec.Keys)), Steps: slices.Clone(spec.Steps), Output: spec.Output}
	for i := range final.Steps {
		final.Steps[i].Merge = true
	}
	return partial, final
}

func keyExprs(keys []expr.Named) []*expr.Expr {
	exprs := make([]*expr.Expr, len(keys))
	for i, key := range keys {
		exprs[i] = key.Expr
	}
	return exprs
}
