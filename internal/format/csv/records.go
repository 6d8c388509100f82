package csv

import (
	"cmp"
	"strings"

	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// batchCells bounds the batches of a wide file, so that the places of their cells stay in the cache.
const batchCells = 128 << 10

// maxColumns bounds what is kept for each column of a file, which no budget is charged for.
const maxColumns = 100_000

// records cuts a file into rows of cells.
type records struct {
	tokenizer
	format *textfile.Spec
	width  int
	// A record of fewer than least cells is malformed, and so is one of more than width.
	least        int
	checksWidth  bool
	trimming     trimming // as the options have it
	exactRepeats bool     // only the very same line repeats the header

	skipLines, headerRows int // that are still to be passed over

	// What a survey wants to know of a range's headers.
	isAtFirstRow bool
	hasFirstRow  bool  // of the file, be it a header or a record
	firstWidths  []int // the paddedWidths of that row
	repeatOffset int64 // of a repeated header; 0 if there is none
	belowHeaders []int // the rows of the batch that follow a header

	starts []uint32 // for each row, of width+1 cells; a missing cell starts where the next does
	ends   []uint32 // for each row
}

func newRecords(f *textfile.Spec, width int) records {
	r := records{tokenizer: newTokenizer(&f.Options), format: f, width: width, least: width, checksWidth: true}
	r.trimming = trimming{left: f.TrimLeading, right: f.TrimTrailing}
	if f.Detect && f.Names != nil {
		r.least = min(len(f.Names), width)
	}
	return r
}

// Begin implements textfile.Cutter.
func (r *records) Begin(first bool) {
	r.skipLines = r.format.SkipRows * vector.Bit(first)
	r.headerRows = r.format.HeaderRows * vector.Bit(first && r.format.Header)
	r.isAtFirstRow = first
}

// Cut implements textfile.Cutter.
func (r *records) Cut(b *textfile.Batch) (at int, err error) {
	stride := r.width + 1
	room := min(len(b.Damaged), batchCells/stride+1, b.Stop)
	r.starts = vector.Alloc[uint32](b.Arena, room*stride)
	r.ends = vector.Alloc[uint32](b.Arena, room)
	r.quoted = false
	r.intricate = false
	r.stray = false
	r.belowHeaders = r.belowHeaders[:0]
	for ; r.skipLines > 0 && at < len(b.Text); r.skipLines-- {
		at = r.lineEnd(b.Text, at) + 1
		if strings.HasPrefix(b.Text[at-1:], "\r\n") {
			at++
		}
	}
	for b.Len < room && at < b.Stop {
		c := b.Text[at]
		if r.endsLine(c) {
			at++
			continue
		}
		if c == r.format.Comment && c != 0 {
			at = r.lineEnd(b.Text, at) + 1
			continue
		}
		starts := r.starts[b.Len*stride:][:stride]
		r.flaw = ""
		cells, end := r.record(b, at, starts)
		if end == incomplete {
			break
		}
		for i := cells; i < stride; i++ {
			starts[i] = uint32(end + len(r.separator))
		}
		r.ends[b.Len] = uint32(end)
		if (c <= ' ' || c == r.separator[0] || c == r.quote) && r.isEmpty(b.Text[at:end]) {
			at = end + 1
			continue
		}
		if r.isAtFirstRow {
			r.isAtFirstRow = false
			r.hasFirstRow = true
			r.firstWidths = r.paddedWidths(b, b.Len)
		}
		switch {
		case r.headerRows > 0:
			r.belowHeaders = append(r.belowHeaders, b.Len)
			err = r.passHeader(b, at)
		case r.format.RepeatedHeader != "" && r.repeatsHeader(b.Text[at:end]):
			r.belowHeaders = append(r.belowHeaders, b.Len)
			r.repeatOffset = cmp.Or(r.repeatOffset, b.Offset+int64(at))
		case cells != r.width || r.flaw != "":
			err = r.checkShape(b, cells, end)
			fallthrough
		default:
			b.Len++
		}
		at = end + 1
		if err != nil {
			return 0, err
		}
	}
	return at, nil
}

func (r *records) lineEnd(text string, at int) int {
	for !r.endsLine(text[at]) {
		at++
	}
	return at
}

// isEmpty reports whether a line is no record. In a saved file, neither is a row of empty cells.
func (r *records) isEmpty(line string) bool {
	if !r.format.Detect {
		return !r.multiLine && csvtext.TrimLeft(line) == ""
	}
	for line = csvtext.TrimLeft(line); line != ""; line = csvtext.TrimLeft(line) {
		switch {
		case strings.HasPrefix(line, r.separator):
			line = line[len(r.separator):]
		case r.width != 1 && len(line) > 1 && line[0] == r.quote && line[1] == r.quote &&
			(len(line) == 2 || line[2] != r.quote):
			line = line[2:]
		default:
			return false
		}
	}
	return true
}

func (r *records) checkShape(b *textfile.Batch, cells, end int) error {
	starts := r.starts[b.Len*(r.width+1):]
	switch {
	case r.flaw != "" && r.format.Mode == textfile.FailFast:
		return b.Reject(b.Len, r.flawAt, "%s", r.flaw)
	case !r.checksWidth || cells >= r.least && cells <= r.width:
		return nil
	case cells > r.width && r.format.Detect && r.isEmpty(b.Text[starts[r.width]:end]):
		return nil
	}
	at := end
	if cells > r.width {
		at = int(starts[r.width])
	}
	return b.Reject(b.Len, at, "the record %.80q should have %d fields and has %d, with sep %q",
		b.Text[starts[0]:end], r.width, cells, r.separator)
}

// split returns copies of the values of the record at a place, and its end. It stops at one more than maxColumns.
func (r *records) split(b *textfile.Batch, at int) (values []string, end int, err error) {
	cells, end := r.record(b, at, nil)
	if end == incomplete {
		return nil, end, nil
	}
	one := *r
	cells = min(cells, maxColumns+1)
	one.width = cells
	one.starts = make([]uint32, cells+1)
	one.ends = []uint32{uint32(end)}
	one.starts[cells] = uint32(end + len(r.separator))
	one.record(b, at, one.starts)
	values = make([]string, cells)
	for i := 0; i < cells && err == nil; i++ {
		err = one.values(b, i, values[i:i+1], []bool{false})
		values[i] = strings.Clone(values[i])
	}
	return values, end, err
}

// cellAt returns where a cell starts.
func (r *records) cellAt(row, column int) int {
	return int(min(r.starts[row*(r.width+1)+column], r.ends[row]))
}

// values fills in a column's texts, and flags those that are NULL.
func (r *records) values(b *textfile.Batch, column int, texts []string, nulls []bool) error {
	return r.valuesFrom(b, 0, column, r.trimming, texts, nulls)
}

// value returns the text of one cell, which is empty for NULL.
func (r *records) value(b *textfile.Batch, row, column int) (string, error) {
	var text [1]string
	var null [1]bool
	if err := r.valuesFrom(b, row, column, r.trimming, text[:], null[:]); err != nil || null[0] {
		return "", err
	}
	return text[0], nil
}

// valuesFrom is values for the rows from first on, with a trimming of their own for cells that have no quotes.
func (r *records) valuesFrom(
	b *textfile.Batch, first, column int, unquoted trimming, texts []string, nulls []bool,
) (err error) {
	o := r.format
	if r.rawValues(b.Text, first*(r.width+1)+column, texts, nulls) {
		r.trimAll(texts, nulls, unquoted)
		err = r.unquoteAll(b, r.ends[first:], texts, nulls)
		if err == nil && (r.stray || len(r.separator) > 1) && !r.multiLine && !o.Detect {
			err = r.recutLastCells(b, first, column, texts, nulls)
		}
	}
	for row := 0; o.NullValue != "" && row < len(texts); row++ {
		nulls[row] = nulls[row] || texts[row] == o.NullValue
	}
	return err
}

// rawValues fills in a column's cells as they are written, from an index of starts on. It reports whether any starts or
// ends with a quote or white space.
func (r *records) rawValues(text string, firstCell int, texts []string, nulls []bool) (dressed bool) {
	step := uint32(len(r.separator))
	stride := r.width + 1
	starts := r.starts
	marks := uint8(0)
	for row, at := 0, firstCell; row < len(texts); row, at = row+1, at+stride {
		from := starts[at]
		next := starts[at+1]
		if from+step >= next {
			texts[row] = ""
			nulls[row] = true
			continue
		}
		cell := text[from : next-step]
		texts[row] = cell
		nulls[row] = false
		marks |= r.dressing[cell[0]] | r.dressing[cell[len(cell)-1]]
	}
	return marks != 0
}

func (r *records) unquoteAll(b *textfile.Batch, ends []uint32, texts []string, nulls []bool) (err error) {
	o := r.format
	intricate := r.intricate
	for row, cell := range texts {
		switch {
		case cell == "" || cell[0] != r.quote:
			continue
		case !intricate:
			cell = cell[1 : len(cell)-1]
		default:
			if cell, err = r.unquote(b.Arena, cell, b.Text[ends[row]] == '\r'); err != nil {
				return err
			}
		}
		if cell == "" {
			cell = o.EmptyValue
			nulls[row] = o.EmptyValue == o.NullValue && !o.Detect
		}
		texts[row] = cell
	}
	return nil
}

// recutLastCells reads again the cells that end a line and may have a stray quote.
// Spark parses each line alone, so they follow the rules for the end of from_csv's text.
func (r *records) recutLastCells(b *textfile.Batch, first, column int, texts []string, nulls []bool) error {
	for i := range texts {
		row := first + i
		end := int(r.ends[row])
		next := int(r.starts[row*(r.width+1)+column+1])
		cell := b.Text[r.cellAt(row, column):end]
		if cell == "" || next < end+len(r.separator) {
			continue
		}
		mayBeStray := r.stray && r.opensQuote[cell[0]] && strings.IndexByte(cell, r.quote) >= 0
		if !mayBeStray && (cell[0] == r.quote || !r.format.DoublesLastQuote(cell)) {
			continue
		}
		room, err := b.Arena.Bytes(len(cell) + 1)
		if err != nil {
			return err
		}
		cut := r.format.Cut(cell, room)
		texts[i] = cut.Text
		nulls[i] = cut.Null
	}
	return nil
}

// column is values, in the batch's arena.
func (r *records) column(b *textfile.Batch, column int, unquoted trimming) (texts []string, nulls []bool, err error) {
	texts = b.Arena.Strings(b.Len)
	nulls = vector.Alloc[bool](b.Arena, b.Len)
	return texts, nulls, r.valuesFrom(b, 0, column, unquoted, texts, nulls)
}

// Record implements textfile.Decoder.
func (r *records) Record(b *textfile.Batch, row int) string {
	return b.Text[r.cellAt(row, 0):r.ends[row]]
}
