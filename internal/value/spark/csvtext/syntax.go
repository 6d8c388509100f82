// Package csvtext is Spark's rules for the cells of CSV, which files share with from_csv and to_csv.
package csvtext

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Syntax is Spark's options for cells. A character of 0 is none.
type Syntax struct {
	Separator                                  string
	Quote, Escape, Comment                     byte
	TrimLeading, TrimTrailing                  bool
	QuoteAll, EscapeQuotes                     bool
	NullValue, EmptyValue, NaN, PosInf, NegInf string
}

// ForReading returns the defaults of reading.
func ForReading() Syntax {
	return Syntax{Separator: ",", Quote: '"', Escape: '\\', EscapeQuotes: true, NaN: "NaN", PosInf: "Inf", NegInf: "-Inf"}
}

// ForWriting returns the defaults of writing.
func ForWriting() Syntax {
	s := ForReading()
	s.TrimLeading = true
	s.TrimTrailing = true
	s.EmptyValue = `""`
	s.Comment = '#'
	return s
}

// Targets returns where each option goes, by its name in lower case: a *string, a *bool or a *byte.
func (s *Syntax) Targets() map[string]any {
	return map[string]any{
		"sep":                      &s.Separator,
		"quote":                    &s.Quote,
		"escape":                   &s.Escape,
		"comment":                  &s.Comment,
		"quoteall":                 &s.QuoteAll,
		"escapequotes":             &s.EscapeQuotes,
		"ignoreleadingwhitespace":  &s.TrimLeading,
		"ignoretrailingwhitespace": &s.TrimTrailing,
		"nullvalue":                &s.NullValue,
		"emptyvalue":               &s.EmptyValue,
		"nanvalue":                 &s.NaN,
		"positiveinf":              &s.PosInf,
		"negativeinf":              &s.NegInf,
	}
}

// UnescapeSeparator returns the characters that the option sep stands for.
func UnescapeSeparator(option string) (string, error) {
	escapes := [][2]string{
		{`\\`, `\`}, {`\t`, "\t"}, {`\r`, "\r"}, {`\b`, "\b"}, {`\f`, "\f"},
		{`\"`, `"`}, {`\'`, "'"}, {`\u0000`, "\x00"},
	}
	var separator strings.Builder
	for option != "" {
		written := option[:1]
		meant := option[:1]
		if written == `\` && len(option) > 1 {
			at := slices.IndexFunc(escapes, func(e [2]string) bool { return strings.HasPrefix(option, e[0]) })
			if at < 0 {
				return "", sqlerr.InvalidDelimiterValueUnsupportedSpecialCharacter.New(
					"the option sep has the unknown escape %s; write a backslash as two", option[:2])
			}
			written = escapes[at][0]
			meant = escapes[at][1]
		}
		separator.WriteString(meant)
		option = option[len(written):]
	}
	return separator.String(), nil
}

// TrimLeft drops the spaces and control characters at the start of a text.
func TrimLeft(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	return s
}

// TrimRight drops those at its end.
func TrimRight(s string) string {
	for s != "" && s[len(s)-1] <= ' ' {
		s = s[:len(s)-1]
	}
	return s
}

// A Writer spells cells.
type Writer struct {
	Syntax
	special [256]bool // a value that holds the byte is quoted
}

// NewWriter returns a writer of the cells of lines that end with a byte.
func NewWriter(s Syntax, lineEnd byte) *Writer {
	w := &Writer{Syntax: s}
	w.special['\n'] = true
	w.special['\r'] = true
	w.special[lineEnd] = true
	w.special[s.Quote] = s.EscapeQuotes
	w.special[s.Separator[0]] = len(s.Separator) == 1
	return w
}

// AppendNull appends the cell of a NULL in a column.
func (w *Writer) AppendNull(dst []byte, column int) []byte {
	return w.appendSpelling(dst, w.NullValue, column)
}

// AppendCell appends the cell of a text in a column.
func (w *Writer) AppendCell(dst []byte, text string, column int) []byte {
	text = w.trim(text)
	if text == "" {
		return w.appendSpelling(dst, w.EmptyValue, column)
	}
	return w.appendText(dst, text, column)
}

// appendSpelling appends the cell of an option's spelling of NULL or the empty string. That is quoted
// like any other, unless it has its quotes already, as the default `""` does.
func (w *Writer) appendSpelling(dst []byte, spelling string, column int) []byte {
	if len(spelling) >= 2 && spelling[0] == w.Quote && spelling[len(spelling)-1] == w.Quote {
		return append(dst, spelling...)
	}
	spelling = w.trim(spelling)
	if spelling == "" && !w.QuoteAll {
		return dst
	}
	return w.appendText(dst, spelling, column)
}

func (w *Writer) trim(text string) string {
	if w.TrimLeading {
		text = TrimLeft(text)
	}
	if w.TrimTrailing {
		text = TrimRight(text)
	}
	return text
}

func (w *Writer) appendText(dst []byte, text string, column int) []byte {
	if !w.needsQuotes(text, column) {
		return append(dst, text...)
	}
	dst = append(dst, w.Quote)
	for _, c := range vector.AsBytes(text) {
		if c == w.Quote || c == w.Escape && c != 0 {
			dst = append(dst, w.Escape)
		}
		dst = append(dst, c)
	}
	return append(dst, w.Quote)
}

func (w *Writer) needsQuotes(text string, column int) bool {
	for _, c := range vector.AsBytes(text) {
		if w.special[c] {
			return true
		}
	}
	return w.QuoteAll || text[0] == w.Quote ||
		column == 0 && text[0] == w.Comment ||
		len(w.Separator) > 1 && strings.Contains(text, w.Separator)
}
