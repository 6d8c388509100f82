package aggregate

import (
	"math"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// collecting is collect_list and collect_set. A list's entries are the parts of the array.
type collecting struct{ unique bool }

func (f collecting) resolve(c *Call) error {
	if err := c.checkArity(1); err != nil {
		return err
	}
	c.Result.Type = types.ArrayOf(c.Args[0].Type, false)
	c.Result.Nullable = false
	if f.unique && expr.RequireOrder(c.Function, c.Args[0].Type) != nil {
		return sqlerr.DatatypeMismatchUnsupportedInputType.New("`%s` cannot compare maps", c.Function).At(c.Args[0].Span)
	}
	return nil
}

func (collecting) states(Call) []types.Field { return listState }

func (f collecting) accumulator(c Call, q *Quota) Accumulator {
	if f.unique {
		return newSetCollector(c, q)
	}
	return &listCollector{newLists(q), c.Result.Type}
}

type listCollector struct {
	*lists
	result types.Type
}

func (c *listCollector) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	v := vector.Flatten(a, args[0])
	for i, group := range rows.without(a, v.Nulls) {
		if group != NoGroup {
			nested.AppendPart(c.extend(group, nested.PartSize(v, i))[:0], v, i)
		}
	}
}

func (c *listCollector) Results(a *vector.Arena, from, to int) (*vector.Vector, error) {
	arrays := a.Strings(to - from)
	for i, s := range c.all[from:to] {
		arrays[i] = string(rune(nested.End))
		if s.data != nil {
			arrays[i] = vector.AsString(append(s.data, nested.End))
		}
	}
	return vector.Wrap(a, c.result, arrays, nil), c.failure
}

// A setCollector keeps values in the order that they first came. As in Spark, a NaN equals no other,
// and of -0.0 and 0.0 it keeps the one that came first.
type setCollector struct {
	listCollector
	nan, zero, negativeZero string // as parts, or "" if the values are not floating
}

func newSetCollector(c Call, q *Quota) *setCollector {
	set := &setCollector{listCollector: listCollector{newLists(q), c.Result.Type}}
	if t := c.Args[0].Type; t.IsFloating() {
		set.nan = floatingPart(t, math.NaN())
		set.zero = floatingPart(t, 0)
		set.negativeZero = floatingPart(t, math.Copysign(0, -1))
	}
	return set
}

func floatingPart(t types.Type, x float64) string {
	return string(nested.AppendPart(nil, vector.FromValues(t, types.Value{Float: x}), 0))
}

func (c *setCollector) add(group uint32, part []byte) {
	switch string(part) {
	case c.nan:
		copy(c.extend(group, len(part)), part)
		return
	case c.zero:
		if c.has(group, vector.AsBytes(c.negativeZero)) {
			return
		}
	case c.negativeZero:
		if c.has(group, vector.AsBytes(c.zero)) {
			return
		}
	}
	c.find(group, part, 0)
}

func (c *setCollector) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	v := vector.Flatten(a, args[0])
	for i, group := range rows.without(a, v.Nulls) {
		if group != NoGroup {
			c.bytes = nested.AppendPart(c.bytes[:0], v, i)
			c.add(group, c.bytes)
		}
	}
}

func (c *setCollector) Merge(a *vector.Arena, states []*vector.Vector, rows Rows) {
	partial := flat[string](a, states[0])
	element := &c.result.Fields[0].Type
	for i, group := range rows.without(a, nil) {
		for data := partial[i]; data != "" && group != NoGroup; {
			part, rest := nested.CutPart(element, data)
			c.add(group, vector.AsBytes(part))
			data = rest
		}
	}
}
