package collectionfn

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func lambdaFunctions() []expr.Function {
	onArray := []expr.Param{expr.ArrayParam, expr.AnyParam}
	onMap := []expr.Param{expr.MapParam, expr.AnyParam}
	return []expr.Function{
		mappingEntries(expr.Function{
			Name:      "transform",
			Doc:       "transform(array, (x[, i]) -> y) is the array of y for each element x, whose index from 0 is i.",
			Params:    onArray,
			Signature: indexedSignature,
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				return types.ArrayOf(args[1].Type, args[1].Nullable), nil
			},
		}, replacingPart(0), withPart(0)),
		calling(expr.Function{
			Name:      "transform_keys",
			Doc:       "transform_keys(map, (key, value) -> new) is the map with new keys.",
			Params:    onMap,
			Signature: entrySignature,
			Fails:     expr.MayFail,
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				return newMapType(args[1].Type, expr.ValueOf(args[0]))
			},
		}, 1, transformKeys),
		mappingEntries(expr.Function{
			Name:      "transform_values",
			Doc:       "transform_values(map, (key, value) -> new) is the map with new values.",
			Params:    onMap,
			Signature: entrySignature,
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				return types.MapOf(expr.KeyOf(args[0]).Type, args[1].Type, args[1].Nullable), nil
			},
		}, replacingPart(1), withPart(1)),
		mappingEntries(expr.Function{
			Name:      "filter",
			Doc:       "filter(array, (x[, i]) -> condition) is the elements for which the condition is true.",
			Params:    onArray,
			Signature: indexedSignature,
			Resolve:   resolveFilter("filter"),
		}, filterEntries, entryIfTrue),
		mappingEntries(expr.Function{
			Name:      "map_filter",
			Doc:       "map_filter(map, (key, value) -> condition) is the entries for which the condition is true.",
			Params:    onMap,
			Signature: entrySignature,
			Resolve:   resolveFilter("map_filter"),
		}, filterEntries, entryIfTrue),
		quantifier("exists", "exists(array, x -> condition) is the OR of the condition for each element.", true),
		quantifier("forall", "forall(array, x -> condition) is the AND of the condition for each element.", false),
		calling(expr.Function{
			Name: "zip_with",
			Doc: "zip_with(a, b, (x, y) -> z) is the array of z for the elements at each index. " +
				"The shorter array is padded with NULLs.",
			Params:   []expr.Param{expr.ArrayParam, expr.ArrayParam, expr.AnyParam},
			Nullable: func(args []*expr.Expr) bool { return expr.AnyNullable(args[:2]) },
			Signature: func(_ expr.Dialect, args []*expr.Expr) (expr.Signature, error) {
				return expr.Signature{
					Parameters: []types.Field{orNull(expr.ElementOf(args[0])), orNull(expr.ElementOf(args[1]))},
				}, nil
			},
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				return types.ArrayOf(args[2].Type, args[2].Nullable), nil
			},
		}, 2, zipWith),
		calling(expr.Function{
			Name:      "map_zip_with",
			Doc:       "map_zip_with(a, b, (key, x, y) -> value) has a value for each key of either map.",
			Params:    []expr.Param{expr.MapParam, expr.MapParam, expr.AnyParam},
			Nullable:  func(args []*expr.Expr) bool { return expr.AnyNullable(args[:2]) },
			Signature: mapZipSignature,
			Resolve: func(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
				key := args[2].Args[1].Type
				args[0] = define.WithFirstPart(d, args[0], key)
				args[1] = define.WithFirstPart(d, args[1], key)
				return types.MapOf(key, args[2].Type, args[2].Nullable), nil
			},
		}, 2, mapZipWith),
		reduceFunction(),
		arraySortFunction(),
	}
}

// calling completes a function whose arguments are some inputs and then lambdas.
func calling(f expr.Function, inputs int, k expr.LambdaKernel) expr.Function {
	return callingWithState(f, inputs, func() expr.LambdaKernel { return expr.ExpectingParts(k) })
}

// callingInRounds is calling for a kernel that takes turns among the rows of a batch.
func callingInRounds(f expr.Function, inputs int, newKernel func() expr.LambdaKernel) expr.Function {
	f.InRounds = true
	return callingWithState(f, inputs, func() expr.LambdaKernel { return expr.ExpectingParts(newKernel()) })
}

func callingWithState(f expr.Function, inputs int, newKernel func() expr.LambdaKernel) expr.Function {
	f.Inputs = inputs
	f.WithLambdas = newKernel
	if f.Nullable == nil {
		f.Nullable = expr.FirstIsNullable
	}
	return f
}

func orNull(f types.Field) types.Field {
	f.Nullable = true
	return f
}

func entrySignature(_ expr.Dialect, args []*expr.Expr) (expr.Signature, error) {
	return expr.Signature{Parameters: args[0].Type.Fields}, nil
}

func indexedSignature(_ expr.Dialect, args []*expr.Expr) (expr.Signature, error) {
	return expr.Signature{
		Parameters: []types.Field{expr.ElementOf(args[0]), {Type: types.Of(types.Int)}},
		Optional:   1,
	}, nil
}

// returning makes the lambda at an index return type t, which it must already but for names, unless it returns a bare
// NULL.
func returning(name string, args []*expr.Expr, index int, t types.Type) error {
	body := args[index].Args[0]
	if body.Type.Kind != types.Null && !body.Type.NamedAs(t).Equal(t) {
		return expr.WrongArgument(name, index, "a function that returns "+t.SQL(), body)
	}
	args[index] = expr.Lambda(expr.Coerce(body, t), args[index].Args[1:]...)
	return nil
}

