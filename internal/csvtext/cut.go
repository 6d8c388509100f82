package csvtext

import (
	"strings"

	"github.com/dovetail/dovetail/internal/vector"
)

// A Cell is the first value of a record.
type Cell struct {
	Text string
	Null bool
	Last bool
	Rest string // the record after the separator
}

// Cut returns the first cell of a record that is held whole, in which a line end is text like any other.
// The cell's text may be in room, which must be as long as the record.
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
	}
	if c.Text == "" && !c.Null {
		c.Text = s.EmptyValue
	}
	c.Null = c.Null || c.Text == s.NullValue
	return c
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
	text, at := append(room, s.Quote), 1
	for ; at < len(record); at++ {
		c, last := record[at], at+1 == len(record)
		if c == s.Escape && !last && (record[at+1] == s.Quote || record[at+1] == s.Escape) {
			at++
		} else if c == s.Quote && (last || record[at+1] != s.Quote) {
			break
		}
		text = append(text, record[at])
	}
	c := s.cutPlain(record[min(at+1, len(record)):])
	if TrimRight(c.Text) == "" {
		c.Text = vector.AsString(text[1:])
	} else {
		c.Text = vector.AsString(append(append(text, s.Quote), c.Text...))
	}
	return c
}
