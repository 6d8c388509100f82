package csvtext

import (
	"strings"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Cell is the first value of a record.
type Cell struct {
	Text string
	Null bool
	Last bool
	Rest string // the record after the separator
}

// Cut returns the first cell of a record that is held whole, in which a line end is text like any other.
// The cell's text may be in room, which must be a byte longer than the record.
func (s *Syntax) Cut(record string, room []byte) Cell {
	for s.TrimLeading && record != "" && record[0] <= ' ' && record[0] != s.Separator[0] {
		record = record[1:]
	}
	var c Cell
	if record != "" && record[0] == s.Quote && s.Quote != 0 {
		c = s.cutQuoted(record, room[:0])
	} else {
		c = s.cutPlain(record)
		c.Null = c.Text == ""
		if c.Last && s.DoublesLastQuote(record) {
			c.Text = vector.AsString(append(append(room[:0], record...), s.Quote))
		}
	}
	if c.Text == "" && !c.Null {
		c.Text = s.EmptyValue
	}
	c.Null = c.Null || c.Text == s.NullValue
	return c
}

// DoublesLastQuote reports whether Spark repeats the last character of a record's last cell, if that is not quoted.
// Its parser adds a quote if the record ends while it is looking at one, and it looks at each character of such a
// cell only in search of a separator of several.
func (s *Syntax) DoublesLastQuote(cell string) bool {
	return len(s.Separator) > 1 && s.Quote != 0 && cell != "" && cell[len(cell)-1] == s.Quote
}

// addsQuoteAfter is DoublesLastQuote for the text that follows the closing quote of a record's last cell.
// After white space, Spark's parser takes one character and stays on the next while it copies the rest.
func (s *Syntax) addsQuoteAfter(tail string) bool {
	word := TrimLeft(tail)
	if len(word) == len(tail) || len(word) < 2 || word[0] == s.Quote {
		return false
	}
	return word[1] == s.Quote
}

func (s *Syntax) cutPlain(record string) Cell {
	text, rest, more := strings.Cut(record, s.Separator)
	if s.TrimTrailing {
		text = TrimRight(text)
	}
	return Cell{Text: text, Rest: rest, Last: !more}
}

// cutQuoted keeps the quotes of a cell that has text after the closing one, as Spark does.
func (s *Syntax) cutQuoted(record string, room []byte) Cell {
	if len(record) == 1 {
		return Cell{Text: record, Last: true}
	}
	text := append(room, s.Quote)
	at := 1
	for ; at < len(record); at++ {
		c := record[at]
		last := at+1 == len(record)
		if c == s.Escape && !last && (record[at+1] == s.Quote || record[at+1] == s.Escape) {
			at++
		} else if c == s.Quote && (last || record[at+1] != s.Quote) {
			break
		} else if c == s.Escape && last {
			continue // It has nothing to escape.
		}
		text = append(text, record[at])
	}
	tail := record[min(at+1, len(record)):]
	c := s.cutPlain(tail)
	switch {
	case TrimRight(c.Text) == "":
		c.Text = vector.AsString(text[1:])
		c.Null = c.Text == "" && at == len(record)
	case c.Last && s.addsQuoteAfter(tail):
		text = append(append(text, s.Quote), tail...)
		c.Text = vector.AsString(append(text, s.Quote))
	default:
		c.Text = vector.AsString(append(append(text, s.Quote), c.Text...))
	}
	return c
}
