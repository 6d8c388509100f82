package csv

import (
	"github.com/dovetail/dovetail/internal/expr/textcodec"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/spark/csvtext"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

type encoder struct {
	*csvtext.Writer
	header  bool
	fields  []types.Field
	times   *textcodec.TimeFormats
	scratch []byte
}

// NewEncoder returns an encoder that spells values as Spark does.
func (Format) NewEncoder(o *textfile.Options, fields []types.Field) (textfile.Encoder, error) {
	if err := CheckFields(fields); err != nil {
		return nil, err
	}
	zone, err := o.Location()
	if err != nil {
		return nil, err
	}
	e := &encoder{Writer: csvtext.NewWriter(o.Syntax, o.LineEnds()[0]), header: o.Header, fields: fields}
	e.times, err = textcodec.NewTimeFormats(o.Patterns(), zone)
	return e, err
}

// AppendHeader implements textfile.Encoder.
func (e *encoder) AppendHeader(dst []byte) []byte {
	for i := 0; e.header && i < len(e.fields); i++ {
		dst = e.AppendCell(e.separated(dst, i), e.fields[i].Name, i)
	}
	return dst
}

func (e *encoder) separated(dst []byte, column int) []byte {
	if column == 0 {
		return dst
	}
	return append(dst, e.Separator...)
}

// AppendRecord implements textfile.Encoder.
func (e *encoder) AppendRecord(_ *vector.Arena, dst []byte, row []types.Value) (_ []byte, err error) {
	for i, v := range row {
		dst = e.separated(dst, i)
		switch {
		case v.Null:
			dst = e.AppendNull(dst, i)
		case e.fields[i].Type.Kind == types.String:
			dst = e.AppendCell(dst, v.Str, i)
		default:
			if e.scratch, err = textcodec.AppendCSVText(e.scratch[:0], e.fields[i].Type, v, e.times); err != nil {
				return nil, err
			}
			dst = e.AppendCell(dst, vector.AsString(e.scratch), i)
		}
	}
	return dst, nil
}
