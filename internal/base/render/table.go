package render

import (
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/jedib0t/go-pretty/v6/text"
)

const (
	// The first rows are held back until there are this many, or this much text, so that
	// a small result has one set of widths however it was batched.
	heldRows  = 1000
	heldBytes = 1 << 20
	// maxWidth keeps one long value from padding every row. Longer values overflow; none is cut.
	maxWidth = 100
)

// table prints aligned columns. Widths only grow, and the header is repeated when they do.
// Rows are laid out here because go-pretty's table needs all of them before it prints one.
type table struct {
	out     lines
	fields  []arrow.Field
	widths  []int
	numeric []bool
	stale   bool // no header has been printed at the present widths

	held       []arrow.RecordBatch
	rows, size int64 // of all batches so far
}

func newTable(w io.Writer, schema *arrow.Schema) *table {
	t := &table{fields: schema.Fields(), stale: true}
	t.out = lines{w: w, appendRow: t.appendRow}
	for _, field := range t.fields {
		_, width := display(field.Name)
		t.widths = append(t.widths, min(width, maxWidth))
		t.numeric = append(t.numeric, isNumber(field.Type))
	}
	return t
}

func (t *table) Print(batch arrow.RecordBatch) error {
	for i, column := range stringColumns(batch) {
		t.size += int64(len(column.ValueBytes()))
		for row := range column.Len() {
			_, width := display(valueOrNull(column, row))
			width = min(width, maxWidth)
			if width > t.widths[i] {
				t.widths[i] = width
				t.stale = true
			}
		}
	}
	t.held = append(t.held, batch)
	t.rows += batch.NumRows()
	if t.rows < heldRows && t.size < heldBytes {
		return nil
	}
	return t.printHeld()
}

func (t *table) Finish() error {
	if err := t.printHeld(); err != nil {
		return err
	}
	if t.rows > 0 {
		t.out.pending = t.appendRule(t.out.pending)
	}
	return t.out.flush()
}

func (t *table) printHeld() error {
	if t.stale {
		header := t.appendRule(t.out.pending)
		for i, field := range t.fields {
			header = t.appendCell(header, i, field.Name)
		}
		t.out.pending = t.appendRule(append(header, "|\n"...))
		t.stale = false
	}
	for _, batch := range t.held {
		if err := t.out.Print(batch); err != nil {
			return err
		}
	}
	t.held = nil
	return nil
}

func (t *table) appendRule(dst []byte) []byte {
	for _, width := range t.widths {
		dst = appendRepeated(append(dst, '+'), '-', width+2)
	}
	return append(dst, "+\n"...)
}

func (t *table) appendRow(dst []byte, columns []*array.String, row int) []byte {
	for i, column := range columns {
		dst = t.appendCell(dst, i, valueOrNull(column, row))
	}
	return append(dst, '|')
}

func (t *table) appendCell(dst []byte, column int, value string) []byte {
	shown, width := display(value)
	before := 0
	after := max(0, t.widths[column]-width)
	if t.numeric[column] {
		before, after = after, before
	}
	dst = appendRepeated(append(dst, '|'), ' ', before+1)
	return appendRepeated(append(dst, shown...), ' ', after+1)
}

func appendRepeated(dst []byte, c byte, n int) []byte {
	for range n {
		dst = append(dst, c)
	}
	return dst
}

// display returns a value as a terminal can safely show it, and the columns that it takes.
func display(value string) (string, int) {
	for i := range len(value) {
		if value[i] < ' ' || value[i] > '~' {
			shown := escape(value)
			return shown, text.StringWidth(shown)
		}
	}
	return value, len(value)
}

// escape spells out what a terminal would act on:
// control characters, marks that reorder text, and bytes that are not UTF-8.
func escape(value string) string {
	var out strings.Builder
	for len(value) > 0 {
		r, size := utf8.DecodeRuneInString(value)
		piece := value[:size]
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == utf8.RuneError && size == 1 {
			piece = strings.Trim(strconv.Quote(piece), `"`)
		}
		out.WriteString(piece)
		value = value[size:]
	}
	return out.String()
}

// Plain returns text of several lines, such as a plan or a message, as a terminal can safely show it.
func Plain(message string) string {
	parts := strings.Split(message, "\n")
	for i, line := range parts {
		parts[i] = escape(line)
	}
	return strings.Join(parts, "\n")
}
