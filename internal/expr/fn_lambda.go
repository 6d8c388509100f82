package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func lambdaFunctions(d Dialect) []function {
	onArray, onMap := []param{arrayParam, anyParam}, []param{mapParam, anyParam}
	return []function{
		{
			name: Arrow, params: []param{anyParam}, variadic: true, nullable: firstIsNullable,
			expand: func([]*Expr) (*Expr, error) { return nil, sqlerr.Unsupported("calling `->` as a function") },
		},
		function{
			name: "transform", doc: "transform(array, (x[, i]) -> y) is the array of y for each element x, whose index from 0 is i.",
			params: onArray, signature: indexedSignature,
			resolve: func(args []*Expr) (types.Type, error) { return types.ArrayOf(args[1].Type, args[1].Nullable), nil },
		}.mappingEntries(replacingPart(0), withPart(0)),
		function{
			name: "transform_keys", doc: "transform_keys(map, (key, value) -> new) is the map with new keys.",
			params: onMap, signature: entrySignature, fails: mayFail,
			resolve: func(args []*Expr) (types.Type, error) { return newMapType(args[1].Type, mapValue(args[0])) },
		}.calling(1, transformKeys),
		function{
			name: "transform_values", doc: "transform_values(map, (key, value) -> new) is the map with new values.",
			params: onMap, signature: entrySignature,
			resolve: func(args []*Expr) (types.Type, error) {
				return types.MapOf(mapKey(args[0]).Type, args[1].Type, args[1].Nullable), nil
			},
		}.mappingEntries(replacingPart(1), withPart(1)),
		function{
			name: "filter", doc: "filter(array, (x[, i]) -> condition) is the elements for which the condition is true.",
			params: onArray, signature: indexedSignature, resolve: resolveFilter("filter"),
		}.mappingEntries(filterEntries, entryIfTrue),
		function{
			name: "map_filter", doc: "map_filter(map, (key, value) -> condition) is the entries for which the condition is true.",
			params: onMap, signature: entrySignature, resolve: resolveFilter("map_filter"),
		}.mappingEntries(filterEntries, entryIfTrue),
		quantifier("exists", "exists(array, x -> condition) is the OR of the condition for each element.", true),
		quantifier("forall", "forall(array, x -> condition) is the AND of the condition for each element.", false),
		function{
			name: "zip_with", doc: "zip_with(a, b, (x, y) -> z) is the array of z for the elements at each index. The shorter array is padded with NULLs.",
			params: []param{arrayParam, arrayParam, anyParam}, nullable: func(args []*Expr) bool { return anyNullable(args[:2]) },
			signature: func(args []*Expr) (Signature, error) {
				return Signature{Parameters: []types.Field{orNull(element(args[0])), orNull(element(args[1]))}}, nil
			},
			resolve: func(args []*Expr) (types.Type, error) { return types.ArrayOf(args[2].Type, args[2].Nullable), nil },
		}.calling(2, zipWith),
		function{
			name: "map_zip_with", doc: "map_zip_with(a, b, (key, x, y) -> value) has a value for each key of either map.",
			params: []param{mapParam, mapParam, anyParam}, nullable: func(args []*Expr) bool { return anyNullable(args[:2]) },
			signature: d.mapZipSignature,
			resolve: func(args []*Expr) (types.Type, error) {
				key := args[2].Args[1].Type
				args[0], args[1] = d.withFirstPart(args[0], key), d.withFirstPart(args[1], key)
				return types.MapOf(key, args[2].Type, args[2].Nullable), nil
			},
		}.calling(2, mapZipWith),
		reduceFunction(),
		arraySortFunction(),
	}
}

// calling completes a function whose arguments are some inputs and then lambdas.
func (f function) calling(inputs int, k lambdaKernel) function {
	return f.callingWithState(inputs, func() lambdaKernel { return expectingParts(k) })
}

// expectingParts is onParts for a kernel with lambdas.
func expectingParts(k lambdaKernel) lambdaKernel {
	return func(f *frame, lambdas []*lambda) (*vector.Vector, error) {
		if err := f.expectParts(f.longPartsOf(f.args...)); err != nil {
			return nil, err
		}
		return k(f, lambdas)
	}
}

// callingInRounds is calling for a kernel that takes turns among the rows of a batch.
func (f function) callingInRounds(inputs int, newKernel func() lambdaKernel) function {
	f = f.callingWithState(inputs, func() lambdaKernel { return expectingParts(newKernel()) })
	compile := f.form
	f.form = func(c *compiler, e *Expr) (Evaluator, error) {
		evaluator, err := compile(c, e)
		if slices.ContainsFunc(e.Args[inputs:], (*Expr).IsVolatile) {
			// One row at a time, or the draws of a row would depend on which others share its batch.
			evaluator = &piecewise{inner: evaluator, pieces: c.newPieces(e, 1)}
		}
		return evaluator, err
	}
	return f
}

func (f function) callingWithState(inputs int, newKernel func() lambdaKernel) function {
	if f.inputs = inputs; f.nullable == nil {
		f.nullable = firstIsNullable
	}
	f.form = func(c *compiler, e *Expr) (Evaluator, error) {
		call := *e
		call.Args = e.Args[:inputs]
		return c.applyLambdas(&call, e.Args[inputs:], newKernel())
	}
	return f
}

func orNull(f types.Field) types.Field {
	f.Nullable = true
	return f
}

func entrySignature(args []*Expr) (Signature, error) {
	return Signature{Parameters: args[0].Type.Fields}, nil
}

