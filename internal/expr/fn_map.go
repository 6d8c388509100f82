package expr

import (
	"cmp"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func mapFunctions(d Dialect) []function {
	return []function{
		{
			name: "map", doc: "map(key, value, ...) is the map of the keys to the values.",
			params: []param{anyParam}, optional: 1, variadic: true, resolve: d.resolveMap, nullable: neverNull, fails: mayFail,
			kernel: fixed(func(f *frame) (*vector.Vector, error) { return withArguments(f, eachMap) }),
		},
		{
			name: "map_from_arrays", doc: "map_from_arrays(keys, values) is the map of the elements at each index.",
			params: []param{arrayParam, arrayParam}, fails: mayFail, kernel: onParts(mapFromArrays),
			resolve: func(args []*Expr) (types.Type, error) { return newMapType(element(args[0]).Type, element(args[1])) },
		},
		{
			name: "map_from_entries", doc: "map_from_entries(array) is the map of structs that are each a key and a value.",
			params: []param{arrayParam}, fails: mayFail, kernel: onParts(mapFromEntries),
			addsNullsIf: func(args []*Expr) bool { return element(args[0]).Nullable },
			resolve: func(args []*Expr) (types.Type, error) {
				if entry := element(args[0]).Type; entry.Kind == types.Struct && len(entry.Fields) == 2 {
					return newMapType(entry.Fields[0].Type, entry.Fields[1])
				}
				return types.Type{}, wrongArgument("map_from_entries", 0, "an ARRAY of structs of two fields", args[0])
			},
		},
		{
			name: "map_concat", doc: "map_concat(map, ...) is the entries of all the maps, which must share no key.",
			params: []param{mapParam}, optional: 1, variadic: true, fails: mayFail, kernel: onParts(concatMaps),
			resolve: func(args []*Expr) (types.Type, error) {
				if len(args) == 0 {
					return types.MapOf(types.Of(types.String), types.Of(types.String), true), nil
				}
				return d.unify("map_concat", args)
			},
		},
		mapHalf("map_keys", "map_keys(map) is the array of the keys.", 0),
		mapHalf("map_values", "map_values(map) is the array of the values.", 1),
		{
			name: "map_entries", doc: "map_entries(map) is the array of a struct of each key and value.",
			params: []param{mapParam}, kernel: onParts(mapEntries),
			resolve: func(args []*Expr) (types.Type, error) {
				return types.ArrayOf(types.StructOf(args[0].Type.Fields...), false), nil
			},
		},
	}
}

func newMapType(key types.Type, value types.Field) (types.Type, error) {
	if key.HoldsMap() {
		return key, sqlerr.DatatypeMismatchInvalidMapKeyType.New("the key of a map cannot hold a map, as %s does", key.SQL())
	}
	return types.MapOf(key, value.Type, value.Nullable), nil
}

func (d Dialect) resolveMap(args []*Expr) (types.Type, error) {
	if len(args)%2 != 0 {
		return types.Type{}, sqlerr.WrongNumArgsWithoutSuggestion.New("`map` takes pairs of a key and a value")
	}
	var halves [2][]*Expr
	for i, arg := range args {
		halves[i%2] = append(halves[i%2], arg)
	}
	key, keyErr := d.unify("map", halves[0])
	value, valueErr := d.unify("map", halves[1])
	if err := cmp.Or(keyErr, valueErr); err != nil {
		return key, err
	}
	for i := range args {
		args[i] = halves[i%2][i/2]
	}
	return newMapType(key, types.Field{Type: value, Nullable: anyNullable(halves[1])})
}

// eachMap is eachList for a function whose keys may be NULL or repeat, which are errors.
func eachMap(f *frame, fn func(out []string, row int) ([]string, error)) (*vector.Vector, error) {
	t := f.typ.Fields[0].Type
	keys, err := f.newPartSet(orderingOf(t), f.longParts/2)
	if err != nil {
		return nil, err
	}
	return eachList(f, func(out []string, row int) ([]string, error) {
		out, err := fn(out, row)
		keys.reset()
		for i := 0; i < len(out) && err == nil; i += 2 {
			switch {
			case out[i] == nullPart:
				err = sqlerr.NullMapKey.New("the key of a map cannot be NULL")
			case !keys.add(out[i]):
				err = sqlerr.DuplicatedMapKey.New("a map cannot have the key %s twice", valueSQL(t, nested.PartValue(t, out[i]), Env{}))
			case t.IsFloating():
				out[i] = keys.key(out[i])
			}
		}
		return out, err
	})
}

func mapFromArrays(f *frame) (*vector.Vector, error) {
	lists := allPartsOf(f.args)
	return eachMap(f, func(out []string, row int) ([]string, error) {
		keys, values := lists[0].at(row), lists[1].at(row)
		if len(keys) != len(values) {
			return nil, sqlerr.MapKeyValueDiffSizes.New("`map_from_arrays` has %d keys and %d values", len(keys), len(values))
		}
		for i, key := range keys {
			out = append(out, key, values[i])
		}
		return out, nil
	})
}

func mapFromEntries(f *frame) (*vector.Vector, error) {
	if err := f.expectParts(f.longParts); err != nil { // Each entry becomes two.
		return nil, err
	}
	lists := partsOf(f.args[0])
	return eachMap(f, func(out []string, row int) ([]string, error) {
		for _, entry := range lists.at(row) {
			if entry == nullPart {
				return nil, errNull
			}
			out = nested.AppendParts(out, f.typ.Fields, entry[1:])
		}
		return out, nil
	})
}

func concatMaps(f *frame) (*vector.Vector, error) {
	maps := allPartsOf(f.args)
	return eachMap(f, func(out []string, row int) ([]string, error) {
		for _, m := range maps {
			out = append(out, m.at(row)...)
		}
		return out, nil
	})
}

// mapHalf returns the function for the array of one part of each entry.
func mapHalf(name, doc string, part int) function {
	return function{
		name: name, doc: doc, params: []param{{types.Map, types.Null}},
		resolve: func(args []*Expr) (types.Type, error) {
			if args[0].Type.Kind == types.Null {
				args[0] = Coerce(args[0], types.MapOf(args[0].Type, args[0].Type, true))
			}
			return types.ArrayOf(args[0].Type.Fields[part].Type, true), nil
		},
		kernel: onParts(func(f *frame) (*vector.Vector, error) {
			maps := partsOf(f.args[0])
			return eachList(f, func(out []string, row int) ([]string, error) {
				for entry := range slices.Chunk(maps.at(row), 2) {
					out = append(out, entry[part])
				}
				return out, nil
			})
		}),
	}
}

func mapEntries(f *frame) (*vector.Vector, error) {
	maps := partsOf(f.args[0])
	return eachList(f, func(out []string, row int) ([]string, error) {
		parts := maps.at(row)
		out = slices.Grow(out, len(parts)/2*3+1)
		for entry := range slices.Chunk(parts, 2) {
			out = append(out, structStart, entry[0], entry[1])
		}
		return out, nil
	})
}
