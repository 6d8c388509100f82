package expr

import (
	"cmp"
	"encoding/base64"
	"strconv"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func toJSONFunction() function {
	return function{
		name: "to_json", doc: "to_json(x[, options]) is a struct, an array or a map as JSON, without the fields that are NULL.",
		params: []param{anyParam, anyParam}, optional: 1, addsNulls: true, kernel: toJSONKernel,
		fails: func(e *Expr) bool { return len(e.Args) > 1 },
		resolve: func(args []*Expr) (types.Type, error) {
			if !args[0].Type.IsNested() {
				return types.Type{}, wrongArgument("to_json", 0, "a struct, an array or a map", args[0])
			}
			_, err := newJSONWriter(args, Env{})
			return types.Of(types.String), cmp.Or(checkJSONKeys(args[0].Type), err)
		},
	}
}

func checkJSONKeys(t types.Type) (err error) {
	if t.Kind == types.Map && t.Fields[0].Type.IsNested() {
		return sqlerr.Unsupported("JSON of a map whose keys are arrays or structs")
	}
	for _, field := range t.Fields {
		err = cmp.Or(err, checkJSONKeys(field.Type))
	}
	return err
}

type jsonWriter struct {
	ignoreNulls bool
	times       *TimeFormats
	frame       *frame
	scratch     []byte
}

func newJSONWriter(args []*Expr, env Env) (*jsonWriter, error) {
	options, err := jsonOptionsOf("to_json", args, 1, env)
	if err != nil {
		return nil, err
	}
	times, err := NewTimeFormats(options.patterns, options.zone)
	return &jsonWriter{ignoreNulls: options.ignoreNulls, times: times}, err
}

func toJSONKernel(e *Expr, env Env) (kernel, error) {
	w, err := newJSONWriter(e.Args, env)
	return func(f *frame) (*vector.Vector, error) {
		w.frame = f
		return eachText(f, func(dst []byte, row int) ([]byte, error) {
			return w.value(dst, e.Args[0].Type, types.Value{Str: operandOf[string](f.args[0]).at(row)})
		})
	}, err
}

func (w *jsonWriter) value(dst []byte, t types.Type, v types.Value) (_ []byte, err error) {
	const widestScalar = 64
	if dst, err = w.frame.grow(dst, widestScalar); err != nil {
		return nil, err
	}
	switch {
	case v.Null:
		return append(dst, "null"...), nil
	case t.IsNested():
		return w.nested(dst, t, v.Str)
	case t.IsFloating():
		return appendJSONFloat(dst, v.Float, bitWidth(t)), nil
	case t.Kind == types.Decimal:
		return appendJavaDecimal(dst, t, v), nil
	case t.IsIntegral() || t.Kind == types.Boolean:
		return AppendText(dst, t, v, Env{}), nil
	case t.Kind == types.String:
		return w.quoted(dst, v.Str)
	case t.Kind == types.Binary:
		if dst, err = w.frame.grow(dst, 2*len(v.Str)+widestScalar); err != nil {
			return nil, err
		}
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), vector.AsBytes(v.Str)), '"'), nil
	case t.IsDatetime():
		w.scratch, err = w.times.Append(w.scratch[:0], t.Kind, v.Int)
	default:
		w.scratch = AppendText(w.scratch[:0], t, v, Env{})
	}
	if err != nil {
		return nil, err
	}
	return w.quoted(dst, vector.AsString(w.scratch))
}

func (w *jsonWriter) quoted(dst []byte, text string) ([]byte, error) {
	dst, err := w.frame.grow(dst, jsontext.MaxQuotedGrowth*len(text)+8)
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
			dst, err = w.value(separated(dst), field.Type, part)
		case t.Kind == types.Map && i == 0:
			dst, err = w.quoted(separated(dst), w.key(field.Type, part))
		case t.Kind == types.Map:
			dst, err = w.value(append(dst, ':'), field.Type, part)
		case !part.Null || !w.ignoreNulls:
			if dst, err = w.quoted(separated(dst), field.Name); err == nil {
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
		w.scratch = AppendText(w.scratch[:0], t, v, Env{javaDecimals: true})
	}
	return vector.AsString(w.scratch)
}
