package parquet

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A layout is a type and one of the ways to store it.
type layout struct {
	node parquettest.Node
	t    types.Type
	// occurrence returns a random value that is not NULL, as Shred takes it and as it should be read.
	occurrence func(*rand.Rand) (any, types.Value)
}

func (l layout) as(repetition format.FieldRepetitionType) layout {
	l.node = l.node.As(repetition)
	return l
}

// value is occurrence, or NULL if the node is optional.
func (l layout) value(r *rand.Rand) (any, types.Value) {
	if l.node.Element.RepetitionType.V == format.Optional && r.IntN(5) == 0 {
		return nil, types.Value{Null: true}
	}
	return l.occurrence(r)
}

// randomLayout returns an optional or required layout, or if bare is set, perhaps a repeated field with no annotation.
func randomLayout(r *rand.Rand, name string, depth int, bare bool) layout {
	if bare && depth > 0 && r.IntN(6) == 0 {
		return repeating(randomLayout(r, name, depth-1, false))
	}
	var l layout
	switch kind := r.IntN(3); {
	case depth == 0:
		s := samples()[r.IntN(len(samples()))]
		s.element.Name = name
		l = layout{node: parquettest.Node{Element: s.element}, t: physicalType(s.element.Type.V)}
		l.occurrence = func(r *rand.Rand) (any, types.Value) {
			stored := s.value(r)
			return stored, valuesOf([]any{stored})[0]
		}
	case kind == 0:
		l = randomStruct(r, name, 1+r.IntN(3), depth)
	case kind == 1:
		l = randomList(r, name, depth)
	default:
		l = randomMap(r, name, depth)
	}
	return l.as([]format.FieldRepetitionType{format.Required, format.Optional, format.Optional}[r.IntN(3)])
}

func randomStruct(r *rand.Rand, name string, fields, depth int) layout {
	var parts []layout
	for i := range fields {
		parts = append(parts, randomLayout(r, fmt.Sprint("f", i), r.IntN(depth), true))
	}
	return grouping(name, parts...)
}

func randomList(r *rand.Rand, name string, depth int) layout {
	var repeated layout
	switch r.IntN(8) {
	case 0: // The repeated field is the element if it is no group,
		repeated = repeating(randomLayout(r, "item", 0, false))
	case 1: // or has several fields,
		repeated = repeating(randomStruct(r, "item", 2, depth))
	case 2: // or has the name that Avro gave it,
		repeated = repeating(randomLayout(r, "array", depth-1, false))
	case 3: // or has a field that is repeated,
		repeated = repeating(grouping("list", repeating(randomLayout(r, "item", depth-1, false))))
	case 4: // or has the name that Thrift gave it.
		repeated = repeating(randomStruct(r, name+"_tuple", 1, depth))
	default:
		repeated = repeating(wrapping([]string{"list", "bag"}[r.IntN(2)], nil, randomLayout(r, "element", depth-1, false)))
	}
	return wrapping(name, &format.ListType{}, repeated)
}

func randomMap(r *rand.Rand, name string, depth int) layout {
	key, value := randomLayout(r, "k", r.IntN(depth)/2, false).as(format.Required), randomLayout(r, "v", depth-1, false)
	entries := repeating(grouping("map", key, value))
	l := wrapping(name, &format.MapType{}, entries)
	if r.IntN(2) == 0 {
		l.node.Element.LogicalType.Value = nil
		l.node.Element.ConvertedType.Set(deprecated.MapKeyValue)
	}
	l.t = types.MapOf(key.t, value.t, true)
	l.occurrence = func(r *rand.Rand) (any, types.Value) {
		stored, array := entries.occurrence(r)
		var parts []types.Value
		for _, entry := range nested.All(entries.t, array.Str) {
			for _, part := range nested.All(entries.t.Fields[0].Type, entry.Str) {
				parts = append(parts, part)
			}
		}
		return []any{stored}, nested.Of(l.t, parts...)
	}
	return l
}

func grouping(name string, parts ...layout) layout {
	var nodes []parquettest.Node
	var fields []types.Field
	for _, part := range parts {
		nodes, fields = append(nodes, part.node), append(fields, types.Field{Name: part.node.Element.Name, Type: part.t})
	}
	t := types.StructOf(fields...)
	return layout{parquettest.Group(name, nil, nodes...), t, func(r *rand.Rand) (any, types.Value) {
		stored, values := make([]any, len(parts)), make([]types.Value, len(parts))
		for i, part := range parts {
			stored[i], values[i] = part.value(r)
		}
		return stored, nested.Of(t, values...)
	}}
}

// wrapping returns a group that stands for its only field.
func wrapping(name string, annotation format.LogicalTypeValue, inner layout) layout {
	return layout{parquettest.Group(name, annotation, inner.node), inner.t, func(r *rand.Rand) (any, types.Value) {
		stored, value := inner.value(r)
		return []any{stored}, value
	}}
}

func repeating(element layout) layout {
	t := types.ArrayOf(element.t, true)
	return layout{element.node.As(format.Repeated), t, func(r *rand.Rand) (any, types.Value) {
		n := []int{0, 1, 1, 2, 3, 9}[r.IntN(6)]
		stored, values := make([]any, n), make([]types.Value, n)
		for i := range n {
			stored[i], values[i] = element.occurrence(r)
		}
		return stored, nested.Of(t, values...)
	}}
}

// file returns two row groups of n random rows each, in pages of random sizes and encodings, and their values.
func (l layout) file(r *rand.Rand, n int) (spec parquettest.File, want []types.Value) {
	spec = parquettest.File{
		V2: r.IntN(2) == 0, CRC: r.IntN(2) == 0,
		Codec: []format.CompressionCodec{format.Uncompressed, format.Snappy}[r.IntN(2)],
	}
	for range 2 {
		rows, values := make([]any, n), make([]types.Value, n)
		for i := range rows {
			rows[i], values[i] = l.value(r)
		}
		chunks := parquettest.Shred(l.node, rows...)
		for i := range chunks {
			c := &chunks[i]
			layouts := samples()[slices.IndexFunc(samples(), func(s sample) bool {
				return s.element.Type == c.Element.Type
			})].layouts()
			c.Encodings, c.PageRows = layouts[r.IntN(len(layouts))], []int{0, 3, 50, 1500}[r.IntN(4)]
		}
		spec.Groups, want = append(spec.Groups, chunks), append(want, values...)
	}
	return spec, want
}
