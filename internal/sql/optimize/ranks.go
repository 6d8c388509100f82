package optimize

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/expr/fn/mathfn"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
)

// rankHolisticCalls puts windows below the percentiles and modes of a node, which would otherwise hold every value of a
// group. The windows sort each group, on disk if need be, and tell each row its place; the call then keeps only the few
// rows that its result is made of. It is safe because windows only add columns, and calls that depend on the rows'
// order get it back.
func rankHolisticCalls(n plan.Node, ids *expr.IDs) plan.Node {
	switch n := n.(type) {
	case *plan.Aggregate:
		if slices.ContainsFunc(n.Calls, aggregate.Call.NeedsRanks) {
			return rankAggregate(n, &ranker{node: n.Input, ids: ids})
		}
	case *plan.Window:
		if slices.ContainsFunc(n.Spec.Calls, ranksPartition) {
			return rankWindow(n, &ranker{ids: ids, keys: n.Spec.Partition})
		}
	}
	return n
}

func rankAggregate(n *plan.Aggregate, r *ranker) plan.Node {
	ranked := &plan.Aggregate{Keys: slices.Clone(n.Keys), Calls: slices.Clone(n.Calls)}
	for i, key := range n.Keys {
		ranked.Keys[i].Expr = r.column(key.Expr)
		r.keys = append(r.keys, ranked.Keys[i].Expr)
	}
	var arrival []expr.SortKey
	if slices.ContainsFunc(n.Calls, aggregate.Call.ReadsOrder) {
		arrival = []expr.SortKey{{Expr: r.over(nil, r.call("count", analytic.UpToCurrent(true)))[0]}}
	}
	for i, call := range n.Calls {
		if call.NeedsRanks() {
			ranked.Calls[i] = r.rank(call)
		}
	}
	ranked.Input = r.node
	if arrival != nil {
		ranked.Input = &plan.Sort{Input: r.node, Keys: arrival, PerPartition: true}
	}
	return ranked
}

func ranksPartition(c analytic.Call) bool {
	return !analytic.IsFunction(c.Function) && c.NeedsRanks() && c.Frame.Start.Unbounded && c.Frame.End.Unbounded
}

func rankWindow(n *plan.Window, r *ranker) plan.Node {
	others := n.Spec
	others.Calls = slices.DeleteFunc(slices.Clone(others.Calls), ranksPartition)
	r.node = n.Input
	if len(others.Calls) > 0 {
		r.node = &plan.Window{Input: n.Input, Spec: others}
	}
	for _, call := range n.Spec.Calls {
		if ranksPartition(call) {
			call.Call = r.rank(call.Call)
			r.node = &plan.Window{Input: r.node, Spec: analytic.Spec{Partition: r.keys, Calls: []analytic.Call{call}}}
		}
	}
	return &plan.Project{Input: r.node, Columns: expr.KeepAll(n.Output())}
}

// A ranker stacks nodes over the rows of groups.
type ranker struct {
	node     plan.Node
	ids      *expr.IDs
	keys     []*expr.Expr
	computed []expr.Named
	windows  []analytic.Spec
}

// column returns e as a column, so that it is computed once and sorted by once.
func (r *ranker) column(e *expr.Expr) *expr.Expr {
	if e.Op == expr.OpColumn {
		return e
	}
	i := slices.IndexFunc(r.computed, func(c expr.Named) bool { return c.Expr.Equal(e) && !e.IsVolatile() })
	if i < 0 {
		i = len(r.computed)
		r.computed = append(r.computed, expr.Named{ID: r.ids.Next(), Name: "_w", Expr: e})
		r.node = &plan.Project{Input: r.node, Columns: append(expr.KeepAll(r.node.Output()), r.computed[i])}
	}
	return expr.Ref(r.computed[i].Column())
}

// call returns a window call of count, or of sum over BIGINT.
func (r *ranker) call(function string, frame analytic.Frame, args ...*expr.Expr) analytic.Call {
	result := expr.Column{ID: r.ids.Next(), Name: function, Type: types.Of(types.Long), Nullable: function == "sum"}
	call := aggregate.Call{Function: function, Entry: aggregate.Builtin(function), Args: args, Result: result}
	return analytic.Call{Call: call, Frame: frame}
}

