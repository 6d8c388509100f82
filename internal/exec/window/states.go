package window

import (
	"cmp"
	"math"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func (o *Operator) newAggregate(c analytic.Call, order []expr.SortKey) (function, error) {
	frames, err := o.framerOf(c.Frame, order)
	if err != nil {
		return nil, err
	}
	s := o.newStates(c)
	f := &recomputing{states: s, frames: frames, held: o.NewArena(), sketchBytes: c.SketchBytes(), narrow: narrowFrame}
	_, combines := s.Accumulator.(aggregate.Combiner)
	switch {
	case c.Frame.Start.Unbounded && c.Frame.End.Unbounded:
	case c.Frame.Start.Unbounded && combines:
		return &running{states: s, frames: frames}, nil
	case c.Frame.Start.Unbounded:
		return &growing{states: s, frames: frames, held: f.held}, nil
	case combines:
		f.wide = &pivoting{states: o.newStates(c), leading: o.tape.newReader()}
		if c.Rounds() {
			f.narrow = narrowRoundingFrame
		}
	}
	return f, nil
}

// states is the groups of one aggregate call, and the way to add rows of the tape to them.
type states struct {
	aggregate.Accumulator
	*Operator
	args   []operand
	reader *reader
	groups int // none from this one on has rows
	values []*vector.Vector
}

// noRows is a group that stays empty. Combining with it copies a state, and two of it clear one.
const noRows = aggregate.FirstGroup

func (o *Operator) newStates(c analytic.Call) *states {
	// A slab is sized to the share, so the quota has nothing to add to the budget.
	quota := &aggregate.Quota{Account: o.Account, Limit: math.MaxInt64}
	s := &states{Accumulator: aggregate.NewFrameAccumulator(c.Call, quota), Operator: o, reader: o.tape.newReader()}
	for _, arg := range c.Args {
		s.args = append(s.args, o.operandOf(arg))
	}
	return s
}

// need makes room for the groups below n.
func (s *states) need(n int) error {
	if err := s.Grow(n); err != nil {
		return err
	}
	s.groups = max(s.groups, n)
	return nil
}

// clearAll gives every group the state of no rows.
func (s *states) clearAll() {
	if s.groups > 0 {
		s.Clear(s.groups)
	}
	s.groups = 0
}

// addRanges adds the rows of each range, in order, to a group of its own from the first on.
func (s *states) addRanges(r *reader, ranges span, firstGroup int) error {
	lo := ranges.lo
	hi := ranges.hi
	i := 0
	for row := int64(0); ; row = r.end {
		for i < len(lo) && hi[i] <= max(row, lo[i]) {
			i++
		}
		if i == len(lo) {
			return nil
		}
		if err := r.seek(max(row, lo[i])); err != nil {
			return err
		}
		if err := s.addPage(r, ranges.slice(i, len(lo)), uint32(firstGroup+i)); err != nil {
			return err
		}
	}
}

// addPage adds the parts of the ranges that are on the reader's page.
func (s *states) addPage(r *reader, ranges span, firstGroup uint32) error {
	rows := s.pairs[0][:]
	groups := s.pairs[1][:]
	n := 0
	for i := 0; i < len(ranges.lo) && ranges.lo[i] < r.end; i++ {
		start := max(ranges.lo[i], r.first) - r.first
		end := min(ranges.hi[i], r.end) - r.first
		for row := start; row < end; row++ {
			rows[n] = uint32(row)
			groups[n] = firstGroup + uint32(i)
			n++
			if n == len(rows) {
				if err := s.add(r, rows, groups); err != nil {
					return err
				}
				n = 0
			}
		}
	}
	return s.add(r, rows[:n], groups[:n])
}

// add adds rows of the reader's page to groups.
func (s *states) add(r *reader, rows, groups []uint32) error {
	a := s.scratch
	if err := cmp.Or(s.ctx.Err(), a.Reset()); err != nil || len(rows) == 0 {
		return err
	}
	s.values = s.values[:0]
	for _, arg := range s.args {
		s.values = append(s.values, r.take(a, arg, rows))
	}
	s.Update(a, s.values, aggregate.Rows{Len: len(rows), Groups: groups})
	return s.Keep()
}

// combine is aggregate.Combiner's Combine.
func (s *states) combine(a *vector.Arena, into, first, second []uint32) {
	s.Accumulator.(aggregate.Combiner).Combine(a, into, first, second)
}

// wipe gives n groups from the first on the state of no rows, and returns their numbers.
func (s *states) wipe(a *vector.Arena, first, n int) []uint32 {
	groups := sequence(a, first, n)
	none := nothing(a, n)
	s.combine(a, groups, none, none)
	return groups
}

func sequence(a *vector.Arena, first, n int) []uint32 {
	return vector.Sequence(vector.Alloc[uint32](a, n), uint32(first))
}

func nothing(a *vector.Arena, n int) []uint32 { return vector.Fill(vector.Alloc[uint32](a, n), noRows) }
