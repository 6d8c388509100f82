package nested

import (
	"iter"
	"strings"

	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Of returns the value of a nested type with the parts: its fields, its elements, or its keys and values in turn.
func Of(t types.Type, parts ...types.Value) types.Value {
	var data []byte
	for i, part := range parts {
		data = AppendPart(data, vector.FromValues(t.Fields[i%len(t.Fields)].Type, part), 0)
	}
	if t.Kind != types.Struct {
		data = append(data, End)
	}
	return types.Value{Str: string(data)}
}

// All undoes Of. It yields each part of a value with its index in t.Fields.
func All(t types.Type, value string) iter.Seq2[int, types.Value] {
	return func(yield func(int, types.Value) bool) {
		rest := value
		for i := 0; rest != "" && rest[0] != End; i = (i + 1) % len(t.Fields) {
			var part string
			part, rest = CutPart(&t.Fields[i].Type, rest)
			if !yield(i, PartValue(t.Fields[i].Type, part)) {
				return
			}
		}
	}
}

// PartValue returns the value of one part, which may share its text.
func PartValue(t types.Type, part string) types.Value {
	if part[0] == Null {
		return types.Value{Null: true}
	}
	value := part[1:]
	switch t.Layout() {
	case types.BoolLayout:
		return types.Value{Int: int64(value[0])}
	case types.Int32Layout:
		return types.Value{Int: int64(readInt32(value))}
	case types.Int64Layout:
		return types.Value{Int: readInt64(value)}
	case types.Int128Layout:
		return types.Value{Wide: readInt128(value)}
	case types.Float32Layout:
		return types.Value{Float: float64(readFloat32(value))}
	case types.Float64Layout:
		return types.Value{Float: readFloat64(value)}
	default:
		if t.IsNested() {
			return types.Value{Str: value}
		}
		return types.Value{Str: PartText(part)}
	}
}

// PartText returns the STRING or BINARY of a part that is not NULL.
func PartText(part string) string {
	if strings.IndexByte(part, escape) < 0 {
		return part[1 : len(part)-1]
	}
	return string(appendUnescaped(nil, part[1:]))
}
