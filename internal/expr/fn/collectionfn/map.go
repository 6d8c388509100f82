package collectionfn

import (
	"cmp"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func mapFunctions() []expr.Function {
	return []expr.Function{
		{
			Name:     "map",
			Doc:      "map(key, value, ...) is the map of the keys to the values.",
			Params:   []expr.Param{expr.AnyParam},
			Optional: 1,
			Variadic: true,
			Resolve:  resolveMap,
			Nullable: expr.NeverNull,
			Fails:    expr.MayFail,
			Kernel: expr.FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
				return kernel.WithArguments(f, define.EachMap)
			}),
		},
		{
			Name:   "map_from_arrays",
			Doc:    "map_from_arrays(keys, values) is the map of the elements at each index.",
			Params: []expr.Param{expr.ArrayParam, expr.ArrayParam},
			Fails:  expr.MayFail,
			Kernel: expr.OnParts(mapFromArrays),
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				return newMapType(expr.ElementOf(args[0]).Type, expr.ElementOf(args[1]))
			},
		},
		{
			Name:        "map_from_entries",
			Doc:         "map_from_entries(array) is the map of structs that are each a key and a value.",
			Params:      []expr.Param{expr.ArrayParam},
			Fails:       expr.MayFail,
			Kernel:      expr.OnParts(mapFromEntries),
			AddsNullsIf: func(args []*expr.Expr) bool { return expr.ElementOf(args[0]).Nullable },
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				if entry := expr.ElementOf(args[0]).Type; entry.Kind == types.Struct && len(entry.Fields) == 2 {
					return newMapType(entry.Fields[0].Type, entry.Fields[1])
				}
				return types.Type{}, expr.WrongArgument("map_from_entries", 0, "an ARRAY of structs of two fields",
					args[0])
			},
		},
		{
			Name:     "map_concat",
			Doc:      "map_concat(map, ...) is the entries of all the maps, which must share no key.",
			Params:   []expr.Param{expr.MapParam},
			Optional: 1,
			Variadic: true,
			Fails:    expr.MayFail,
			Kernel:   expr.OnParts(concatMaps),
			Resolve: func(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
				if len(args) == 0 {
					return types.MapOf(types.Of(types.String), types.Of(types.String), true), nil
				}
				return d.Unify("map_concat", args)
			},
		},
		mapHalf("map_keys", "map_keys(map) is the array of the keys.", 0),
		mapHalf("map_values", "map_values(map) is the array of the values.", 1),
		{
			Name:   "map_entries",
			Doc:    "map_entries(map) is the array of a struct of each key and value.",
			Params: []expr.Param{expr.MapParam},
			Kernel: expr.OnParts(mapEntries),
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				return types.ArrayOf(types.StructOf(args[0].Type.Fields...), false), nil
			},
		},
	}
}

func newMapType(key types.Type, value types.Field) (types.Type, error) {
	if key.HoldsMap() {
		return key, sqlerr.DatatypeMismatchInvalidMapKeyType.New(
			"the key of a map cannot hold a map, as %s does", key.SQL())
	}
	return types.MapOf(key, value.Type, value.Nullable), nil
}

func resolveMap(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
	if len(args)%2 != 0 {
		return types.Type{}, sqlerr.WrongNumArgsWithoutSuggestion.New("`map` takes pairs of a key and a value")
	}
	var halves [2][]*expr.Expr
	for i, arg := range args {
		halves[i%2] = append(halves[i%2], arg)
	}
	key, keyErr := d.Unify("map", halves[0])
	value, valueErr := d.Unify("map", halves[1])
	if err := cmp.Or(keyErr, valueErr); err != nil {
		return key, err
	}
	for i := range args {
		args[i] = halves[i%2][i/2]
	}
	return newMapType(key, types.Field{Type: value, Nullable: expr.AnyNullable(halves[1])})
}

func mapFromArrays(f *kernel.Frame) (*vector.Vector, error) {
	lists := kernel.AllPartsOf(f.Args)
	return define.EachMap(f, func(out []string, row int) ([]string, error) {
		keys := lists[0].At(row)
		values := lists[1].At(row)
		if len(keys) != len(values) {
			return nil, sqlerr.MapKeyValueDiffSizes.New(
				"`map_from_arrays` has %d keys and %d values", len(keys), len(values))
		}
		for i, key := range keys {
			out = append(out, key, values[i])
		}
		return out, nil
	})
}

func mapFromEntries(f *kernel.Frame) (*vector.Vector, error) {
	if err := f.ExpectParts(f.LongParts); err != nil { // Each entry becomes two.
		return nil, err
	}
	lists := kernel.PartsOf(f.Args[0])
	return define.EachMap(f, func(out []string, row int) ([]string, error) {
		for _, entry := range lists.At(row) {
			if entry == kernel.NullPart {
				return nil, kernel.ErrNull
			}
			out = nested.AppendParts(out, f.Type.Fields, entry[1:])
		}
		return out, nil
	})
}

func concatMaps(f *kernel.Frame) (*vector.Vector, error) {
	maps := kernel.AllPartsOf(f.Args)
	return define.EachMap(f, func(out []string, row int) ([]string, error) {
		for _, m := range maps {
			out = append(out, m.At(row)...)
		}
		return out, nil
	})
}

// mapHalf returns the function for the array of one part of each entry.
func mapHalf(name, doc string, part int) expr.Function {
	return expr.Function{
		Name:   name,
		Doc:    doc,
		Params: []expr.Param{{types.Map, types.Null}},
		Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
			if args[0].Type.Kind == types.Null {
				args[0] = expr.Coerce(args[0], types.MapOf(args[0].Type, args[0].Type, true))
			}
			return types.ArrayOf(args[0].Type.Fields[part].Type, true), nil
		},
		Kernel: expr.OnParts(func(f *kernel.Frame) (*vector.Vector, error) {
			maps := kernel.PartsOf(f.Args[0])
			return kernel.EachList(f, func(out []string, row int) ([]string, error) {
				for entry := range slices.Chunk(maps.At(row), 2) {
					out = append(out, entry[part])
				}
				return out, nil
			})
		}),
	}
}

func mapEntries(f *kernel.Frame) (*vector.Vector, error) {
	maps := kernel.PartsOf(f.Args[0])
	return kernel.EachList(f, func(out []string, row int) ([]string, error) {
		parts := maps.At(row)
		out = slices.Grow(out, len(parts)/2*3+1)
		for entry := range slices.Chunk(parts, 2) {
			out = append(out, kernel.StructStart, entry[0], entry[1])
		}
		return out, nil
	})
}
