package join

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// maxTableRows keeps row numbers, and twice as many hash slots, within 32 bits.
const maxTableRows = math.MaxInt32 / 2

// A buildTable holds rows of the build side, column by column. Its row 0 is a blank that stands for no row.
//
// It is resized and loaded, then sealed, then read. After reset it can be loaded again.
type buildTable struct {
	account  *memory.Account
	columns  []buildColumn // the side's, then those of its keys and bounds that are not plain columns
	inputs   int           // how many of the columns are the side's
	compared []int         // for each key and bound, its column
	computed []*expr.Expr  // what fills the columns past inputs
	rowBytes int64         // of one row, with its part of the index but without its text
	rows     int           // not counting row 0
	inPlace  *inPlace      // or nil, if all columns are copied

	mu          sync.Mutex // guards these two and each column's hasNulls, which loaders update in parallel
	textBytes   int64
	longestText int // at least the most text in one row
}

type buildColumn struct {
	typ      types.Type
	nullable bool
	data     []byte
	nulls    []bool
	hasNulls bool
	inStore  bool // it is not copied, but read from the rows that stay in place

	sealed *vector.Dictionary // all rows, row 0 included, so that row numbers can serve as codes
}

func newBuildTable(account *memory.Account, side *Side) *buildTable {
	t := &buildTable{account: account, inputs: len(side.Columns), rowBytes: IndexBytesPerRow}
	for _, c := range side.Columns {
		t.columns = append(t.columns, buildColumn{typ: c.Type, nullable: c.Nullable})
	}
	for _, e := range side.compared() {
		column := slices.IndexFunc(side.Columns, func(c expr.Column) bool {
			return e.Op == expr.OpColumn && c.ID == e.Column
		})
		if column < 0 {
			column = len(t.columns)
			t.columns = append(t.columns, buildColumn{typ: e.Type, nullable: e.Nullable})
			t.computed = append(t.computed, e)
		}
		t.compared = append(t.compared, column)
	}
	if len(side.Bounds) > 0 {
		t.rowBytes = rangeIndexBytesPerRow
	}
	for _, c := range t.columns {
		t.rowBytes += int64(c.typ.Layout().Width() + vector.Bit(c.nullable))
	}
	return t
}

const (
	// IndexBytesPerRow is about what a hash index and the match flags add to a row.
	IndexBytesPerRow = 28
	// rangeIndexBytesPerRow is the same for a side with bounds.
	rangeIndexBytesPerRow = 3 * IndexBytesPerRow
)

// ownsText reports whether a column is of strings whose text the table must copy.
func (t *buildTable) ownsText(column int) bool {
	return t.columns[column].typ.IsVariableWidth() && (t.inPlace == nil || column >= t.inputs)
}

func (t *buildTable) bytes() int64 { return int64(t.rows)*t.rowBytes + t.textBytes }

// TableBytes returns about the memory that rows of a side take in a table, from their size in a store.
func (s *Side) TableBytes(size shuffle.Size) int64 {
	const textFieldBytes = 4 // a string's field in a stored row

	// What the fields do not account for is text.
	text := size.Bytes
	for _, c := range s.Columns {
		if c.Type.IsVariableWidth() {
			text -= size.Rows * textFieldBytes
		} else {
			text -= size.Rows * int64(c.Type.Layout().Width())
		}
	}
	return size.Rows*newBuildTable(nil, s).rowBytes + max(text, 0)
}

// computesText reports whether the side's table holds computed text, which TableBytes knows nothing of.
func (s *Side) computesText() bool {
	isComputedText := func(e *expr.Expr) bool { return e.Op != expr.OpColumn && e.Type.IsVariableWidth() }
	return slices.ContainsFunc(s.Keys, isComputedText) || slices.ContainsFunc(s.Bounds, isComputedText)
}

// resize makes room for the rows, keeping those that are there.
func (t *buildTable) resize(rows int) error {
	for i := range t.columns {
		if err := t.columns[i].grow(t.account, rows+1); err != nil {
			return err
		}
	}
	t.rows = rows
	return nil
}

func (c *buildColumn) grow(account *memory.Account, length int) (err error) {
	if c.inStore {
		return nil
	}
	c.data, err = memory.Grow(account, c.data, length*c.typ.Layout().Width())
	if err != nil {
		return err
	}
	if c.nullable {
		c.nulls, err = memory.Grow(account, c.nulls, length)
	}
	return err
}

