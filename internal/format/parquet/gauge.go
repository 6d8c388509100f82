package parquet

import (
	"cmp"
	"context"
	"sort"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A gauge estimates how much text the rows of a row group hold: the size of a batch is settled before any
// of its columns is loaded. It goes by page headers. But a page's text may all be in a few rows,
// so where that would be too much to hold, it reads the page ahead for the length of every value.
type gauge struct {
	account *memory.Account
	pages   pageReader
	spans   []span // of each text column in turn
	current []int  // for each text column, its span that has the batch's first row

	pageBytes int // past which a page or a dictionary is measured
	spanBytes int // the most text in a measured span of several rows, and so how far off an estimate can be
}

// The bounds of a gauge's spanBytes.
const minSpanBytes, maxSpanBytes = 1 << 10, vector.BatchBytes / 8

// A span is the rows of one page, or some rows of a page that was measured.
type span struct {
	end, bytesPerRow int
}

// reset starts a row group. The long values of all its columns may be in the same rows, so
// the errors of their estimates add up, and each column has only its part of the scan's memory for those.
func (g *gauge) reset(options Options, sources []Source) {
	g.spans = g.spans[:0]
	g.current = g.current[:0]
	g.pageBytes = options.HoldBytes
	g.spanBytes = maxSpanBytes
	columns := gaugedColumns(sources)
	if options.ScanBytes > 0 && columns > 1 {
		const spansInAPart = 4
		part := int(options.ScanBytes) / columns
		g.pageBytes = min(g.pageBytes, part)
		g.spanBytes = min(max(part/spansInAPart, minSpanBytes), maxSpanBytes)
	}
}

// gaugedColumns counts the text columns, and the leaves of those that are nested.
func gaugedColumns(sources []Source) (n int) {
	for _, source := range sources {
		if c := source.Column; c != nil && c.isText() {
			n += max(len(c.leaves), 1)
		}
	}
	return n
}

func (g *gauge) free() {
	memory.Free(g.account, g.spans)
	g.spans = nil
}

// add gauges the first rows of a text column's chunk. The cursor is at its start before and after.
func (g *gauge) add(ctx context.Context, c *cursor, rows int) error {
	defer func() {
		c.rewind()
		c.largestRow = g.largestRow()
		if c.holdsTooMuch() {
			c.release()
		}
	}()
	g.current = append(g.current, len(g.spans))
	g.pages.reset(c.pages.source, c.chunk.meta())
	for start := 0; start < rows; {
		p, err := g.pages.next()
		end := start + p.values
		switch element := c.chunk.column.element; {
		case err != nil:
		case element.Type.V == format.FixedLenByteArray:
			err = g.addSpan(end, plainWidth(element))
		case g.mustMeasure(c, &p):
			err = g.measure(ctx, c, start, min(end, rows))
		default:
			err = g.addSpan(end, g.bytesPerRow(&p, c.chunk.meta()))
		}
		if err != nil {
			return cmp.Or(ctx.Err(), c.chunk.readError(err))
		}
		start = end
	}
	return nil
}

// mustMeasure reports whether a few rows of the page could hold too much text for its average to be trusted.
func (g *gauge) mustMeasure(c *cursor, p *page) bool {
	if p.isCoded() {
		return g.pages.dictionary.size() > g.pageBytes
	}
	return p.size() > g.pageBytes || p.encoding == format.DeltaByteArray && c.prefixesMayNotFit()
}

// prefixesMayNotFit reports whether the chunk's text could be too much for the scan if it is all in one batch.
// Each row of DELTA_BYTE_ARRAY gets a copy of its prefix, so a small page can hold any amount.
func (c *cursor) prefixesMayNotFit() bool {
	// assumedText is for a file that does not record it. It spares a scan with ample memory a second reading.
	const assumedText = 128 << 20
	limit := c.options.ScanBytes
	return limit > 0 && cmp.Or(c.chunk.meta().Sizes.Text, assumedText) > limit
}

// largestRow returns the most bytes for a row in any span of the column that was added last.
func (g *gauge) largestRow() (bytes int) {
	for _, s := range g.spans[g.current[len(g.current)-1]:] {
		bytes = max(bytes, s.bytesPerRow)
	}
	return bytes
}

func (g *gauge) addSpan(end, bytesPerRow int) (err error) {
	if len(g.spans) > g.current[len(g.current)-1] {
		// Rows that are a little shorter count as those before them, so that even text takes few spans.
		last := &g.spans[len(g.spans)-1]
		if shortfall := last.bytesPerRow - bytesPerRow; shortfall >= 0 && shortfall <= bytesPerRow/8 {
			last.end = end
			return nil
		}
	}
	if g.spans, err = memory.Grow(g.account, g.spans, len(g.spans)+1); err != nil {
		return err
	}
	g.spans[len(g.spans)-1] = span{end: end, bytesPerRow: bytesPerRow}
	return nil
}

// measure adds spans for the rows [start, end) of one page.
func (g *gauge) measure(ctx context.Context, c *cursor, start, end int) error {
	if err := c.seek(start); err != nil {
		return err
	}
	text := 0 // of the rows from start
	for row := start; row < end; {
		n := min(end-row, vector.BatchRows)
		nulls, lengths, err := c.measure(n)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for i := range n {
			length := 0
			if nulls == nil || !nulls[i] {
				length = int(lengths[0])
				lengths = lengths[1:]
			}
			if text+length > g.spanBytes && row > start {
				if err := g.addSpan(row, text/(row-start)); err != nil {
					return err
				}
				start = row
				text = 0
			}
			text += length
			row++
		}
	}
	return g.addSpan(end, text/(end-start))
}

// measure passes over the next n rows of the open page. It returns which are NULL, and the lengths of the others.
func (c *cursor) measure(n int) (nulls []bool, lengths []int32, err error) {
	if !c.coded {
		return c.pass(n)
	}
	if err := c.scratch.Reset(); err != nil {
		return nil, nil, err
	}
	nulls, present, err := c.readLevels(c.scratch, n)
	if err != nil {
		return nil, nil, err
	}
	lengths, err = c.passCodes(c.scratch, present)
	return nulls, lengths, err
}

// passCodes passes over the next n codes, and returns the lengths of their entries if those are text.
func (c *cursor) passCodes(a *vector.Arena, n int) ([]int32, error) {
	v, err := c.readCodes(a, n, nil)
	if err != nil || !c.chunk.column.isText() {
		return nil, err
	}
	entries := vector.Values[string](v.Dict.Values)
	lengths := vector.Alloc[int32](a, n)
	for i, code := range v.Codes {
		lengths[i] = int32(len(entries[code]))
	}
	return lengths, nil
}

func (g *gauge) bytesPerRow(p *page, meta *chunkMeta) int {
	if p.encoding == format.Plain || p.encoding == format.DeltaLengthByteArray {
		return int(p.UncompressedSize) / p.values
	}
	// Codes and shared prefixes stand for more text than they take. Some writers record how much.
	recorded := int(min(meta.Sizes.Text/meta.Values, vector.BatchBytes))
	if p.isCoded() {
		p = &g.pages.dictionary
	}
	return max(int(p.UncompressedSize)/max(p.values, 1), recorded)
}

// fit returns how many of the n rows from start make a batch: at least one. Calls must move forward.
func (g *gauge) fit(start, n int) int {
	for i := range g.current {
		for g.spans[g.current[i]].end <= start {
			g.current[i]++
		}
	}
	if g.text(start, start+n) <= vector.BatchBytes {
		return n
	}
	return max(1, sort.Search(n, func(i int) bool { return g.text(start, start+i+1) > vector.BatchBytes }))
}

func (g *gauge) text(start, end int) (bytes int) {
	for _, i := range g.current {
		for row := start; row < end; i++ {
			next := min(end, g.spans[i].end)
			bytes += (next - row) * g.spans[i].bytesPerRow
			row = next
		}
	}
	return bytes
}
