package collectionfn

import (
	"cmp"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// arraySetFunctions returns those that take arrays as sets. They keep elements in the order that they first come in.
func arraySetFunctions() []expr.Function {
	pair := func(name, doc string, nullable func(a, b bool) bool, k kernel.Func) expr.Function {
		return expr.Function{
			Name:   name,
			Doc:    doc,
			Params: []expr.Param{expr.ArrayParam, expr.ArrayParam},
			Kernel: expr.OnParts(k),
			Resolve: func(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
				t, err := matchElements(d, name, args)
				return types.ArrayOf(t,
					nullable(expr.ElementOf(args[0]).Nullable, expr.ElementOf(args[1]).Nullable)), err
			},
		}
	}
	return []expr.Function{
		{
			Name:   "array_distinct",
			Doc:    "array_distinct(array) is the array with each element once.",
			Params: []expr.Param{expr.ArrayParam},
			Kernel: expr.OnParts(unionKernel),
			Resolve: func(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
				return args[0].Type, expr.RequireOrder("`array_distinct`", args[0].Type)
			},
		},
		pair("array_union", "array_union(a, b) is the elements of either array, each once.",
			func(a, b bool) bool { return a || b }, unionKernel),
		pair("array_intersect", "array_intersect(a, b) is the elements of a that b has, each once.",
			func(a, b bool) bool { return a && b }, selectByMembership(true)),
		pair("array_except", "array_except(a, b) is the elements of a that b lacks, each once.",
			func(a, _ bool) bool { return a }, selectByMembership(false)),
		{
			Name:   "arrays_overlap",
			Doc:    "arrays_overlap(a, b) is whether the arrays share an element; NULL if only a NULL could be one.",
			Params: []expr.Param{expr.ArrayParam, expr.ArrayParam},
			Kernel: expr.OnParts(overlapKernel),
			AddsNullsIf: func(args []*expr.Expr) bool {
				return expr.ElementOf(args[0]).Nullable || expr.ElementOf(args[1]).Nullable
			},
			Resolve: func(d expr.Dialect, args []*expr.Expr) (types.Type, error) {
				_, err := matchElements(d, "arrays_overlap", args)
				return types.Of(types.Boolean), err
			},
		},
	}
}

// matchElements casts the elements of two arrays to one type, which it returns.
func matchElements(d expr.Dialect, name string, args []*expr.Expr) (types.Type, error) {
	t, ok := expr.Legacy.CommonTypeBy(expr.Tightly, expr.ElementOf(args[0]).Type, expr.ElementOf(args[1]).Type)
	if !ok {
		return t, sqlerr.DatatypeMismatchBinaryArrayDiffTypes.New(
			"`%s` cannot mix %s and %s; add a CAST", name, args[0].Type.SQL(), args[1].Type.SQL())
	}
	args[0] = define.WithFirstPart(d, args[0], t)
	args[1] = define.WithFirstPart(d, args[1], t)
	return t, expr.RequireOrder("`"+name+"`", t)
}

// setFor returns a set for the elements of arrays.
// Spark's tell the zeros apart, unless those are within the elements.
func setFor(f *kernel.Frame, arrays ...*vector.Vector) (*kernel.PartSet, error) {
	var order kernel.Ordering
	if t := arrays[0].Type.Fields[0].Type; t.IsNested() {
		order = kernel.OrderingOf(t)
	}
	return f.NewPartSet(order, f.LongPartsOf(arrays...))
}

func unionKernel(f *kernel.Frame) (*vector.Vector, error) {
	seen, err := setFor(f, f.Args...)
	if err != nil {
		return nil, err
	}
	lists := kernel.AllPartsOf(f.Args)
	return kernel.EachList(f, func(out []string, row int) ([]string, error) {
		seen.Reset()
		for _, list := range lists {
			for _, part := range list.At(row) {
				if seen.Add(part) {
					out = append(out, part)
				}
			}
		}
		return out, nil
	})
}

// A memberSet is the elements of an array argument. It is made once for rows that have the same one.
type memberSet struct {
	list *kernel.PartList
	set  *kernel.PartSet
}

func (m memberSet) at(row int) *kernel.PartSet {
	if m.list.Values.At(row) != m.list.Value {
		m.set.Fill(m.list.At(row))
	}
	return m.set
}

func selectByMembership(wanted bool) kernel.Func {
	return func(f *kernel.Frame) (*vector.Vector, error) {
		seen, seenErr := setFor(f, f.Args[0])
		set, err := setFor(f, f.Args[1])
		if err := cmp.Or(seenErr, err); err != nil {
			return nil, err
		}
		lists := kernel.PartsOf(f.Args[0])
		others := memberSet{kernel.PartsOf(f.Args[1]), set}
		return kernel.EachList(f, func(out []string, row int) ([]string, error) {
			seen.Reset()
			members := others.at(row)
			for _, part := range lists.At(row) {
				if members.Find(part) >= 0 == wanted && seen.Add(part) {
					out = append(out, part)
				}
			}
			return out, nil
		})
	}
}

func overlapKernel(f *kernel.Frame) (*vector.Vector, error) {
	set, err := setFor(f, f.Args[1])
	if err != nil {
		return nil, err
	}
	lists := kernel.PartsOf(f.Args[0])
	others := memberSet{kernel.PartsOf(f.Args[1]), set}
	return kernel.EachRow(f, func(row int) (bool, error) {
		parts := lists.At(row)
		members := others.at(row)
		for _, part := range parts {
			if part != kernel.NullPart && members.Find(part) >= 0 {
				return true, nil
			}
		}
		if len(parts) > 0 && len(members.Keys) > 0 &&
			(members.Find(kernel.NullPart) >= 0 || slices.Contains(parts, kernel.NullPart)) {
			return false, kernel.ErrNull
		}
		return false, nil
	})
}
