package expr

import (
	"math"
	"slices"
	"strconv"

	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// jsonMember is the unlisted function behind each column of json_tuple.
const jsonMember = "json_member"

// jsonFunctions take JSON text apart. Text that is no JSON gives NULL.
func jsonFunctions() []function {
	ofText := func(name, doc string, arity int, result types.Type, k maker) function {
		return function{
			name: name, doc: doc, params: slices.Repeat([]param{anyParam}, arity), addsNulls: true, kernel: k,
			resolve: func(args []*Expr) (types.Type, error) { return result, requireStrings(name, args) },
		}
	}
	text := types.Of(types.String)
	return []function{
		ofText("get_json_object", "get_json_object(json, path) is the text at a path such as '$.a[0].b' or '$.a[*].b'.", 2, text, stateful(newJSONPathKernel)),
		ofText(jsonMember, "", 2, text, fixed(jsonMemberKernel)),
		ofText("json_array_length", "json_array_length(json) is the number of elements of an array.", 1, types.Of(types.Int), lift1(jsonArrayLength)),
		ofText("json_object_keys", "json_object_keys(json) is the names in an object.", 1, types.ArrayOf(text, true), eachExpanded(1, appendJSONKeys)),
		fromJSONFunction(), toJSONFunction(), schemaOfJSONFunction(),
	}
}

// requireStrings is for arguments that Spark does not cast.
func requireStrings(name string, args []*Expr) error {
	for i, arg := range args {
		if arg.Type.Kind != types.String && arg.Type.Kind != types.Null {
			return wrongArgument(name, i, "STRING", arg)
		}
		args[i] = Coerce(arg, types.Of(types.String))
	}
	return nil
}

// jsonOf returns the value of a text, or errNull unless it is of the kind.
func jsonOf(text string, kind jsontext.Kind) (jsontext.Value, error) {
	v, ok := jsontext.First(text, false)
	if !ok || v.Kind() != kind {
		return "", errNull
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

func jsonMemberKernel(f *frame) (*vector.Vector, error) {
	text, wanted := operandOf[string](f.args[0]), operandOf[string](f.args[1])
	return eachText(f, func(dst []byte, row int) ([]byte, error) {
		object, err := jsonOf(text.at(row), jsontext.Object)
		if err != nil {
			return nil, err
		}
		var found jsontext.Value
		for name, value := range object.Members() {
			if name.Text() == wanted.at(row) && value.Kind() != jsontext.Null {
				found = value
			}
		}
		if found == "" {
			return nil, errNull
		}
		if dst, err = f.grow(dst, copiedSize(found)); err != nil {
			return nil, err
		}
		return appendJSONText(dst, found), nil
	})
}

// copiedSize bounds what appendJSONCopy appends. The worst is 1e6, which becomes 1000000.0.
func copiedSize(v jsontext.Value) int { return 3*len(v) + 8 }

// appendJSONText appends the characters of a string, or any other value as JSON.
func appendJSONText(dst []byte, v jsontext.Value) []byte {
	if v.Kind() == jsontext.String {
		return v.AppendText(dst)
	}
	return appendJSONCopy(dst, v)
}

// appendJSONCopy appends a value as Spark writes it again: without blanks, and with its own spelling of strings and numbers.
func appendJSONCopy(dst []byte, v jsontext.Value) []byte {
	switch v.Kind() {
	case jsontext.Object:
		dst = append(dst, '{')
		for name, value := range v.Members() {
			dst = appendJSONCopy(append(appendJSONCopy(separated(dst), name), ':'), value)
		}
		return append(dst, '}')
	case jsontext.Array:
		dst = append(dst, '[')
		for element := range v.Elements() {
			dst = appendJSONCopy(separated(dst), element)
		}
		return append(dst, ']')
	case jsontext.String:
		return jsontext.AppendQuoted(dst, v.Text(), true)
	case jsontext.Real:
		x, _ := strconv.ParseFloat(string(v), 64) // One that is too large is infinite.
		return appendJSONFloat(dst, x, 64)
	default:
		if v == "-0" {
			v = "0"
		}
		return append(dst, v...)
	}
}

func appendJSONFloat(dst []byte, x float64, bitSize int) []byte {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return append(appendJavaFloat(append(dst, '"'), x, bitSize), '"')
	}
	return appendJavaFloat(dst, x, bitSize)
}

// separated returns JSON text with the comma that one more item needs.
func separated(dst []byte) []byte {
	if last := len(dst) - 1; last >= 0 && dst[last] != '[' && dst[last] != '{' {
		return append(dst, ',')
	}
	return dst
}
