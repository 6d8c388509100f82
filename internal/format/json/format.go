// Package json reads and writes files of JSON objects as Spark does: one on each line, or with
// multiLine an array of them, which is read piece by piece.
package json

import (
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Format is JSON.
type Format struct{}

// Info implements format.Format.
func (Format) Info() format.Info {
	return format.Info{
		Name:         "json",
		Extensions:   []string{".json", ".jsonl", ".ndjson"},
		SavedOptions: map[string]string{"detect": "true"},
		Compressible: true,
		ReadSpec:     (*textfile.Spec)(nil),
		ReadsByName:  true,
	}
}

// Options implements format.Format.
func (Format) Options() fileoption.Table { return jsontext.Options() }

// Reading implements format.Format.
func (f Format) Reading(given map[string]string, settings format.Settings) (format.Inferrer, error) {
	return textfile.Reading(f, given, settings)
}

// Writing implements format.Format.
func (f Format) Writing(
	options map[string]string, fields []types.Field, settings format.Settings,
) (format.Output, error) {
	return textfile.Writing(f, ".json", options, fields, settings)
}

// Configure implements textfile.Dialect.
func (Format) Configure(o *textfile.Options, _ fileoption.Use, _ map[string]string) error {
	o.Framing = textfile.Documents
	return nil
}
