package dataset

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
// skip files and row groups, so the rows that are read must still be filtered.
type Predicate struct {
	Op     Op
	Field  int           // of the table; unused by And and Or
	Values []types.Value // of the field's type
	Args   []Predicate   // of And and Or
}

// A summary is what is known of a field's values in some rows. Its zero value says nothing.
type summary struct {
	format.Statistics
	mayBeNaN bool // whatever the bounds are
}

func summaryOfConstant(v types.Value) summary {
	return summary{Statistics: format.Statistics{NoNulls: !v.Null, AllNulls: v.Null, Bounded: !v.Null, Min: v, Max: v}}
}

// fields appends the fields that p tests.
func (p Predicate) fields(into []int) []int {
	if p.Op != And && p.Op != Or {
		return append(into, p.Field)
	}
	for _, arg := range p.Args {
		into = arg.fields(into)
	}
	return into
}

// sorted returns p with the values of each In in order, and without NULLs, as mayHold needs.
func (p Predicate) sorted(fields []types.Field) Predicate {
	if p.Op == In {
		p.Values = slices.DeleteFunc(slices.Clone(p.Values), func(v types.Value) bool { return v.Null })
		slices.SortFunc(p.Values, func(a, b types.Value) int { return types.Compare(fields[p.Field].Type, a, b) })
	}
	p.Args = slices.Clone(p.Args)
	for i, arg := range p.Args {
		p.Args[i] = arg.sorted(fields)
	}
	return p
}

// mayHold reports whether p could be true of one of the rows that known summarizes, field by field.
func (p Predicate) mayHold(fields []types.Field, known map[int]summary) bool {
	switch p.Op {
	case And:
		return !slices.ContainsFunc(p.Args, func(arg Predicate) bool { return !arg.mayHold(fields, known) })
	case Or:
		return slices.ContainsFunc(p.Args, func(arg Predicate) bool { return arg.mayHold(fields, known) })
	case IsNull:
		return !known[p.Field].NoNulls
	case IsNotNull:
		return !known[p.Field].AllNulls
	}
	s, t, nan := known[p.Field], fields[p.Field].Type, types.Value{Float: math.NaN()}
	if p.Op == In && s.Bounded && !s.mayBeNaN { // Of the sorted values, only the first from the minimum on matters.
		first, _ := slices.BinarySearchFunc(p.Values, s.Min, func(v, least types.Value) int { return types.Compare(t, v, least) })
		p.Values = p.Values[first:min(first+1, len(p.Values))]
	}
	return !s.AllNulls && slices.ContainsFunc(p.Values, func(v types.Value) bool {
		return !v.Null && (!s.Bounded || p.Op.holdsWithin(t, s.Min, s.Max, v) || s.mayBeNaN && p.Op.holdsWithin(t, nan, nan, v))
	})
}

// holdsWithin reports whether some value from lo to hi compares with v as op asks.
func (op Op) holdsWithin(t types.Type, lo, hi, v types.Value) bool {
	below, above := types.Compare(t, lo, v), types.Compare(t, hi, v)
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
	default:
		return below <= 0 && above >= 0
	}
}
