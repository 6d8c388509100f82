package cache

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Substitute returns a plan without Cached nodes, and holds on the rows that it scans in their place. A cache that has
// no rows yet is computed first. If compute is nil, as for a plan that is only shown, its input stays instead.
func (s *Set) Substitute(
	ctx context.Context, root plan.Node, ids *expr.IDs, compute Compute,
) (plan.Node, Holds, error) {
	sub := substitution{set: s, ids: ids, compute: compute}
	root = sub.rewrite(ctx, root)
	if sub.err != nil {
		sub.holds.Release()
		return nil, nil, sub.err
	}
	return root, sub.holds, nil
}

// A substitution is the state of one call of Substitute.
type substitution struct {
	set     *Set
	ids     *expr.IDs
	compute Compute
	holds   Holds
	err     error // the first, after which nothing is rewritten
}

// rewrite goes from the top down, since a cache under one that has rows is not needed.
func (s *substitution) rewrite(ctx context.Context, n plan.Node) plan.Node {
	if s.err != nil {
		return n
	}
	cached, ok := n.(*plan.Cached)
	if !ok {
		return plan.MapInputs(n, func(input plan.Node) plan.Node { return s.rewrite(ctx, input) })
	}
	rows, err := s.rowsOf(ctx, cached)
	if err != nil {
		s.err = err
		return n
	}
	if rows == nil {
		return s.rewrite(ctx, cached.Input)
	}
	return withHintOf(cached.Input, plan.ScanAs(rows.Table, cached.Output(), s.ids))
}

// rowsOf returns the rows of a node, or nil if they are to be computed with the rest of the query.
func (s *substitution) rowsOf(ctx context.Context, n *plan.Cached) (*Rows, error) {
	entry := s.set.Find(n.Key)
	if entry == nil {
		return nil, nil
	}
	sameID := func(a, b expr.Column) bool { return a.ID == b.ID }
	if !slices.EqualFunc(n.Columns, n.Output(), sameID) {
		// As in Spark, a filter or a sort that reads a dropped column goes past the cache.
		return nil, nil
	}
	rows, err := s.set.load(ctx, entry, s.compute)
	if err != nil || rows == nil {
		return nil, err
	}
	s.holds = append(s.holds, rows)
	sameType := func(c expr.Column, f types.Field) bool { return c.Type.Equal(f.Type) }
	if !slices.EqualFunc(n.Columns, rows.Fields, sameType) {
		// Another program has changed a table's columns.
		s.set.invalidateIf(func(other *Entry) bool { return other == entry })
		return nil, nil
	}
	return rows, nil
}

// withHintOf gives a scan the hint at the top of the plan that it stands for, as that is meant for a join above.
func withHintOf(n, scan plan.Node) plan.Node {
	switch n.(type) {
	case *plan.Hint:
		return n.WithInputs([]plan.Node{scan})
	case *plan.Project, *plan.Filter:
		return withHintOf(n.Inputs()[0], scan)
	default:
		return scan
	}
}

// Input returns what is to be computed for the entry in a bound plan of its tree. That is nil if the cache had ended
// by the time of the binding.
func (e *Entry) Input(bound plan.Node) plan.Node {
	var input plan.Node
	plan.Walk(bound, func(n plan.Node) {
		if cached, ok := n.(*plan.Cached); ok && cached.Key == e.Key {
			input = cached.Input
		}
	})
	return input
}
