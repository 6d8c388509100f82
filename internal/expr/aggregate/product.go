package aggregate

import (
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

type multiplying struct{}

func (multiplying) resolve(c *Call) error {
	if err := c.checkArity(1); err != nil {
		return err
	}
	c.Result.Type = types.Of(types.Double)
	factor, ok := c.Dialect.CoerceArgument(c.Args[0], c.Result.Type)
	if !ok {
		return c.wrongArgument(0, "a number")
	}
	c.Args[0] = factor
	return nil
}

func (multiplying) states(c Call) []types.Field { return []types.Field{c.argField(0, c.Function)} }

func (multiplying) accumulator(_ Call, q *Quota) Accumulator {
	return &multiplier{perGroup[productState]{quota: q}}
}

type productState struct {
	product float64
	set     bool
}

type multiplier struct{ perGroup[productState] }

func (m *multiplier) Update(a *vector.Arena, args []*vector.Vector, rows Rows) {
	factors := flat[float64](a, args[0])
	for i, group := range rows.without(a, args[0].Nulls) {
		if state := &m.all[group]; state.set {
			state.product *= factors[i]
		} else {
			*state = productState{factors[i], true}
		}
	}
}

func (m *multiplier) Merge(a *vector.Arena, states []*vector.Vector, rows Rows) {
	m.Update(a, states, rows)
}

func (m *multiplier) column(a *vector.Arena, from, to int) *vector.Vector {
	products := vector.Alloc[float64](a, to-from)
	nulls := vector.Alloc[bool](a, to-from)
	for i, state := range m.all[from:to] {
		products[i] = state.product
		nulls[i] = !state.set
	}
	return vector.Wrap(a, types.Of(types.Double), products, vector.NilIfNone(nulls))
}

func (m *multiplier) AppendStates(a *vector.Arena, into []*vector.Vector, from, to int) []*vector.Vector {
	return append(into, m.column(a, from, to))
}

func (m *multiplier) Results(a *vector.Arena, from, to int) (*vector.Vector, error) {
	return m.column(a, from, to), nil
}
