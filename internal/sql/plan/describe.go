package plan

import (
	"fmt"

	"github.com/dovetail/dovetail/internal/expr"
)

// Describe implements Node.
func (n *Scan) Describe() (name, arguments string) {
	return "Relation", fmt.Sprintf("%s[%s] %s", n.Name, expr.List(n.Columns), n.Table.Describe().Format)
}

// Describe implements Node.
func (n *Values) Describe() (name, arguments string) {
	return "LocalRelation", fmt.Sprintf("[%s]", expr.List(n.Columns))
}

// Describe implements Node.
func (n *Range) Describe() (name, arguments string) {
	return "Range", fmt.Sprintf("(%d, %d, step=%d)", n.Start, n.End, n.Step)
}

// Describe implements Node.
func (n *Filter) Describe() (name, arguments string) {
	return "Filter", n.Condition.String()
}

// Describe implements Node.
func (n *Project) Describe() (name, arguments string) {
	return "Project", fmt.Sprintf("[%s]", expr.List(n.Columns))
}

// Describe implements Node.
func (n *Join) Describe() (name, arguments string) {
	if n.Condition == nil {
		return "Join", n.Type.String()
	}
	return "Join", fmt.Sprintf("%s, %s", n.Type, n.Condition)
}

// Describe implements Node.
func (n *Aggregate) Describe() (name, arguments string) {
	return "Aggregate", fmt.Sprintf("[%s], [%s]", expr.List(n.Keys), expr.List(n.Calls))
}

// Describe implements Node.
func (n *Window) Describe() (name, arguments string) {
	return "Window", n.Spec.String()
}

// Describe implements Node.
func (n *Sort) Describe() (name, arguments string) {
	return "Sort", fmt.Sprintf("[%s], %t", expr.List(n.Keys), !n.PerPartition)
}

// Describe implements Node.
func (n *Limit) Describe() (name, arguments string) {
	if n.Count == NoLimit {
		return "Offset", fmt.Sprint(n.Offset)
	}
	return "GlobalLimit", fmt.Sprintf("%d, %d", n.Count, n.Offset)
}

// Describe implements Node.
func (n *Cached) Describe() (name, arguments string) {
	return "InMemoryRelation", fmt.Sprintf("[%s]", expr.List(n.Columns))
}

// Describe implements Node.
func (n *Shared) Describe() (name, arguments string) {
	return "CTERelationRef", fmt.Sprintf("%d, [%s]", n.ID, expr.List(n.Columns))
}

// Describe implements Node.
func (n *Hint) Describe() (name, arguments string) {
	return "ResolvedHint", fmt.Sprintf("(strategy=%s)", n.Name)
}

// Describe implements Node.
func (n *Repartition) Describe() (name, arguments string) {
	if len(n.Order) > 0 {
		return "RepartitionByExpression", fmt.Sprintf("[%s], %d", expr.List(n.Order), n.Count)
	}
	if len(n.Keys) > 0 {
		return "RepartitionByExpression", fmt.Sprintf("[%s], %d", expr.List(n.Keys), n.Count)
	}
	return "Repartition", fmt.Sprintf("%d, %t", n.Count, n.Shuffle)
}

// Describe implements Node.
func (n *Generate) Describe() (name, arguments string) {
	return "Generate", n.String()
}

// Describe implements Node.
func (n *Expand) Describe() (name, arguments string) {
	return "Expand", fmt.Sprintf("%d rows of [%s]", len(n.Rows), expr.List(n.Columns))
}

// Describe implements Node.
func (n *Recursion) Describe() (name, arguments string) {
	return "UnionLoop", fmt.Sprint(n.ID)
}

// Describe implements Node.
func (n *LastLevel) Describe() (name, arguments string) {
	return "UnionLoopRef", fmt.Sprintf("%d, [%s]", n.Of, expr.List(n.Columns))
}

// Describe implements Node.
func (*Union) Describe() (name, arguments string) {
	return "Union", ""
}

// Describe implements Node.
func (*Write) Describe() (name, arguments string) {
	return "WriteFiles", ""
}
