package json

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/expr/textcodec"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

type decoder struct {
	records
	fields  []types.Field
	readers []*textcodec.JSONReader // for each field that is read
}

// NewDecoder returns a decoder of some of the format's fields.
func (Format) NewDecoder(f *textfile.Spec, fields []int) (textfile.Decoder, error) {
	zone, err := f.Location()
	if err != nil {
		return nil, err
	}
	d := &decoder{
		records: records{Options: &f.Options, slots: map[string]int{}},
		fields:  f.Fields,
		readers: make([]*textcodec.JSONReader, len(f.Fields)),
	}
	for _, field := range slices.Compact(slices.Sorted(slices.Values(fields))) {
		if field == f.CorruptField() {
			continue
		}
		d.slots[f.Fields[field].Name] = len(d.slots)
		// Inference takes "" for NULL, so by default it must not fail a read.
		d.readers[field], err = textcodec.NewJSONReader(f.Fields[field].Type, f.Patterns(), zone, !f.Has("mode"))
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

// Column implements textfile.Decoder.
func (d *decoder) Column(b *textfile.Batch, field int) (*vector.Vector, error) {
	t := d.fields[field].Type
	values, nulls := d.column(b, d.slots[d.fields[field].Name])
	switch t.Kind {
	case types.String:
		return d.texts(b, values, nulls)
	case types.Long, types.Double:
		if out := numbers(b.Arena, t, values, nulls); out != nil {
			return out, nil
		}
	default:
	}
	parts := b.Arena.Strings(b.Len)
	for row, v := range values {
		if nulls[row] {
			continue
		}
		part, fits, err := d.readers[field].Part(b.Arena, jsontext.Value(v))
		parts[row] = part
		if err == nil && !fits {
			err = b.Reject(row, placeOf(b, v), "%.80s is not a value of `%s`, which is %s", v, d.fields[field].Name, t.SQL())
		}
		if err != nil {
			return nil, err
		}
	}
	return nested.Decode(b.Arena, t, parts)
}

// texts returns the characters of strings, and other values as they are written.
func (d *decoder) texts(b *textfile.Batch, values []string, nulls []bool) (*vector.Vector, error) {
	texts := b.Arena.Strings(b.Len)
	for row, v := range values {
		switch {
		case nulls[row]:
		case v[0] != '"' && v[0] != '\'':
			texts[row] = v
		case strings.IndexByte(v, '\\') < 0:
			texts[row] = v[1 : len(v)-1]
		default:
			room, err := b.Arena.Bytes(len(v))
			if err != nil {
				return nil, err
			}
			texts[row] = vector.AsString(jsontext.Value(v).AppendText(room[:0]))
		}
	}
	var err error
	if d.Mode != textfile.FailFast {
		err = textfile.RepairText(b.Arena, texts)
	}
	return vector.Wrap(b.Arena, types.Of(types.String), texts, vector.NilIfNone(nulls)), err
}

// numbers is the short way for a BIGINT or a DOUBLE. It returns nil unless every value is plainly one.
func numbers(a *vector.Arena, t types.Type, values []string, nulls []bool) *vector.Vector {
	out := vector.New(a, t, len(values))
	integers := vector.Values[int64](out)
	reals := vector.Values[float64](out)
	for row, v := range values {
		var err error
		switch {
		case nulls[row]:
			integers[row] = 0
		case t.Kind == types.Long:
			integers[row], err = strconv.ParseInt(v, 10, 64)
		default:
			reals[row], err = strconv.ParseFloat(v, 64)
		}
		if err != nil {
			return nil
		}
	}
	out.Nulls = vector.NilIfNone(nulls)
	return out
}
