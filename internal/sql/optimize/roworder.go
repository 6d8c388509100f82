package optimize

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/expr/fn/volatilefn"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// A value of rand(seed) follows from the row's partition and its place there. A scan gives the same places
// in every run. A join or an aggregate does not: its order depends on the strategy, the width of the rows and
// the timing of the threads. Two actions on one DataFrame, such as the halves of a split, must still agree.

// fixRowOrder gives the input of a call that must be repeatable the same partitions and order in every run.
// It is safe because it keeps every order and grouping that the query asked for.
func fixRowOrder(n plan.Node, ids *expr.IDs) plan.Node {
	mustRepeat := func(e *expr.Expr) bool { return e.DependsOnOrder() && !e.OneOff }
	if len(n.Inputs()) != 1 || !hasCall(n, mustRepeat) {
		return n
	}
	return plan.MapInputs(n, orderer{ids}.ordered)
}

// An orderer is the plan.Visitor behind ordered. It changes nothing under a nondeterministic node, which must stay
// equal to its copies to be shared.
type orderer struct{ ids *expr.IDs }

// ordered returns n's rows and columns, in partitions and an order that follow from the data alone.
func (o orderer) ordered(n plan.Node) plan.Node { return plan.Visit[plan.Node](n, o) }

// The order of these depends on how they run, so their rows are sorted anew.

func (o orderer) Join(n *plan.Join) plan.Node {
	return o.repartitioned(n, plan.Repartition{Shuffle: true})
}

func (o orderer) Aggregate(n *plan.Aggregate) plan.Node {
	return o.repartitioned(n, plan.Repartition{Shuffle: true})
}

func (o orderer) Window(n *plan.Window) plan.Node {
	if len(n.Spec.Partition) == 0 {
		return o.repartitioned(n, plan.Repartition{Count: 1})
	}
	return o.repartitioned(n, plan.Repartition{Shuffle: true})
}

func (o orderer) Sort(n *plan.Sort) plan.Node { return project(o.sortedWithoutTies(n), n.Output()) }

func (o orderer) Recursion(n *plan.Recursion) plan.Node { return o.orderedLevels(n) }

func (o orderer) Repartition(n *plan.Repartition) plan.Node {
	switch {
	case len(n.Order) > 0:
		return o.inRanges(n)
	case n.Shuffle:
		return o.repartitioned(n.Input, *n)
	default:
		return o.overOrderedInputs(n)
	}
}

// The order of these follows from their inputs', or from the data.

func (o orderer) Scan(n *plan.Scan) plan.Node           { return o.overOrderedInputs(n) }
func (o orderer) Values(n *plan.Values) plan.Node       { return o.overOrderedInputs(n) }
func (o orderer) Range(n *plan.Range) plan.Node         { return o.overOrderedInputs(n) }
func (o orderer) LastLevel(n *plan.LastLevel) plan.Node { return o.overOrderedInputs(n) }
func (o orderer) Filter(n *plan.Filter) plan.Node       { return o.overOrderedInputs(n) }
func (o orderer) Project(n *plan.Project) plan.Node     { return o.overOrderedInputs(n) }
func (o orderer) Limit(n *plan.Limit) plan.Node         { return o.overOrderedInputs(n) }
func (o orderer) Union(n *plan.Union) plan.Node         { return o.overOrderedInputs(n) }
func (o orderer) Generate(n *plan.Generate) plan.Node   { return o.overOrderedInputs(n) }
func (o orderer) Expand(n *plan.Expand) plan.Node       { return o.overOrderedInputs(n) }
func (o orderer) Hint(n *plan.Hint) plan.Node           { return o.overOrderedInputs(n) }
func (o orderer) Shared(n *plan.Shared) plan.Node       { return o.overOrderedInputs(n) }
func (o orderer) Cached(n *plan.Cached) plan.Node       { return o.overOrderedInputs(n) }
func (o orderer) Write(n *plan.Write) plan.Node         { return o.overOrderedInputs(n) }

func (o orderer) overOrderedInputs(n plan.Node) plan.Node {
	if isNondeterministic(n) {
		return n
	}
	return plan.MapInputs(n, o.ordered)
}

// orderedLevels orders each level of a recursion. To sort the whole would keep a limit above it from ending it.
func (o orderer) orderedLevels(n *plan.Recursion) plan.Node {
	var within []subplan
	findNondeterministic(n, &within)
	if len(within) > 0 {
		return n
	}
	return plan.MapInputs(n, func(level plan.Node) plan.Node {
		return o.repartitioned(level, plan.Repartition{Count: 1})
	})
}

// inRanges is ordered for a repartition by range. Its bounds come from a sample, which is the same only if
// one task offers it the rows, in one order.
func (o orderer) inRanges(n *plan.Repartition) plan.Node {
	keyed, key := o.withKey(n.Input)
	order := slices.Concat(n.Order, key)
	sorted := sortedInOne(keyed, order)
	if n.Count == 0 { // The planner would choose the number by the width of the rows.
		return project(sorted, n.Output())
	}
	ranges := n.WithInputs([]plan.Node{sorted})
	return project(&plan.Sort{Input: ranges, Keys: order, PerPartition: true}, n.Output())
}

