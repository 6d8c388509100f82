package join

import (
	"math"
	"slices"
	"sync"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// maxTableRows keeps row numbers, and twice as many hash slots, within 32 bits.
const maxTableRows = math.MaxInt32 / 2

// A table is rows of one side, column by column. Its row 0 is a blank that stands for no row.
type table struct {
	account  *memory.Account
	columns  []tableColumn // the side's, then those of its keys and bounds that are not plain columns
	inputs   int           // how many are the side's
	compared []int         // for each key and bound, its column
	computed []*expr.Expr  // the columns past inputs
	rowBytes int64         // of one row, with its part of the index but without its text
	rows     int
	inPlace  *inPlace // or nil, if all columns are copied

	mu          sync.Mutex // guards what loaders note when they work side by side
	textBytes   int64
	longestText int // the most text in one row, or more
}

type tableColumn struct {
	typ      types.Type
	nullable bool
	data     []byte
	nulls    []bool
	hasNulls bool
	left     bool // it is only in the rows that stay in place

	sealed *vector.Dictionary // all rows, row 0 included
}

func newTable(account *memory.Account, side *Side) *table {
	t := &table{account: account, inputs: len(side.Columns)}
	for _, c := range side.Columns {
		t.columns = append(t.columns, tableColumn{typ: c.Type, nullable: c.Nullable})
	}
	for _, e := range side.compared() {
		column := slices.IndexFunc(side.Columns, func(c expr.Column) bool { return e.Op == expr.OpColumn && c.ID == e.Column })
		if column < 0 {
			column = len(t.columns)
			t.columns, t.computed = append(t.columns, tableColumn{typ: e.Type, nullable: e.Nullable}), append(t.computed, e)
		}
		t.compared = append(t.compared, column)
	}
	t.rowBytes = IndexBytesPerRow * int64(1+2*min(len(side.Bounds), 1))
	for _, c := range t.columns {
		t.rowBytes += int64(c.typ.Layout().Width() + vector.Bit(c.nullable))
	}
	return t
}

// IndexBytesPerRow is about what an index and the match flags add to a row; three times that if it has bounds.
const IndexBytesPerRow = 28

// ownsText reports whether a column is of strings whose text the table must copy.
func (t *table) ownsText(column int) bool {
	return t.columns[column].typ.Layout() == types.BytesLayout && (t.inPlace == nil || column >= t.inputs)
}

func (t *table) bytes() int64 { return int64(t.rows)*t.rowBytes + t.textBytes }

// TableBytes returns about the memory that rows of a side take in a table, from their size in a store.
func (s *Side) TableBytes(size shuffle.Size) int64 {
	perRow, text := newTable(nil, s).rowBytes, size.Bytes
	for _, c := range s.Columns {
		if c.Type.Layout() == types.BytesLayout {
			text -= size.Rows * 4
		} else {
			text -= size.Rows * int64(c.Type.Layout().Width())
		}
	}
	return size.Rows*perRow + max(text, 0)
}

// computesText reports whether the side's table holds computed text, which TableBytes knows nothing of.
func (s *Side) computesText() bool {
	isComputedText := func(e *expr.Expr) bool { return e.Op != expr.OpColumn && e.Type.Layout() == types.BytesLayout }
	return slices.ContainsFunc(s.Keys, isComputedText) || slices.ContainsFunc(s.Bounds, isComputedText)
}

// resize makes room for the rows, keeping those that are there.
func (t *table) resize(rows int) error {
	for i := range t.columns {
		c := &t.columns[i]
		if c.left {
			continue
		}
		var err error
		if c.data, err = memory.Grow(t.account, c.data, (rows+1)*c.typ.Layout().Width()); err != nil {
			return err
		}
		if c.nullable {
			if c.nulls, err = memory.Grow(t.account, c.nulls, rows+1); err != nil {
				return err
			}
		}
	}
	t.rows = rows
	return nil
}

// seal ends the loading. The table can then be read from any goroutine.
func (t *table) seal() error {
	if err := t.resize(t.rows); err != nil {
		return err
	}
	for i := range t.columns {
		c := &t.columns[i]
		if c.left {
			continue
		}
		var nulls []bool
		if c.hasNulls {
			nulls, c.nulls[0] = c.nulls, true
		}
		c.sealed = &vector.Dictionary{Values: vector.Over(c.typ, t.rows+1, c.data, nulls)}
	}
	return nil
}

func (t *table) vector(column int) *vector.Vector { return t.columns[column].sealed.Values }

// comparedVectors returns the keys and bounds of the rows [from, to).
func (t *table) comparedVectors(a *vector.Arena, from, to int) []*vector.Vector {
	vectors := make([]*vector.Vector, len(t.compared))
	for i, column := range t.compared {
		if t.columns[column].left {
			vectors[i] = t.inPlace.column(a, column, t.inPlace.addrs[from:to], nil)
		} else {
			vectors[i] = t.vector(column).Slice(a, from, to)
		}
	}
	return vectors
}

// take returns some rows of some columns. It notes in s, unless that is nil, those that it has to locate.
func (t *table) take(a *vector.Arena, columns []int, picks []uint32, s *sighted) []*vector.Vector {
	var addrs []rows.Addr
	vectors := make([]*vector.Vector, len(columns))
	for i, column := range columns {
		if !t.columns[column].left {
			vectors[i] = vector.Take(a, t.vector(column), picks)
			continue
		}
		if addrs == nil {
			addrs = t.inPlace.locate(a, picks)
		}
		vectors[i] = t.inPlace.column(a, column, addrs, nil)
	}
	if s != nil && addrs != nil {
		s.picks, s.addrs = append(vector.Alloc[uint32](a, len(picks))[:0], picks...), addrs
	}
	return vectors
}

// slice returns the side's columns of the rows [from, to).
func (t *table) slice(a *vector.Arena, from, to int) *vector.Batch {
	b := &vector.Batch{Len: to - from, Columns: a.Columns(t.inputs)}
	for i := range b.Columns {
		b.Columns[i] = t.vector(i).Slice(a, from, to)
	}
	return b
}

// eachBatch emits the rows of the sealed table.
func (t *table) eachBatch(a *vector.Arena, emit vector.Emit) error {
	for from := 1; from <= t.rows; from += vector.BatchRows {
		if err := a.Reset(); err != nil {
			return err
		}
		if err := emit(t.slice(a, from, min(from+vector.BatchRows, t.rows+1))); err != nil {
			return err
		}
	}
	return nil
}

// empty drops the rows and keeps their room.
func (t *table) empty() {
	for i := range t.columns {
		c := &t.columns[i]
		if c.typ.Layout() == types.BytesLayout {
			clear(c.data) // Overwriting a string shows its old pointer to the garbage collector.
		}
		c.hasNulls, c.sealed = false, nil
	}
	t.rows, t.textBytes, t.longestText = 0, 0, 0
}

// free drops the rows and their room.
func (t *table) free() {
	for i := range t.columns {
		c := &t.columns[i]
		memory.Free(t.account, c.data)
		memory.Free(t.account, c.nulls)
		c.data, c.nulls = nil, nil
	}
	t.empty()
}
