package rows

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Prepared is a batch that is ready to be written as rows.
type Prepared struct {
	Len int
	// Sizes has the size of each row, and is nil if all have the layout's Width.
	Sizes []int

	layout  *Layout
	columns []*vector.Vector // flat
}

// Prepare loads the batch and measures its rows. The result lives as long as the batch and the arena's contents.
func (l *Layout) Prepare(a *vector.Arena, b *vector.Batch, into *Prepared) error {
	columns, err := b.LoadAll(into.columns)
	if err != nil {
		return err
	}
	*into = Prepared{Len: b.Len, layout: l, columns: columns}
	if l.HasText() {
		into.Sizes = vector.Fill(vector.Alloc[int](a, b.Len), l.width)
	}
	for i, v := range columns {
		if l.fields[i].nullMask == 0 && vector.NilIfNone(v.Nulls) != nil {
			panic("rows: NULL in a column that the plan says has none")
		}
		columns[i] = vector.Flatten(a, v)
		if l.fields[i].isText() {
			addLengths(into.Sizes, columns[i])
		}
	}
	for _, size := range into.Sizes {
		if size > MaxRowBytes {
			return sqlerr.RowTooLarge.New("a row has %d bytes; the limit is %d", size, MaxRowBytes)
		}
	}
	return nil
}

func addLengths(sizes []int, v *vector.Vector) {
	for i, text := range vector.Values[string](v) {
		if !v.IsNull(i) {
			sizes[i] += len(text)
		}
	}
}

// Scatter writes the rows from first on, one at each address.
func (p *Prepared) Scatter(first int, addrs []Addr) {
	for offset := range uintptr(p.layout.nullBytes) {
		for _, row := range addrs {
			*at[byte](row, offset) = 0
		}
	}
	for i, v := range p.columns {
		f := &p.layout.fields[i]
		var nulls []bool
		if v.Nulls != nil && f.nullMask != 0 {
			nulls = v.Nulls[first:]
			scatterNulls(addrs, f, nulls)
		}
		if f.isHalved {
			scatterHalved(addrs, f.offset, v, first)
			continue
		}
		switch f.typ.Layout() {
		case types.BoolLayout:
			scatter(addrs, f.offset, vector.Values[bool](v)[first:])
		case types.Int32Layout, types.Float32Layout:
			scatter(addrs, f.offset, vector.Values[uint32](v)[first:])
		case types.Int64Layout, types.Float64Layout:
			scatter(addrs, f.offset, vector.Values[uint64](v)[first:])
		case types.Int128Layout:
			scatter(addrs, f.offset, vector.Values[decimal.Int128](v)[first:])
		default:
			p.layout.scatterText(addrs, f, vector.Values[string](v)[first:], nulls)
		}
	}
}

//go:noinline
func scatter[T any](addrs []Addr, offset uintptr, values []T) {
	values = values[:len(addrs)]
	for i, row := range addrs {
		*at[T](row, offset) = values[i]
	}
}

// scatterNulls sets the null bits, which start out clear, with no branch.
func scatterNulls(addrs []Addr, f *field, nulls []bool) {
	offset := f.nullAt
	mask := f.nullMask
	for i, row := range addrs {
		*at[byte](row, offset) |= mask & -byte(vector.Bit(nulls[i]))
	}
}

// scatterText writes a string column. The one before it must have been written, as its text starts where that ends.
func (l *Layout) scatterText(addrs []Addr, f *field, values []string, nulls []bool) {
	for i, row := range addrs {
		end := l.textStart(row, f)
		if nulls == nil || !nulls[i] {
			room := (row + Addr(end)).Bytes(len(values[i]))
			end += uint32(copy(room, values[i]))
		}
		*at[uint32](row, f.offset) = end
	}
}

func (l *Layout) textStart(row Addr, f *field) uint32 {
	if f.startAt == none {
		return uint32(l.width)
	}
	return *at[uint32](row, f.startAt)
}

// NoteNulls sets the flag of each column that may hold a NULL in this batch.
func (p *Prepared) NoteNulls(hasNulls []bool) {
	for i, v := range p.columns {
		if v.Nulls != nil && p.layout.fields[i].nullMask != 0 {
			hasNulls[i] = true
		}
	}
}
