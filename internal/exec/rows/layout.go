package rows

import (
	"unsafe"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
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
	// offsetWidth is the size of a string's field.
	offsetWidth = 4
	// none is the offset of a field that does not exist.
	none = ^uintptr(0)
)

// A Layout says where each column lies in a row. It is immutable.
type Layout struct {
	fields    []field
	nullBytes int
	width     int     // of a row without its text
	sizeAt    uintptr // the field that holds the row's size, or none
}

// A field is where one column lies in a row.
type field struct {
	typ        types.Type
	isNullable bool
	isHalved   bool // an integer in half its width; see narrow.go

	offset   uintptr
	startAt  uintptr // for a string, the offset of the field of the string before it, or none
	nullAt   uintptr // the offset of the byte with its null bit
	nullMask byte    // that bit, or 0 if the column is never NULL
}

// NewLayout returns the layout of rows with the columns.
func NewLayout(columns []expr.Column) *Layout {
	fields := make([]field, len(columns))
	for i, column := range columns {
		fields[i] = field{typ: column.Type, isNullable: column.Nullable}
	}
	return layOut(fields)
}

// layOut gives each of the fields its null bit and its offset.
func layOut(fields []field) *Layout {
	l := &Layout{fields: fields, sizeAt: none}
	l.nullBytes = assignNullBits(fields)
	l.width = l.nullBytes
	for i := range l.fields {
		f := &l.fields[i]
		f.offset = uintptr(l.width)
		l.width += f.width()
		if f.isText() {
			f.startAt = l.sizeAt
			l.sizeAt = f.offset
		}
	}
	l.width = max(l.width, 1) // Rows of no columns are still counted.
	return l
}

// assignNullBits gives a bit to each nullable field, and returns how many bytes they take.
func assignNullBits(fields []field) int {
	bit := 0
	for i := range fields {
		f := &fields[i]
		f.nullAt = 0
		f.nullMask = 0
		if f.isNullable {
			f.nullAt = uintptr(bit / 8)
			f.nullMask = 1 << (bit % 8)
			bit++
		}
	}
	return (bit + 7) / 8
}

func (f *field) width() int {
	switch {
	case f.isText():
		return offsetWidth
	case f.isHalved:
		return f.typ.Layout().Width() / 2
	}
	return f.typ.Layout().Width()
}

func (f *field) isText() bool { return f.typ.IsVariableWidth() }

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

// Blank turns Width zeroed bytes into a row that has no text, and is NULL in every nullable column.
func (l *Layout) Blank(zeroed []byte) Addr {
	row := AddrOf(zeroed[:l.width])
	for _, f := range l.fields {
		*at[byte](row, f.nullAt) |= f.nullMask
		if f.isText() {
			*at[uint32](row, f.offset) = uint32(l.width)
		}
	}
	return row
}

// Walk appends to addrs, up to its capacity, the addresses of the first rows of a page.
// It returns them and the rest of the page.
func (l *Layout) Walk(addrs []Addr, page []byte) ([]Addr, []byte) {
	start := AddrOf(page)
	offset := 0
	if l.HasText() {
		for offset < len(page) && len(addrs) < cap(addrs) {
			row := start + Addr(offset)
			addrs = append(addrs, row)
			offset += int(*at[uint32](row, l.sizeAt))
		}
		return addrs, page[offset:]
	}
	// Rows of one width are listed without touching the page.
	width := l.width
	found := addrs[len(addrs):min(cap(addrs), len(addrs)+len(page)/width)]
	for i := range found {
		found[i] = start + Addr(offset)
		offset += width
	}
	return addrs[:len(addrs)+len(found)], page[offset:]
}
