// Package jsonfn is the functions that read and write JSON. Text that is no JSON gives NULL.
package jsonfn

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/expr/textcodec"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// jsonMember is the unlisted function behind each column of json_tuple.
const jsonMember = "json_member"

// Functions returns the family's entries.
func Functions() []expr.Function {
	ofText := func(name, doc string, arity int, result types.Type, k expr.Maker) expr.Function {
		return expr.Function{
			Name:      name,
			Doc:       doc,
			Params:    slices.Repeat([]expr.Param{expr.AnyParam}, arity),
			AddsNulls: true,
			Kernel:    k,
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				return result, define.RequireStrings(name, args)
			},
		}
	}
	text := types.Of(types.String)
	return []expr.Function{
		ofText("get_json_object", "get_json_object(json, path) is the text at a path such as '$.a[0].b' or '$.a[*].b'.",
			2, text, define.Stateful(newJSONPathKernel)),
		ofText(jsonMember, "", 2, text, expr.FixedKernel(jsonMemberKernel)),
		ofText("json_array_length", "json_array_length(json) is the number of elements of an array.", 1,
			types.Of(types.Int), expr.Lift1(jsonArrayLength)),
		ofText("json_object_keys", "json_object_keys(json) is the names in an object.", 1, types.ArrayOf(text, true),
			define.Expanding(1, appendJSONKeys)),
		fromJSONFunction(), toJSONFunction(), schemaOfJSONFunction(),
	}
}

// jsonOf returns the value of a text, or ErrNull unless it is of the kind.
func jsonOf(text string, kind jsontext.Kind) (jsontext.Value, error) {
	v, ok := jsontext.First(text, false)
	if !ok || v.Kind() != kind {
		return "", kernel.ErrNull
	}
	return v, nil
}

func jsonArrayLength(text string) (n int32, err error) {
	array, err := jsonOf(text, jsontext.Array)
	if err != nil {
		return 0, err
	}
	for range array.Elements() {
		n++
	}
	return n, nil
}

func appendJSONKeys(dst []byte, text string) ([]byte, error) {
	object, err := jsonOf(text, jsontext.Object)
	if err != nil {
		return nil, err
	}
	for name := range object.Members() {
		dst = nested.AppendString(append(dst, nested.Present), name.Text())
	}
	return append(dst, nested.End), nil
}

func jsonMemberKernel(f *kernel.Frame) (*vector.Vector, error) {
	text := kernel.OperandOf[string](f.Args[0])
	wanted := kernel.OperandOf[string](f.Args[1])
	return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
		object, err := jsonOf(text.At(row), jsontext.Object)
		if err != nil {
			return nil, err
		}
		var found jsontext.Value
		for name, value := range object.Members() {
			if name.Text() == wanted.At(row) && value.Kind() != jsontext.Null {
				found = value
			}
		}
		if found == "" {
			return nil, kernel.ErrNull
		}
		if dst, err = f.Grow(dst, textcodec.MaxJSONCopySize(found)); err != nil {
			return nil, err
		}
		return textcodec.AppendJSONText(dst, found), nil
	})
}