func resolveFilter(name string) expr.Resolver {
	return func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
		return args[0].Type, returning(name, args, 1, types.Of(types.Boolean))
	}
}

// callOnEntries calls a lambda for each entry of the first argument. The calls keep only the entries' parts.
func callOnEntries(f *kernel.Frame, l *expr.CompiledLambda) (c *kernel.Calls, results []string, err error) {
	width := len(f.Args[0].Type.Fields)
	if c, err = kernel.SpreadEntries(f, l.Arity() > width); err != nil {
		return nil, nil, err
	}
	results, err = l.Call(f.Arena, c.Rows, c.Args...)
	c.Args = c.Args[:width]
	return c, results, err
}

// replacingPart returns the kernel that replaces one part of each entry with the lambda's result.
func replacingPart(index int) expr.LambdaKernel {
	return func(f *kernel.Frame, lambdas []*expr.CompiledLambda) (*vector.Vector, error) {
		c, results, err := callOnEntries(f, lambdas[0])
		if err != nil {
			return nil, err
		}
		c.Args[index] = results
		return kernel.EachList(f, func(out []string, row int) ([]string, error) {
			return c.AppendEntries(out, row, c.Args...), nil
		})
	}
}

func transformKeys(f *kernel.Frame, lambdas []*expr.CompiledLambda) (*vector.Vector, error) {
	c, keys, err := callOnEntries(f, lambdas[0])
	if err != nil {
		return nil, err
	}
	return define.EachMap(f, func(out []string, row int) ([]string, error) {
		return c.AppendEntries(out, row, keys, c.Args[1]), nil
	})
}

func filterEntries(f *kernel.Frame, lambdas []*expr.CompiledLambda) (*vector.Vector, error) {
	c, results, err := callOnEntries(f, lambdas[0])
	if err != nil {
		return nil, err
	}
	return kernel.EachList(f, func(out []string, row int) ([]string, error) {
		for i := c.Offsets[row]; i < c.Offsets[row+1]; i++ {
			for part := 0; part < len(c.Args) && results[i] == kernel.TruePart; part++ {
				out = append(out, c.Args[part][i])
			}
		}
		return out, nil
	})
}

func zipWith(f *kernel.Frame, lambdas []*expr.CompiledLambda) (*vector.Vector, error) {
	f.KeepNulls(f.Args[1])
	c, err := kernel.NewCalls(f, 2, f.Args...)
	if err != nil {
		return nil, err
	}
	lists := kernel.AllPartsOf(f.Args)
	for row := range f.Rows {
		for side := 0; side < 2 && !f.IsNull(row); side++ {
			c.Args[side] = append(c.Args[side], lists[side].At(row)...)
			for range len(lists[1-side].At(row)) - len(lists[side].At(row)) {
				c.Args[side] = append(c.Args[side], kernel.NullPart)
			}
		}
		c.End(row)
	}
	results, err := lambdas[0].Call(f.Arena, c.Rows, c.Args...)
	if err != nil {
		return nil, err
	}
	return kernel.EachList(f, func(out []string, row int) ([]string, error) {
		return append(out, c.Of(row, results)...), nil
	})
}

func mapZipSignature(d expr.Dialect, args []*expr.Expr) (expr.Signature, error) {
	left := expr.KeyOf(args[0]).Type
	right := expr.KeyOf(args[1]).Type
	key, ok := d.CommonTypeBy(expr.WithoutStrings, left, right)
	if d == expr.Legacy {
		key, ok = d.CommonType(left, right)
	}
	if !ok {
		return expr.Signature{}, sqlerr.DatatypeMismatchMapZipWithDiffTypes.New(
			"`map_zip_with` cannot match the keys of %s and %s; add a CAST", args[0].Type.SQL(), args[1].Type.SQL())
	}
	return expr.Signature{
		Parameters: []types.Field{{Type: key}, orNull(expr.ValueOf(args[0])), orNull(expr.ValueOf(args[1]))},
	}, nil
}

func mapZipWith(f *kernel.Frame, lambdas []*expr.CompiledLambda) (*vector.Vector, error) {
	f.KeepNulls(f.Args[1])
	c, err := kernel.NewCalls(f, 3, f.Args...)
	if err != nil {
		return nil, err
	}
	keys, err := f.NewPartSet(kernel.OrderingOf(f.Type.Fields[0].Type), f.LongParts/2)
	if err != nil {
		return nil, err
	}
	maps := kernel.AllPartsOf(f.Args)
	for row := range f.Rows {
		keys.Reset()
		for side := 0; side < 2 && !f.IsNull(row); side++ {
			for entry := range slices.Chunk(maps[side].At(row), 2) {
				if keys.Add(entry[0]) {
					c.Args[0] = append(c.Args[0], entry[0])
					c.Args[1] = append(c.Args[1], kernel.NullPart)
					c.Args[2] = append(c.Args[2], kernel.NullPart)
				}
				c.Args[1+side][c.Offsets[row]+keys.Find(entry[0])] = entry[1]
			}
		}
		c.End(row)
	}
	values, err := lambdas[0].Call(f.Arena, c.Rows, c.Args...)
	if err != nil {
		return nil, err
	}
	return kernel.EachList(f, func(out []string, row int) ([]string, error) {
		return c.AppendEntries(out, row, c.Args[0], values), nil
	})
}
