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
			if f.ranges[side], err = o.newRangeBound(frame.Dialect, order[0], bound.Offset); err != nil {
				return nil, err
			}
		}
	}
	o.framers = append(o.framers, f)
	return f, nil
}

func (f *framer) find(a *vector.Arena, rows *slab) (err error) {
	if f.found.lo, err = f.bound(a, rows, 0, f.frame.Start); err != nil {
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
	out, shifted := vector.Alloc[int64](a, rows.len), rows.first+int64(side)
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
			b.row, b.keys = 0, nil
		}
	}
}

// A rangeBound walks the tape up to the key that is an offset away from the current row's. As in Spark, it never steps back.
type rangeBound struct {
	order      expr.SortKey
	key, limit operand
	// shift is the offset of a decimal key. It is added here, since the sum may not fit any type.
	shift  decimal.Int128
	reader *reader
	row    int64
	keys   []decimal.Int128 // the places of the reader's page, from row on
}

func (o *Operator) newRangeBound(d expr.Dialect, order expr.SortKey, offset *expr.Expr) (*rangeBound, error) {
	b := &rangeBound{order: order, key: operand{column: o.columnOf(order.Expr)}, reader: o.tape.newReader()}
	if order.Expr.Type.Kind == types.Decimal && !offset.Value.Null {
		if b.limit, b.shift = b.key, offset.Value.Wide; offset.Type.Layout() == types.Int64Layout {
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

// places returns numbers that ascend as the rows do, each moved on by a shift.
func (b *rangeBound) places(a *vector.Arena, v *vector.Vector, shift decimal.Int128) []decimal.Int128 {
	places := vector.Alloc[decimal.Int128](a, v.Len)
	if v.Type.Layout() == types.Int128Layout {
		copy(places, vector.Values[decimal.Int128](vector.Flatten(a, v)))
	} else {
		for i, word := range keys.Word(a, v, 0) {
			places[i] = decimal.FromInt64(word)
		}
	}
	null := decimal.Int128{Hi: math.MaxInt64}
	if b.order.NullsFirst {
		null.Hi = math.MinInt64
	}
	for i, place := range places {
		if b.order.Descending {
			place = place.Neg()
		}
		shifted, ok := place.AddChecked(shift)
		if !ok {
			shifted.Hi = math.MaxInt64 * int64(shift.Sign())
		}
		shifted.Hi = min(max(shifted.Hi, math.MinInt64+1), math.MaxInt64-1) // Past every key, but short of the NULLs.
		if places[i] = shifted; v.IsNull(i) {
			places[i] = null
		}
	}
	return places
}

func (b *rangeBound) find(a *vector.Arena, rows *slab, inclusive bool) ([]int64, error) {
	out := vector.Alloc[int64](a, rows.len)
	for i, limit := range b.places(a, rows.read(a, b.limit), b.shift) {
		if inclusive {
			limit = limit.Add(decimal.FromInt64(1))
		}
		for lo, hi := rows.partition.lo[i], rows.partition.hi[i]; b.row < hi; b.row, b.keys = b.row+1, b.keys[1:] {
			if len(b.keys) == 0 {
				if err := b.reader.seek(b.row); err != nil {
					return nil, err
				}
				b.keys = b.places(b.reader.arena, b.reader.column(b.key.column), decimal.Int128{})
			}
			if b.row >= lo && !b.keys[0].Less(limit) {
				break
			}
		}
		out[i] = b.row
	}
	return out, nil
}
