// Package csv reads and writes CSV as Spark does, and finds the layout and types of files that people have saved.
//
// A batch is read in two steps. The tokenizer notes where every cell starts, and checks the shape of
// each record. Only when a column is loaded are its cells unquoted and converted.
package csv

import (
	"strings"

	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Format is CSV.
type Format struct{}

// Info implements format.Format.
func (Format) Info() format.Info {
	return format.Info{
		Name:         "csv",
		Extensions:   []string{".csv", ".tsv"},
		SavedOptions: map[string]string{"detect": "true"},
		Compressible: true,
		ReadSpec:     (*textfile.Spec)(nil),
	}
}

// Options implements format.Format.
func (Format) Options() fileoption.Table { return csvtext.Options() }

// Reading implements format.Format.
func (f Format) Reading(given map[string]string, settings format.Settings) (format.Inferrer, error) {
	return textfile.Reading(f, given, settings)
}

// Writing implements format.Format.
func (f Format) Writing(
	options map[string]string, fields []types.Field, settings format.Settings,
) (format.Output, error) {
	return textfile.Writing(f, ".csv", options, fields, settings)
}

// Configure implements textfile.Dialect.
func (Format) Configure(o *textfile.Options, use fileoption.Use, given map[string]string) error {
	o.Framing = textfile.Delimited
	if use == fileoption.Reading && strings.EqualFold(given["detect"], "true") {
		// These are the ways of spreadsheets.
		o.Header = true
		o.InferSchema = true
		o.MultiLine = true
		o.TrimLeading = true
		o.TrimTrailing = true
		o.Escape = '"'
	}
	return nil
}
