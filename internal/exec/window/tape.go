package window

import (
	"slices"
	"unsafe"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A tape holds rows in the order that they came, numbered from 0.
// It is written and then read, by any number of readers.
// Its first pages stay in memory, and those that pass half of the share go to disk.
type tape struct {
	account   *memory.Account
	space     *spill.Space
	types     []types.Type
	share     int64
	pageBytes int

	pages    []page
	len      int64
	before   []columnCount // for each column, and for the end
	longest  []int         // of each column's strings
	resident int64
	refused  bool // the budget has less room than the share
	file     *spill.File
	readers  []*reader
	arena    *vector.Arena
}

// A page is some rows, column by column, in one block that holds no pointer:
//
//	| NULL flags | values | NULL flags | values | ... | text |
//
// Each part is padded to 8 bytes. The values of a string column are the offsets where each string starts, and then
// where the last ends.
type page struct {
	first, end int64
	data       []byte       // nil while it is only on disk
	onDisk     spill.Extent // zero if it never went there
	readers    int
}

const (
	pageOverhead = int64(2 * unsafe.Sizeof(page{}))
	minPageBytes = 1 << 10
	// A share has room for this many pages. Readers have half of it, and those that are near each other share a page.
	pagesPerShare = 32
)

func newTape(r exec.Resources) *tape {
	return &tape{
		account:   r.Account,
		space:     r.Spill,
		share:     r.Share,
		arena:     r.NewArena(),
		before:    []columnCount{{}},
		pageBytes: int(min(max(r.Share/pagesPerShare, minPageBytes), vector.BatchBytes)),
	}
}

// addColumn returns the number of a new column.
func (t *tape) addColumn(typ types.Type) int {
	t.types = append(t.types, typ)
	t.longest = append(t.longest, 0)
	t.before = append(t.before, t.before[len(t.before)-1].plus(&typ))
	return len(t.types) - 1
}

func padded(bytes int) int { return (bytes + 7) &^ 7 }

// A columnCount is as much of some columns as their size in a page follows from.
type columnCount struct {
	byteArrays int // of NULL flags and of booleans
	intArrays  int // of values of 4 bytes
	texts      int
	wideBytes  int // of a row's values that need no padding
}

func (c columnCount) plus(t *types.Type) columnCount {
	c.byteArrays++
	switch width := t.Layout().Width(); {
	case t.IsVariableWidth():
		c.texts++
	case width == 1:
		c.byteArrays++
	case width == 4:
		c.intArrays++
	default:
		c.wideBytes += width
	}
	return c
}

// offsetOf returns where a column starts in a page of n rows. The text starts where one more column would.
func (t *tape) offsetOf(column, n int) int {
	c := &t.before[column]
	return c.byteArrays*padded(n) + c.intArrays*padded(4*n) + c.texts*padded(4*(n+1)) + c.wideBytes*n
}

// append copies the rows [from, to) of a flat vector for each column.
func (t *tape) append(columns []*vector.Vector, from, to int) error {
	if err := t.arena.Reset(); err != nil || from == to {
		return err
	}
	texts := t.measure(columns, from, to)
	width := t.offsetOf(len(columns), 8) / 8
	for len(texts) > 0 {
		n := 1
		text := texts[0]
		for ; n < len(texts) && (n+1)*width+text+texts[n] <= t.pageBytes; n++ {
			text += texts[n]
		}
		if err := t.addPage(columns, from, from+n, text); err != nil {
			return err
		}
		from += n
		texts = texts[n:]
	}
	return nil
}

// measure returns the bytes of text in each of the rows.
func (t *tape) measure(columns []*vector.Vector, from, to int) []int {
	texts := vector.Zeroed[int](t.arena, to-from)
	for c, v := range columns {
		if !v.Type.IsVariableWidth() {
			continue
		}
		longest := t.longest[c]
		for i, text := range vector.Values[string](v)[from:to] {
			texts[i] += len(text)
			longest = max(longest, len(text))
		}
		t.longest[c] = longest
	}
	return texts
}

func (t *tape) addPage(columns []*vector.Vector, from, to, textBytes int) error {
	textAt := t.offsetOf(len(columns), to-from)
	data, err := t.alloc(textAt + textBytes + 1) // An empty string at the end still points into the block.
	if err != nil {
		return err
	}
	for c, v := range columns {
		textAt = writeColumn(data, t.offsetOf(c, to-from), textAt, v.Slice(t.arena, from, to))
	}
	t.pages = append(t.pages, page{first: t.len, end: t.len + int64(to-from), data: data})
	t.len += int64(to - from)
	t.resident += int64(cap(data))
	if t.resident > t.share/2 || t.refused {
		return t.moveToDisk(&t.pages[len(t.pages)-1])
	}
	return nil
}

// alloc returns the block of a new page, and charges its bookkeeping. If the budget refuses, the tape goes to disk.
func (t *tape) alloc(bytes int) ([]byte, error) {
	size := int64(memory.BlockSize(bytes)) + pageOverhead
	err := t.account.Reserve(size)
	if memory.IsExceeded(err) && !t.refused {
		for i := range t.pages {
			if err := t.moveToDisk(&t.pages[i]); err != nil {
				return nil, err
			}
		}
		t.refused = true
		err = t.account.Reserve(size)
	}
	if err != nil {
		return nil, err
	}
	data, err := t.account.AllocReserved(bytes)
	if err != nil {
		t.account.Release(pageOverhead)
	}
	return data, err
}

func (t *tape) moveToDisk(p *page) (err error) {
	if p.data == nil {
		return nil
	}
	if t.file == nil {
		t.file, err = t.space.Create()
		if err != nil {
			return err
		}
	}
	p.onDisk, err = t.file.Append(p.data)
	t.resident -= int64(cap(p.data))
	t.account.Free(p.data)
	p.data = nil
	return err
}

// writeColumn writes v into the page at an offset, and its text at another. It returns where the text ended.
func writeColumn(data []byte, at, textAt int, v *vector.Vector) int {
	if nulls := vector.Flags(data[at : at+v.Len]); v.Nulls == nil {
		clear(nulls)
	} else {
		copy(nulls, v.Nulls)
	}
	at += padded(v.Len)
	if !v.Type.IsVariableWidth() {
		copy(data[at:], v.Bytes())
		return textAt
	}
	offsets := offsetsAt(data[at:], v.Len)
	for i, text := range vector.Values[string](v) {
		offsets[i] = uint32(textAt)
		textAt += copy(data[textAt:], text)
	}
	offsets[v.Len] = uint32(textAt)
	return textAt
}

func offsetsAt(data []byte, rows int) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(&data[0])), rows+1)
}

