package expr

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// arrayFunctions returns those that make arrays, and move their elements.
func arrayFunctions(d Dialect) []function {
	return []function{
		{
			name: "array", doc: "array(x, ...) is the array of the values.", params: []param{anyParam}, optional: 1, variadic: true,
			nullable: neverNull, kernel: fixed(packArguments),
			resolve: func(args []*Expr) (types.Type, error) {
				t, err := d.unify("array", args)
				return types.ArrayOf(t, anyNullable(args)), err
			},
		},
		{
			name: "array_repeat", doc: "array_repeat(x, n) is the array of n copies of x.", params: []param{anyParam, anyParam},
			nullable: func(args []*Expr) bool { return args[1].Nullable }, fails: mayFail, kernel: fixed(repeatElement),
			resolve: func(args []*Expr) (types.Type, error) {
				count, ok := args[1], args[1].Type.Kind == types.Int || args[1].Type.Kind == types.Null
				if !ok {
					return types.Type{}, wrongArgument("array_repeat", 1, "INT", count)
				}
				args[1] = Coerce(count, types.Of(types.Int))
				return types.ArrayOf(args[0].Type, args[0].Nullable), nil
			},
		},
		{
			name:   "array_insert",
			doc:    "array_insert(array, i, x) is the array with x at an index from 1, or from -1 at the end. NULLs fill any gap.",
			params: []param{arrayParam, anyParam, anyParam}, nullable: func(args []*Expr) bool { return anyNullable(args[:2]) },
			fails: mayFail, kernel: onParts(insertElement),
			resolve: func(args []*Expr) (types.Type, error) {
				t, err := d.matchPart("array_insert", tightly, args)
				return types.ArrayOf(t, true), cmp.Or(exactInt("array_insert", args, 1), err)
			},
		},
		d.insertionAt(-1, "array_append", "array_append(array, x) is the array and then x."),
		d.insertionAt(1, "array_prepend", "array_prepend(array, x) is x and then the array."),
		{
			name: "array_remove", doc: "array_remove(array, x) is the array without the elements that equal x.",
			params: []param{arrayParam, anyParam}, kernel: onParts(removeElement),
			resolve: func(args []*Expr) (types.Type, error) {
				err := d.matchSought("array_remove", tightly, args)
				return args[0].Type, err
			},
		},
		{
			name: "array_compact", doc: "array_compact(array) is the array without its NULLs.", params: []param{arrayParam},
			resolve: func(args []*Expr) (types.Type, error) { return types.ArrayOf(element(args[0]).Type, false), nil },
			kernel: rearranging(func(parts []string) []string {
				return slices.DeleteFunc(parts, func(part string) bool { return part == nullPart })
			}),
		},
		{
			name: "slice", doc: "slice(array, start, n) is up to n elements from an index from 1, or from -1 at the end.",
			params: []param{arrayParam, intParam, intParam}, resolve: typeOfFirst, fails: mayFail, kernel: onParts(sliceKernel),
		},
		{
			name: "flatten", doc: "flatten(arrays) is the elements of each array in turn, or NULL if one is NULL.",
			params: []param{arrayParam}, kernel: onParts(flattenKernel),
			addsNullsIf: func(args []*Expr) bool { return element(args[0]).Nullable },
			resolve: func(args []*Expr) (types.Type, error) {
				if t := element(args[0]).Type; t.Kind == types.Array {
					return t, nil
				}
				return types.Type{}, wrongArgument("flatten", 0, "an ARRAY of ARRAY", args[0])
			},
		},
		{
			name: "arrays_zip", doc: "arrays_zip(a, ...) has a struct of the elements at each index. Shorter arrays are padded with NULLs.",
			params: []param{arrayParam}, optional: 1, variadic: true, resolve: resolveZip, kernel: onParts(zipKernel),
		},
		{
			name: "sort_array", doc: "sort_array(array[, ascending]) is the array in order, with NULL as the least value.",
			params: []param{arrayParam, {types.Boolean, types.Null, noCast}}, optional: 1, resolve: resolveSortArray,
			kernel: onParts(func(f *frame) (*vector.Vector, error) {
				sign := 2*vector.Bit(operandOr(f, 1, true).at(0)) - 1
				return sortArrays(f, sign, -sign)
			}),
		},
		{
			name: "shuffle", doc: "shuffle(array[, seed]) is the array in a random order.", params: []param{arrayParam, anyParam},
			nullable: firstIsNullable, volatile: true, seeded: true, kernel: shuffleKernel,
			resolve: func(args []*Expr) (types.Type, error) {
				_, err := withSeed("shuffle", types.Array)(args)
				return args[0].Type, err
			},
		},
	}
}

