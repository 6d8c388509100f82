package window

import (
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An operand is where a function finds the values of an expression: in a column of the tape, unless it is a constant.
type operand struct {
	column   int
	constant *vector.Dictionary
}

// A reader is on one page of a tape at a time. Moving to a neighbour is the cheap way to use it.
type reader struct {
	tape       *tape
	arena      *vector.Arena
	page       *page
	first, end int64 // the page's rows
	columns    []*vector.Vector
}

func (t *tape) newReader() *reader {
	r := &reader{tape: t, arena: t.arena.Sibling()}
	t.readers = append(t.readers, r)
	return r
}

// seek moves to the page of a row. That ends the life of what was read from another page.
func (r *reader) seek(row int64) (err error) {
	if row >= r.first && row < r.end {
		return nil
	}
	r.leave()
	r.page, err = r.tape.pin(row)
	if err != nil {
		return err
	}
	r.first = r.page.first
	r.end = r.page.end
	r.columns = append(r.columns[:0], make([]*vector.Vector, len(r.tape.types))...)
	return r.arena.Reset()
}

func (r *reader) leave() {
	if r.page != nil {
		r.tape.unpin(r.page)
	}
	r.page = nil
	r.first = 0
	r.end = 0
}

// column returns a column of the page, as a flat vector.
func (r *reader) column(c int) *vector.Vector {
	if r.columns[c] == nil {
		r.columns[c] = r.tape.readColumn(r.arena, r.page, c)
	}
	return r.columns[c]
}

// read returns an operand for the rows [from, to), which are on the page.
func (r *reader) read(a *vector.Arena, o operand, from, to int64) *vector.Vector {
	if o.constant != nil {
		return vector.Repeat(a, o.constant, int(to-from))
	}
	return r.column(o.column).Slice(a, int(from-r.first), int(to-r.first))
}

// take returns an operand for some rows of the page, counted from its first.
func (r *reader) take(a *vector.Arena, o operand, rows []uint32) *vector.Vector {
	if o.constant != nil {
		return vector.Repeat(a, o.constant, len(rows))
	}
	return vector.Take(a, r.column(o.column), rows)
}

// gather sets out[i] to the column's value in the row rows[i], except where that is noRow.
// Rows ascend, and out has NULL flags.
func (r *reader) gather(a *vector.Arena, out *vector.Vector, column int, rows []int64) error {
	from := vector.Alloc[uint32](a, len(rows))
	to := vector.Alloc[uint32](a, len(rows))
	for i := 0; i < len(rows); {
		if rows[i] == noRow {
			i++
			continue
		}
		if err := r.seek(rows[i]); err != nil {
			return err
		}
		n := 0
		for ; i < len(rows) && rows[i] < r.end; i++ {
			from[n] = uint32(rows[i] - r.first)
			to[n] = uint32(i)
			n += vector.Bit(rows[i] != noRow)
		}
		copyRows(out, r.column(column), from[:n], to[:n])
		// A page that was read from disk is freed when the reader leaves it.
		if r.page.onDisk.Len > 0 && out.Type.IsVariableWidth() {
			if err := copyText(a, vector.Values[string](out), to[:n]); err != nil {
				return err
			}
		}
	}
	return nil
}

const noRow = -1

// copyRows copies the rows from of a flat vector to the rows to of another.
func copyRows(out, v *vector.Vector, from, to []uint32) {
	if v.Nulls != nil {
		move(out.Nulls, v.Nulls, from, to)
	} else {
		for _, row := range to {
			out.Nulls[row] = false
		}
	}
	switch v.Type.Layout() {
	case types.BoolLayout:
		move(vector.Values[bool](out), vector.Values[bool](v), from, to)
	case types.Int32Layout, types.Float32Layout:
		move(vector.Values[uint32](out), vector.Values[uint32](v), from, to)
	case types.Int64Layout, types.Float64Layout:
		move(vector.Values[uint64](out), vector.Values[uint64](v), from, to)
	case types.Int128Layout:
		move(vector.Values[decimal.Int128](out), vector.Values[decimal.Int128](v), from, to)
	default:
		move(vector.Values[string](out), vector.Values[string](v), from, to)
	}
}

func move[T any](out, values []T, from, to []uint32) {
	to = to[:len(from)]
	for i, row := range from {
		out[to[i]] = values[row]
	}
}

func copyText(a *vector.Arena, texts []string, rows []uint32) (err error) {
	for _, row := range rows {
		texts[row], err = a.Text(vector.AsBytes(texts[row]))
		if err != nil {
			return err
		}
	}
	return nil
}