func indexedSignature(args []*Expr) (Signature, error) {
	return Signature{Parameters: []types.Field{element(args[0]), {Type: types.Of(types.Int)}}, Optional: 1}, nil
}

// returning makes the lambda at an index return type t, which it must already but for names, unless it returns a bare NULL.
func returning(name string, args []*Expr, index int, t types.Type) error {
	body := args[index].Args[0]
	if body.Type.Kind != types.Null && !body.Type.NamedAs(t).Equal(t) {
		return wrongArgument(name, index, "a function that returns "+t.SQL(), body)
	}
	args[index] = Lambda(Coerce(body, t), args[index].Args[1:]...)
	return nil
}

func resolveFilter(name string) func([]*Expr) (types.Type, error) {
	return func(args []*Expr) (types.Type, error) {
		return args[0].Type, returning(name, args, 1, types.Of(types.Boolean))
	}
}

// The BOOLEAN parts.
const (
	falsePart = string(rune(nested.Present)) + "\x00"
	truePart  = string(rune(nested.Present)) + "\x01"
)

// callOnEntries calls a lambda for each entry of the first argument. The calls keep only the entries' parts.
func callOnEntries(f *frame, l *lambda) (c *calls, results []string, err error) {
	width := len(f.args[0].Type.Fields)
	if c, err = spreadEntries(f, len(l.variables) > width); err != nil {
		return nil, nil, err
	}
	results, err = l.call(f.arena, c.rows, c.args...)
	c.args = c.args[:width]
	return c, results, err
}

// replacingPart returns the kernel that replaces one part of each entry with the lambda's result.
func replacingPart(index int) lambdaKernel {
	return func(f *frame, lambdas []*lambda) (*vector.Vector, error) {
		c, results, err := callOnEntries(f, lambdas[0])
		if err != nil {
			return nil, err
		}
		c.args[index] = results
		return eachList(f, func(out []string, row int) ([]string, error) { return c.appendEntries(out, row, c.args...), nil })
	}
}

func transformKeys(f *frame, lambdas []*lambda) (*vector.Vector, error) {
	c, keys, err := callOnEntries(f, lambdas[0])
	if err != nil {
		return nil, err
	}
	return eachMap(f, func(out []string, row int) ([]string, error) { return c.appendEntries(out, row, keys, c.args[1]), nil })
}

func filterEntries(f *frame, lambdas []*lambda) (*vector.Vector, error) {
	c, results, err := callOnEntries(f, lambdas[0])
	if err != nil {
		return nil, err
	}
	return eachList(f, func(out []string, row int) ([]string, error) {
		for i := c.offsets[row]; i < c.offsets[row+1]; i++ {
			for part := 0; part < len(c.args) && results[i] == truePart; part++ {
				out = append(out, c.args[part][i])
			}
		}
		return out, nil
	})
}

func zipWith(f *frame, lambdas []*lambda) (*vector.Vector, error) {
	f.keepNulls(f.args[1])
	c, err := newCalls(f, 2, f.args...)
	if err != nil {
		return nil, err
	}
	lists := allPartsOf(f.args)
	for row := range f.rows {
		for side := 0; side < 2 && !f.isNull(row); side++ {
			c.args[side] = append(c.args[side], lists[side].at(row)...)
			for range len(lists[1-side].at(row)) - len(lists[side].at(row)) {
				c.args[side] = append(c.args[side], nullPart)
			}
		}
		c.end(row)
	}
	results, err := lambdas[0].call(f.arena, c.rows, c.args...)
	if err != nil {
		return nil, err
	}
	return eachList(f, func(out []string, row int) ([]string, error) { return append(out, c.of(row, results)...), nil })
}

func (d Dialect) mapZipSignature(args []*Expr) (Signature, error) {
	left, right := mapKey(args[0]).Type, mapKey(args[1]).Type
	key, ok := d.CommonTypeBy(WithoutStrings, left, right)
	if d == Legacy {
		key, ok = d.CommonType(left, right)
	}
	if !ok {
		return Signature{}, sqlerr.DatatypeMismatchMapZipWithDiffTypes.New(
			"`map_zip_with` cannot match the keys of %s and %s; add a CAST", args[0].Type.SQL(), args[1].Type.SQL())
	}
	return Signature{Parameters: []types.Field{{Type: key}, orNull(mapValue(args[0])), orNull(mapValue(args[1]))}}, nil
}

func mapZipWith(f *frame, lambdas []*lambda) (*vector.Vector, error) {
	f.keepNulls(f.args[1])
	c, err := newCalls(f, 3, f.args...)
	if err != nil {
		return nil, err
	}
	keys, err := f.newPartSet(orderingOf(f.typ.Fields[0].Type), f.longParts/2)
	if err != nil {
		return nil, err
	}
	maps := allPartsOf(f.args)
	for row := range f.rows {
		keys.reset()
		for side := 0; side < 2 && !f.isNull(row); side++ {
			for entry := range slices.Chunk(maps[side].at(row), 2) {
				if keys.add(entry[0]) {
					c.args[0], c.args[1], c.args[2] = append(c.args[0], entry[0]), append(c.args[1], nullPart), append(c.args[2], nullPart)
				}
				c.args[1+side][c.offsets[row]+keys.find(entry[0])] = entry[1]
			}
		}
		c.end(row)
	}
	values, err := lambdas[0].call(f.arena, c.rows, c.args...)
	if err != nil {
		return nil, err
	}
	return eachList(f, func(out []string, row int) ([]string, error) {
		return c.appendEntries(out, row, c.args[0], values), nil
	})
}