// orOnArrays returns a function of text that takes arrays too, with a resolve and a kernel for those.
func (f function) orOnArrays(resolve func([]*Expr) (types.Type, error), k maker) function {
	onText := f
	f.resolve = func(args []*Expr) (types.Type, error) {
		switch {
		case slices.ContainsFunc(args, isArray):
			return resolve(args)
		case onText.resolve != nil:
			return onText.resolve(args)
		}
		return types.Of(f.result), nil
	}
	f.kernel = func(e *Expr, env Env) (kernel, error) {
		if slices.ContainsFunc(e.Args, isArray) {
			return k(e, env)
		}
		return onText.kernel(e, env)
	}
	return f
}

func isArray(e *Expr) bool { return e.Type.Kind == types.Array }

// rearranging lifts a function that changes the elements of an array in place.
func rearranging(change func(parts []string) []string) maker {
	return onParts(func(f *frame) (*vector.Vector, error) {
		f.keepNulls(f.args[0])
		lists := partsOf(f.args[0])
		return eachList(f, func(out []string, row int) ([]string, error) { return change(append(out, lists.at(row)...)), nil })
	})
}

func reverseParts(parts []string) []string {
	slices.Reverse(parts)
	return parts
}

func concatArrays(f *frame) (*vector.Vector, error) {
	arrays := textOperands(f.args)
	return eachList(f, func(out []string, row int) ([]string, error) {
		for _, array := range arrays {
			out = append(out, withoutEnd(array.at(row)))
		}
		return out, nil
	})
}

// withoutEnd returns all the parts of an array or a map as one string.
func withoutEnd(list string) string { return list[:max(len(list)-1, 0)] }

func flattenKernel(f *frame) (*vector.Vector, error) {
	lists := partsOf(f.args[0])
	return eachList(f, func(out []string, row int) ([]string, error) {
		for _, part := range lists.at(row) {
			if part == nullPart {
				return nil, errNull
			}
			out = append(out, withoutEnd(part[1:]))
		}
		return out, nil
	})
}

func repeatElement(f *frame) (*vector.Vector, error) {
	f.keepNulls(f.args[1])
	parts, err := asParts(f.arena, f.args[0])
	if err != nil {
		return nil, err
	}
	counts := operandOf[int32](f.args[1])
	return eachRow(f, func(row int) (string, error) {
		part, n := parts.at(row), uint64(max(counts.at(row), 0))
		list, err := f.listRoom(n, n*uint64(len(part)))
		if err != nil {
			return "", err
		}
		return endList(appendCopies(list, part, int(n))), nil
	})
}

func appendCopies(list []byte, part string, n int) []byte {
	for range n {
		list = append(list, part...)
	}
	return list
}

func (d Dialect) insertionAt(index int, name, doc string) function {
	return function{
		name: name, doc: doc, params: []param{arrayParam, anyParam},
		expand: func(args []*Expr) (*Expr, error) {
			if _, err := d.matchPart(name, tightly, args); err != nil {
				return nil, err
			}
			return d.Call("array_insert", args[0], intLiteral(index), args[1])
		},
	}
}

func insertElement(f *frame) (*vector.Vector, error) {
	f.keepNulls(f.args[:2]...)
	items, err := asParts(f.arena, f.args[2])
	if err != nil {
		return nil, err
	}
	lists, indexes := partsOf(f.args[0]), operandOf[int32](f.args[1])
	return eachRow(f, func(row int) (string, error) {
		parts, index, item := lists.at(row), int(indexes.at(row)), items.at(row)
		at := index - 1 // How many elements come before the new one. It may lie past either end.
		if index == 0 {
			return "", zeroIndex()
		} else if index < 0 {
			at = len(parts) + index + 1
		}
		whole, gap, split := withoutEnd(lists.last), max(at-len(parts), -at, 0), 0
		for _, part := range parts[:min(max(at, 0), len(parts))] {
			split += len(part)
		}
		list, err := f.listRoom(uint64(len(parts)+gap+1), uint64(len(whole)+gap+len(item)))
		if err != nil {
			return "", err
		}
		list = appendCopies(append(list, whole[:split]...), nullPart, at-len(parts))
		list = appendCopies(append(list, item...), nullPart, -at)
		return endList(append(list, whole[split:]...)), nil
	})
}

