// Package render prints rows whose values have already been cast to text.
//
//   - tsv: no header; NULL is "NULL"; nothing is escaped.
//   - csv: RFC 4180 with a header and LF line ends; NULL is nothing, and the empty string is "".
//   - json: one object a line; finite numbers and booleans are bare, BINARY is Base64, and all else is a string.
//   - table: aligned columns for people, with control characters escaped.
//
// Every format streams, in memory that does not grow with the number of rows.
package render

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A Format is a way to print rows.
type Format string

// The formats.
const (
	Table Format = "table"
	CSV   Format = "csv"
	TSV   Format = "tsv"
	JSON  Format = "json"
)

// Formats returns the names of the formats.
func Formats() []string { return []string{string(Table), string(CSV), string(TSV), string(JSON)} }

// A Printer prints one result. It writes nothing before it has rows or is finished,
// so a query that fails at once prints no header.
type Printer interface {
	// Print takes a batch of string columns. It may keep the batch.
	Print(batch arrow.RecordBatch) error
	// Finish ends a result that is complete.
	Finish() error
}

// New returns a printer. The schema is the result's own, from before the cast to text.
func New(format Format, w io.Writer, schema *arrow.Schema) Printer {
	switch format {
	case CSV:
		return newCSV(w, schema)
	case TSV:
		return &lines{w: w, appendRow: appendTSV}
	case JSON:
		return newJSON(w, schema)
	default: // Table, and a format that is not set.
		return newTable(w, schema)
	}
}

func stringColumns(batch arrow.RecordBatch) []*array.String {
	columns := make([]*array.String, batch.NumCols())
	for i := range columns {
		columns[i] = batch.Column(i).(*array.String)
	}
	return columns
}

func isNumber(t arrow.DataType) bool {
	return arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) || arrow.IsDecimal(t.ID())
}
