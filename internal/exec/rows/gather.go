package rows

import (
	"unsafe"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Collect copies the rows one after another into the room, and points addrs at the copies.
// It prefetches usualBytes of each row of the next tile while it copies one, so that their cache misses overlap.
func (l *Layout) Collect(room []byte, addrs []Addr, usualBytes int) {
	const tileRows = 48
	prefetchRows(addrs[:min(tileRows, len(addrs))], usualBytes)
	for from := 0; from < len(addrs); from += tileRows {
		to := min(from+tileRows, len(addrs))
		prefetchRows(addrs[to:min(to+tileRows, len(addrs))], usualBytes)
		for i, row := range addrs[from:to] {
			addrs[from+i] = AddrOf(room)
			n := copy(room, row.Bytes(l.Size(row)))
			room = room[n:]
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

// gatherTexts sets each text to that of its row, whose field is at endAt. It begins where the field at
// startAt says or, if that is none, at start.
//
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
	// An empty text points at the row, as its own start could be one past the block. The mask spares a branch.
	return unsafe.String(at[byte](row, uintptr(start)&-uintptr(vector.Bit(length != 0))), length)
}

// GatherNulls sets the NULL flags of a column of the rows. One with no null bit has none.
func (l *Layout) GatherNulls(nulls []bool, column int, addrs []Addr) {
	offset := l.fields[column].nullAt
	mask := l.fields[column].nullMask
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
