package physical

import (
	"slices"

	"github.com/dovetail/dovetail/internal/aggregate"
	"github.com/dovetail/dovetail/internal/exec/agg"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/plan"
	"github.com/dovetail/dovetail/internal/types"
)

func (p *Planner) lowerAggregate(n *plan.Aggregate, input *Node) *Node {
	spec := agg.Spec{Keys: n.Keys, Output: agg.Results}
	for _, call := range n.Calls {
		step := agg.Step{Call: call}
		for _, state := range call.States() {
			step.States = append(step.States, expr.Column{ID: p.ids.Next(), Name: state.Name, Type: state.Type, Nullable: state.Nullable})
		}
		spec.Steps = append(spec.Steps, step)
	}
	if slices.ContainsFunc(n.Calls, func(c aggregate.Call) bool { return c.Distinct }) {
		spec, input = p.groupDistinct(spec, input)
	}
	return p.node(&Aggregate{Spec: spec}, input)
}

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
