package textcodec

import (
	"cmp"
	"encoding/base64"
	"strconv"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// CheckJSONKeys refuses a type with a map whose keys JSON cannot spell.
func CheckJSONKeys(t types.Type) (err error) {
	if t.Kind == types.Map && t.Fields[0].Type.IsNested() {
		return sqlerr.Unsupported("JSON of a map whose keys are arrays or structs")
	}
	for _, field := range t.Fields {
		err = cmp.Or(err, CheckJSONKeys(field.Type))
	}
	return err
}

type jsonWriter struct {
	ignoreNulls bool
	times       *TimeFormats
	frame       *kernel.Frame
	scratch     []byte
}

// ToJSON returns the kernel that spells values of a nested type.
func ToJSON(t types.Type, options Options) (kernel.Func, error) {
	times, err := NewTimeFormats(options.Patterns, options.zone)
	if err != nil {
		return nil, err
	}
	w := &jsonWriter{ignoreNulls: options.ignoreNulls, times: times}
	return func(f *kernel.Frame) (*vector.Vector, error) {
		w.frame = f
		values := kernel.OperandOf[string](f.Args[0])
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
			return w.value(dst, t, types.Value{Str: values.At(row)})
		})
	}, nil
}

func (w *jsonWriter) value(dst []byte, t types.Type, v types.Value) (_ []byte, err error) {
	const widestScalar = 64
	if dst, err = w.frame.Grow(dst, widestScalar); err != nil {
		return nil, err
	}
	switch {
	case v.Null:
		return append(dst, "null"...), nil
	case t.IsNested():
		return w.nested(dst, t, v.Str)
	case t.IsFloating():
		return appendJSONFloat(dst, v.Float, kernel.BitWidth(t)), nil
	case t.Kind == types.Decimal:
		return expr.AppendJavaDecimal(dst, t, v), nil
	case t.IsIntegral() || t.Kind == types.Boolean:
		return expr.AppendText(dst, t, v, expr.Env{}), nil
	case t.Kind == types.String:
		return w.quoted(dst, v.Str)
	case t.Kind == types.Binary:
		if dst, err = w.frame.Grow(dst, 2*len(v.Str)+widestScalar); err != nil {
			return nil, err
		}
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), vector.AsBytes(v.Str)), '"'), nil
	case t.IsDatetime():
		w.scratch, err = w.times.Append(w.scratch[:0], t.Kind, v.Int)
	default:
		w.scratch = expr.AppendText(w.scratch[:0], t, v, expr.Env{})
	}
	if err != nil {
		return nil, err
	}
	return w.quoted(dst, vector.AsString(w.scratch))
}

func (w *jsonWriter) quoted(dst []byte, text string) ([]byte, error) {
	dst, err := w.frame.Grow(dst, jsontext.MaxQuotedGrowth*len(text)+8)
	if err != nil {
		return nil, err
	}
	return jsontext.AppendQuoted(dst, text, false), nil
}

func (w *jsonWriter) nested(dst []byte, t types.Type, value string) (_ []byte, err error) {
	brackets := "{}"
	if t.Kind == types.Array {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for i, part := range nested.All(t, value) {
		switch field := t.Fields[i]; {
		case t.Kind == types.Array:
			dst, err = w.value(WithJSONComma(dst), field.Type, part)
		case t.Kind == types.Map && i == 0:
			dst, err = w.quoted(WithJSONComma(dst), w.key(field.Type, part))
		case t.Kind == types.Map:
			dst, err = w.value(append(dst, ':'), field.Type, part)
		case !part.Null || !w.ignoreNulls:
			if dst, err = w.quoted(WithJSONComma(dst), field.Name); err == nil {
				dst, err = w.value(append(dst, ':'), field.Type, part)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return append(dst, brackets[1]), nil
}

// key spells a map's key. Spark gives that of a time or an interval as the number that it holds.
func (w *jsonWriter) key(t types.Type, v types.Value) string {
	switch {
	case t.IsVariableWidth():
		return v.Str
	case t.IsDatetime() || t.IsInterval():
		w.scratch = strconv.AppendInt(w.scratch[:0], v.Int, 10)
	default:
		w.scratch = expr.AppendJavaText(w.scratch[:0], t, v)
	}
	return vector.AsString(w.scratch)
}
