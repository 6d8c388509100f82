package rows

import (
	"unsafe"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Collect copies the rows, which have about the usual size, one after another into the room, and points addrs at the copies.
func (l *Layout) Collect(room []byte, addrs []Addr, usual int) {
	const tile = 48 // rows that are asked for while those before them are copied
	prefetchRows(addrs[:min(tile, len(addrs))], usual)
	for from := 0; from < len(addrs); from += tile {
		to := min(from+tile, len(addrs))
		prefetchRows(addrs[to:min(to+tile, len(addrs))], usual)
		for i, row := range addrs[from:to] {
			addrs[from+i] = AddrOf(room)
			room = room[copy(room, row.Bytes(l.Size(row))):]
		}
	}
}

// Column returns a column of the rows, whose strings point into them.
func (l *Layout) Column(a *vector.Arena, column int, addrs []Addr, mayBeNull bool) *vector.Vector {
	v := vector.New(a, l.fields[column].typ, len(addrs))
	l.Gather(v, 0, column, addrs)
	if mayBeNull {
		nulls := vector.Alloc[bool](a, len(addrs))
		l.GatherNulls(nulls, column, addrs)
		v.Nulls = vector.NilIfNone(nulls)
	}
	return v
}

// Gather fills a flat vector, from row first on, with a column of the rows. Strings point into the rows.
func (l *Layout) Gather(out *vector.Vector, first, column int, addrs []Addr) {
	f := &l.fields[column]
	if f.isHalved {
		gatherHalved(out, first, addrs, f.offset)
		return
	}
	switch f.typ.Layout() {
	case types.BoolLayout:
		gather(vector.Values[bool](out)[first:], addrs, f.offset)
	case types.Int32Layout, types.Float32Layout:
		gather(vector.Values[uint32](out)[first:], addrs, f.offset)
	case types.Int64Layout, types.Float64Layout:
		gather(vector.Values[uint64](out)[first:], addrs, f.offset)
	case types.Int128Layout:
		gather(vector.Values[decimal.Int128](out)[first:], addrs, f.offset)
	default:
		gatherTexts(vector.Values[string](out)[first:], addrs, uint32(l.width), f.startAt, f.offset)
	}
}

//go:noinline
func gatherTexts(texts []string, addrs []Addr, start uint32, startAt, endAt uintptr) {
	texts = texts[:len(addrs)]
	for i, row := range addrs {
		if startAt != none {
			start = *at[uint32](row, startAt)
		}
		texts[i] = textBetween(row, start, *at[uint32](row, endAt))
	}
}

// Text returns a string column of the row, without copying it. A NULL is empty.
func (l *Layout) Text(row Addr, column int) string {
	f := &l.fields[column]
	return textBetween(row, l.textStart(row, f), *at[uint32](row, f.offset))
}

func textBetween(row Addr, start, end uint32) string {
	length := end - start
	// An empty text points at the row, as its own place could be one past the block.
	return unsafe.String(at[byte](row, uintptr(start)&-uintptr(vector.Bit(length != 0))), length)
}

// GatherNulls sets the NULL flags of a column of the rows. One with no null bit has none.
func (l *Layout) GatherNulls(nulls []bool, column int, addrs []Addr) {
	offset, mask := l.fields[column].nullAt, l.fields[column].nullMask
	nulls = nulls[:len(addrs)]
	for i, row := range addrs {
		nulls[i] = *at[byte](row, offset)&mask != 0
	}
}

//go:noinline
func gather[T any](out []T, addrs []Addr, offset uintptr) {
	out = out[:len(addrs)]
	for i, row := range addrs {
		out[i] = *at[T](row, offset)
	}
}

// A Reader turns rows back into batches, for one goroutine.
type Reader struct {
	layout  *Layout
	arena   *vector.Arena
	addrs   []Addr
	lazy    []lazyColumn
	columns []vector.Column
	batch   vector.Batch
}

// NewReader returns a reader that makes its vectors in the arena, which it resets for each batch.
func (l *Layout) NewReader(a *vector.Arena) *Reader {
	r := &Reader{layout: l, arena: a, lazy: make([]lazyColumn, len(l.fields))}
	for i := range r.lazy {
		r.lazy[i] = lazyColumn{reader: r, column: i, mayBeNull: l.fields[i].nullMask != 0}
		r.columns = append(r.columns, &r.lazy[i])
	}
	return r
}

// Use says that the rows of later batches have another layout of the same columns.
func (r *Reader) Use(l *Layout) { r.layout = l }

// ExpectNulls says which columns hold any NULL, which spares reading the flags of the others.
func (r *Reader) ExpectNulls(hasNulls []bool) {
	for i := range r.lazy {
		r.lazy[i].mayBeNull = hasNulls[i]
	}
}

// Batch returns the rows as a batch of lazy columns. It is valid until the next call, and
// while the addresses and their pages stay as they are.
func (r *Reader) Batch(addrs []Addr) (*vector.Batch, error) {
	for i := range r.lazy {
		r.lazy[i].loaded = nil
	}
	r.addrs, r.batch = addrs, vector.Batch{Len: len(addrs), Columns: r.columns}
	return &r.batch, r.arena.Reset()
}

// Addrs returns the rows of the last batch.
func (r *Reader) Addrs() []Addr { return r.addrs }

type lazyColumn struct {
	reader    *Reader
	column    int
	mayBeNull bool
	loaded    *vector.Vector
}

func (c *lazyColumn) Load() (*vector.Vector, error) {
	if c.loaded != nil {
		return c.loaded, nil
	}
	r := c.reader
	c.loaded = r.layout.Column(r.arena, c.column, r.addrs, c.mayBeNull)
	return c.loaded, nil
}
