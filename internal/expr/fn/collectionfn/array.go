package collectionfn

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// arrayFunctions returns those that make arrays, and move their elements.
func arrayFunctions() []expr.Function {
	return []expr.Function{
		{
			Name:     "array",
			Doc:      "array(x, ...) is the array of the values.",
			Params:   []expr.Param{expr.AnyParam},
			Optional: 1,
			Variadic: true,
			Nullable: expr.NeverNull,
			Kernel:   expr.FixedKernel(kernel.PackArguments),
			Resolve: func(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
				t, err := d.Unify("array", args)
				return types.ArrayOf(t, expr.AnyNullable(args)), err
			},
		},
		{
			Name:     "array_repeat",
			Doc:      "array_repeat(x, n) is the array of n copies of x.",
			Params:   []expr.Param{expr.AnyParam, expr.AnyParam},
			Nullable: func(args []*expr.Expr) bool { return args[1].Nullable },
			Fails:    expr.MayFail,
			Kernel:   expr.FixedKernel(repeatElement),
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				count := args[1]
				ok := args[1].Type.Kind == types.Int || args[1].Type.Kind == types.Null
				if !ok {
					return types.Type{}, expr.WrongArgument("array_repeat", 1, "INT", count)
				}
				args[1] = expr.Coerce(count, types.Of(types.Int))
				return types.ArrayOf(args[0].Type, args[0].Nullable), nil
			},
		},
		{
			Name: "array_insert",
			Doc: "array_insert(array, i, x) is the array with x at an index from 1, or from -1 at the end. " +
				"NULLs fill any gap.",
			Params:   []expr.Param{expr.ArrayParam, expr.AnyParam, expr.AnyParam},
			Nullable: func(args []*expr.Expr) bool { return expr.AnyNullable(args[:2]) },
			Fails:    expr.MayFail,
			Kernel:   expr.OnParts(insertElement),
			Resolve: func(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
				t, err := matchPart(d, "array_insert", expr.Tightly, args)
				return types.ArrayOf(t, true), cmp.Or(exactInt("array_insert", args, 1), err)
			},
		},
		insertionAt(-1, "array_append", "array_append(array, x) is the array and then x."),
		insertionAt(1, "array_prepend", "array_prepend(array, x) is x and then the array."),
		{
			Name:   "array_remove",
			Doc:    "array_remove(array, x) is the array without the elements that equal x.",
			Params: []expr.Param{expr.ArrayParam, expr.AnyParam},
			Kernel: expr.OnParts(removeElement),
			Resolve: func(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
				err := matchSought(d, "array_remove", expr.Tightly, args)
				return args[0].Type, err
			},
		},
		{
			Name:   "array_compact",
			Doc:    "array_compact(array) is the array without its NULLs.",
			Params: []expr.Param{expr.ArrayParam},
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				return types.ArrayOf(expr.ElementOf(args[0]).Type, false), nil
			},
			Kernel: define.Rearranging(func(parts []string) []string {
				return slices.DeleteFunc(parts, func(part string) bool { return part == kernel.NullPart })
			}),
		},
		{
			Name:    "slice",
			Doc:     "slice(array, start, n) is up to n elements from an index from 1, or from -1 at the end.",
			Params:  []expr.Param{expr.ArrayParam, expr.IntParam, expr.IntParam},
			Resolve: expr.TypeOfFirst,
			Fails:   expr.MayFail,
			Kernel:  expr.OnParts(sliceKernel),
		},
		{
			Name:        "flatten",
			Doc:         "flatten(arrays) is the elements of each array in turn, or NULL if one is NULL.",
			Params:      []expr.Param{expr.ArrayParam},
			Kernel:      expr.OnParts(flattenKernel),
			AddsNullsIf: func(args []*expr.Expr) bool { return expr.ElementOf(args[0]).Nullable },
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				if t := expr.ElementOf(args[0]).Type; t.Kind == types.Array {
					return t, nil
				}
				return types.Type{}, expr.WrongArgument("flatten", 0, "an ARRAY of ARRAY", args[0])
			},
		},
		{
			Name: "arrays_zip",
			Doc: "arrays_zip(a, ...) has a struct of the elements at each index. " +
				"Shorter arrays are padded with NULLs.",
			Params:   []expr.Param{expr.ArrayParam},
			Optional: 1,
			Variadic: true,
			Resolve:  resolveZip,
			Kernel:   expr.OnParts(zipKernel),
		},
		{
			Name:     "sort_array",
			Title:    expr.Title{Defaults: map[int]string{2: "true"}},
			Doc:      "sort_array(array[, ascending]) is the array in order, with NULL as the least value.",
			Params:   []expr.Param{expr.ArrayParam, {types.Boolean, types.Null, expr.NoCast}},
			Optional: 1,
			Resolve:  resolveSortArray,
			Kernel: expr.OnParts(func(f *kernel.Frame) (*vector.Vector, error) {
				sign := 2*vector.Bit(kernel.OperandOr(f, 1, true).At(0)) - 1
				return sortArrays(f, sign, -sign)
			}),
		},
	}
}

func flattenKernel(f *kernel.Frame) (*vector.Vector, error) {
	lists := kernel.PartsOf(f.Args[0])
	return kernel.EachList(f, func(out []string, row int) ([]string, error) {
		for _, part := range lists.At(row) {
			if part == kernel.NullPart {
				return nil, kernel.ErrNull
			}
			out = append(out, kernel.WithoutEnd(part[1:]))
		}
		return out, nil
	})
}

