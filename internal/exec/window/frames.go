package window

import (
	"math"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A framer finds each row's frame. The calls with one frame share it.
type framer struct {
	frame  analytic.Frame
	ranges [2]*rangeBound // for the start and the end, if they are RANGE offsets
	found  span           // for the rows of the page
}

func (o *Operator) framerOf(frame analytic.Frame, order []expr.SortKey) (*framer, error) {
	for _, f := range o.framers {
		if f.frame.String() == frame.String() {
			return f, nil
		}
	}
	f := &framer{frame: frame}
	for side, bound := range []analytic.Bound{frame.Start, frame.End} {
		if bound.Offset != nil && !frame.Rows {
			var err error
			f.ranges[side], err = o.newRangeBound(frame.Dialect, order[0], bound.Offset)
			if err != nil {
				return nil, err
			}
		}
	}
	o.framers = append(o.framers, f)
	return f, nil
}

func (f *framer) find(a *vector.Arena, rows *slab) (err error) {
	f.found.lo, err = f.bound(a, rows, 0, f.frame.Start)
	if err != nil {
		return err
	}
	hi, err := f.bound(a, rows, 1, f.frame.End)
	if err != nil {
		return err
	}
	f.found.hi = vector.Alloc[int64](a, rows.len)
	for i, lo := range f.found.lo {
		f.found.hi[i] = max(hi[i], lo)
	}
	return nil
}

// bound returns the first row of each frame for side 0, and the row after its last for side 1.
func (f *framer) bound(a *vector.Arena, rows *slab, side int, b analytic.Bound) ([]int64, error) {
	switch {
	case b.Unbounded:
		return [2][]int64{rows.partition.lo, rows.partition.hi}[side], nil
	case f.ranges[side] != nil:
		return f.ranges[side].find(a, rows, side == 1)
	case !f.frame.Rows:
		return [2][]int64{rows.peers.lo, rows.peers.hi}[side], nil
	}
	out := vector.Alloc[int64](a, rows.len)
	shifted := rows.first + int64(side)
	if b.Offset != nil {
		shifted += b.Offset.Value.Int
	}
	for i := range out {
		out[i] = min(max(shifted+int64(i), rows.partition.lo[i]), rows.partition.hi[i])
	}
	return out, nil
}

func (f *framer) rewind() {
	for _, b := range f.ranges {
		if b != nil {
			b.row = 0
			b.keys = nil
		}
	}
}

// A rangeBound walks the tape up to the key that is an offset away from the current row's.
// As in Spark, it never steps back.
type rangeBound struct {
	order      expr.SortKey
	key, limit operand
	// shift is the offset of a decimal key. It is added here, since the sum may not fit any type.
	shift  decimal.Int128
	reader *reader
	row    int64
	keys   []decimal.Int128 // the sort keys of the reader's page, from row on
}

func (o *Operator) newRangeBound(d expr.Dialect, order expr.SortKey, offset *expr.Expr) (*rangeBound, error) {
	b := &rangeBound{order: order, key: operand{column: o.columnOf(order.Expr)}, reader: o.tape.newReader()}
	if order.Expr.Type.Kind == types.Decimal && !offset.Value.Null {
		b.limit = b.key
		b.shift = offset.Value.Wide
		if offset.Type.Layout() == types.Int64Layout {
			b.shift = decimal.FromInt64(offset.Value.Int)
		}
		return b, nil
	}
	operator := "+"
	if order.Descending {
		operator = "-"
	}
	limit, err := d.Call(operator, order.Expr, offset)
	if err != nil {
		return nil, err
	}
	b.limit = o.operandOf(limit)
	return b, nil
}

// sortKeys returns numbers that ascend as the rows do, each moved on by a shift.
func (b *rangeBound) sortKeys(a *vector.Arena, v *vector.Vector, shift decimal.Int128) []decimal.Int128 {
	out := vector.Alloc[decimal.Int128](a, v.Len)
	if v.Type.Layout() == types.Int128Layout {
		copy(out, vector.Values[decimal.Int128](vector.Flatten(a, v)))
	} else {
		for i, word := range keys.Word(a, v, 0) {
			out[i] = decimal.FromInt64(word)
		}
	}
	null := decimal.Int128{Hi: math.MaxInt64}
	if b.order.NullsFirst {
		null.Hi = math.MinInt64
	}
	for i, key := range out {
		if b.order.Descending {
			key = key.Neg()
		}
		shifted, ok := key.AddChecked(shift)
		if !ok {
			shifted.Hi = math.MaxInt64 * int64(shift.Sign())
		}
		shifted.Hi = min(max(shifted.Hi, math.MinInt64+1), math.MaxInt64-1) // Past every key, but short of the NULLs.
		out[i] = shifted
		if v.IsNull(i) {
			out[i] = null
		}
	}
	return out
}

func (b *rangeBound) find(a *vector.Arena, rows *slab, inclusive bool) ([]int64, error) {
	out := vector.Alloc[int64](a, rows.len)
	for i, limit := range b.sortKeys(a, rows.read(a, b.limit), b.shift) {
		if inclusive {
			limit = limit.Add(decimal.FromInt64(1))
		}
		lo := rows.partition.lo[i]
		hi := rows.partition.hi[i]
		for b.row < hi {
			if len(b.keys) == 0 {
				if err := b.reader.seek(b.row); err != nil {
					return nil, err
				}
				b.keys = b.sortKeys(b.reader.arena, b.reader.column(b.key.column), decimal.Int128{})
			}
			if b.row >= lo && !b.keys[0].Less(limit) {
				break
			}
			b.row++
			b.keys = b.keys[1:]
		}
		out[i] = b.row
	}
	return out, nil
}
