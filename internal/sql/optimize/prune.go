package optimize

import (
	"maps"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// pruneColumns returns n with at least the wanted columns, reading and computing no others than it
// needs. It is safe because a column that nothing reads changes no row, as in Spark even one that would fail.
func pruneColumns(n plan.Node, wanted expr.ColumnSet) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		kept := positions(n.Columns, wanted)
		scan := *n
		scan.Columns = pick(n.Columns, kept)
		scan.Fields = pick(n.Fields, kept)
		return &scan
	case *plan.Union:
		return pruneUnion(n, positions(n.Columns, wanted))
	case *plan.Generate:
		generate := *pruneInputs(n, wanted).(*plan.Generate)
		generate.Omitted = expr.SetOf(generate.Input.Output())
		maps.DeleteFunc(generate.Omitted, func(id expr.ColumnID, _ struct{}) bool { return wanted.Has(id) })
		return &generate
	case *plan.Expand:
		kept := positions(n.Columns, wanted)
		expand := &plan.Expand{Input: n.Input, Columns: pick(n.Columns, kept)}
		for _, row := range n.Rows {
			expand.Rows = append(expand.Rows, pick(row, kept))
		}
		return pruneInputs(expand, wanted)
	case *plan.Shared: // Its other uses may want more, so pruneShared goes on from here.
		return &plan.Project{Input: n, Columns: expr.KeepAll(pick(n.Columns, positions(n.Columns, wanted)))}
	case *plan.Window:
		return pruneWindow(n, wanted)
	case *plan.Project:
		columns := pick(n.Columns, positions(n.Output(), wanted))
		return pruneInputs(&plan.Project{Input: n.Input, Columns: columns}, nil)
	case *plan.Aggregate:
		grouping := *n
		isUnwanted := func(c aggregate.Call) bool { return !wanted.Has(c.Result.ID) }
		grouping.Calls = slices.DeleteFunc(slices.Clone(n.Calls), isUnwanted)
		return pruneInputs(&grouping, nil)
	}
	if n.Traits().ReadsByID {
		return pruneInputs(n, wanted)
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node {
		return project(pruneColumns(input, expr.SetOf(input.Output())), input.Output())
	})
}

// pruneInputs prunes the inputs to what the node reads and what it is to pass on.
func pruneInputs(n plan.Node, passed expr.ColumnSet) plan.Node {
	wanted := expr.ColumnSet{}.AddReads(plan.Exprs(n)...)
	maps.Copy(wanted, passed)
	return plan.MapInputs(n, func(input plan.Node) plan.Node {
		input = pruneColumns(input, wanted)
		switch n.(type) {
		case *plan.Filter, *plan.Project, *plan.Hint: // These copy no column, so one more costs nothing.
			return input
		}
		return project(input, pick(input.Output(), positions(input.Output(), wanted)))
	})
}

func pruneUnion(union *plan.Union, kept []int) plan.Node {
	pruned := &plan.Union{Columns: pick(union.Columns, kept)}
	for _, branch := range union.Branches {
		columns := pick(branch.Output(), kept)
		pruned.Branches = append(pruned.Branches, project(pruneColumns(branch, expr.SetOf(columns)), columns))
	}
	return pruned
}

// project returns n with exactly the given ones of its columns.
func project(n plan.Node, columns []expr.Column) plan.Node {
	if slices.EqualFunc(n.Output(), columns, func(a, b expr.Column) bool { return a.ID == b.ID }) {
		return n
	}
	return &plan.Project{Input: n, Columns: expr.KeepAll(columns)}
}

// positions returns where each wanted column first stands.
func positions(columns []expr.Column, wanted expr.ColumnSet) (at []int) {
	seen := expr.ColumnSet{}
	for i, c := range columns {
		if wanted.Has(c.ID) && !seen.Has(c.ID) {
			at = append(at, i)
			seen[c.ID] = struct{}{}
		}
	}
	return at
}

func pick[T any](items []T, at []int) []T {
	picked := make([]T, len(at))
	for i, position := range at {
		picked[i] = items[position]
	}
	return picked
}

// collapseProjects drops a projection that changes nothing, and merges two if that computes nothing twice.
func collapseProjects(n plan.Node) plan.Node {
	upper, ok := n.(*plan.Project)
	if !ok {
		return n
	}
	if lower, ok := upper.Input.(*plan.Project); ok && canInline(lower, upper) {
		definitions := expr.Definitions(lower.Columns)
		merged := plan.MapExprs(upper, func(e *expr.Expr) *expr.Expr { return e.Substitute(definitions) })
		upper = merged.WithInputs(lower.Inputs()).(*plan.Project)
	}
	passesOn := func(named expr.Named, c expr.Column) bool {
		return named.ID == c.ID && named.Expr.Op == expr.OpColumn && named.Expr.Column == c.ID
	}
	if slices.EqualFunc(upper.Columns, upper.Input.Output(), passesOn) {
		return upper.Input
	}
	return upper
}

// canInline reports whether each computed column of lower is used at most once, and the result stays shallow.
func canInline(lower, upper *plan.Project) bool {
	uses := map[expr.ColumnID]int{}
	nested := expr.ColumnSet{}
	for _, c := range upper.Columns {
		c.Expr.Walk(func(e *expr.Expr) bool {
			if e.Op == expr.OpColumn {
				uses[e.Column]++
			} else if e.IsCall(expr.Arrow) { // A lambda runs many times for a row.
				for id := range (expr.ColumnSet{}).AddReads(e) {
					uses[id]++
				}
			}
			return true
		})
		nested.AddReads(c.Expr.Args...)
	}
	return !slices.ContainsFunc(lower.Columns, func(c expr.Named) bool {
		if c.Expr.IsVolatile() {
			return true
		}
		isComputed := len(c.Expr.Args) > 0
		return isComputed && (uses[c.ID] > 1 || nested.Has(c.ID) && size(c.Expr) > maxInlinedNodes)
	})
}
