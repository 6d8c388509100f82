package parquet

import (
	"cmp"
	"context"
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// maxSkew is how many times larger than the average a dictionary's longest entry
// may be before its codes are read ahead. A nested value has a copy for each code.
const maxSkew = 4

// A leafGauge makes the spans of one leaf of a nested column, and the index of its pages.
type leafGauge struct {
	*gauge
	leaf    *leafReader
	longest int // in the dictionary; -1 until it is needed

	start, begun int // the open span's first row, and the end of its rows
	bytes        int // of the open span
}

// addLeaf gauges a leaf of a row group. Its reader is at the start before and after.
func (g *gauge) addLeaf(ctx context.Context, l *leafReader, rows int) error {
	defer func() {
		l.rewind()
		l.cursor.largestRow = g.largestRow()
		if l.cursor.holdsTooMuch() {
			l.release()
		}
	}()
	g.current = append(g.current, len(g.spans))
	lg := leafGauge{gauge: g, leaf: l, longest: -1}
	if err := lg.addPages(ctx, rows); err != nil {
		return cmp.Or(ctx.Err(), l.cursor.chunk.readError(err))
	}
	return nil
}

func (g *leafGauge) addPages(ctx context.Context, rows int) error {
	l := g.leaf
	c := g.leaf.cursor
	for c.pages.rowsLeft > 0 {
		p, err := c.pages.next()
		if err != nil {
			return err
		}
		if l.index, err = memory.Grow(g.account, l.index, len(l.index)+1); err != nil {
			return err
		}
		l.index[len(l.index)-1] = pageStart{entries: c.pageEnd, rows: g.begun}
		c.row = c.pageEnd
		c.pageEnd += p.values
		if err := g.addPage(ctx, &p); err != nil {
			return err
		}
	}
	if g.begun != rows {
		return fmt.Errorf("its repetition levels make %d rows, not %d", g.begun, rows)
	}
	return g.endSpan()
}

func (g *leafGauge) addPage(ctx context.Context, p *page) error {
	l := g.leaf
	c := g.leaf.cursor
	text, known, err := g.textPerEntry(p)
	switch {
	case err != nil:
		return err
	case !known:
		err = c.open(p)
	case l.repetition > 0:
		err = c.openOnlyLevels(p)
	default:
		err = g.endSpan()
		g.begun += p.values
		g.bytes = p.values * (l.fixedBytes() + text)
		return cmp.Or(err, g.endSpan())
	}
	if err != nil {
		return err
	}
	for c.row < c.pageEnd {
		if err := g.addWindow(l.fixedBytes()+text, !known); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// textPerEntry estimates the text of a page's entries. It reports false if they must be measured.
func (g *leafGauge) textPerEntry(p *page) (bytes int, known bool, err error) {
	l := g.leaf
	c := g.leaf.cursor
	switch {
	case !l.isText():
		return 0, true, nil
	case l.element.Type.V == format.FixedLenByteArray:
		return plainWidth(l.element), true, nil
	case !p.isCoded():
		if p.size() > g.pageBytes || p.encoding == format.DeltaByteArray {
			return 0, false, nil
		}
		return p.size() / p.values, true, nil
	}
	if err := c.loadDictionary(); err != nil || c.dictionary == nil {
		return 0, false, err
	}
	if g.longest < 0 {
		for _, entry := range vector.Values[string](c.dictionary.Values) {
			g.longest = max(g.longest, len(entry))
		}
		g.longest = max(g.longest, 0)
	}
	bytes = c.pages.dictionary.size() / c.dictionary.Values.Len
	if g.longest > maxSkew*bytes {
		return 0, false, nil
	}
	return bytes, true, nil
}

// addWindow adds some entries of the open page, each of the given bytes and, if it is measured, its text.
func (g *leafGauge) addWindow(each int, measured bool) error {
	l := g.leaf
	c := g.leaf.cursor
	n := min(windowEntries, c.pageEnd-c.row)
	repetitions := l.room[:n]
	definitions := l.room[windowEntries:][:n]
	if err := c.repetitions.levels(repetitions, l.repetition); err != nil {
		return err
	}
	c.row += n
	if g.begun == 0 && repetitions[0] != 0 {
		return errLevels
	}
	if !measured && g.bytes+n*each <= g.spanBytes {
		g.begun += occurrences(repetitions, 0)
		g.bytes += n * each
		return nil
	}
	var lengths []int32
	if measured {
		err := cmp.Or(c.levels.levels(definitions, l.definition), l.arena.Reset())
		if err != nil {
			return err
		}
		if lengths, err = l.pass(occurrences(definitions, l.definition)); err != nil {
			return err
		}
	}
	for i, repetition := range repetitions {
		if repetition == 0 {
			if err := g.beginRow(); err != nil {
				return err
			}
		}
		g.bytes += each
		if measured && definitions[i] == l.definition {
			g.bytes += int(lengths[0])
			lengths = lengths[1:]
		}
	}
	return nil
}

func (g *leafGauge) beginRow() (err error) {
	if g.bytes > g.spanBytes {
		err = g.endSpan()
	}
	g.begun++
	return err
}

func (g *leafGauge) endSpan() (err error) {
	if rows := g.begun - g.start; rows > 0 {
		err = g.addSpan(g.begun, g.bytes/rows)
	}
	g.start = g.begun
	g.bytes = 0
	return err
}
