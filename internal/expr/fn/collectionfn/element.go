package collectionfn

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// elementFunctions returns those that find or count the elements of an array, or the entries of a map.
func elementFunctions() []expr.Function {
	return []expr.Function{
		{
			Name:    "get",
			Reads:   expr.OneElement,
			Doc:     "get(array, i) is the element at an index from 0, or NULL. array[i] fails instead.",
			Params:  []expr.Param{expr.ArrayParam, expr.IntParam},
			Resolve: expr.TypeOfElement,
			Lenient: true,
			Kernel:  expr.OnParts(kernel.LookUp(kernel.FromZero)),
		},
		{
			Name:  "element_at",
			Reads: expr.OneElement,
			Doc: "element_at(array, i) is the element at an index from 1, or from -1 at the end. " +
				"element_at(map, key) is map[key].",
			Params:  []expr.Param{expr.CollectionParam, expr.AnyParam},
			Resolve: resolveElementAt,
			AddsNullsIf: func(args []*expr.Expr) bool {
				return args[0].Type.Kind != types.Array || args[0].Type.Fields[0].Nullable
			},
			Fails:  expr.ReadsArray,
			Kernel: expr.OnParts(kernel.LookUp(fromOne)),
			Legacy: func(f *expr.Function) {
				f.Kernel = expr.OnParts(kernel.LookUp(fromOneOrNull))
				f.AddsNulls = true
			},
		},
		{
			Name:      "try_element_at",
			Reads:     expr.OneElement,
			Doc:       "try_element_at is element_at, with NULL for an index past either end.",
			Params:    []expr.Param{expr.CollectionParam, expr.AnyParam},
			Resolve:   resolveElementAt,
			AddsNulls: true,
			Fails:     expr.ReadsArray,
			Kernel:    expr.OnParts(kernel.LookUp(fromOneOrNull)),
		},
		{
			Name:    "size",
			Reads:   expr.ShapeOnly,
			Aliases: []string{"cardinality"},
			Doc:     "size(c) is the number of elements of an array, or entries of a map.",
			Params:  []expr.Param{{types.Array, types.Map, types.Null}},
			Result:  types.Int,
			Kernel:  expr.FixedKernel(sizeKernel),
			Legacy:  func(f *expr.Function) { f.Nullable = expr.NeverNull },
			Expand: func(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
				if b.Dialect == expr.Legacy && b.NullHasNoSize {
					return b.ANSI().Call("size", args...)
				}
				return nil, nil
			},
		},
		{
			Name:   "array_size",
			Reads:  expr.ShapeOnly,
			Doc:    "array_size(array) is the number of elements.",
			Params: []expr.Param{{types.Array, types.Null}},
			Result: types.Int,
			Kernel: expr.FixedKernel(sizeKernel),
		},
		{
			Name:        "array_contains",
			Doc:         "array_contains(array, x) is whether an element equals x; NULL if none does and one is NULL.",
			Params:      []expr.Param{expr.ArrayParam, expr.AnyParam},
			Resolve:     resolveContains("array_contains", expr.WithoutStrings),
			AddsNullsIf: func(args []*expr.Expr) bool { return expr.ElementOf(args[0]).Nullable },
			Kernel:      expr.OnParts(containsKernel),
		},
		{
			Name:    "map_contains_key",
			Doc:     "map_contains_key(map, key) is whether the map has the key.",
			Params:  []expr.Param{expr.MapParam, expr.AnyParam},
			Resolve: resolveContains("map_contains_key", expr.Tightly),
			Kernel:  expr.OnParts(containsKernel),
		},
		{
			Name:   "array_position",
			Doc:    "array_position(array, x) is the index from 1 of the first element that equals x, or 0.",
			Params: []expr.Param{expr.ArrayParam, expr.AnyParam},
			Kernel: expr.OnParts(positionKernel),
			Resolve: func(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
				return types.Of(types.Long), matchSought(d, "array_position", expr.Tightly, args)
			},
		},
		arrayExtreme("array_max", "array_max(array) is the greatest element that is not NULL.", true),
		arrayExtreme("array_min", "array_min(array) is the least element that is not NULL.", false),
	}
}

// matchSought is matchPart for a value that is compared with the elements or keys.
func matchSought(d expr.Dialect, name string, w expr.Widening, args []*expr.Expr) error {
	t, err := matchPart(d, name, w, args)
	if err != nil {
		return err
	}
	return expr.RequireOrder("`"+name+"`", t)
}

func resolveContains(name string, w expr.Widening) expr.Resolver {
	return func(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
		if args[1].Type.Kind == types.Null {
			return types.Type{}, sqlerr.DatatypeMismatchNullType.New("`%s` cannot look for a bare NULL", name)
		}
		return types.Of(types.Boolean), matchSought(d, name, w, args)
	}
}

