package sort

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/value/types"
)

const (
	// windowBits is the low bits of an entry that are an offset. Those above them number a window of a page.
	windowBits = 18
	// comparedRows is the most tied rows that are sorted by comparing them.
	comparedRows = 6
	// prefixStep is how much of a common prefix is sought at once, and so the most that is read in vain.
	prefixStep = 256
)

// A locator finds the row of an entry.
type locator struct {
	windows []rows.Addr
	mask    uint64 // of the bits of an entry that say where its row is
}

func (l locator) row(entry uint64) rows.Addr {
	return l.windows[entry&l.mask>>windowBits] + rows.Addr(entry&(1<<windowBits-1))
}

// An index puts the entries of a buffer's rows in order.
type index struct {
	radix
	locator
	order    *order
	hasNulls []bool
}

// A position is one word of the keys: a part of a term's value, or whether it is NULL.
type position struct{ term, part int }

const nullPart = -1

// build fills entries, which has one for each row of the buffer, in the rows' order. Scratch is as long.
func (x *index) build(ctx context.Context, buffer *rows.Buffer, entries, scratch []uint64) error {
	x.cancelCheck = cancelCheck{ctx: ctx}
	x.hasNulls = buffer.HasNulls()
	x.listWindows(buffer)

	p := x.start(0)
	found := x.listEntries(buffer, entries, scratch, p)
	if x.err != nil {
		return x.err
	}
	// With no keys there are no words, and the entries are in order as they are.
	switch {
	case found.least < found.greatest:
		x.sortByWords(entries, scratch, p, found)
	case found.least == found.greatest:
		x.refine(entries, scratch, x.after(p, found.least))
	}
	return x.err
}

// listWindows numbers the windows of the buffer's pages, which settles how many bits of an entry locate its row.
func (x *index) listWindows(buffer *rows.Buffer) {
	x.windows = x.windows[:0]
	for _, page := range buffer.Pages() {
		for offset := 0; offset < len(page); offset += 1 << windowBits {
			x.windows = append(x.windows, rows.AddrOf(page[offset:]))
		}
	}
	x.orderedBits = windowBits + bits.Len(uint(len(x.windows)))
	x.mask = 1<<x.orderedBits - 1
}

// listEntries writes the entry of each row, and its word at p, which it reads while the row's page is in cache.
func (x *index) listEntries(buffer *rows.Buffer, entries, words []uint64, p position) wordRange {
	found := noWords()
	done := 0
	window := 0
	for _, page := range buffer.Pages() {
		n := listRows(entries[done:], x.order.layout, page, uint64(window)<<windowBits)
		if len(x.order.terms) > 0 {
			found = found.with(x.load(words[done:done+n], entries[done:done+n], p))
		}
		done += n
		window += 1 + (len(page)-1)>>windowBits
		if !x.proceed(n) {
			break
		}
	}
	return found
}

// A wordRange is the least and the greatest of some words.
type wordRange struct{ least, greatest uint64 }

func noWords() wordRange { return wordRange{least: math.MaxUint64} }

func (r wordRange) with(other wordRange) wordRange {
	return wordRange{min(r.least, other.least), max(r.greatest, other.greatest)}
}

// listRows writes the entries of a page's rows and returns their number.
//
//go:noinline
func listRows(entries []uint64, layout *rows.Layout, page []byte, first uint64) int {
	if !layout.HasText() {
		width := layout.Width()
		entries = entries[:len(page)/width]
		for i := range entries {
			entries[i] = first
			first += uint64(width)
		}
		return len(entries)
	}
	n := 0
	for offset := 0; offset < len(page); n++ {
		entries[n] = first + uint64(offset)
		offset += layout.Size(rows.AddrOf(page) + rows.Addr(offset))
	}
	return n
}

// start returns the first position of a term.
func (x *index) start(term int) position {
	if term < len(x.order.terms) && x.hasNulls[x.order.terms[term].column] {
		return position{term, nullPart}
	}
	return position{term, 0}
}

// after returns the position that follows for rows with the given word.
func (x *index) after(p position, word uint64) position {
	t := &x.order.terms[p.term]
	part, more := t.nextPart(word, p.part)
	if p.part == nullPart { // Values go on to their first word, and NULLs to the next term.
		part = 0
		more = word == uint64(t.nullRank(false))
	}
	if more {
		return position{p.term, part}
	}
	return x.start(p.term + 1)
}

// refine sorts entries that are in the order that they came, and whose keys are equal before the position.
func (x *index) refine(entries, scratch []uint64, p position) {
	for p.term < len(x.order.terms) && x.proceed(1) {
		if len(entries) <= comparedRows {
			x.sortByComparing(entries, p.term)
			return
		}
		if p.part >= 0 && x.order.terms[p.term].layout == types.BytesLayout {
			p.part = x.skipCommonText(entries, p)
		}
		found := noWords()
		for from, to := range x.steps(len(entries)) {
			found = found.with(x.load(scratch[from:to], entries[from:to], p))
		}
		if found.least != found.greatest {
			x.sortByWords(entries, scratch, p, found)
			return
		}
		p = x.after(p, found.least)
	}
}

