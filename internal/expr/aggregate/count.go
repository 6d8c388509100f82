package aggregate

import (
	"github.com/dovetail/dovetail/internal/value/vector"
)

type counter struct {
	perGroup[int64]
	counting
}

func (f counting) accumulator(_ Call, q *Quota) Accumulator {
	return &counter{perGroup[int64]{quota: q}, f}
}

func (c *counter) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	var skip []bool
	for _, arg := range args {
		skip = vector.Either(a, skip, arg.Nulls)
	}
	if c.onlyTrue {
		untrue := vector.Alloc[bool](a, rows.Len)
		for i, value := range flat[uint8](a, args[0]) {
			untrue[i] = value == 0
		}
		skip = vector.Either(a, skip, untrue)
	}
	if rows.Groups == nil {
		c.all[FirstGroup] += int64(rows.Len - vector.Count(skip))
		return
	}
	countRows(c.all, rows.without(a, skip))
}

//go:noinline
func countRows(counts []int64, groups []uint32) {
	for _, group := range groups {
		counts[group]++
	}
}

func (c *counter) Merge(a *vector.Arena, states []*vector.Vector, rows Rows) {
	counts := c.all
	partial := flat[int64](a, states[0])
	for i, group := range rows.without(a, nil) {
		counts[group] += partial[i]
	}
}

func (c *counter) AppendStates(a *vector.Arena, into []*vector.Vector, from, to int) []*vector.Vector {
	return append(into, vector.Wrap(a, countField.Type, c.all[from:to], nil))
}

func (c *counter) Results(a *vector.Arena, from, to int) (*vector.Vector, error) {
	return vector.Wrap(a, countField.Type, c.all[from:to], nil), nil
}
