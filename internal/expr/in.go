package expr

import (
	"cmp"
	"slices"

	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func inFunction() Function {
	return Function{
		Name:     In,
		Doc:      "a IN (b, c, ...) is a = b OR a = c OR ...",
		Params:   []Param{AnyParam, AnyParam},
		Variadic: true,
		Resolve: func(d Dialect, args []*Expr) (types.Type, error) {
			alignNames(args)
			t, err := d.Unify("IN", args)
			for i, arg := range args {
				args[i] = AsKey(arg)
			}
			return types.Of(types.Boolean), cmp.Or(err, RequireOrder("IN", t))
		},
		Nullable: AnyNullable,
		form:     compileIn,
	}
}

// maxScannedList is the longest list that is compared value by value, which beats hashing up to about there.
const maxScannedList = 12

func compileIn(c *compiler, e *Expr) (Evaluator, error) {
	value := e.Args[0]
	list := e.Args[1:]
	if !slices.ContainsFunc(list, func(item *Expr) bool { return !item.IsConstant() }) {
		// A constant that fails is left to do so when a row reaches it.
		if constants, err := c.constants(list); err == nil {
			test := &Expr{Op: OpCall, Type: e.Type, Args: []*Expr{value}}
			return c.apply(test, &Function{Kernel: inConstants(value.Type, constants)})
		}
	}
	return c.apply(e, &Function{
		Nullable: AnyNullable,
		Kernel: FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
			var nulls []bool
			for _, arg := range f.Args {
				nulls = vector.Either(f.Arena, nulls, arg.Nulls)
			}
			found := matching(f.Arena, scanList(f.Arena, f.Args[0], f.Args[1:]), true, f.Args[0].Nulls)
			if nulls != nil {
				f.Nulls = matching(f.Arena, nulls, true, found)
			}
			return kernel.Finish(f, found)
		}),
	})
}

// scanList returns whether each row's value equals an item that is not NULL.
func scanList(a *vector.Arena, value *vector.Vector, list []*vector.Vector) []bool {
	found := vector.Zeroed[bool](a, value.Len)
	equal := vector.Alloc[bool](a, value.Len)
	value = vector.Flatten(a, value)
	for _, item := range list {
		r, p := equalTo.pair(a, value, item)
		p.flags(r, equal)
		for row, flag := range matching(a, equal, true, item.Nulls) {
			found[row] = vector.Bit(found[row])|vector.Bit(flag) != 0
		}
	}
	return found
}

// inConstants returns a kernel whose only argument is the value.
func inConstants(t types.Type, list []types.Value) Maker {
	present := slices.DeleteFunc(list, func(v types.Value) bool { return v.Null })
	hasNull := len(present) < len(list)
	search := newSearch(t, present)
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		found := search(f.Arena, vector.Flatten(f.Arena, f.Args[0]))
		if hasNull {
			f.Nulls = vector.Either(f.Arena, f.Nulls, matching(f.Arena, found, false, nil))
		}
		return kernel.Finish(f, found)
	})
}

// A listSearch returns whether each row of a flat vector is in a list.
type listSearch func(a *vector.Arena, v *vector.Vector) []bool

func newSearch(t types.Type, list []types.Value) listSearch {
	if len(list) <= maxScannedList {
		return newScan(t, list)
	}
	items := vector.FromValues(t, list...)
	switch t.Layout() {
	case types.BoolLayout:
		return newLookup(items, vector.Values[bool])
	case types.Int32Layout:
		return newLookup(items, vector.Values[int32])
	case types.Int64Layout:
		return newLookup(items, vector.Values[int64])
	case types.Int128Layout:
		return newLookup(items, vector.Values[decimal.Int128])
	case types.Float32Layout:
		return newLookup(items, vector.Values[float32])
	case types.Float64Layout:
		return newLookup(items, vector.Values[float64])
	default:
		return newLookup(items, vector.Values[string])
	}
}

func newScan(t types.Type, list []types.Value) listSearch {
	constants := make([]*vector.Dictionary, len(list))
	items := make([]*vector.Vector, len(list))
	for i, item := range list {
		constants[i] = vector.NewConstant(t, item)
	}
	return func(a *vector.Arena, v *vector.Vector) []bool {
		for i, item := range constants {
			items[i] = kernel.Repeat(a, item, v.Len)
		}
		return scanList(a, v, items)
	}
}

func newLookup[T vector.Element](items *vector.Vector, values func(*vector.Vector) []T) listSearch {
	set := make(map[T]struct{}, items.Len)
	hasNaN := false
	for _, item := range values(items) {
		set[item] = struct{}{}
		hasNaN = hasNaN || isUnequalToItself(item)
	}
	return func(a *vector.Arena, v *vector.Vector) []bool {
		out := vector.Alloc[bool](a, v.Len)
		for row, value := range values(v) {
			_, found := set[value]
			out[row] = found || hasNaN && isUnequalToItself(value)
		}
		return out
	}
}

// isUnequalToItself holds for NaN alone, which a map therefore never finds.
func isUnequalToItself[T comparable](v T) bool {
	same := v
	return v != same
}
