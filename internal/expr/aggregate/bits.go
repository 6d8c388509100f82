package aggregate

import (
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

type bitState struct {
	bits int64
	set  bool
}

type bitFolder struct {
	perGroup[bitState]
	op     bitwise
	result types.Type
}

func (f bitwise) accumulator(c Call, q *Quota) Accumulator {
	return &bitFolder{perGroup[bitState]{quota: q}, f, c.Result.Type}
}

func (f *bitFolder) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	words := keys.Word(a, args[0], 0)
	for i, group := range rows.without(a, args[0].Nulls) {
		f.all[group].add(f.op, words[i])
	}
}

func (s *bitState) add(op bitwise, bits int64) {
	switch {
	case !s.set:
		*s = bitState{bits, true}
	case op == bitAnd:
		s.bits &= bits
	case op == bitOr:
		s.bits |= bits
	default:
		s.bits ^= bits
	}
}

func (f *bitFolder) Merge(a *vector.Arena, states []*vector.Vector, rows Rows) {
	f.Update(a, states, rows)
}

func (f *bitFolder) column(a *vector.Arena, from, to int) *vector.Vector {
	words := vector.Alloc[int64](a, to-from)
	nulls := vector.Alloc[bool](a, to-from)
	for i, state := range f.all[from:to] {
		words[i] = state.bits
		nulls[i] = !state.set
	}
	return integers(a, f.result, words, vector.NilIfNone(nulls))
}

func (f *bitFolder) AppendStates(a *vector.Arena, into []*vector.Vector, from, to int) []*vector.Vector {
	return append(into, f.column(a, from, to))
}

func (f *bitFolder) Results(a *vector.Arena, from, to int) (*vector.Vector, error) {
	return f.column(a, from, to), nil
}
