package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A cacheReader puts scans of kept rows in place of a plan's Cached nodes, and holds those rows.
type cacheReader struct {
	statement *statement
	fills     bool // it computes the rows that are missing
	held      []*keptRows
}

// withCaches returns the query without Cached nodes. All the kept rows that it reads stay until release is called.
func (q *Query) withCaches(ctx context.Context, fills bool) (_ *Query, release func(), err error) {
	keeper := &q.statement.session.engine.keeper
	if err := keeper.hold(q.statement.keptRead...); err != nil {
		return nil, nil, err
	}
	// A scan may need column ids, and another run of the query may be taking its own.
	own := *q.statement
	r := &cacheReader{statement: &own, fills: fills}
	release = func() { keeper.release(slices.Concat(r.held, own.keptRead)...) }
	changed := *q
	changed.statement = &own
	if changed.plan, err = r.replace(ctx, q.plan); err != nil {
		release()
		return nil, nil, err
	}
	return &changed, release, nil
}

func (r *cacheReader) replace(ctx context.Context, n plan.Node) (_ plan.Node, err error) {
	cached, ok := n.(*plan.Cached)
	if !ok {
		return plan.MapInputs(n, func(input plan.Node) plan.Node {
			if err != nil {
				return input
			}
			var replaced plan.Node
			if replaced, err = r.replace(ctx, input); err != nil {
				return input
			}
			return replaced
		}), err
	}
	rows, err := r.rowsOf(ctx, cached)
	if err != nil {
		return nil, err
	}
	if rows == nil {
		return r.replace(ctx, cached.Input)
	}
	return withHintOf(cached.Input, plan.ScanAs(rows.table, cached.Output(), &r.statement.ids)), nil
}

// withHintOf gives a scan the hint at the top of the plan that it stands for, as that is meant for a join above.
func withHintOf(n, scan plan.Node) plan.Node {
	switch n.(type) {
	case *plan.Hint:
		return n.WithInputs([]plan.Node{scan})
	case *plan.Project, *plan.Filter:
		return withHintOf(n.Inputs()[0], scan)
	}
	return scan
}

// rowsOf returns the rows of a node, or nil if they are to be computed with the rest of the query.
func (r *cacheReader) rowsOf(ctx context.Context, n *plan.Cached) (*keptRows, error) {
	caches := r.statement.session.caches
	entry := caches.find(n.Key)
	// As in Spark, a filter or a sort that reads a dropped column goes past the cache.
	if entry == nil || !slices.EqualFunc(n.Columns, n.Output(), func(a, b expr.Column) bool { return a.ID == b.ID }) {
		return nil, nil
	}
	rows, _ := caches.holdRows(entry)
	if rows == nil && r.fills {
		var err error
		if rows, err = r.statement.fill(ctx, entry); err != nil {
			return nil, err
		}
	}
	if rows == nil {
		return nil, nil
	}
	r.held = append(r.held, rows)
	sameType := func(c expr.Column, f types.Field) bool { return c.Type.Equal(f.Type) }
	if !slices.EqualFunc(n.Columns, rows.fields, sameType) { // Another program has changed a table's columns.
		caches.refresh(func(other *cacheEntry) bool { return other == entry })
		return nil, nil
	}
	return rows, nil
}

// fill returns the rows of a cache, held, or nil if it has just ended. They come from the tree that was cached:
// an equal one in the query at hand may have listed its files at another time.
func (s *statement) fill(ctx context.Context, entry *cacheEntry) (*keptRows, error) {
	rows, refreshes := s.session.caches.holdRows(entry)
	if rows != nil {
		return rows, nil
	}
	own := s.session.newStatement(Params{})
	defer own.release()
	own.state = s.state
	own.text = s.text
	own.description = s.description
	own.env.Now = s.env.Now
	q, err := own.bind(ctx, &syntax.Query{Relation: entry.tree})
	if err != nil {
		return nil, err
	}
	var input plan.Node
	plan.Walk(q.plan, func(n plan.Node) {
		if cached, ok := n.(*plan.Cached); ok && cached.Key == entry.key {
			input = cached.Input
		}
	})
	if input == nil {
		return nil, nil
	}
	if rows, err = own.newQuery(input).keep(ctx, cmp.Or(entry.name.Table, "cache")); err != nil {
		return nil, err
	}
	return s.session.caches.offer(entry, refreshes, rows, own.sources), nil
}
