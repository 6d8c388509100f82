package dataframe

import (
	"math"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func (t *translator) sort(s *pb.Sort, input syntax.Relation) (syntax.Relation, error) {
	keys, err := t.sortKeys(s.GetOrder())
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		return nil, invalidPlan("a sort has no keys")
	}
	return &syntax.Sort{Input: input, Keys: keys, PerPartition: !s.GetIsGlobal(), Ordinals: true}, nil
}

func (t *translator) sortKeys(orders []*pb.Expression_SortOrder) (keys []syntax.SortKey, err error) {
	for _, order := range orders {
		key := syntax.SortKey{
			Descending: order.GetDirection() == pb.Expression_SortOrder_SORT_DIRECTION_DESCENDING,
			NullsFirst: order.GetNullOrdering() == pb.Expression_SortOrder_SORT_NULLS_FIRST,
		}
		child := order.GetChild()
		for child.GetSortOrder() != nil { // Of c.asc().desc(), the last one counts.
			child = child.GetSortOrder().GetChild()
		}
		if key.Expr, err = t.expression(child); err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func requirePartitions(count int32) error {
	if count < 1 {
		return sqlerr.InvalidParameterValuePartitions.New("the number of partitions must be positive, not %d", count)
	}
	return nil
}

func repartition(r *pb.Repartition, input syntax.Relation) (syntax.Relation, error) {
	if err := requirePartitions(r.GetNumPartitions()); err != nil {
		return nil, err
	}
	return &syntax.Distribute{Input: input, Count: int(r.GetNumPartitions()), Merge: !r.GetShuffle()}, nil
}

func (t *translator) repartitionBy(
	r *pb.RepartitionByExpression, input syntax.Relation,
) (_ syntax.Relation, err error) {
	if r.NumPartitions != nil {
		if err := requirePartitions(r.GetNumPartitions()); err != nil {
			return nil, err
		}
	}
	tree := &syntax.Distribute{Input: input, Count: int(r.GetNumPartitions())}
	var orders []*pb.Expression_SortOrder
	for _, e := range r.GetPartitionExprs() {
		if order := e.GetSortOrder(); order != nil {
			orders = append(orders, order)
		}
	}
	if orders == nil || len(orders) < len(r.GetPartitionExprs()) {
		tree.Keys, err = t.expressions(r.GetPartitionExprs())
		return tree, err
	}
	tree.Ranges, err = t.sortKeys(orders)
	return tree, err
}

func sample(s *pb.Sample, input syntax.Relation) (syntax.Relation, error) {
	tree := &syntax.Sample{
		Input:    input,
		From:     s.GetLowerBound(),
		Fraction: s.GetUpperBound(),
		Sorted:   s.GetDeterministicOrder(),
		Replaces: s.GetWithReplacement(),
	}
	if s.Seed != nil {
		tree.Seed = long(s.GetSeed())
	}
	return tree, nil
}

// tail counts the rows, and skips all but the last.
func (t *translator) tail(tail *pb.Tail, input syntax.Relation) (syntax.Relation, error) {
	q, err := t.prepare(input, "tail")
	if err != nil {
		return nil, err
	}
	if !q.IsRepeatable() && tail.GetLimit() >= 0 {
		return t.lastRows(q, int(tail.GetLimit()))
	}
	counting := &syntax.Select{Input: input, Items: []syntax.Expr{callOf("count", integer(1))}}
	_, rows, err := t.collect(counting, "count for tail")
	if err != nil {
		return nil, err
	}
	if rows[0][0].Int > math.MaxInt32 {
		return nil, sqlerr.Unsupported("tail of more than %d rows; sort them the other way and take the first", math.MaxInt32)
	}
	count := int32(rows[0][0].Int)
	kept := min(tail.GetLimit(), count)
	return &syntax.Limit{Input: input, Offset: integer(count - max(kept, 0)), Count: integer(kept)}, nil
}

// lastRows is tail in one run, for rows whose count could differ in a second.
func (t *translator) lastRows(q *engine.Query, count int) (syntax.Relation, error) {
	last := &syntax.Rows{Fields: q.Fields()}
	return last, q.Run(t.ctx, func(b *vector.Batch) error {
		return eachRow(b, func(row []types.Value) error {
			last.Values = append(last.Values, row)
			last.Values = last.Values[max(len(last.Values)-count, 0):]
			if len(last.Values)*len(row) > bind.MaxSize {
				return sqlerr.Unsupported("tail of more than %d values that may differ between runs; "+
					"checkpoint them first", bind.MaxSize)
			}
			return nil
		})
	})
}
