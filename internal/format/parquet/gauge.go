package parquet

import (
	"sort"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/memory"
	"github.com/dovetail/dovetail/internal/vector"
)

// A gauge estimates how much text the rows of a row group hold, from page headers
// alone: the size of a batch is settled before any of its columns is loaded.
type gauge struct {
	account *memory.Account
	pages   pageReader
	spans   []span // of each text column in turn
	current []int  // for each text column, its span that has the batch's first row
}

// A span is the rows of one page.
type span struct {
	end, bytesPerRow int
}

func (g *gauge) reset() { g.spans, g.current = g.spans[:0], g.current[:0] }

func (g *gauge) free() {
	memory.Free(g.account, g.spans)
	g.spans = nil
}

// add walks the headers of a text column's chunk.
func (g *gauge) add(c *cursor) error {
	meta := c.chunk.meta()
	g.current = append(g.current, len(g.spans))
	for g.pages.reset(c.pages.source, meta); g.pages.rowsLeft > 0; {
		p, err := g.pages.next()
		if err != nil {
			return c.chunk.readError(err)
		}
		if g.spans, err = memory.Grow(g.account, g.spans, len(g.spans)+1); err != nil {
			return c.chunk.readError(err)
		}
		g.spans[len(g.spans)-1] = span{end: int(meta.Values) - g.pages.rowsLeft, bytesPerRow: g.bytesPerRow(&p, meta)}
	}
	return nil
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
			bytes, row = bytes+(next-row)*g.spans[i].bytesPerRow, next
		}
	}
	return bytes
}
