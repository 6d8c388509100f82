package expr

import (
	"cmp"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// arraySetFunctions returns those that take arrays as sets. They keep elements in the order that they first come in.
func arraySetFunctions(d Dialect) []function {
	pair := func(name, doc string, nullable func(a, b bool) bool, k kernel) function {
		return function{
			name: name, doc: doc, params: []param{arrayParam, arrayParam}, kernel: onParts(k),
			resolve: func(args []*Expr) (types.Type, error) {
				t, err := d.matchElements(name, args)
				return types.ArrayOf(t, nullable(element(args[0]).Nullable, element(args[1]).Nullable)), err
			},
		}
	}
	return []function{
		{
			name: "array_distinct", doc: "array_distinct(array) is the array with each element once.",
			params: []param{arrayParam}, kernel: onParts(unionKernel),
			resolve: func(args []*Expr) (types.Type, error) {
				return args[0].Type, RequireOrder("`array_distinct`", args[0].Type)
			},
		},
		pair("array_union", "array_union(a, b) is the elements of either array, each once.",
			func(a, b bool) bool { return a || b }, unionKernel),
		pair("array_intersect", "array_intersect(a, b) is the elements of a that b has, each once.",
			func(a, b bool) bool { return a && b }, selectByMembership(true)),
		pair("array_except", "array_except(a, b) is the elements of a that b lacks, each once.",
			func(a, _ bool) bool { return a }, selectByMembership(false)),
		{
			name: "arrays_overlap", doc: "arrays_overlap(a, b) is whether the arrays share an element; NULL if only a NULL could be one.",
			params: []param{arrayParam, arrayParam}, kernel: onParts(overlapKernel),
			addsNullsIf: func(args []*Expr) bool { return element(args[0]).Nullable || element(args[1]).Nullable },
			resolve: func(args []*Expr) (types.Type, error) {
				_, err := d.matchElements("arrays_overlap", args)
				return types.Of(types.Boolean), err
			},
		},
	}
}

// matchElements casts the elements of two arrays to one type, which it returns.
func (d Dialect) matchElements(name string, args []*Expr) (types.Type, error) {
	t, ok := Legacy.CommonTypeBy(tightly, element(args[0]).Type, element(args[1]).Type)
	if !ok {
		return t, sqlerr.DatatypeMismatchBinaryArrayDiffTypes.New(
			"`%s` cannot mix %s and %s; add a CAST", name, args[0].Type.SQL(), args[1].Type.SQL())
	}
	args[0], args[1] = d.withFirstPart(args[0], t), d.withFirstPart(args[1], t)
	return t, RequireOrder("`"+name+"`", t)
}

// setFor returns a set for the elements of arrays.
// Spark's tell the zeros apart, unless those are within the elements.
func setFor(f *frame, arrays ...*vector.Vector) (*partSet, error) {
	var order ordering
	if t := arrays[0].Type.Fields[0].Type; t.IsNested() {
		order = orderingOf(t)
	}
	return f.newPartSet(order, f.longPartsOf(arrays...))
}

func unionKernel(f *frame) (*vector.Vector, error) {
	seen, err := setFor(f, f.args...)
	if err != nil {
		return nil, err
	}
	lists := allPartsOf(f.args)
	return eachList(f, func(out []string, row int) ([]string, error) {
		seen.reset()
		for _, list := range lists {
			for _, part := range list.at(row) {
				if seen.add(part) {
					out = append(out, part)
				}
			}
		}
		return out, nil
	})
}

// A memberSet is the elements of an array argument. It is made once for rows that have the same one.
type memberSet struct {
	list *partList
	set  *partSet
}

func (m memberSet) at(row int) *partSet {
	if m.list.values.at(row) != m.list.last {
		m.set.fill(m.list.at(row))
	}
	return m.set
}

func selectByMembership(wanted bool) kernel {
	return func(f *frame) (*vector.Vector, error) {
		seen, seenErr := setFor(f, f.args[0])
		set, err := setFor(f, f.args[1])
		if err := cmp.Or(seenErr, err); err != nil {
			return nil, err
		}
		lists, others := partsOf(f.args[0]), memberSet{partsOf(f.args[1]), set}
		return eachList(f, func(out []string, row int) ([]string, error) {
			seen.reset()
			members := others.at(row)
			for _, part := range lists.at(row) {
				if members.find(part) >= 0 == wanted && seen.add(part) {
					out = append(out, part)
				}
			}
			return out, nil
		})
	}
}

func overlapKernel(f *frame) (*vector.Vector, error) {
	set, err := setFor(f, f.args[1])
	if err != nil {
		return nil, err
	}
	lists, others := partsOf(f.args[0]), memberSet{partsOf(f.args[1]), set}
	return eachRow(f, func(row int) (bool, error) {
		parts, members := lists.at(row), others.at(row)
		for _, part := range parts {
			if part != nullPart && members.find(part) >= 0 {
				return true, nil
			}
		}
		if len(parts) > 0 && len(members.keys) > 0 && (members.find(nullPart) >= 0 || slices.Contains(parts, nullPart)) {
			return false, errNull
		}
		return false, nil
	})
}
