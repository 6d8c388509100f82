// Package rows lays rows out one after another in pages, which is how exchanges, sorts and
// spill files hold them. A row holds no pointer, so a page means the same anywhere.
//
//	| null bits | field | field | ... | text | text | ... |
//
// There is one null bit for each nullable column. A field is the value itself or, for a string,
// the uint32 offset in the row where its text ends; it starts where the one before it ended. So
// the last string's field is also the size of the row. Nothing is aligned.
package rows

import (
	"unsafe"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An Addr is where a row starts, in a block that its owner keeps from being freed.
type Addr uintptr

// AddrOf returns the address of the first byte of the page.
func AddrOf(page []byte) Addr { return Addr(unsafe.Pointer(unsafe.SliceData(page))) }

// Bytes returns the n bytes at the address.
func (p Addr) Bytes(n int) []byte { return unsafe.Slice(at[byte](p, 0), n) }

// at returns the field at an offset of a row.
//
//go:nocheckptr
func at[T any](row Addr, offset uintptr) *T {
	return (*T)(unsafe.Add(nil, uintptr(row)+offset))
}

// MaxRowBytes is the size of the largest row.
const MaxRowBytes = 1<<31 - 1

const (
	offsetWidth = 4
	none        = ^uintptr(0)
)

// A Layout says where each column lies in a row. It is immutable.
type Layout struct {
	fields    []field
	nullBytes int
	width     int     // of a row without its text
	sizeAt    uintptr // the field that holds the row's size, or none
}

type field struct {
	typ        types.Type
	isNullable bool
	isHalved   bool // an integer in half its width

	offset   uintptr
	startAt  uintptr // for a string, the field of the string before it, or none
	nullAt   uintptr
	nullMask byte // 0 if the column is never NULL
}

// NewLayout returns the layout of rows with the columns.
func NewLayout(columns []expr.Column) *Layout {
	fields := make([]field, len(columns))
	for i, column := range columns {
		fields[i] = field{typ: column.Type, isNullable: column.Nullable}
	}
	return layOut(fields)
}

// layOut gives each of the fields its place.
func layOut(fields []field) *Layout {
	l := &Layout{fields: fields, sizeAt: none}
	nullable := 0
	for i := range l.fields {
		f := &l.fields[i]
		if f.nullAt, f.nullMask = 0, 0; f.isNullable {
			f.nullAt, f.nullMask = uintptr(nullable/8), 1<<(nullable%8)
			nullable++
		}
	}
	l.nullBytes = (nullable + 7) / 8
	l.width = l.nullBytes
	for i := range l.fields {
		f := &l.fields[i]
		f.offset = uintptr(l.width)
		if f.isText() {
			f.startAt, l.sizeAt = l.sizeAt, f.offset
			l.width += offsetWidth
		} else {
			l.width += f.typ.Layout().Width() >> vector.Bit(f.isHalved)
		}
	}
	l.width = max(l.width, 1) // Rows of no columns are still counted.
	return l
}

func (f *field) isText() bool { return f.typ.Layout() == types.BytesLayout }

// Width returns the size of a row without its text.
func (l *Layout) Width() int { return l.width }

// HasText reports whether rows differ in size.
func (l *Layout) HasText() bool { return l.sizeAt != none }

// Size returns the size of the row.
func (l *Layout) Size(row Addr) int {
	if !l.HasText() {
		return l.width
	}
	return int(*at[uint32](row, l.sizeAt))
}

// Holds reports whether a page from elsewhere is exactly count rows, each with its texts inside it.
// All that reads rows relies on that, and checks no bounds.
func (l *Layout) Holds(page []byte, count int64) bool {
	if !l.HasText() {
		return int64(len(page)) == count*int64(l.width)
	}
	var texts []uintptr
	for i := range l.fields {
		if l.fields[i].isText() {
			texts = append(texts, l.fields[i].offset)
		}
	}
	for ; len(page) >= l.width; count-- {
		size := l.width
		for _, offset := range texts {
			end := int(*at[uint32](AddrOf(page), offset))
			if end < size || end > len(page) {
				return false
			}
			size = end
		}
		page = page[size:]
	}
	return len(page) == 0 && count == 0
}

// Blank makes Width zeroed bytes a row with no text, in which every column that can be NULL is.
func (l *Layout) Blank(zeroed []byte) Addr {
	row := AddrOf(zeroed[:l.width])
	for _, f := range l.fields {
		if *at[byte](row, f.nullAt) |= f.nullMask; f.isText() {
			*at[uint32](row, f.offset) = uint32(l.width)
		}
	}
	return row
}

// Walk appends to addrs, up to its capacity, the addresses of the first rows of a page.
// It returns them and the rest of the page.
func (l *Layout) Walk(addrs []Addr, page []byte) ([]Addr, []byte) {
	start, offset := AddrOf(page), 0
	if l.HasText() {
		for offset < len(page) && len(addrs) < cap(addrs) {
			addrs = append(addrs, start+Addr(offset))
			offset += int(*at[uint32](start+Addr(offset), l.sizeAt))
		}
		return addrs, page[offset:]
	}
	width := l.width
	found := addrs[len(addrs):min(cap(addrs), len(addrs)+len(page)/width)]
	for i := range found {
		found[i] = start + Addr(offset)
		offset += width
	}
	return addrs[:len(addrs)+len(found)], page[offset:]
}
