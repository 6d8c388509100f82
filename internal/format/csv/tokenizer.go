package csv

import (
	"math/bits"
	"strings"

	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A tokenizer finds the cells of a record.
type tokenizer struct {
	separator     string
	marks         marks
	lineEnds      [2]byte
	quote, escape byte
	multiLine     bool
	padding       [256]bool  // the byte is white space
	dressing      [256]uint8 // 1 for white space and the quote
	opensQuote    [256]bool  // a cell that starts with the byte may be quoted

	// What has been met since they were cleared.
	quoted, intricate bool // a cell with quotes; one that needs more than their removal
	stray             bool // a quote that is not closed, or has text after the closing one
	flaw              string
	flawAt            int
	strict            bool // text after a closing quote is a flaw
}

func newTokenizer(o *textfile.Options) tokenizer {
	t := tokenizer{
		separator: o.Separator, lineEnds: o.LineEnds(), quote: o.Quote, escape: o.Escape,
		multiLine: o.MultiLine, strict: o.Detect,
	}
	for c := range byte(' ' + 1) {
		t.padding[c] = !o.Detect || c == ' ' || c == '\t' // Spark takes every control character for it.
		t.opensQuote[c] = o.TrimLeading && t.isBlank(c)
		t.dressing[c] = 1
	}
	t.dressing[t.quote] = 1
	t.opensQuote[t.quote] = true
	t.marks = newMarks(t.separator[0], t.lineEnds[0], t.lineEnds[1])
	return t
}

func (t *tokenizer) endsLine(c byte) bool { return c == t.lineEnds[0] || c == t.lineEnds[1] }

func (t *tokenizer) isBlank(c byte) bool {
	return t.padding[c] && c != t.separator[0] && !t.endsLine(c)
}

// incomplete is the end of a record whose quote is not closed in the text at hand.
const incomplete = -1

// record notes the starts of as many cells as there is room for, and returns their count and the place of the line end.
func (t *tokenizer) record(b *textfile.Batch, at int, starts []uint32) (cells, end int) {
	data := b.Padded
	first := t.separator[0]
	step := len(t.separator)
	// The marks from base on that have not been passed. Taking one does not wait for the text to be read.
	base := at - blockBytes
	found := uint64(0)
	for {
		if cells < len(starts) {
			starts[cells] = uint32(at)
		}
		cells++
		if t.opensQuote[data[at]] || step > 1 {
			at = t.skipQuoted(b, at)
			if at == incomplete {
				return cells, incomplete
			}
			base = at - blockBytes
			found = 0
		}
		for {
			for found == 0 {
				base += blockBytes
				found = findMarks((*[blockBytes]byte)(data[base:]), &t.marks)
			}
			at = base + bits.TrailingZeros64(found)
			found &= found - 1
			if data[at] != first {
				return cells, at
			}
			if step == 1 || strings.HasPrefix(b.Text[at:], t.separator) {
				break
			}
		}
		at += step
	}
}

// skipQuoted returns the place from which the next separator or line end ends the cell.
func (t *tokenizer) skipQuoted(b *textfile.Batch, at int) int {
	text := b.Text
	for text[at] != t.quote && t.opensQuote[text[at]] {
		at++
	}
	if text[at] != t.quote {
		return at
	}
	t.quoted = true
	end := at + t.closingQuote(text[at:])
	if end == len(text) && !b.Last {
		return incomplete
	}
	if end == len(text) || text[end] != t.quote {
		t.stray = true
		t.intricate = true
		t.flaw = "this quote is not closed"
		t.flawAt = at
		if !t.multiLine {
			t.flaw += " on its line; if values hold line ends, set the option multiLine to true"
		}
		return min(end, len(text)-1)
	}
	for end++; t.isBlank(text[end]); end++ {
		t.intricate = true
	}
	if !t.endsLine(text[end]) && (text[end] != t.separator[0] || !strings.HasPrefix(text[end:], t.separator)) {
		t.stray = true
		t.intricate = true
		if t.strict {
			t.flaw = `text follows a closing quote; if quotes are written \", set the option escape to '\\', ` +
				`and if they are plain text, set quote to ''`
			t.flawAt = end
		}
	}
	return end
}

// closingQuote returns the place of the quote that closes the one at the start of a text, or else of the
// line end or the text's end.
func (t *tokenizer) closingQuote(text string) int {
	for at := 1; at < len(text); at++ {
		c := text[at]
		if c != t.quote && c != t.escape && !t.endsLine(c) {
			continue
		}
		var next byte = 0xff
		if at+1 < len(text) {
			next = text[at+1]
		}
		switch {
		case c == t.escape && (next == t.quote || next == t.escape):
			at++
		case c == t.quote && next != t.quote, t.endsLine(c) && !t.multiLine:
			return at
		}
		t.intricate = true
	}
	return len(text)
}

// unquote returns the value of a cell that starts with a quote.
// As in Spark, one with text after its closing quote keeps its quotes.
// In a record that ends with CRLF, that becomes LF.
func (t *tokenizer) unquote(a *vector.Arena, cell string, crlf bool) (string, error) {
	end := t.closingQuote(cell)
	inner := cell[1:end]
	stray := end < len(cell) && csvtext.TrimRight(cell[end+1:]) != ""
	if !stray && strings.IndexByte(inner, t.escape) < 0 && (!crlf || strings.IndexByte(inner, '\r') < 0) {
		return inner, nil
	}
	out, err := a.Bytes(len(cell))
	if err != nil {
		return "", err
	}
	out = out[:0]
	if stray {
		out = append(out, t.quote)
	}
	for at := 0; at < len(inner); at++ {
		if c := inner[at]; at+1 < len(inner) {
			next := inner[at+1]
			at += vector.Bit(c == t.escape && (next == t.quote || next == t.escape) || crlf && c == '\r' && next == '\n')
		}
		out = append(out, inner[at])
	}
	if stray {
		out = append(out, cell[end:]...)
	}
	return vector.AsString(out), nil
}