func repeatElement(f *kernel.Frame) (*vector.Vector, error) {
	f.KeepNulls(f.Args[1])
	parts, err := kernel.AsParts(f.Arena, f.Args[0])
	if err != nil {
		return nil, err
	}
	counts := kernel.OperandOf[int32](f.Args[1])
	return kernel.EachRow(f, func(row int) (string, error) {
		part := parts.At(row)
		n := uint64(max(counts.At(row), 0))
		list, err := f.ListRoom(n, n*uint64(len(part)))
		if err != nil {
			return "", err
		}
		return kernel.EndList(appendCopies(list, part, int(n))), nil
	})
}

func appendCopies(list []byte, part string, n int) []byte {
	for range n {
		list = append(list, part...)
	}
	return list
}

func insertionAt(index int, name, doc string) expr.Function {
	return expr.Function{
		Name:   name,
		Doc:    doc,
		Params: []expr.Param{expr.ArrayParam, expr.AnyParam},
		Expand: func(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
			if _, err := matchPart(b.Dialect, name, expr.Tightly, args); err != nil {
				return nil, err
			}
			return b.Call("array_insert", args[0], expr.IntLiteral(index), args[1])
		},
	}
}

func insertElement(f *kernel.Frame) (*vector.Vector, error) {
	f.KeepNulls(f.Args[:2]...)
	items, err := kernel.AsParts(f.Arena, f.Args[2])
	if err != nil {
		return nil, err
	}
	lists := kernel.PartsOf(f.Args[0])
	indexes := kernel.OperandOf[int32](f.Args[1])
	return kernel.EachRow(f, func(row int) (string, error) {
		parts := lists.At(row)
		index := int(indexes.At(row))
		item := items.At(row)
		at := index - 1 // How many elements come before the new one. It may lie past either end.
		if index == 0 {
			return "", kernel.ZeroIndex()
		} else if index < 0 {
			at = len(parts) + index + 1
		}
		whole := kernel.WithoutEnd(lists.Value)
		gap := max(at-len(parts), -at, 0)
		split := 0
		for _, part := range parts[:min(max(at, 0), len(parts))] {
			split += len(part)
		}
		list, err := f.ListRoom(uint64(len(parts)+gap+1), uint64(len(whole)+gap+len(item)))
		if err != nil {
			return "", err
		}
		list = appendCopies(append(list, whole[:split]...), kernel.NullPart, at-len(parts))
		list = appendCopies(append(list, item...), kernel.NullPart, -at)
		return kernel.EndList(append(list, whole[split:]...)), nil
	})
}

func removeElement(f *kernel.Frame) (*vector.Vector, error) {
	s, err := kernel.NewPartSearch(f)
	if err != nil {
		return nil, err
	}
	return kernel.EachList(f, func(out []string, row int) ([]string, error) {
		unwanted := s.Order.Key(s.Sought.At(row))
		for _, part := range s.At(row) {
			if s.Order.Key(part) != unwanted {
				out = append(out, part)
			}
		}
		return out, nil
	})
}

func sliceKernel(f *kernel.Frame) (*vector.Vector, error) {
	lists := kernel.PartsOf(f.Args[0])
	starts := kernel.OperandOf[int32](f.Args[1])
	lengths := kernel.OperandOf[int32](f.Args[2])
	return kernel.EachList(f, func(out []string, row int) ([]string, error) {
		parts := lists.At(row)
		start, err := fromOneOrNull(int(starts.At(row)), len(parts))
		switch end := int32(start) + lengths.At(row); {
		case starts.At(row) == 0:
			return nil, sqlerr.InvalidParameterValueStart.New("`slice` cannot start at 0: the first element is 1")
		case lengths.At(row) < 0:
			return nil, sqlerr.InvalidParameterValueLength.New("the length of a `slice` cannot be negative")
		case err == nil && end > 0: // An end that overflows gives nothing in Spark.
			out = append(out, parts[start:min(int(end), len(parts))]...)
		}
		return out, nil
	})
}

func resolveZip(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
	fields := make([]types.Field, len(args))
	for i, arg := range args {
		fields[i] = types.Field{Name: strconv.Itoa(i), Type: expr.ElementOf(arg).Type, Nullable: true}
		if arg.Op == expr.OpColumn || arg.Op == expr.OpVariable {
			fields[i].Name = arg.Name
		} else if arg.IsCall(expr.GetField) {
			fields[i].Name = expr.SelectedField(arg.Args).Name
		}
	}
	return types.ArrayOf(types.StructOf(fields...), false), nil
}

func zipKernel(f *kernel.Frame) (*vector.Vector, error) {
	lists := kernel.AllPartsOf(f.Args)
	arrays := make([][]string, len(f.Args))
	return kernel.EachList(f, func(out []string, row int) ([]string, error) {
		longest := 0
		for i, list := range lists {
			arrays[i] = list.At(row)
			longest = max(longest, len(arrays[i]))
		}
		if parts := longest*(len(arrays)+1) + 1; parts > max(cap(out), vector.BatchRows) {
			if err := f.Arena.Charge(parts * nested.PartOverhead / 2); err != nil {
				return nil, err
			}
			out = make([]string, 0, parts)
		}
		for i := range longest {
			out = append(out, kernel.StructStart)
			for _, parts := range arrays {
				out = append(out, kernel.NullPart)
				if i < len(parts) {
					out[len(out)-1] = parts[i]
				}
			}
		}
		return out, nil
	})
}