// readColumn undoes writeColumn. The vector points into the page.
func (t *tape) readColumn(a *vector.Arena, p *page, column int) *vector.Vector {
	n := int(p.end - p.first)
	typ := &t.types[column]
	at := t.offsetOf(column, n)
	nulls := vector.NilIfNone(vector.Flags(p.data[at : at+n]))
	values := p.data[at+padded(n):]
	if !typ.IsVariableWidth() {
		return vector.Over(*typ, n, values, nulls)
	}
	texts := a.Strings(n)
	offsets := offsetsAt(values, n)
	for i := range texts {
		texts[i] = vector.AsString(p.data[offsets[i]:offsets[i+1]])
	}
	return vector.Wrap(a, *typ, texts, nulls)
}

// pin returns the page of a row, which stays in memory until unpin.
func (t *tape) pin(row int64) (*page, error) {
	i, _ := slices.BinarySearchFunc(t.pages, row+1, func(p page, end int64) int { return int(p.end - end) })
	p := &t.pages[i]
	if p.data == nil {
		block, err := t.account.Alloc(int(p.onDisk.Len))
		if err != nil {
			return nil, err
		}
		p.data, err = t.file.Read(block, p.onDisk)
		if err != nil {
			t.account.Free(block)
			p.data = nil
			return nil, err
		}
	}
	p.readers++
	return p, nil
}

func (t *tape) unpin(p *page) {
	p.readers--
	if p.readers == 0 && p.onDisk.Len > 0 {
		t.account.Free(p.data)
		p.data = nil
	}
}

// erase frees all rows, and the file.
func (t *tape) erase() {
	for _, r := range t.readers {
		r.leave()
	}
	for _, p := range t.pages {
		t.account.Free(p.data)
	}
	t.account.Release(int64(len(t.pages)) * pageOverhead)
	t.file.Close()
	clear(t.pages)
	clear(t.longest)
	t.pages = t.pages[:0]
	t.len = 0
	t.resident = 0
	t.refused = false
	t.file = nil
}
