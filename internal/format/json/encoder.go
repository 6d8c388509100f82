package json

import (
	"github.com/dovetail/dovetail/internal/expr/textcodec"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

type encoder struct {
	fields      []types.Field
	keys        [][]byte // each with its colon
	values      *textcodec.JSONWriter
	ignoreNulls bool
}

// NewEncoder returns an encoder that spells values as Spark does.
func (Format) NewEncoder(o *textfile.Options, fields []types.Field) (textfile.Encoder, error) {
	zone, err := o.Location()
	if err != nil {
		return nil, err
	}
	e := &encoder{fields: fields, ignoreNulls: o.IgnoreNullFields}
	for _, field := range fields {
		e.keys = append(e.keys, append(jsontext.AppendQuoted(nil, field.Name, false), ':'))
	}
	e.values, err = textcodec.NewJSONWriter(types.StructOf(fields...), o.Patterns(), zone, o.IgnoreNullFields)
	return e, err
}

// AppendHeader implements textfile.Encoder.
func (*encoder) AppendHeader(dst []byte) []byte { return dst }

// AppendRecord implements textfile.Encoder.
func (e *encoder) AppendRecord(a *vector.Arena, dst []byte, row []types.Value) ([]byte, error) {
	dst = append(dst, '{')
	first := len(dst)
	for i, v := range row {
		if v.Null && e.ignoreNulls {
			continue
		}
		text, err := e.values.Text(a, e.fields[i].Type, v)
		if err != nil {
			return nil, err
		}
		if len(dst) > first {
			dst = append(dst, ',')
		}
		dst = append(append(dst, e.keys[i]...), text...)
	}
	return append(dst, '}'), nil
}
