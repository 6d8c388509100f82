package parquet

import (
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/vector"
)

// A cursor moves forward through the rows of a chunk, one page at a time. It keeps its buffers from chunk to chunk.
type cursor struct {
	*workspace
	chunk *Chunk
	pages pageReader
	err   error // the first failure, after which the position means nothing

	row, pageEnd int
	levels       hybrid
	coded        bool // the page has codes, and not values
	codes        hybrid
	values       decoder
	dictionary   *vector.Dictionary // nil until a page needs it
	pieces       []*vector.Vector

	body, kept, dictionaryBody, entries buffer
}

func newCursor(w *workspace) *cursor {
	empty := buffer{account: w.account}
	return &cursor{workspace: w, body: empty, kept: empty, dictionaryBody: empty, entries: empty}
}

func (c *cursor) reset(source io.ReaderAt, chunk *Chunk) {
	c.pages.reset(source, chunk.meta())
	c.chunk, c.err, c.row, c.pageEnd, c.dictionary = chunk, nil, 0, 0, nil
}

func (c *cursor) free() {
	for _, b := range []*buffer{&c.body, &c.kept, &c.dictionaryBody, &c.entries} {
		b.free()
	}
}

// load returns n rows from start, which is not before the end of those last loaded.
func (c *cursor) load(start, n int) (*vector.Vector, error) {
	if c.err != nil {
		return nil, c.err
	}
	v, err := c.assemble(start, n)
	if err != nil {
		c.err = c.chunk.readError(err)
		return nil, c.err
	}
	return v, nil
}

func (c *cursor) assemble(start, n int) (*vector.Vector, error) {
	c.pieces = c.pieces[:0]
	for row, end := start, start+n; row < end; row = c.row {
		if err := c.seek(row, n); err != nil {
			return nil, err
		}
		piece, err := c.read(c.batch, min(end, c.pageEnd)-row)
		if err == nil && c.row < end {
			piece, err = detach(c.batch, piece)
		}
		if err != nil {
			return nil, err
		}
		c.pieces = append(c.pieces, piece)
	}
	if len(c.pieces) == 1 {
		return c.pieces[0], nil
	}
	return concat(c.batch, c.pieces, n), nil
}

// seek moves to the row, leaving unread the pages that end before it. Within its page,
// rows are decoded and dropped; text goes step rows at a time, as that many are known to fit.
func (c *cursor) seek(row, step int) error {
	for row >= c.pageEnd {
		p, err := c.pages.next()
		if err != nil {
			return err
		}
		if c.row, c.pageEnd = c.pageEnd, c.pageEnd+p.values; row < c.pageEnd {
			if err := c.open(&p); err != nil {
				return err
			}
		}
	}
	if !c.chunk.column.isText() {
		step = vector.BatchRows
	}
	for c.row < row {
		if err := c.scratch.Reset(); err != nil {
			return err
		}
		if _, err := c.read(c.scratch, min(step, row-c.row)); err != nil {
			return err
		}
	}
	return nil
}

// open reads a data page and gets ready to decode it.
func (c *cursor) open(p *page) error {
	if c.coded = p.isCoded(); c.coded && c.dictionary == nil {
		if err := c.loadDictionary(); err != nil {
			return err
		}
	}
	body, err := c.pages.readBody(p, &c.body, &c.stored)
	if err != nil {
		return err
	}
	if body, err = c.openLevels(p, body); err != nil {
		return err
	}
	switch {
	case len(body) == 0: // A page of NULLs may have nothing more, not even its encoding's header.
		c.codes, c.values = hybrid{}, newPlain(c.chunk.column.element, nil)
	case !c.coded:
		c.values, err = newDecoder(c.chunk.column.element, p.encoding, body, p.values, &c.kept)
	case body[0] > 32:
		err = fmt.Errorf("a page has codes of %d bits", body[0])
	default:
		c.codes = hybrid{data: body[1:], width: int(body[0])}
	}
	return err
}

// openLevels finds the page's definition levels, and returns what follows them.
func (c *cursor) openLevels(p *page, body []byte) (rest []byte, err error) {
	var runs []byte
	switch {
	case p.Type == format.DataPageV2:
		runs, rest = body[p.V2.V.RepetitionBytes:p.levelBytes()], body[p.levelBytes():]
	case !c.chunk.column.optional():
		rest = body
	case p.V1.V.LevelEncoding != format.RLE:
		err = sqlerr.Unsupported("definition levels in the %s encoding", p.V1.V.LevelEncoding)
	default:
		runs, rest, err = lengthPrefixed(body)
	}
	c.levels = hybrid{data: runs, width: 1}
	return rest, err
}

func (c *cursor) loadDictionary() error {
	column, p := c.chunk.column, &c.pages.dictionary
	body, err := c.pages.readBody(p, &c.dictionaryBody, &c.stored)
	if err != nil {
		return err
	}
	if column.element.Type.V != format.Boolean && p.values*plainWidth(column.element) > len(body) {
		return errPageCut
	}
	count := max(p.values, 1) // The codes under NULLs must be in range too.
	block, err := c.entries.take(count * column.target.Layout().Width())
	if err != nil {
		return err
	}
	clear(block) // The garbage collector may look at a string that is overwritten.
	entries, plain := vector.Over(column.target, count, block, nil), newPlain(column.element, body)
	for done := 0; done < p.values; done += vector.BatchRows {
		if err := c.scratch.Reset(); err != nil {
			return err
		}
		v, err := c.decode(c.scratch, plain, min(vector.BatchRows, p.values-done))
		if err != nil {
			return err
		}
		moverOf(v.Type).copyAt(entries, done, v)
	}
	c.dictionary = &vector.Dictionary{Values: entries}
	return nil
}

// read returns the next n rows, all of the open page.
func (c *cursor) read(a *vector.Arena, n int) (*vector.Vector, error) {
	c.row += n
	var nulls []bool
	if c.chunk.column.optional() && !c.levels.skipOnes(n) {
		nulls = vector.Alloc[bool](a, n)
		if err := c.levels.flags(nulls, 0); err != nil {
			return nil, err
		}
	}
	present := n - vector.Count(nulls)
	if present == n {
		nulls = nil
	}
	if c.coded {
		return c.readCodes(a, present, nulls)
	}
	return c.readValues(a, present, nulls)
}

func (c *cursor) readCodes(a *vector.Arena, present int, nulls []bool) (*vector.Vector, error) {
	codes := vector.Alloc[uint32](a, present)
	if err := c.codes.codes(codes, c.pages.dictionary.values); err != nil {
		return nil, err
	}
	if dense := codes; nulls != nil {
		codes = vector.Alloc[uint32](a, len(nulls))
		spread(codes, dense, nulls)
	}
	return vector.Coded(a, c.dictionary, codes, nulls), nil
}

func (c *cursor) readValues(a *vector.Arena, present int, nulls []bool) (*vector.Vector, error) {
	dense, err := c.decode(a, c.values, present)
	if err != nil || nulls == nil {
		return dense, err
	}
	out := vector.New(a, dense.Type, len(nulls))
	out.Nulls = nulls
	moverOf(out.Type).spread(out, dense, nulls)
	return out, nil
}

// decode returns the next n values of a page as the table's type.
func (c *cursor) decode(a *vector.Arena, values decoder, n int) (*vector.Vector, error) {
	if n == 0 {
		return vector.New(a, c.chunk.column.target, 0), nil
	}
	v, err := values.decode(a, n)
	if err != nil {
		return nil, err
	}
	return c.chunk.column.convert(a, v)
}
