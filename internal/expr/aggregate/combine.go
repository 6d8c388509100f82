package aggregate

import (
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Combiner is an accumulator of small states that can be made from each other, as overlapping frames of a window
// need.
type Combiner interface {
	Accumulator
	// Combine gives each group into[i], in turn, the state of the rows of first[i] followed by those of second[i].
	// No step may write a group that an earlier one read, and no text may be borrowed.
	// If second[i] has no rows, or just one, the state is to the last bit what Update would have made of first[i].
	Combine(a *vector.Arena, into, first, second []uint32)
}

// Rounds reports whether the last digits of the call's result depend on the order of its arithmetic.
func (c Call) Rounds() bool {
	switch c.Entry.family.(type) {
	case summing:
		return c.Args[0].Type.IsFloating()
	case statistic:
		return true
	}
	return false
}

func (c *counter) Combine(_ *vector.Arena, into, first, second []uint32) {
	for i, group := range into {
		c.all[group] = c.all[first[i]] + c.all[second[i]]
	}
}

func (s *floatSum) Combine(_ *vector.Arena, into, first, second []uint32) {
	for i, group := range into {
		x := s.all[first[i]]
		y := s.all[second[i]]
		s.all[group] = total[float64]{x.sum + y.sum, x.count + y.count}
	}
}

func (s *exactSum) Combine(_ *vector.Arena, into, first, second []uint32) {
	for i, group := range into {
		x := &s.all[first[i]]
		y := &s.all[second[i]]
		sum, ok := x.sum.AddChecked(y.sum)
		if !ok || x.sum.Hi == overflowedHi || y.sum.Hi == overflowedHi {
			sum.Hi = overflowedHi
		}
		s.all[group] = total[decimal.Int128]{sum, x.count + y.count}
	}
}

func (f *bitFolder) Combine(_ *vector.Arena, into, first, second []uint32) {
	for i, group := range into {
		state := f.all[first[i]]
		other := f.all[second[i]]
		if other.set {
			state.add(f.op, other.bits)
		}
		f.all[group] = state
	}
}

func (k *momentKeeper) Combine(_ *vector.Arena, into, first, second []uint32) {
	for i, group := range into {
		m := k.all[first[i]]
		other := &k.all[second[i]]
		switch {
		case m[weight] == 0:
			m = *other
		case other[weight] == 1:
			k.add(&m, other[meanX], other[meanY])
		default:
			k.merge(&m, other)
		}
		k.all[group] = m
	}
}

func (p *picker) Combine(a *vector.Arena, into, first, second []uint32) {
	chosen := vector.Alloc[uint32](a, len(into))
	p.rule.choose(chosen, into, first, second)
	for _, column := range p.columns {
		column.copyGroups(into, chosen)
	}
}

func (c *cells[T]) copyGroups(into, from []uint32) {
	for i, group := range into {
		c.all[group] = c.all[from[i]]
	}
}

func (c *textCells) copyGroups(into, from []uint32) {
	c.cells.copyGroups(into, from)
	for _, group := range into {
		c.groups = max(c.groups, int(group)+1)
	}
}

func (r *byArrival) choose(chosen, into, first, second []uint32) {
	for i, group := range into {
		chosen[i] = first[i]
		if r.all[second[i]] && (r.last || !r.all[first[i]]) {
			chosen[i] = second[i]
		}
		r.all[group] = r.all[chosen[i]]
	}
}

func (r *byWord) choose(chosen, into, first, second []uint32) {
	for i, group := range into {
		x := r.all[first[i]]
		y := r.all[second[i]]
		chosen[i] = first[i]
		if y.valid && (!x.valid || y.value > x.value || r.by && y.value == x.value) {
			chosen[i] = second[i]
			x = y
		}
		r.all[group] = x
	}
}

func (r *byWide) choose(chosen, into, first, second []uint32) {
	for i, group := range into {
		x := r.all[first[i]]
		y := r.all[second[i]]
		chosen[i] = first[i]
		if y.valid && (!x.valid || r.displaces(y.value.Compare(x.value))) {
			chosen[i] = second[i]
			x = y
		}
		r.all[group] = x
	}
}

func (r *byText) choose(chosen, into, first, second []uint32) {
	for i, group := range into {
		x := r.holders.all[first[i]]
		y := r.holders.all[second[i]]
		chosen[i] = first[i]
		if y.valid && r.beats(r.rank(y.value), x) {
			chosen[i] = second[i]
			x = y
		}
		r.holders.all[group] = x
		r.all[group] = r.all[chosen[i]]
	}
}
