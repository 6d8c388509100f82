package estimate

import (
	"maps"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table"
)

// filtered estimates a filter. Over a scan, it starts from the splits that are not skipped, and tries a sample.
func (m *Footers) filtered(n *plan.Filter) *stats {
	s := *m.stats(n.Input)
	var kept float64
	var sampled bool
	if scan, ok := n.Input.(*plan.Scan); ok {
		splits := m.scans.Plan(scan, n.Condition).Splits
		s.rows = rowsOf(splits)
		kept, sampled = m.sampler.kept(scan, splits, n.Condition)
	}
	if !sampled {
		kept = s.selectivity(n.Condition)
	}
	s.rows *= kept
	s.columns = maps.Clone(s.columns)
	for id, c := range s.columns {
		c.Present = min(c.Present, s.rows)
		s.columns[id] = c
	}
	return &s
}

// Shares of rows that a condition is guessed to keep when nothing better is known.
const (
	anyCondition = 1.0 / 3
	anyEquality  = 1.0 / 100
)

func (s *stats) selectivity(e *expr.Expr) float64 {
	switch {
	case e == nil || e.IsCall(expr.IsNotNull):
		return 1
	case e.IsCall(expr.And):
		kept := 1.0
		for _, arg := range e.Args {
			kept *= s.selectivity(arg)
		}
		return kept
	case e.IsCall(expr.Or):
		dropped := 1.0
		for _, arg := range e.Args {
			dropped *= 1 - s.selectivity(arg)
		}
		return 1 - dropped
	case e.IsCall(expr.Not):
		return max(1-s.selectivity(e.Args[0]), anyEquality)
	case e.IsCall(expr.Equal) || e.IsCall(expr.EqualNullSafe) || e.IsCall(expr.In):
		return min(1, float64(len(e.Args)-1)*max(1/max(s.of(e.Args[0]).Distinct, 1), anyEquality))
	}
	return s.rangeSelectivity(e)
}

// rangeSelectivity is the selectivity of a column's comparison with a value, if values are spread evenly.
func (s *stats) rangeSelectivity(e *expr.Expr) float64 {
	op, operand, value, ok := comparison(e)
	if !ok || operand.Op != expr.OpColumn {
		return anyCondition
	}
	c := s.of(operand)
	if !c.hasRange() {
		return anyCondition
	}
	below := (number(operand.Type, value) - c.lo) / (c.hi - c.lo)
	below = min(max(below, anyEquality), 1-anyEquality)
	if op == table.Less || op == table.LessEqual {
		return below
	}
	return 1 - below
}
