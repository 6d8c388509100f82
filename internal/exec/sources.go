package exec

import (
	"context"
	"math/bits"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

// A Range returns an arithmetic sequence, cut into partitions of equal length.
type Range struct {
	start, step int64
	count       uint64
	partitions  uint64
	batchRows   uint64
	arena       *vector.Arena
}

// NewRange returns the operator for count values from start on.
func NewRange(r Resources, start, step int64, count uint64, partitions int) *Range {
	return &Range{start: start, step: step, count: count, partitions: uint64(partitions), batchRows: uint64(r.BatchRows), arena: r.NewArena()}
}

func (r *Range) firstRow(partition int) uint64 {
	hi, lo := bits.Mul64(r.count, uint64(partition))
	row, _ := bits.Div64(hi, lo, r.partitions)
	return row
}

// Run implements Operator.
func (r *Range) Run(ctx context.Context, partition int, emit vector.Emit) error {
	for row, end := r.firstRow(partition), r.firstRow(partition+1); row < end; {
		if err := NextBatch(ctx, r.arena); err != nil {
			return err
		}
		values := vector.Alloc[int64](r.arena, int(min(end-row, r.batchRows)))
		first, step := r.start+int64(row)*r.step, r.step
		for i := range values {
			values[i] = first + int64(i)*step
		}
		columns := r.arena.Columns(1)
		columns[0] = vector.Wrap(r.arena, types.Of(types.Long), values, nil)
		if err := emit(&vector.Batch{Len: len(values), Columns: columns}); err != nil {
			return err
		}
		row += uint64(len(values))
	}
	return nil
}

// NextBatch is what a source does before each batch: it notices a cancel, and frees the last batch.
func NextBatch(ctx context.Context, a *vector.Arena) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return a.Reset()
}

// Values returns rows of constant expressions, as one partition.
type Values struct {
	Resources Resources
	Columns   []expr.Column
	Rows      [][]*expr.Expr
}

// Run implements Operator.
func (v *Values) Run(ctx context.Context, _ int, emit vector.Emit) error {
	for rows := range slices.Chunk(v.Rows, v.Resources.BatchRows) {
		if err := ctx.Err(); err != nil {
			return err
		}
		batch := &vector.Batch{Len: len(rows)}
		values := make([]types.Value, len(rows))
		for column, c := range v.Columns {
			for i, row := range rows {
				var err error
				if values[i], err = expr.Constant(row[column], v.Resources.Env); err != nil {
					return err
				}
			}
			batch.Columns = append(batch.Columns, vector.FromValues(c.Type, values...))
		}
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}