// sortByWords goes on from refine once the words at p, which differ, are in scratch.
func (x *index) sortByWords(entries, scratch []uint64, p position, found wordRange) {
	dropped := max(0, bits.Len64(found.greatest-found.least)+x.orderedBits-64)
	var varying uint64 // The least word packs as zeros, so the bits that vary are those that any entry has.
	for from, to := range x.steps(len(entries)) {
		varying |= pack(entries[from:to], scratch[from:to], found.least, dropped, x.orderedBits)
	}
	x.sortVarying(entries, scratch, varying)
	x.refineTies(entries, scratch, p, found.least, dropped == 0)
}

// refineTies sorts each group of entries that have the same bits of the word at p, which may be the whole word.
func (x *index) refineTies(entries, scratch []uint64, p position, least uint64, whole bool) {
	for len(entries) > 1 {
		skipped := firstTie(entries[:min(len(entries), entriesPerCheck)], x.mask)
		entries = entries[skipped:]
		if !x.proceed(skipped + 1) {
			return
		}
		n := groupLen(entries, x.orderedBits)
		next := p // If bits were dropped, the group's narrower range now lets more of the same word fit.
		if whole {
			next = x.after(p, entries[0]>>x.orderedBits+least)
		}
		x.refine(entries[:n], scratch, next)
		entries = entries[n:]
	}
}

// firstTie returns the index of the first entry that differs from the next only within the mask,
// or else the last index.
//
//go:noinline
func firstTie(entries []uint64, mask uint64) int {
	previous := entries[0]
	for i, e := range entries[1:] {
		if e^previous <= mask {
			return i
		}
		previous = e
	}
	return len(entries) - 1
}

// pack puts the words in the entries, above the bits that locate their rows, and returns the union of all their bits.
// Masking the shifts spares the compiler's check that they are below 64.
//
//go:noinline
func pack(entries, words []uint64, least uint64, dropped, rowBits int) (union uint64) {
	words = words[:len(entries)]
	scale := uint64(1) << (rowBits & 63) // Multiplying spares a second variable shift.
	for i, e := range entries {
		e = (words[i]-least)>>(dropped&63)*scale | e&(scale-1)
		entries[i] = e
		union |= e
	}
	return union
}

// load sets the word at p of each entry's row.
func (x *index) load(words, entries []uint64, p position) wordRange {
	switch t := &x.order.terms[p.term]; {
	case p.part == nullPart:
		for i, e := range entries {
			words[i] = uint64(t.nullRank(t.field.IsNull(x.row(e))))
		}
	case t.layout == types.Int64Layout:
		return loadIntegers[int64](words, entries, x.locator, t)
	case t.layout == types.Int32Layout:
		return loadIntegers[int32](words, entries, x.locator, t)
	default:
		for i, e := range entries {
			words[i] = x.order.word(t, x.row(e), p.part)
		}
	}
	return wordRange{slices.Min(words), slices.Max(words)}
}

// loadIntegers is load for the usual keys, in one pass with no call.
//
//go:noinline
func loadIntegers[T int32 | int64](words, entries []uint64, l locator, t *term) wordRange {
	words = words[:len(entries)]
	field := t.field
	flip := t.flip ^ signBit
	found := noWords()
	for i, e := range entries {
		word := uint64(rows.Get[T](field, l.row(e))) ^ flip
		words[i] = word
		found = found.with(wordRange{word, word})
	}
	return found
}

// skipCommonText returns how far the strings, which are equal before p, are all equal.
func (x *index) skipCommonText(entries []uint64, p position) int {
	layout := x.order.layout
	column := x.order.terms[p.term].column
	first := layout.Text(x.row(entries[0]), column)
	for offset := p.part; ; offset += prefixStep {
		common := first[offset:min(len(first), offset+prefixStep)]
		for _, e := range entries[1:] {
			common = commonPrefix(common, layout.Text(x.row(e), column)[offset:])
			if common == "" || !x.proceed(1) {
				return offset
			}
		}
		if len(common) < prefixStep {
			return offset + len(common)
		}
	}
}

func commonPrefix(a, b string) string {
	a = a[:min(len(a), len(b))]
	if a == b[:len(a)] {
		return a
	}
	n := 0
	for a[n] == b[n] {
		n++
	}
	return a[:n]
}

// sortByComparing is an insertion sort by the terms from the given one on.
func (x *index) sortByComparing(entries []uint64, term int) {
	for i := 1; i < len(entries); i++ {
		e := entries[i]
		j := i
		for ; j > 0 && x.order.compare(x.row(entries[j-1]), x.row(e), term) > 0; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
