package plan

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
)

// Exprs returns the node's own expressions.
func Exprs(n Node) (exprs []*expr.Expr) {
	n.mapExprs(func(e *expr.Expr) *expr.Expr {
		exprs = append(exprs, e)
		return e
	})
	return exprs
}

// MapExprs returns a copy of the node with each of its own expressions rewritten to one of the same type.
func MapExprs(n Node, rewrite func(*expr.Expr) *expr.Expr) Node { return n.mapExprs(rewrite) }

type exprRewrite func(*expr.Expr) *expr.Expr

func (rewrite exprRewrite) named(columns []expr.Named) []expr.Named {
	return mapEach(columns, func(c expr.Named) expr.Named {
		c.Expr = rewrite(c.Expr)
		return c
	})
}

func (rewrite exprRewrite) sortKeys(keys []expr.SortKey) []expr.SortKey {
	return mapEach(keys, func(key expr.SortKey) expr.SortKey {
		key.Expr = rewrite(key.Expr)
		return key
	})
}

func (rewrite exprRewrite) rows(rows [][]*expr.Expr) [][]*expr.Expr {
	return mapEach(rows, func(row []*expr.Expr) []*expr.Expr { return mapEach(row, rewrite) })
}

func mapEach[T any](items []T, rewrite func(T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = rewrite(item)
	}
	return items
}

func (n *Values) mapExprs(rewrite exprRewrite) Node {
	clone := *n
	clone.Rows = rewrite.rows(n.Rows)
	return &clone
}

func (n *Filter) mapExprs(rewrite exprRewrite) Node {
	clone := *n
	clone.Condition = rewrite(n.Condition)
	return &clone
}

func (n *Project) mapExprs(rewrite exprRewrite) Node {
	clone := *n
	clone.Columns = rewrite.named(n.Columns)
	return &clone
}

func (n *Join) mapExprs(rewrite exprRewrite) Node {
	clone := *n
	if n.Condition != nil {
		clone.Condition = rewrite(n.Condition)
	}
	return &clone
}

func (n *Aggregate) mapExprs(rewrite exprRewrite) Node {
	clone := *n
	clone.Keys = rewrite.named(n.Keys)
	clone.Calls = mapEach(n.Calls, func(call aggregate.Call) aggregate.Call { return call.MapExprs(rewrite) })
	return &clone
}

func (n *Window) mapExprs(rewrite exprRewrite) Node {
	clone := *n
	clone.Spec = n.Spec.MapExprs(rewrite)
	return &clone
}

func (n *Sort) mapExprs(rewrite exprRewrite) Node {
	clone := *n
	clone.Keys = rewrite.sortKeys(n.Keys)
	return &clone
}

func (n *Generate) mapExprs(rewrite exprRewrite) Node {
	clone := *n
	clone.Collection = rewrite(n.Collection)
	return &clone
}

func (n *Expand) mapExprs(rewrite exprRewrite) Node {
	clone := *n
	clone.Rows = rewrite.rows(n.Rows)
	return &clone
}

func (n *Repartition) mapExprs(rewrite exprRewrite) Node {
	clone := *n
	clone.Keys = mapEach(n.Keys, rewrite)
	clone.Order = rewrite.sortKeys(n.Order)
	return &clone
}

// These have no expressions.

func (n *Scan) mapExprs(exprRewrite) Node      { return n }
func (n *Range) mapExprs(exprRewrite) Node     { return n }
func (n *Limit) mapExprs(exprRewrite) Node     { return n.WithInputs(n.Inputs()) }
func (n *Union) mapExprs(exprRewrite) Node     { return n.WithInputs(n.Inputs()) }
func (n *Hint) mapExprs(exprRewrite) Node      { return n.WithInputs(n.Inputs()) }
func (n *Recursion) mapExprs(exprRewrite) Node { return n.WithInputs(n.Inputs()) }
func (n *LastLevel) mapExprs(exprRewrite) Node { return n }
func (n *Shared) mapExprs(exprRewrite) Node    { return n.WithInputs(n.Inputs()) }
func (n *Cached) mapExprs(exprRewrite) Node    { return n.WithInputs(n.Inputs()) }
func (n *Write) mapExprs(exprRewrite) Node     { return n.WithInputs(n.Inputs()) }
