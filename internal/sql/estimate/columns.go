package estimate

import (
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// scanned estimates a whole table from its splits, their ranges, and what ANALYZE TABLE counted.
func (m *Footers) scanned(n *plan.Scan) *stats {
	splits, source := m.scans.outline(n)
	s := unknown(n.Columns, rowsOf(splits), source)
	for i, r := range m.scans.bounds(n, splits) {
		if r.Known {
			s.bound(n.Columns[i], r)
		}
	}
	s.measureText(n.Columns, splits)
	if counted := n.Table.Stats(); counted != nil {
		s.refine(n, counted)
	}
	return s
}

func rowsOf(splits []table.Split) (rows float64) {
	for _, split := range splits {
		rows += float64(split.Rows)
	}
	return rows
}

// bound notes the range of a column.
func (s *stats) bound(c expr.Column, r table.Range) {
	known := s.columns[c.ID]
	known.lo = number(c.Type, r.Min)
	known.hi = number(c.Type, r.Max)
	if c.Type.Layout() <= types.Int64Layout { // There are only so many integers in a range.
		known.Distinct = min(s.rows, known.hi-known.lo+1)
	}
	s.columns[c.ID] = known
}

// measureText shares among the strings the bytes of the splits that the other columns do not account for.
func (s *stats) measureText(columns []expr.Column, splits []table.Split) {
	var bytes float64
	for _, split := range splits {
		bytes += float64(split.RawBytes)
	}
	var texts []expr.ColumnID
	for _, c := range columns {
		if c.Type.IsVariableWidth() {
			texts = append(texts, c.ID)
		} else {
			bytes -= s.rows * s.columns[c.ID].width
		}
	}
	for _, id := range texts {
		known := s.columns[id]
		known.width = max(bytes/max(s.rows, 1)/float64(len(texts)), textWidth/2)
		s.columns[id] = known
	}
}

// refine replaces guesses about a scan's columns by what was counted.
func (s *stats) refine(n *plan.Scan, statistics *table.Statistics) {
	for i := range statistics.Columns {
		counted := &statistics.Columns[i]
		place := slices.Index(n.Fields, counted.Field)
		if place < 0 {
			continue
		}
		c := n.Columns[place]
		known := s.columns[c.ID]
		known.counted = counted
		known.Distinct = max(min(float64(counted.Distinct), s.rows), 1)
		if c.Type.IsVariableWidth() {
			known.width = float64(c.Type.Layout().Width()) + counted.TextBytes
		} else if !counted.Min.Null && !counted.Max.Null {
			known.lo = number(c.Type, counted.Min)
			known.hi = number(c.Type, counted.Max)
		}
		s.columns[c.ID] = known
		s.source = "table statistics"
	}
}

// number places a value on a line. Strings are all at 0.
func number(t types.Type, v types.Value) float64 {
	if t.Layout() == types.Int128Layout {
		return math.Ldexp(float64(v.Wide.Hi), 64) + float64(v.Wide.Lo)
	}
	return float64(v.Int) + v.Float
}