// seal ends the loading. The table can then be read from any goroutine.
func (t *buildTable) seal() error {
	// Even a table that was never loaded needs its row 0.
	if err := t.resize(t.rows); err != nil {
		return err
	}
	for i := range t.columns {
		c := &t.columns[i]
		if c.inStore {
			continue
		}
		var nulls []bool
		if c.hasNulls {
			nulls = c.nulls
			nulls[0] = true // Gathering the flags then also pads the rows with no match.
		}
		c.sealed = &vector.Dictionary{Values: vector.Over(c.typ, t.rows+1, c.data, nulls)}
	}
	return nil
}

func (t *buildTable) vector(column int) *vector.Vector { return t.columns[column].sealed.Values }

// comparedVectors returns the keys and bounds of the rows [from, to).
func (t *buildTable) comparedVectors(a *vector.Arena, from, to int) []*vector.Vector {
	vectors := make([]*vector.Vector, len(t.compared))
	for i, column := range t.compared {
		if t.columns[column].inStore {
			vectors[i] = t.inPlace.column(a, column, t.inPlace.addrs[from:to], nil)
		} else {
			vectors[i] = t.vector(column).Slice(a, from, to)
		}
	}
	return vectors
}

// take returns the selected rows of some columns. If it has to fetch rows that are in place, it records them in
// fetched, which may be nil.
func (t *buildTable) take(a *vector.Arena, columns []int, selection []uint32, fetched *fetchedRows) []*vector.Vector {
	var addrs []rows.Addr
	vectors := make([]*vector.Vector, len(columns))
	for i, column := range columns {
		if !t.columns[column].inStore {
			vectors[i] = vector.Take(a, t.vector(column), selection)
			continue
		}
		if addrs == nil {
			addrs = t.inPlace.fetch(a, selection)
		}
		vectors[i] = t.inPlace.column(a, column, addrs, nil)
	}
	if fetched != nil && addrs != nil {
		// The caller goes on to change the selection, so it is copied.
		fetched.rows = append(vector.Alloc[uint32](a, len(selection))[:0], selection...)
		fetched.addrs = addrs
	}
	return vectors
}

// slice returns the side's columns of the rows [from, to).
func (t *buildTable) slice(a *vector.Arena, from, to int) *vector.Batch {
	b := &vector.Batch{Len: to - from, Columns: a.Columns(t.inputs)}
	for i := range b.Columns {
		b.Columns[i] = t.vector(i).Slice(a, from, to)
	}
	return b
}

// eachBatch emits the rows of the sealed table.
func (t *buildTable) eachBatch(a *vector.Arena, emit vector.Emit) error {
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

// eachChunk visits the rows, a batch's worth [from, to) at a time, on a goroutine for each arena.
// It starts from the last, so that one goroutine that pushes rows on the front of chains leaves them in order.
func (t *buildTable) eachChunk(
	ctx context.Context, arenas []*vector.Arena, visit func(a *vector.Arena, from, to int),
) error {
	chunks := (t.rows + vector.BatchRows - 1) / vector.BatchRows
	return parallel.For(ctx, len(arenas), chunks, func(_ context.Context, worker, chunk int) error {
		if err := arenas[worker].Reset(); err != nil {
			return err
		}
		to := t.rows + 1 - chunk*vector.BatchRows
		visit(arenas[worker], max(1, to-vector.BatchRows), to)
		return nil
	})
}

// reset drops the rows and keeps their memory.
func (t *buildTable) reset() {
	for i := range t.columns {
		c := &t.columns[i]
		if c.typ.IsVariableWidth() {
			clear(c.data) // Overwriting a string shows its old pointer to the garbage collector.
		}
		c.hasNulls = false
		c.sealed = nil
	}
	t.rows = 0
	t.textBytes = 0
	t.longestText = 0
}

// free drops the rows and their memory.
func (t *buildTable) free() {
	for i := range t.columns {
		c := &t.columns[i]
		memory.Free(t.account, c.data)
		memory.Free(t.account, c.nulls)
		c.data = nil
		c.nulls = nil
	}
	t.reset()
}
