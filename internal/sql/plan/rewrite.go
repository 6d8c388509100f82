package plan

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
)

// MapInputs returns the node over what rewrite returns for each of its inputs.
func MapInputs(n Node, rewrite func(Node) Node) Node {
	inputs := slices.Clone(n.Inputs())
	for i, input := range inputs {
		inputs[i] = rewrite(input)
	}
	if slices.Equal(inputs, n.Inputs()) {
		return n
	}
	return n.WithInputs(inputs)
}

// Transform returns the plan with each node replaced by what rule returns for it, inputs first.
func Transform(n Node, rule func(Node) Node) Node {
	return rule(MapInputs(n, func(input Node) Node { return Transform(input, rule) }))
}

// Walk visits the nodes of the plan, parents first.
func Walk(n Node, visit func(Node)) {
	visit(n)
	for _, input := range n.Inputs() {
		Walk(input, visit)
	}
}

// Exprs returns the node's own expressions.
func Exprs(n Node) (exprs []*expr.Expr) {
	MapExprs(n, func(e *expr.Expr) *expr.Expr {
		exprs = append(exprs, e)
		return e
	})
	return exprs
}

// MapExprs returns a copy of the node with each of its own expressions rewritten to one of the same type.
func MapExprs(n Node, rewrite func(*expr.Expr) *expr.Expr) Node {
	optional := func(e *expr.Expr) *expr.Expr {
		if e == nil {
			return nil
		}
		return rewrite(e)
	}
	named := func(c expr.Named) expr.Named { return expr.Named{ID: c.ID, Name: c.Name, Expr: rewrite(c.Expr)} }
	if values, ok := n.(*Values); ok {
		rows := mapEach(values.Rows, func(row []*expr.Expr) []*expr.Expr { return mapEach(row, rewrite) })
		return &Values{Columns: values.Columns, Rows: rows}
	}
	n = n.WithInputs(n.Inputs())
	switch n := n.(type) {
	case *Filter:
		n.Condition = rewrite(n.Condition)
	case *Project:
		n.Columns = mapEach(n.Columns, named)
	case *Join:
		n.Condition = optional(n.Condition)
	case *Aggregate:
		n.Keys = mapEach(n.Keys, named)
		n.Calls = slices.Clone(n.Calls)
		for i, call := range n.Calls {
			n.Calls[i] = call.MapExprs(rewrite)
		}
	case *Window:
		n.Spec = n.Spec.MapExprs(rewrite)
	case *Sort:
		n.Keys = slices.Clone(n.Keys)
		for i, key := range n.Keys {
			n.Keys[i].Expr = rewrite(key.Expr)
		}
	case *Generate:
		n.Collection = rewrite(n.Collection)
	case *Expand:
		n.Rows = mapEach(n.Rows, func(row []*expr.Expr) []*expr.Expr { return mapEach(row, rewrite) })
	case *Repartition:
		n.Keys = mapEach(n.Keys, rewrite)
		n.Order = slices.Clone(n.Order)
		for i, key := range n.Order {
			n.Order[i].Expr = rewrite(key.Expr)
		}
	}
	return n
}

func mapEach[T any](items []T, rewrite func(T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = rewrite(item)
	}
	return items
}

// Where returns the input filtered by the conditions, of which there may be none.
func Where(input Node, conditions ...*expr.Expr) Node {
	if len(conditions) == 0 {
		return input
	}
	return &Filter{Input: input, Condition: expr.Conjunction(conditions...)}
}
