package parquet

import (
	"cmp"
	"fmt"
	"io"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A cursor moves forward through the rows of a chunk, one page at a time. It keeps its buffers from chunk to chunk.
// Under a leafReader, what it counts as rows are the entries of the leaf.
type cursor struct {
	*workspace
	chunk *Chunk
	pages pageReader
	err   error // the first failure, after which the position means nothing

	row, pageEnd int
	repetitions  hybrid
	levels       hybrid // of definition
	coded        bool   // the page has codes into a dictionary that is held
	codes        hybrid
	values       decoder
	dictionary   *vector.Dictionary // nil until a page needs it
	spilled      spilledDictionary  // in its place, if it is too large to hold
	streamed     streamedPage
	pieces       []*vector.Vector

	body, kept, dictionaryBody, entries, convertedText buffer

	held       int64 // as the spooler last counted it
	largestRow int   // as the gauge estimates it
	spool      spool
}

func newCursor(w *workspace) *cursor {
	c := &cursor{workspace: w, streamed: streamedPage{workspace: w}}
	for _, b := range c.buffers() {
		b.account = w.account
	}
	return c
}

func (c *cursor) buffers() [5]*buffer {
	return [...]*buffer{&c.body, &c.kept, &c.dictionaryBody, &c.entries, &c.convertedText}
}

func (c *cursor) reset(source io.ReaderAt, chunk *Chunk) {
	c.spilled.close()
	c.chunk = chunk
	c.pages.source = source
	c.err = nil
	c.dictionary = nil
	c.spool = spool{}
	c.largestRow = 0
	c.rewind()
}

// rewind goes back to the first row, and keeps the dictionary.
func (c *cursor) rewind() {
	c.streamed.close()
	c.pages.reset(c.pages.source, c.chunk.meta())
	c.row = 0
	c.pageEnd = 0
}

func (c *cursor) free() {
	c.spilled.close()
	c.streamed.close()
	for _, b := range c.buffers() {
		b.free()
	}
	c.spooler.held -= c.held
	c.held = 0
}

// release frees the page and the dictionary. To read on, the cursor must seek from the first row.
func (c *cursor) release() {
	c.free()
	c.dictionary = nil
	c.rewind()
}

// load returns the rows of the current batch, which are n from start.
func (c *cursor) load(start, n int) (*vector.Vector, error) {
	if c.err != nil {
		return nil, c.err
	}
	v, err := c.loadRows(start, n)
	if err != nil {
		c.err = c.failure(err)
		return nil, c.err
	}
	return v, nil
}

// failure returns the error to report for a load that failed.
func (c *cursor) failure(err error) error {
	return cmp.Or(c.spooler.cancelled(), c.chunk.readError(err))
}

func (c *cursor) loadRows(start, n int) (v *vector.Vector, err error) {
	var rows record
	if c.isSpooled() {
		rows, err = c.readSpool()
	} else {
		v, err = c.assemble(c.batch, start, n)
		if err != nil || !c.holdsTooMuch() {
			return v, err
		}
		rows, err = c.spoolRows(v)
	}
	if err != nil {
		return nil, err
	}
	return rows.takeVector(c.batch, c.chunk.column.target), nil
}

// assemble decodes n rows from start, which is not before the cursor's row.
func (c *cursor) assemble(a *vector.Arena, start, n int) (*vector.Vector, error) {
	c.pieces = c.pieces[:0]
	for row, end := start, start+n; row < end; row = c.row {
		if err := c.seek(row); err != nil {
			return nil, err
		}
		piece, err := c.read(a, min(end, c.pageEnd)-row)
		if err != nil {
			return nil, err
		}
		if c.row < end { // The next page will overwrite the one that the piece views.
			if piece, err = detach(a, piece); err != nil {
				return nil, err
			}
		}
		c.pieces = append(c.pieces, piece)
	}
	if len(c.pieces) == 1 {
		return c.pieces[0], nil
	}
	return concat(a, c.pieces, n), nil
}

// openPageOf opens the page that has the row, if it is a later one, leaving unread those between.
func (c *cursor) openPageOf(row int) error {
	for row >= c.pageEnd {
		p, err := c.pages.next()
		if err != nil {
			return err
		}
		c.row = c.pageEnd
		c.pageEnd += p.values
		if row < c.pageEnd {
			if err := c.open(&p); err != nil {
				return err
			}
		}
	}
	return nil
}

// step returns how many values to decode at a time to pass over them.
func (c *cursor) step() int {
	return min(vector.BatchRows, 1+vector.BatchBytes/max(int(c.chunk.column.element.TypeLength.V), 1))
}

// seek moves to the row.
func (c *cursor) seek(row int) error {
	if err := c.openPageOf(row); err != nil {
		return err
	}
	for step := c.step(); c.row < row; {
		if _, _, err := c.pass(min(step, row-c.row)); err != nil {
			return err
		}
	}
	return nil
}

// pass passes over the next n rows, all of the open page. If its decoder is
// a textDecoder, it returns which rows are NULL and the lengths of the others.
func (c *cursor) pass(n int) (nulls []bool, lengths []int32, err error) {
	if err := c.scratch.Reset(); err != nil {
		return nil, nil, err
	}
	text, ok := c.values.(textDecoder)
	if !ok {
		_, err := c.read(c.scratch, n)
		return nil, nil, err
	}
	nulls, present, err := c.readLevels(c.scratch, n)
	if err != nil {
		return nil, nil, err
	}
	lengths, err = text.pass(c.scratch, present)
	return nulls, lengths, err
}

// open gets ready to decode a data page.
func (c *cursor) open(p *page) error {
	if c.chunk.column.levelsOnly() {
		return c.openOnlyLevels(p)
	}
	if p.isCoded() {
		if err := c.loadDictionary(); err != nil {
			return err
		}
	}
	limit := c.options.PageBytes
	if p.encoding == format.ByteStreamSplit {
		limit = c.options.HoldBytes
	}
	in, err := c.openBody(p, limit, &c.body)
	if err != nil {
		return err
	}
	if err := c.openLevels(p, &in); err != nil {
		return err
	}
	c.coded = p.isCoded() && c.dictionary != nil
	c.values = nil
	switch element := c.chunk.column.element; {
	case in.len() == 0: // A page of NULLs may have nothing more, not even its encoding's header.
		c.codes = hybrid{}
		c.values = newPlain(element, input{})
	case !p.isCoded():
		c.values, err = newDecoder(element, p.encoding, in, p.values, &c.kept)
	default:
		c.codes, err = openCodes(in)
		if !c.coded {
			c.values = &lookups{codes: c.codes, dictionary: &c.spilled}
		}
	}
	return err
}

// openBody returns the bytes of a page, which it holds in the buffer unless they are more than limit.
func (c *cursor) openBody(p *page, limit int, into *buffer) (input, error) {
	if p.size() > limit {
		return c.streamed.open(&c.pages, p)
	}
	c.streamed.close()
	body, err := c.pages.readBody(p, into, &c.stored)
	return input{data: body}, err
}

// openOnlyLevels gets ready to decode a page's levels. They come first, so little else of it is decompressed.
func (c *cursor) openOnlyLevels(p *page) error {
	in, err := c.openBody(p, min(c.options.PageBytes, windowBytes), &c.body)
	if err != nil {
		return err
	}
	return c.openLevels(p, &in)
}

// openLevels takes the page's levels from the front of its bytes.
func (c *cursor) openLevels(p *page, in *input) (err error) {
	most := c.chunk.column.levels
	c.repetitions, err = splitLevels(p, in, most.repetition, p.V2.V.RepetitionBytes, p.V1.V.RepetitionEncoding)
	if err != nil {
		return err
	}
	c.levels, err = splitLevels(p, in, most.definition, p.V2.V.DefinitionBytes, p.V1.V.DefinitionEncoding)
	return err
}

// splitLevels takes one kind of level.
// The header of a version 2 page has their size, and that of version 1 their encoding.
func splitLevels(p *page, in *input, most uint32, size int32, encoding format.Encoding) (h hybrid, err error) {
	h.width = bits.Len32(most)
	switch {
	case p.Type == format.DataPageV2 && most == 0:
		in.skip(int(size))
	case p.Type == format.DataPageV2:
		h.in, err = in.split(int(size))
	case most == 0:
	case encoding != format.RLE:
		err = sqlerr.Unsupported("levels in the %s encoding", encoding)
	default:
		h.in, err = in.splitPrefixed()
	}
	return h, err
}

func openCodes(in input) (hybrid, error) {
	width, err := in.borrow(1)
	switch {
	case err != nil:
		return hybrid{}, err
	case width[0] > 32:
		return hybrid{}, fmt.Errorf("a page has codes of %d bits", width[0])
	}
	return hybrid{in: in, width: int(width[0])}, nil
}

// loadDictionary holds or spills the chunk's dictionary, unless that is done.
func (c *cursor) loadDictionary() error {
	if c.dictionary != nil || c.spilled.values != nil {
		return nil
	}
	column := c.chunk.column
	p := &c.pages.dictionary
	in, err := c.openBody(p, c.options.HoldBytes, &c.dictionaryBody)
	switch {
	case err != nil:
		return err
	case column.element.Type.V == format.Boolean: // Its entries are bits, and a sound one has two.
	case p.values*plainWidth(column.element) > in.len():
		return errPageCut
	case !in.isHeld():
		return c.spilled.load(c.workspace, column.element, p.values, &in)
	}
	if err := c.decodeDictionary(in); err != nil {
		return err
	}
	if !column.isText() { // Only strings view the page.
		c.dictionaryBody.free()
	}
	return nil
}

func (c *cursor) decodeDictionary(in input) error {
	column := c.chunk.column
	p := &c.pages.dictionary
	count := max(p.values, 1) // The codes under NULLs must be in range too.
	block, err := c.entries.take(count * column.target.Layout().Width())
	if err != nil {
		return err
	}
	clear(block) // The garbage collector may look at a string that is overwritten.
	entries := vector.Over(column.target, count, block, nil)
	plain := newPlain(column.element, in)
	var text []byte // room for the text that a conversion makes, which is only that of UUIDs
	if column.isText() && len(column.steps) > 0 {
		if text, err = c.convertedText.take(p.values * uuidTextBytes); err != nil {
			return err
		}
	}
	for done := 0; done < p.values; done += vector.BatchRows {
		if err := c.scratch.Reset(); err != nil {
			return err
		}
		v, err := c.decode(c.scratch, plain, min(vector.BatchRows, p.values-done))
		if err != nil {
			return err
		}
		if text != nil {
			text = moveText(text, vector.Values[string](v))
		}
		moverOf(v.Type).copyAt(entries, done, v)
	}
	c.dictionary = &vector.Dictionary{Values: entries}
	return nil
}

// moveText copies the values to the room, points them at the copies, and returns the rest of the room.
func moveText(room []byte, values []string) []byte {
	for i, value := range values {
		n := copy(room, value)
		values[i] = vector.AsString(room[:n])
		room = room[n:]
	}
	return room
}

// readLevels moves over the next n rows, and returns which are NULL, or nil if none is, and how many are not.
func (c *cursor) readLevels(a *vector.Arena, n int) (nulls []bool, present int, err error) {
	c.row += n
	if !c.chunk.column.optional() {
		return nil, n, nil
	}
	if skipped, err := c.levels.skipOnes(n); skipped || err != nil {
		return nil, n, err
	}
	nulls = vector.Alloc[bool](a, n)
	if err := c.levels.flags(nulls, 0); err != nil {
		return nil, 0, err
	}
	present = n - vector.Count(nulls)
	if present == n {
		nulls = nil
	}
	return nulls, present, nil
}

// read returns the next n rows, all of the open page.
func (c *cursor) read(a *vector.Arena, n int) (*vector.Vector, error) {
	nulls, present, err := c.readLevels(a, n)
	if err != nil {
		return nil, err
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
	if nulls != nil {
		dense := codes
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
