package optimize

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/volatilefn"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// pushFilters returns n filtered by the conditions, with every filter as near to the scans as it can go.
func pushFilters(n plan.Node, conditions []*expr.Expr) plan.Node {
	switch n := n.(type) {
	case *plan.Filter:
		if n.Condition.IsVolatile() {
			// What it keeps depends on the rows that it sees, so only its own other conjuncts go below it.
			own := expr.Conjuncts(n.Condition)
			first := slices.IndexFunc(own, (*expr.Expr).IsVolatile)
			return filtered(plan.Where(pushFilters(n.Input, own[:first:first]), own[first:]...), conditions)
		}
		return pushFilters(n.Input, append(expr.Conjuncts(n.Condition), conditions...))
	case *plan.Join:
		return pushIntoJoin(n, conditions)
	case *plan.Project:
		return pushBelow(n, n.Columns, conditions)
	case *plan.Generate:
		return pushBelowGenerate(n, conditions)
	case *plan.Expand:
		return pushBelow(n, expr.KeepAll(n.Input.Output()), conditions)
	case *plan.Aggregate:
		// A condition on the keys keeps or drops whole groups. Floats and maps are the exception: values
		// that share a group may differ, and a condition can tell them apart.
		keys := slices.DeleteFunc(slices.Clone(n.Keys), func(k expr.Named) bool {
			return k.Expr.Type.HoldsFloats() || k.Expr.Type.HoldsMap()
		})
		if len(keys) > 0 {
			return pushBelow(n, keys, conditions)
		}
	case *plan.Window:
		return pushBelowWindow(n, conditions)
	case *plan.Union:
		return pushIntoBranches(n, conditions)
	case *plan.Sort, *plan.Hint, *plan.Repartition:
		return pushIntoInputs(n, conditions)
	}
	return filtered(pushIntoInputs(n, nil), conditions)
}

// pushIntoInputs returns n over inputs that are each filtered by the conditions.
func pushIntoInputs(n plan.Node, conditions []*expr.Expr) plan.Node {
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return pushFilters(input, conditions) })
}

// pushBelowGenerate moves the conditions on the input's columns. One that can fail stays if some rows
// make none, since it would then see those too.
func pushBelowGenerate(n *plan.Generate, conditions []*expr.Expr) plan.Node {
	var movable, staying []*expr.Expr
	for _, condition := range conditions {
		if condition.CanFail() && !n.Outer {
			staying = append(staying, condition)
		} else {
			movable = append(movable, condition)
		}
	}
	return filtered(pushBelow(n, expr.KeepAll(n.Passed()), movable), staying)
}

// maxInlinedNodes stops a condition from growing without bound as it passes definitions that use each other twice.
const maxInlinedNodes = 200

// maxInlinedDepth does so for a long chain of definitions, each of which adds a little.
const maxInlinedDepth = 24

// pushBelow moves the conditions that read only the defined columns below a node that defines them for each row.
func pushBelow(n plan.Node, defined []expr.Named, conditions []*expr.Expr) plan.Node {
	definitions := expr.Definitions(defined)
	covered := expr.SetOf(expr.ColumnsOf(defined))
	// Only the order of row positions matters, and a filter keeps that.
	if hasCall(n, func(e *expr.Expr) bool { return !e.IsCall(volatilefn.RowPosition) }) {
		covered = nil
	}
	var below, above []*expr.Expr
	for _, condition := range conditions {
		if covered.Covers(condition) && !overtakes(condition, above) {
			inlined := condition.Substitute(definitions)
			if !hasOutgrown(inlined, condition) {
				below = append(below, inlined)
				continue
			}
		}
		above = append(above, condition)
	}
	return filtered(pushIntoInputs(n, below), above)
}

// hasOutgrown reports whether inlining definitions has made a condition too large or too deep.
func hasOutgrown(inlined, condition *expr.Expr) bool {
	return size(inlined) > size(condition)+maxInlinedNodes || depth(inlined) > max(depth(condition), maxInlinedDepth)
}

// overtakes reports whether a condition could fail on a row that earlier ones, which are staying behind,
// would have dropped.
func overtakes(condition *expr.Expr, staying []*expr.Expr) bool {
	return len(staying) > 0 && condition.CanFail()
}

func size(e *expr.Expr) int {
	n := 1
	for _, arg := range e.Args {
		n += size(arg)
	}
	return n
}

func depth(e *expr.Expr) (n int) {
	for _, arg := range e.Args {
		n = max(n, depth(arg))
	}
	return n + 1
}

func pushIntoBranches(union *plan.Union, conditions []*expr.Expr) plan.Node {
	return plan.MapInputs(union, func(branch plan.Node) plan.Node {
		renamed := make([]*expr.Expr, len(conditions))
		for i, condition := range conditions {
			renamed[i] = byPosition(condition, union.Columns, branch.Output())
		}
		return pushFilters(branch, renamed)
	})
}

// filtered returns n filtered by the conditions, less those that hold anyway. The ones that cannot
// fail go first, which only takes rows away from the others.
func filtered(n plan.Node, conditions []*expr.Expr) plan.Node {
	if len(conditions) == 0 {
		return n
	}
	isRequired := func(c expr.Column) bool { return !c.Nullable }
	nullable := expr.SetOf(slices.DeleteFunc(slices.Clone(n.Output()), isRequired))
	tested := expr.ColumnSet{}
	var nullTests, safe, failing []*expr.Expr
	for _, c := range conditions {
		switch {
		case slices.ContainsFunc(safe[:min(len(safe), maxFacts)], c.Equal): // a repeat
		case c.Op == expr.OpLiteral && (c.Value.Null || c.Value.Int == 0):
			return &plan.Values{Columns: n.Output()}
		case c.Op == expr.OpLiteral: // TRUE
		case c.TestsNotNull():
			column := c.Args[0].Column
			if !tested.Has(column) && (nullable.Has(column) || mayBreakNotNull(n, column)) {
				tested[column] = struct{}{}
				nullTests = append(nullTests, c)
			}
		case c.CanFail():
			failing = append(failing, c)
		default:
			safe = append(safe, c)
		}
	}
	return plan.Where(n, slices.Concat(nullTests, safe, failing)...)
}

// mayBreakNotNull reports whether n reads a column from a table whose NOT NULL is only a claim,
// which is checked when the column is read.
func mayBreakNotNull(n plan.Node, column expr.ColumnID) bool {
	if scan, ok := n.(*plan.Scan); ok {
		return scan.Table.Describe().NotNullUnchecked && expr.SetOf(scan.Columns).Has(column)
	}
	return slices.ContainsFunc(n.Inputs(), func(input plan.Node) bool { return mayBreakNotNull(input, column) })
}