// exactInt makes an INT of the argument at an index, which Spark casts from nothing but a narrower integer.
func exactInt(name string, args []*expr.Expr, index int) error {
	if t := args[index].Type; !t.IsIntegral() || t.Kind == types.Long {
		return expr.WrongArgument(name, index, "INT", args[index])
	}
	args[index] = expr.Coerce(args[index], types.Of(types.Int))
	return nil
}

func resolveElementAt(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
	if args[0].Type.Kind == types.Map {
		return expr.ValueOf(args[0]).Type, matchSought(d, "element_at", expr.Tightly, args)
	}
	return expr.ElementOf(args[0]).Type, exactInt("element_at", args, 1)
}

func fromOneOrNull(index, length int) (int, error) {
	switch {
	case index == 0:
		return 0, kernel.ZeroIndex()
	case index > length || -index > length:
		return 0, kernel.ErrNull
	case index < 0:
		return length + index, nil
	}
	return index - 1, nil
}

func fromOne(index, length int) (int, error) {
	if max(index, -index) > length {
		return 0, sqlerr.InvalidArrayIndexInElementAt.New(
			"an array of %d elements has no index %d; use try_element_at to get NULL instead", length, index)
	}
	return fromOneOrNull(index, length)
}

func containsKernel(f *kernel.Frame) (*vector.Vector, error) {
	s, err := kernel.NewPartSearch(f)
	if err != nil {
		return nil, err
	}
	return kernel.EachRow(f, func(row int) (bool, error) {
		found := s.Find(row) >= 0
		if !found && f.Args[0].Type.Kind == types.Array && slices.Contains(s.At(row), kernel.NullPart) {
			return false, kernel.ErrNull
		}
		return found, nil
	})
}

func positionKernel(f *kernel.Frame) (*vector.Vector, error) {
	s, err := kernel.NewPartSearch(f)
	if err != nil {
		return nil, err
	}
	return kernel.EachRow(f, func(row int) (int64, error) { return int64(s.Find(row) + 1), nil })
}

// sizeKernel gives -1 for NULL, which shows where the function is not strict.
func sizeKernel(f *kernel.Frame) (*vector.Vector, error) {
	v := f.Args[0]
	sizes := vector.Fill(kernel.Output[int32](f), -1)
	if !v.Type.IsNested() {
		return kernel.Finish(f, sizes)
	}
	last := ""
	size := 0
	for row, value := range nested.Values(f.Arena, v) {
		if value != last {
			last = value
			size = nested.Length(&v.Type, value)
		}
		if !v.IsNull(row) {
			sizes[row] = int32(size)
		}
	}
	return kernel.Finish(f, sizes)
}

func arrayExtreme(name, doc string, greatest bool) expr.Function {
	return expr.Function{
		Name:      name,
		Doc:       doc,
		Params:    []expr.Param{expr.ArrayParam},
		AddsNulls: true,
		Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
			return expr.ElementOf(args[0]).Type, expr.RequireOrder("`"+name+"`", args[0].Type)
		},
		Kernel: expr.OnParts(func(f *kernel.Frame) (*vector.Vector, error) {
			lists := kernel.PartsOf(f.Args[0])
			order := kernel.OrderingOf(f.Type)
			return kernel.EachPart(f, func(row int) (string, error) {
				best := kernel.NullPart
				bestKey := kernel.NullPart
				for _, part := range lists.At(row) {
					if key := order.Key(part); key != kernel.NullPart && key != bestKey &&
						(best == kernel.NullPart || key > bestKey == greatest) {
						best = part
						bestKey = key
					}
				}
				return best, nil
			})
		}),
	}
}

// matchPart casts the elements or keys of the first argument, and the last argument, to one type, which it returns.
// Spark's functions of collections widen by the legacy rules in either dialect.
func matchPart(d expr.Dialect, name string, w expr.Widening, args []*expr.Expr) (types.Type, error) {
	last := len(args) - 1
	common, ok := expr.Legacy.CommonTypeBy(w, expr.ElementOf(args[0]).Type, args[last].Type)
	if !ok {
		mismatch := sqlerr.DatatypeMismatchArrayFunctionDiffTypes
		if args[0].Type.Kind == types.Map {
			mismatch = sqlerr.DatatypeMismatchMapFunctionDiffTypes
		}
		return common, mismatch.New(
			"`%s` cannot use %s with %s; add a CAST", name, args[last].Type.SQL(), args[0].Type.SQL())
	}
	args[0] = define.WithFirstPart(d, args[0], common)
	args[last] = d.Coerce(args[last], common)
	return common, nil
}