// over adds a window over each group in the order of some columns, and returns its results.
func (r *ranker) over(order []*expr.Expr, calls ...analytic.Call) (results []*expr.Expr) {
	spec := analytic.Spec{Partition: r.keys, Calls: calls}
	for _, key := range order {
		spec.Order = append(spec.Order, expr.SortKey{Expr: key})
	}
	if i := slices.IndexFunc(r.windows, func(other analytic.Spec) bool { return countsAlike(spec, other) }); i >= 0 {
		spec = r.windows[i]
	} else {
		r.node = &plan.Window{Input: r.node, Spec: spec}
		r.windows = append(r.windows, spec)
	}
	for _, call := range spec.Calls {
		results = append(results, expr.Ref(call.Result))
	}
	return results
}

// countsAlike reports whether two of a ranker's windows give the same results.
func countsAlike(x, y analytic.Spec) bool {
	return slices.EqualFunc(x.Order, y.Order, func(a, b expr.SortKey) bool { return a.Expr.Equal(b.Expr) }) &&
		slices.EqualFunc(x.Calls, y.Calls, func(a, b analytic.Call) bool {
			return a.Function == b.Function && a.Frame == b.Frame &&
				slices.EqualFunc(a.Args, b.Args, (*expr.Expr).Equal)
		})
}

// rank returns the call with the arguments that aggregate.Call.NeedsRanks asks for.
func (r *ranker) rank(c aggregate.Call) aggregate.Call {
	args := slices.Clone(c.Args)
	for i, arg := range args {
		args[i] = r.column(onlyIf(c.Filter, arg))
	}
	value := args[0]
	weight := expr.Literal(types.Of(types.Long), types.Value{Int: 1})
	order := args[:1]
	if len(args) > 1 {
		weight = args[1]
	}
	if c.Distinct { // Only the last of equal rows has weight.
		order = args
		place := r.over(order, r.call("count", analytic.UpToCurrent(true)),
			r.call("count", analytic.UpToCurrent(false)))
		weight = r.column(onlyIf(mustCall(expr.Equal, place...), weight))
	}
	counted := onlyIf(expr.NotNull(value), weight)
	if c.Function == "mode" {
		c.Args = []*expr.Expr{value, r.occurrences(value, counted, order)}
	} else {
		c.Args = append([]*expr.Expr{value, weight}, r.over(order,
			r.call("sum", analytic.UpToCurrent(true), counted), r.call("sum", analytic.WholePartition(), counted))...)
	}
	c.Options.Ranked = true
	c.Distinct = false
	c.Filter = nil
	return c
}

// occurrences returns the weight of the rows in a group that have this row's value.
func (r *ranker) occurrences(value, weight *expr.Expr, order []*expr.Expr) *expr.Expr {
	amongPeers := func(e *expr.Expr) analytic.Call { return r.call("sum", analytic.Frame{}, e) }
	if value.Type.IsNested() && value.Type.HoldsFloats() {
		// Its text tells a value that holds -0.0 from one that holds 0.0.
		text := r.column(mustText(value))
		order = append(slices.Clip(order), text)
	}
	if !value.Type.IsFloating() {
		return r.over(order, amongPeers(weight))[0]
	}
	// The two zeros are peers in a sort, but mode counts them apart.
	negative := r.column(isNegativeZero(value))
	sums := r.over(order,
		amongPeers(onlyIf(negative, weight)),
		amongPeers(onlyIf(mustCall(expr.Not, negative), weight)))
	return mustCall(expr.Case, negative, sums[0], sums[1])
}

// isNegativeZero returns a condition that is never NULL.
func isNegativeZero(x *expr.Expr) *expr.Expr {
	zero := expr.Literal(x.Type, types.Value{})
	// The zeros compare equal, but the inverse of each is the infinity of the same sign.
	inverse := must(mathfn.Pow(x, expr.Literal(types.Of(types.Double), types.Value{Float: -1})))
	no := expr.Literal(types.Of(types.Boolean), types.BoolValue(false))
	return mustCall(expr.Case, mustCall(expr.Equal, x, zero), mustCall(expr.Less, inverse, zero), no)
}

// onlyIf returns e where the condition is nil or true, and NULL elsewhere.
func onlyIf(condition, e *expr.Expr) *expr.Expr {
	if condition == nil {
		return e
	}
	return mustCall(expr.Case, condition, e)
}

// mustText casts e to STRING, which every type allows.
func mustText(e *expr.Expr) *expr.Expr {
	text, err := expr.Cast(e, types.Of(types.String), expr.ExplicitCast)
	if err != nil {
		panic(err)
	}
	return text
}

// mustCall is for operators whose types are right by construction.
func mustCall(name string, args ...*expr.Expr) *expr.Expr { return must(expr.Call(name, args...)) }

func must(e *expr.Expr, err error) *expr.Expr {
	if err != nil {
		panic(err)
	}
	return e
}
