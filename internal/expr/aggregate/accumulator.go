package aggregate

import (
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Groups are numbered from 1. Rows that a function ignores are sent to group 0, whose state
// nobody reads, so that no kernel has to test for NULL.
const (
	NoGroup    = 0
	FirstGroup = 1
)

// Rows says which group each of Len rows belongs to.
type Rows struct {
	Len    int
	Groups []uint32 // nil if all belong to FirstGroup
}

// An Accumulator is the state of one call for many groups. Only one goroutine calls it.
//
// Update and Merge cannot fail, so a batch is never half counted. They only borrow text: before
// their vectors end, the caller must Keep it, or else Clear or Free the states.
type Accumulator interface {
	// Grow makes room for the groups below n. New ones have the state of no rows.
	Grow(n int) error
	// Update adds rows, given a vector for each of the call's Args.
	Update(a *vector.Arena, args []*vector.Vector, rows Rows)
	// Merge adds partial states, given a vector for each of the call's States.
	Merge(a *vector.Arena, states []*vector.Vector, rows Rows)
	// Keep copies the borrowed text. After an error the states are still right, and still borrow.
	Keep() error
	// AppendStates appends a vector for each of the call's States, of the groups [from, to).
	AppendStates(a *vector.Arena, into []*vector.Vector, from, to int) []*vector.Vector
	// Results returns the function's value for the groups [from, to).
	Results(a *vector.Arena, from, to int) (*vector.Vector, error)
	// Clear gives the groups below n, which must be all that have rows, the state of no rows.
	Clear(n int)
	// Free returns all memory, and leaves room for no groups.
	Free()
}

// NewAccumulator returns an accumulator for a call from Resolve. It leaves Distinct and Filter to its caller.
func NewAccumulator(c Call, q *Quota) Accumulator { return c.Entry.family.accumulator(c, q) }

// NewFrameAccumulator is NewAccumulator for groups that are the frames of a window.
func NewFrameAccumulator(c Call, q *Quota) Accumulator {
	accumulator := NewAccumulator(c, q)
	if keeper, ok := accumulator.(*momentKeeper); ok {
		keeper.framed = true
	}
	return accumulator
}

// without returns the group of each row, or NoGroup for those whose flag is set.
func (r Rows) without(a *vector.Arena, skip []bool) []uint32 {
	groups := r.Groups
	if groups == nil {
		groups = vector.Fill(vector.Alloc[uint32](a, r.Len), FirstGroup)
	}
	if skip == nil {
		return groups
	}
	return maskGroups(vector.Alloc[uint32](a, r.Len), groups, skip)
}

//go:noinline
func maskGroups(out, groups []uint32, skip []bool) []uint32 {
	out = out[:len(groups)]
	skip = skip[:len(groups)]
	for i, group := range groups {
		out[i] = group & uint32(vector.Bit(skip[i])-1)
	}
	return out
}

// flat returns the value of each row of a vector in any form.
func flat[T any](a *vector.Arena, v *vector.Vector) []T {
	return vector.Values[T](vector.Flatten(a, v))
}

// present returns the values of the rows that are not NULL.
func present[T vector.Fixed](a *vector.Arena, v *vector.Vector) []T {
	values := flat[T](a, v)
	if v.Nulls == nil {
		return values
	}
	out := vector.Alloc[T](a, len(values))
	n := 0
	for i, null := range v.Nulls[:len(values)] {
		out[n] = values[i]
		n += 1 - vector.Bit(null)
	}
	return out[:n]
}

// perGroup is an array of states, whose zero value is the state of no rows.
type perGroup[S any] struct {
	quota *Quota
	all   []S
}

func (p *perGroup[S]) Grow(n int) (err error) {
	p.all, err = Grow(p.quota, p.all, n)
	return err
}

func (p *perGroup[S]) Keep() error { return nil }

func (p *perGroup[S]) Clear(n int) { clear(p.all[:n]) }

func (p *perGroup[S]) Free() { p.all = Free(p.quota, p.all) }
