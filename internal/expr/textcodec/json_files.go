package textcodec

import (
	"cmp"
	"errors"
	"time"

	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A JSONReader reads the values of a file's column as from_json reads a field.
type JSONReader struct {
	root *jsonReader
	kept []byte
}

// NewJSONReader returns a reader of a type. The patterns are for kinds of datetime.
// With emptyIsNull, "" is NULL where it is no value of the type.
func NewJSONReader(
	t types.Type, patterns map[types.Kind]string, zone *time.Location, emptyIsNull bool,
) (*JSONReader, error) {
	record := &jsonRecord{
		Options:     Options{Patterns: patterns, zone: zone},
		frame:       &kernel.Frame{},
		verbatim:    true,
		emptyIsNull: emptyIsNull,
	}
	root, err := record.newReader(t)
	return &JSONReader{root: root}, err
}

// Part returns a value in the arena, as a part of package nested.
// Where it does not fit the type, it is empty or holds NULLs.
func (r *JSONReader) Part(a *vector.Arena, v jsontext.Value) (part string, fits bool, err error) {
	r.root.frame.Arena = a
	r.root.damaged = false
	before := a.TextBytes()
	out, err := r.root.part(r.kept[:0], v)
	switch {
	case errors.Is(err, kernel.ErrMalformed):
		return "", false, nil
	case err != nil || a.TextBytes() > before:
		return vector.AsString(out), !r.root.damaged, err
	}
	r.kept = out
	part, err = a.Text(out)
	return part, !r.root.damaged, err
}

// A JSONWriter spells the values of a file's columns as to_json does.
type JSONWriter struct {
	writer jsonWriter
	kept   []byte
}

// NewJSONWriter returns a writer of the fields of a struct. The patterns are for kinds of datetime.
func NewJSONWriter(
	record types.Type, patterns map[types.Kind]string, zone *time.Location, ignoreNulls bool,
) (*JSONWriter, error) {
	times, err := NewTimeFormats(patterns, zone)
	return &JSONWriter{writer: jsonWriter{ignoreNulls: ignoreNulls, times: times, frame: &kernel.Frame{}}}, cmp.Or(err,
		CheckJSONKeys(record))
}

// Text returns a value as JSON, which is valid until the next call or the arena's Reset.
func (w *JSONWriter) Text(a *vector.Arena, t types.Type, v types.Value) ([]byte, error) {
	w.writer.frame.Arena = a
	before := a.TextBytes()
	out, err := w.writer.value(w.kept[:0], t, v)
	if err == nil && a.TextBytes() == before {
		w.kept = out
	}
	return out, err
}
