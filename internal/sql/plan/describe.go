package plan

import (
	"fmt"

	"github.com/dovetail/dovetail/internal/expr"
)

// Describe returns a node's name and arguments, as Spark shows a logical plan.
func Describe(n Node) (name, arguments string) {
	switch n := n.(type) {
	case *Scan:
		return "Relation", fmt.Sprintf("%s[%s] %s", n.Name, expr.List(n.Columns), n.Table.Describe().Format)
	case *Values:
		return "LocalRelation", fmt.Sprintf("[%s]", expr.List(n.Columns))
	case *Range:
		return "Range", fmt.Sprintf("(%d, %d, step=%d)", n.Start, n.End, n.Step)
	case *Filter:
		return "Filter", n.Condition.String()
	case *Project:
		return "Project", fmt.Sprintf("[%s]", expr.List(n.Columns))
	case *Join:
		if n.Condition == nil {
			return "Join", n.Type.String()
		}
		return "Join", fmt.Sprintf("%s, %s", n.Type, n.Condition)
	case *Aggregate:
		return "Aggregate", fmt.Sprintf("[%s], [%s]", expr.List(n.Keys), expr.List(n.Calls))
	case *Window:
		return "Window", n.Spec.String()
	case *Sort:
		return "Sort", fmt.Sprintf("[%s], %t", expr.List(n.Keys), !n.PerPartition)
	case *Limit:
		if n.Count == NoLimit {
			return "Offset", fmt.Sprint(n.Offset)
		}
		return "GlobalLimit", fmt.Sprintf("%d, %d", n.Count, n.Offset)
	case *Cached:
		return "InMemoryRelation", fmt.Sprintf("[%s]", expr.List(n.Columns))
	case *Shared:
		return "CTERelationRef", fmt.Sprintf("%d, [%s]", n.ID, expr.List(n.Columns))
	case *Hint:
		return "ResolvedHint", fmt.Sprintf("(strategy=%s)", n.Name)
	case *Repartition:
		if len(n.Order) > 0 {
			return "RepartitionByExpression", fmt.Sprintf("[%s], %d", expr.List(n.Order), n.Count)
		}
		if len(n.Keys) > 0 {
			return "RepartitionByExpression", fmt.Sprintf("[%s], %d", expr.List(n.Keys), n.Count)
		}
		return "Repartition", fmt.Sprintf("%d, %t", n.Count, n.Shuffle)
	case *Generate:
		return "Generate", n.String()
	case *Expand:
		return "Expand", fmt.Sprintf("%d rows of [%s]", len(n.Rows), expr.List(n.Columns))
	case *Recursion:
		return "UnionLoop", fmt.Sprint(n.ID)
	case *LastLevel:
		return "UnionLoopRef", fmt.Sprintf("%d, [%s]", n.Of, expr.List(n.Columns))
	case *Union:
		return "Union", ""
	}
	return fmt.Sprintf("%T", n), ""
}
