package window

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An anchor is the row that an offset counts from.
type anchor uint8

const (
	currentRow anchor = iota
	nextRow
	frameStart
	frameEnd // the row after the frame's last
)

// An offset returns the value of one other row: it is lag, lead, nth_value, first or last.
// That row must lie in the frame, which for lag and lead is the partition.
type offset struct {
	frames   *framer
	anchor   anchor
	distance int64 // from the anchor, in rows or, if NULLs are ignored, in values
	column   int
	fallback operand
	reader   *reader
	// These translate between rows and values, and are nil unless NULLs are ignored.
	counter, finder *valueCursor
}

func isOffset(c analytic.Call) bool {
	return analytic.ReadsRow(c.Function) || c.Function == "first" || c.Function == "last"
}

func (o *Operator) newOffset(c analytic.Call, order []expr.SortKey) (_ *offset, err error) {
	f := &offset{column: o.columnOf(c.Args[0]), reader: o.tape.newReader(), anchor: frameStart}
	fallback := expr.Literal(c.Result.Type, types.Value{Null: true})
	frame := c.Frame
	n := c.Args[1].Value.Int
	switch c.Function {
	case "first":
		c.IgnoreNulls = n != 0
	case "last":
		f.anchor = frameEnd
		f.distance = -1
		c.IgnoreNulls = n != 0
	case analytic.NthValue:
		f.distance = n - 1
	default:
		f.anchor = currentRow
		f.distance = frame.Start.Offset.Value.Int
		fallback = c.Args[2]
		frame = analytic.WholePartition()
		c.IgnoreNulls = c.IgnoreNulls && n != 0
		if f.distance > 0 {
			f.anchor = nextRow
			f.distance--
		}
	}
	f.fallback = o.operandOf(fallback)
	if c.IgnoreNulls {
		f.counter = &valueCursor{reader: o.tape.newReader(), column: f.column}
		f.finder = &valueCursor{reader: o.tape.newReader(), column: f.column}
	}
	f.frames, err = o.framerOf(frame, order)
	return f, err
}

func (f *offset) rewind() {
	if f.counter != nil {
		f.counter.rewind()
		f.finder.rewind()
	}
}

func (*offset) most(rows *slab) int { return rows.len }

func (f *offset) compute(a *vector.Arena, rows *slab) (*vector.Vector, error) {
	frames := rows.framed(f.frames)
	targets, err := f.targets(a, rows, frames)
	if err != nil {
		return nil, err
	}
	missing := vector.Alloc[uint32](a, rows.len)
	n := 0
	for i, row := range targets {
		if row < frames.lo[i] || row >= frames.hi[i] {
			targets[i] = noRow
			missing[n] = uint32(i)
			n++
		}
	}
	out := vector.New(a, f.reader.tape.types[f.column], rows.len)
	out.Nulls = vector.Alloc[bool](a, rows.len)
	missing = missing[:n]
	if f.fallback.constant != nil {
		copyRows(out, f.fallback.constant.Values, vector.Zeroed[uint32](a, n), missing)
	} else {
		copyRows(out, rows.read(a, f.fallback), missing, missing)
	}
	err = f.reader.gather(a, out, f.column, targets)
	out.Nulls = vector.NilIfNone(out.Nulls)
	return out, err
}

// targets returns the row that each one reads, which may be off the tape.
func (f *offset) targets(a *vector.Arena, rows *slab, frames span) ([]int64, error) {
	targets := vector.Alloc[int64](a, rows.len)
	switch f.anchor {
	case frameStart:
		copy(targets, frames.lo)
	case frameEnd:
		copy(targets, frames.hi)
	case currentRow, nextRow:
		first := rows.first + int64(vector.Bit(f.anchor == nextRow))
		for i := range targets {
			targets[i] = first + int64(i)
		}
	}
	if f.counter != nil {
		if err := f.counter.count(targets); err != nil {
			return nil, err
		}
	}
	for i := range targets {
		targets[i] += f.distance
	}
	if f.finder != nil {
		return targets, f.finder.find(targets)
	}
	return targets, nil
}

// A valueCursor walks a column forwards, counting the values that are not NULL.
type valueCursor struct {
	reader *reader
	column int
	row    int64
	values int64  // before row
	nulls  []bool // of the reader's page, from row on
}

func (c *valueCursor) rewind() {
	c.row = 0
	c.values = 0
	c.nulls = nil
}

func (c *valueCursor) turnPage() error {
	if err := c.reader.seek(c.row); err != nil {
		return err
	}
	v := c.reader.column(c.column)
	c.nulls = v.Nulls
	if c.nulls == nil {
		c.nulls = vector.Zeroed[bool](c.reader.arena, v.Len)
	}
	return nil
}

func (c *valueCursor) step() {
	c.row++
	c.values += int64(vector.Bit(!c.nulls[0]))
	c.nulls = c.nulls[1:]
}

// count replaces ascending rows with the number of values before each.
func (c *valueCursor) count(rows []int64) error {
	for i, row := range rows {
		for ; c.row < row; c.step() {
			if len(c.nulls) == 0 {
				if err := c.turnPage(); err != nil {
					return err
				}
			}
		}
		rows[i] = c.values
	}
	return nil
}

// find replaces ascending numbers of values, counted from 0, with their rows, or with rows that are off the tape.
func (c *valueCursor) find(numbers []int64) error {
	for i, number := range numbers {
		if number < 0 {
			continue
		}
		for ; c.row < c.reader.tape.len; c.step() {
			if len(c.nulls) == 0 {
				if err := c.turnPage(); err != nil {
					return err
				}
			}
			if c.values == number && !c.nulls[0] {
				break
			}
		}
		numbers[i] = c.row
	}
	return nil
}
