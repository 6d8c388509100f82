package exec

import (
	"context"
	"math/bits"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Range returns an arithmetic sequence, cut into partitions of equal length.
type Range struct {
	NopCloser
	start, step int64
	count       uint64
	partitions  uint64
	batchRows   uint64
	arena       *vector.Arena
}

// NewRange returns the operator for count values from start on.
func NewRange(r Resources, start, step int64, count uint64, partitions int) *Range {
	return &Range{
		start:      start,
		step:       step,
		count:      count,
		partitions: uint64(partitions),
		batchRows:  uint64(r.BatchRows),
		arena:      r.NewArena(),
	}
}

// firstRow returns count*partition/partitions, whose product may pass 64 bits.
func (r *Range) firstRow(partition int) uint64 {
	hi, lo := bits.Mul64(r.count, uint64(partition))
	row, _ := bits.Div64(hi, lo, r.partitions)
	return row
}

// Run implements Operator.
func (r *Range) Run(ctx context.Context, partition int, emit vector.Emit) error {
	end := r.firstRow(partition + 1)
	for row := r.firstRow(partition); row < end; {
		if err := NextBatch(ctx, r.arena); err != nil {
			return err
		}
		values := vector.Alloc[int64](r.arena, int(min(end-row, r.batchRows)))
		step := r.step
		first := r.start + int64(row)*step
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
	NopCloser
	Resources Resources
	Columns   []expr.Column
	Rows      [][]*expr.Expr
}

// Run implements Operator.
func (v *Values) Run(ctx context.Context, _ int, emit vector.Emit) error {
	for rows := v.Rows; len(rows) > 0; {
		if err := ctx.Err(); err != nil {
			return err
		}
		emitted, err := v.emitFirst(rows, emit)
		if err != nil {
			return err
		}
		rows = rows[emitted:]
	}
	return nil
}

// emitFirst emits as many of the rows as make a batch, and returns how many that is.
func (v *Values) emitFirst(rows [][]*expr.Expr, emit vector.Emit) (n int, err error) {
	text := v.Resources.NewArena()
	defer text.Close()
	columns := make([][]types.Value, len(v.Columns))
	bytes := 0
	for ; n < min(len(rows), v.Resources.BatchRows) && bytes < vector.BatchBytes; n++ {
		for i := range columns {
			value, err := v.compute(text, rows[n][i])
			if err != nil {
				return 0, err
			}
			columns[i] = append(columns[i], value)
			bytes += len(value.Str)
		}
	}
	batch := &vector.Batch{Len: n}
	for i, c := range v.Columns {
		batch.Columns = append(batch.Columns, vector.FromValues(c.Type, columns[i]...))
	}
	return n, emit(batch)
}

// compute returns the value of a cell. Text that is not in the plan goes in the arena.
func (v *Values) compute(text *vector.Arena, e *expr.Expr) (kept types.Value, err error) {
	if e.Op == expr.OpLiteral {
		return e.Value, nil
	}
	err = expr.ConstantWithin(v.Resources.Account.Budget(), e, v.Resources.Env, func(value types.Value) (err error) {
		kept = value
		kept.Str, err = text.Text(vector.AsBytes(value.Str))
		return err
	})
	return kept, err
}
