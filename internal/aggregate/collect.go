package aggregate

import (
	"math"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/nested"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

// collecting is collect_list and collect_set. A list's entries are the parts of the array.
type collecting struct{ unique bool }

func (f collecting) resolve(c *Call) error {
	if err := c.checkArity(1); err != nil {
		return err
	}
	c.Result.Type, c.Result.Nullable = types.ArrayOf(c.Args[0].Type, false), false
	if f.unique && expr.RequireOrder(c.Function, c.Args[0].Type) != nil {
		return sqlerr.New("DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE", "`%s` cannot compare maps", c.Function).At(c.Args[0].Span)
	}
	return nil
}

func (collecting) states(Call) []types.Field { return listState }

func (f collecting) accumulator(c Call, q *Quota) Accumulator {
	if f.unique {
		return &setCollector{listCollector{newLists(q), c.Result.Type}, nan(c.Args[0].Type)}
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
		if arrays[i] = string(rune(nested.End)); s.data != nil {
			arrays[i] = vector.AsString(append(s.data, nested.End))
		}
	}
	return vector.Wrap(a, c.result, arrays, nil), c.failure
}

// A setCollector keeps values in the order that they first came. As in Spark, a NaN equals no other.
type setCollector struct {
	listCollector
	nan string // as a part, or ""
}

func nan(t types.Type) string {
	if !t.IsFloating() {
		return ""
	}
	return string(nested.AppendPart(nil, vector.FromValues(t, types.Value{Float: math.NaN()}), 0))
}

func (c *setCollector) add(group uint32, part []byte) {
	if string(part) == c.nan {
		copy(c.extend(group, len(part)), part)
	} else {
		c.find(group, part, 0)
	}
}

func (c *setCollector) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	v := withOneZero(a, args[0])
	for i, group := range rows.without(a, v.Nulls) {
		if group != NoGroup {
			c.bytes = nested.AppendPart(c.bytes[:0], v, i)
			c.add(group, c.bytes)
		}
	}
}

func (c *setCollector) Merge(a *vector.Arena, states []*vector.Vector, rows Rows) {
	partial, element := flat[string](a, states[0]), &c.result.Fields[0].Type
	for i, group := range rows.without(a, nil) {
		for data := partial[i]; data != "" && group != NoGroup; {
			part, rest := nested.CutPart(element, data)
			c.add(group, vector.AsBytes(part))
			data = rest
		}
	}
}
