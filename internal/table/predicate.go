package table

import (
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/value/types"
)

// An Op is what a predicate tests.
type Op uint8

// The tests. A comparison has the field on its left and one value on its right.
const (
	Equal Op = iota
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
	In
	IsNull
	IsNotNull
	And
	Or
)

// A Predicate is a condition that wanted rows meet. It only ever serves to
// skip splits, so the rows that are read are still filtered.
type Predicate struct {
	Op     Op
	Field  int           // of the table; unused by And and Or
	Values []types.Value // of the field's type
	Args   []Predicate   // of And and Or
}

// AllOf returns the predicate that holds where all the filters do, in the form that MayHold needs.
func AllOf(schema []types.Field, filters []Predicate) Predicate {
	return Predicate{Op: And, Args: filters}.sorted(schema)
}

// sorted returns p with the values of each In in order, and without NULLs.
func (p Predicate) sorted(schema []types.Field) Predicate {
	if p.Op == In {
		t := schema[p.Field].Type
		p.Values = slices.DeleteFunc(slices.Clone(p.Values), func(v types.Value) bool { return v.Null })
		slices.SortFunc(p.Values, func(a, b types.Value) int { return types.Compare(t, a, b) })
	}
	p.Args = slices.Clone(p.Args)
	for i, arg := range p.Args {
		p.Args[i] = arg.sorted(schema)
	}
	return p
}

// Fields returns the fields that p tests, in order and once each.
func (p Predicate) Fields() []int {
	fields := p.appendFields(nil)
	slices.Sort(fields)
	return slices.Compact(fields)
}

func (p Predicate) appendFields(fields []int) []int {
	if p.Op != And && p.Op != Or {
		return append(fields, p.Field)
	}
	for _, arg := range p.Args {
		fields = arg.appendFields(fields)
	}
	return fields
}

// MayHold reports whether p, which must come from AllOf, could be true of one of some rows.
// The map has what is known of those rows, by field.
func (p Predicate) MayHold(schema []types.Field, known map[int]format.Statistics) bool {
	switch p.Op {
	case And:
		return !slices.ContainsFunc(p.Args, func(arg Predicate) bool { return !arg.MayHold(schema, known) })
	case Or:
		return slices.ContainsFunc(p.Args, func(arg Predicate) bool { return arg.MayHold(schema, known) })
	case IsNull:
		return !known[p.Field].NoNulls
	case IsNotNull:
		return !known[p.Field].AllNulls
	default:
		return p.mayCompare(schema[p.Field].Type, known[p.Field])
	}
}

// mayCompare is MayHold for a comparison or an In.
func (p Predicate) mayCompare(t types.Type, s format.Statistics) bool {
	if s.AllNulls {
		return false
	}
	values := p.Values
	if p.Op == In && s.Bounded && !s.MayBeNaN {
		// Of the sorted values, only the first from the minimum on matters.
		compare := func(a, b types.Value) int { return types.Compare(t, a, b) }
		first, _ := slices.BinarySearchFunc(values, s.Min, compare)
		values = values[first:min(first+1, len(values))]
	}
	nan := types.Value{Float: math.NaN()}
	for _, v := range values {
		if v.Null {
			continue
		}
		if !s.Bounded || p.Op.holdsWithin(t, s.Min, s.Max, v) {
			return true
		}
		if s.MayBeNaN && p.Op.holdsWithin(t, nan, nan, v) {
			return true
		}
	}
	return false
}

// holdsWithin reports whether some value from lo to hi compares with v as op asks.
func (op Op) holdsWithin(t types.Type, lo, hi, v types.Value) bool {
	below := types.Compare(t, lo, v)
	above := types.Compare(t, hi, v)
	switch op {
	case NotEqual:
		return below != 0 || above != 0
	case Less:
		return below < 0
	case LessEqual:
		return below <= 0
	case Greater:
		return above > 0
	case GreaterEqual:
		return above >= 0
	default: // Equal and In
		return below <= 0 && above >= 0
	}
}
