package render

import (
	"encoding/base64"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// flushBytes is how much output may wait within one batch.
const flushBytes = 256 << 10

// lines prints the formats in which a row does not depend on the others.
type lines struct {
	w         io.Writer
	pending   []byte // at first, the header
	appendRow func(dst []byte, columns []*array.String, row int) []byte
}

func (l *lines) Print(batch arrow.RecordBatch) error {
	columns := stringColumns(batch)
	for row := range int(batch.NumRows()) {
		l.pending = append(l.appendRow(l.pending, columns, row), '\n')
		if len(l.pending) >= flushBytes {
			if err := l.flush(); err != nil {
				return err
			}
		}
	}
	return l.flush()
}

func (l *lines) Finish() error { return l.flush() }

func (l *lines) flush() (err error) {
	if len(l.pending) > 0 {
		_, err = l.w.Write(l.pending)
		l.pending = l.pending[:0]
	}
	return err
}

func valueOrNull(column *array.String, row int) string {
	if column.IsNull(row) {
		return "NULL"
	}
	return column.Value(row)
}

func appendTSV(dst []byte, columns []*array.String, row int) []byte {
	for i, column := range columns {
		if i > 0 {
			dst = append(dst, '\t')
		}
		dst = append(dst, valueOrNull(column, row)...)
	}
	return dst
}

func newCSV(w io.Writer, schema *arrow.Schema) *lines {
	var names []string
	for _, field := range schema.Fields() {
		names = append(names, string(appendCSVField(nil, field.Name)))
	}
	return &lines{w: w, pending: []byte(strings.Join(names, ",") + "\n"), appendRow: appendCSV}
}

// appendCSV stands in for encoding/csv, which cannot tell NULL from the empty string.
func appendCSV(dst []byte, columns []*array.String, row int) []byte {
	for i, column := range columns {
		if i > 0 {
			dst = append(dst, ',')
		}
		if column.IsValid(row) {
			dst = appendCSVField(dst, column.Value(row))
		}
	}
	return dst
}

func appendCSVField(dst []byte, value string) []byte {
	quote := value == ""
	for i := 0; i < len(value) && !quote; i++ {
		c := value[i]
		quote = c == ',' || c == '"' || c == '\n' || c == '\r'
	}
	if !quote {
		return append(dst, value...)
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(value, `"`, `""`)...), '"')
}

type jsonMember struct {
	key      []byte // with the comma before it and the colon after
	bare     bool
	isBinary bool
}

func newJSON(w io.Writer, schema *arrow.Schema) *lines {
	members := make([]jsonMember, schema.NumFields())
	for i, field := range schema.Fields() {
		var key []byte
		if i > 0 {
			key = []byte{','}
		}
		members[i] = jsonMember{
			key:      append(appendJSONString(key, field.Name), ':'),
			bare:     isNumber(field.Type) || field.Type.ID() == arrow.BOOL,
			isBinary: field.Type.ID() == arrow.BINARY,
		}
	}
	return &lines{w: w, appendRow: func(dst []byte, columns []*array.String, row int) []byte {
		dst = append(dst, '{')
		for i, column := range columns {
			dst = append(dst, members[i].key...)
			switch value := column.Value(row); {
			case column.IsNull(row):
				dst = append(dst, "null"...)
			case members[i].bare && value != "NaN" && !strings.HasSuffix(value, "Infinity"):
				dst = append(dst, value...)
			case members[i].isBinary:
				dst = append(dst, '"')
				dst = base64.StdEncoding.AppendEncode(dst, []byte(value))
				dst = append(dst, '"')
			default:
				dst = appendJSONString(dst, value)
			}
		}
		return append(dst, '}')
	}}
}

// appendJSONString replaces bytes that are not UTF-8 with U+FFFD, as encoding/json does. That
// package has no way to append a string, and would allocate for each value.
func appendJSONString(dst []byte, value string) []byte {
	dst = append(dst, '"')
	for _, r := range value {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r == '\n':
			dst = append(dst, `\n`...)
		case r < ' ':
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}