func removeElement(f *frame) (*vector.Vector, error) {
	s, err := newPartSearch(f)
	if err != nil {
		return nil, err
	}
	return eachList(f, func(out []string, row int) ([]string, error) {
		unwanted := s.order.key(s.sought.at(row))
		for _, part := range s.at(row) {
			if s.order.key(part) != unwanted {
				out = append(out, part)
			}
		}
		return out, nil
	})
}

func sliceKernel(f *frame) (*vector.Vector, error) {
	lists, starts, lengths := partsOf(f.args[0]), operandOf[int32](f.args[1]), operandOf[int32](f.args[2])
	return eachList(f, func(out []string, row int) ([]string, error) {
		parts := lists.at(row)
		start, err := fromOneOrNull(int(starts.at(row)), len(parts))
		switch end := int32(start) + lengths.at(row); {
		case starts.at(row) == 0:
			return nil, sqlerr.InvalidParameterValueStart.New("`slice` cannot start at 0: the first element is 1")
		case lengths.at(row) < 0:
			return nil, sqlerr.InvalidParameterValueLength.New("the length of a `slice` cannot be negative")
		case err == nil && end > 0: // An end that overflows gives nothing in Spark.
			out = append(out, parts[start:min(int(end), len(parts))]...)
		}
		return out, nil
	})
}

func resolveZip(args []*Expr) (types.Type, error) {
	fields := make([]types.Field, len(args))
	for i, arg := range args {
		fields[i] = types.Field{Name: strconv.Itoa(i), Type: element(arg).Type, Nullable: true}
		if arg.Op == OpColumn || arg.Op == OpVariable {
			fields[i].Name = arg.Name
		} else if arg.IsCall(GetField) {
			fields[i].Name = selectedField(arg.Args).Name
		}
	}
	return types.ArrayOf(types.StructOf(fields...), false), nil
}

// structStart begins a part that is a struct.
const structStart = string(rune(nested.Present))

func zipKernel(f *frame) (*vector.Vector, error) {
	lists, arrays := allPartsOf(f.args), make([][]string, len(f.args))
	return eachList(f, func(out []string, row int) ([]string, error) {
		longest := 0
		for i, list := range lists {
			arrays[i] = list.at(row)
			longest = max(longest, len(arrays[i]))
		}
		if parts := longest*(len(arrays)+1) + 1; parts > max(cap(out), vector.BatchRows) {
			if err := f.arena.Charge(parts * nested.PartOverhead / 2); err != nil {
				return nil, err
			}
			out = make([]string, 0, parts)
		}
		for i := range longest {
			out = append(out, structStart)
			for _, parts := range arrays {
				if out = append(out, nullPart); i < len(parts) {
					out[len(out)-1] = parts[i]
				}
			}
		}
		return out, nil
	})
}

func resolveSortArray(args []*Expr) (types.Type, error) {
	if len(args) == 2 {
		if _, err := constantArgument("sort_array", args, 1); err != nil {
			return types.Type{}, err
		}
	}
	return args[0].Type, RequireOrder("`sort_array`", args[0].Type)
}

// sortArrays sorts the first argument. The signs are 1 for ascending, and for NULLs last.
func sortArrays(f *frame, sign, nullSign int) (*vector.Vector, error) {
	lists, order := partsOf(f.args[0]), orderingOf(f.typ.Fields[0].Type)
	compare := func(x, y string) int {
		if x == nullPart || y == nullPart {
			return nullSign * (vector.Bit(x == nullPart) - vector.Bit(y == nullPart))
		}
		return sign * strings.Compare(order.key(x), order.key(y))
	}
	return eachList(f, func(out []string, row int) ([]string, error) {
		if out = append(out, lists.at(row)...); order.floats == nil {
			slices.SortFunc(out, compare)
		} else {
			slices.SortStableFunc(out, compare) // The zeros are equal and look different.
		}
		return out, nil
	})
}