// repartitioned puts n's rows in partitions, by their key unless the repartition has its own, and sorts each by it.
func (o orderer) repartitioned(n plan.Node, repartition plan.Repartition) plan.Node {
	keyed, key := o.withKey(n)
	repartition.Input = keyed
	if len(key) == 0 { // There is one row at most.
		return project(&repartition, n.Output())
	}
	if repartition.Shuffle {
		repartition.Repeatable = repartition.Count == 0
		if len(repartition.Keys) == 0 {
			for _, term := range key {
				repartition.Keys = append(repartition.Keys, term.Expr)
			}
		}
	}
	return project(&plan.Sort{Input: &repartition, Keys: key, PerPartition: true}, n.Output())
}

func (o orderer) sortedWithoutTies(n *plan.Sort) plan.Node {
	if n.PerPartition {
		input, key := o.withPosition(n.Input)
		return &plan.Sort{Input: input, Keys: slices.Concat(n.Keys, key), PerPartition: true}
	}
	input, key := o.withKey(n.Input)
	return sortedInOne(input, slices.Concat(n.Keys, key))
}

// sortedInOne sorts n into one partition, because the bounds between several would come from a sample.
func sortedInOne(n plan.Node, keys []expr.SortKey) plan.Node {
	return &plan.Repartition{Input: &plan.Sort{Input: n, Keys: keys}, Count: 1}
}

// withKey returns n, perhaps with more columns, and an order in which only equal rows tie.
// The key is narrow, so that it does not keep the other columns from being pruned.
func (o orderer) withKey(n plan.Node) (plan.Node, []expr.SortKey) {
	switch n := n.(type) {
	case *plan.Aggregate:
		return n, ascending(expr.ColumnsOf(n.Keys))
	case *plan.Join:
		return o.joinWithKey(n)
	case *plan.Window:
		return o.windowWithKey(n)
	case *plan.Project, *plan.Filter, *plan.Hint, *plan.Sort, *plan.Repartition:
		if !isNondeterministic(n) {
			return o.passingKey(n)
		}
	}
	return o.withPosition(n)
}

// passingKey is withKey for a node that returns each row of its input once at most.
func (o orderer) passingKey(n plan.Node) (plan.Node, []expr.SortKey) {
	input, key := o.withKey(n.Inputs()[0])
	projection, ok := n.(*plan.Project)
	if !ok {
		return n.WithInputs([]plan.Node{input}), key
	}
	missing := expr.ColumnSet{}
	for _, term := range key {
		missing.AddReads(term.Expr)
	}
	for _, c := range projection.Columns {
		delete(missing, c.ID)
	}
	added := expr.KeepAll(pick(input.Output(), positions(input.Output(), missing)))
	return &plan.Project{Input: input, Columns: slices.Concat(projection.Columns, added)}, key
}

func (o orderer) joinWithKey(n *plan.Join) (plan.Node, []expr.SortKey) {
	join := *n
	var key, rightKey []expr.SortKey
	join.Sides[plan.Left], key = o.withKey(n.Sides[plan.Left])
	if n.Type.ReturnsPairs() {
		join.Sides[plan.Right], rightKey = o.withKey(n.Sides[plan.Right])
	}
	key = slices.Concat(key, rightKey)
	padded := expr.Definitions(expr.KeepAll(join.Output()))
	for i, term := range key {
		key[i].Expr = term.Expr.Substitute(padded)
	}
	return &join, key
}

func (o orderer) windowWithKey(n *plan.Window) (plan.Node, []expr.SortKey) {
	if !isNondeterministic(n) {
		keyed, key := o.passingKey(n)
		return keyed, slices.Concat(n.Spec.SortKeys(), key)
	}
	rest := n.Output()
	for _, call := range n.Spec.Calls {
		if call.Function == analytic.RowNumber {
			rest = []expr.Column{call.Result}
		}
	}
	return n, slices.Concat(n.Spec.SortKeys(), ascending(rest))
}

// withPosition numbers n's rows, in the order that ordered gives them.
func (o orderer) withPosition(n plan.Node) (plan.Node, []expr.SortKey) {
	call := volatilefn.NewRowPosition()
	position := expr.Named{ID: o.ids.Next(), Name: "_position", Expr: call}
	numbered := &plan.Project{Input: o.ordered(n), Columns: append(expr.KeepAll(n.Output()), position)}
	return numbered, ascending([]expr.Column{position.Column()})
}

func ascending(columns []expr.Column) (keys []expr.SortKey) {
	for _, c := range columns {
		keys = append(keys, expr.SortKey{Expr: expr.Ref(c), NullsFirst: true})
	}
	return keys
}
