package sort

import (
	"slices"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// keyColumns makes every key a column, by adding those that are computed after the input's own.
// A key is thus evaluated once for each row, however often the row is compared.
type keyColumns struct {
	order    *order
	visible  int
	computed *exec.Evaluators
	arena    *vector.Arena

	extended, hidden vector.Batch
}

func newKeyColumns(r exec.Resources, input []expr.Column, keys []expr.SortKey) (*keyColumns, error) {
	columns := slices.Clone(input)
	terms := make([]term, len(keys))
	var computed []*expr.Expr
	for i, key := range keys {
		e := key.Expr
		column := slices.IndexFunc(input, func(c expr.Column) bool { return e.Op == expr.OpColumn && c.ID == e.Column })
		if column < 0 {
			column = len(columns)
			columns = append(columns, expr.Column{Type: e.Type, Nullable: e.Nullable})
			computed = append(computed, e)
		}
		terms[i] = newTerm(key, column)
	}
	evaluators, err := exec.NewEvaluators(computed, input, r.Env)
	return &keyColumns{
		order:    newOrder(rows.NewLayout(columns), terms),
		visible:  len(input),
		computed: evaluators,
		arena:    r.NewArena(),
	}, err
}

// extend emits the batch with its computed keys, in as many pieces as those need.
func (k *keyColumns) extend(b *vector.Batch, emit vector.Emit) error {
	return k.computed.Each(k.arena, b, func(piece *vector.Batch, vectors []*vector.Vector) error {
		k.extended = vector.Batch{Len: piece.Len, Columns: append(k.extended.Columns[:0], piece.Columns...)}
		for _, v := range vectors {
			k.extended.Columns = append(k.extended.Columns, v)
		}
		return emit(&k.extended)
	})
}

// hide undoes extend.
func (k *keyColumns) hide(b *vector.Batch) *vector.Batch {
	k.hidden = vector.Batch{Len: b.Len, Columns: b.Columns[:k.visible:k.visible]}
	return &k.hidden
}
