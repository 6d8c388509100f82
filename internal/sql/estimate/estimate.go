// Package estimate guesses how much each node of a logical plan returns. Guesses choose among
// plans; no answer depends on one.
package estimate

import (
	"maps"
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Size is an estimate.
type Size struct {
	Rows   float64 // negative if unknown, as it mostly is to Spark
	Bytes  float64
	Source string // what it rests on, to follow "from": "file footers"
}

// A Model estimates the nodes of one query's plans.
type Model interface {
	Size(n plan.Node) Size
}

// Footers is the model that works from the files' row counts, sizes and ranges.
type Footers struct {
	scans   *Scans
	sampler *Sampler
	known   map[plan.Node]*stats
}

// NewFooters returns the model. With a nil sampler it reads nothing but footers.
func NewFooters(scans *Scans, sampler *Sampler) *Footers {
	return &Footers{scans: scans, sampler: sampler, known: map[plan.Node]*stats{}}
}

const maxRows = math.MaxInt64

type stats struct {
	rows    float64
	columns map[expr.ColumnID]column
	source  string
}

type column struct {
	width float64
	Key
}

// Size implements Model.
func (m *Footers) Size(n plan.Node) Size {
	s, width := m.stats(n), 0.0
	for _, c := range n.Output() {
		width += s.columns[c.ID].width
	}
	return Size{Rows: math.Ceil(s.rows), Bytes: math.Ceil(s.rows) * max(width, 1), Source: s.source}
}

func (m *Footers) stats(n plan.Node) *stats {
	s, ok := m.known[n]
	if !ok {
		s = m.derive(n)
		s.rows = min(s.rows, maxRows)
		m.known[n] = s
	}
	return s
}

func (m *Footers) derive(n plan.Node) *stats {
	switch n := n.(type) {
	case *plan.Scan:
		return m.scanned(n)
	case *plan.Values:
		return unknown(n.Columns, float64(len(n.Rows)), "the query's text")
	case *plan.Range:
		s := unknown(n.Output(), float64(n.Len()), "the query's text")
		id := s.columns[n.Column.ID]
		id.lo, id.hi = float64(min(n.Start, n.End)), float64(max(n.Start, n.End))
		s.columns[n.Column.ID] = id
		return s
	case *plan.Filter:
		return m.filtered(n)
	case *plan.Project:
		in := m.stats(n.Input)
		return &stats{rows: in.rows, columns: in.define(n.Columns), source: in.source}
	case *plan.Join:
		return m.joined(n)
	case *plan.Aggregate:
		return m.grouped(n)
	case *plan.Window:
		in := m.stats(n.Input)
		s := unknown(n.Output(), in.rows, in.source)
		maps.Copy(s.columns, in.columns)
		return s
	case *plan.Limit:
		s := *m.stats(n.Input)
		if s.rows = max(s.rows-float64(n.Offset), 0); n.Count != plan.NoLimit {
			s.rows = min(s.rows, float64(n.Count))
		}
		return &s
	case *plan.Union:
		rows := 0.0
		for _, branch := range n.Branches {
			rows += m.stats(branch).rows
		}
		return unknown(n.Columns, rows, m.stats(n.Branches[0]).source)
	case *plan.Generate:
		return m.extended(n, collectionEntries)
	case *plan.Expand:
		return m.extended(n, float64(len(n.Rows)))
	case *plan.Recursion:
		return unknown(n.Columns, m.stats(n.Anchor).rows+m.stats(n.Step).rows, "a guess at a recursion")
	case *plan.LastLevel:
		return unknown(n.Columns, levelRows, "a guess at a recursion")
	}
	return m.extended(n, 1)
}

// levelRows is the guess for a level of a recursion, which is usually far smaller than the tables that it meets.
const levelRows = 1000

// collectionEntries is the guess for the length of an array or a map.
const collectionEntries = 4

// textWidth is the guess for a string that no footer has measured, its header included.
const textWidth = 36

func widthOf(t types.Type) float64 {
	if t.IsVariableWidth() {
		return textWidth
	}
	return float64(t.Layout().Width())
}

func unknown(columns []expr.Column, rows float64, source string) *stats {
	s := &stats{rows: rows, columns: map[expr.ColumnID]column{}, source: source}
	for _, c := range columns {
		s.columns[c.ID] = column{width: widthOf(c.Type), Key: Key{Distinct: rows, TableRows: rows, Present: rows, table: s}}
	}
	return s
}

// of estimates an expression over the rows.
func (s *stats) of(e *expr.Expr) column {
	if e.Op == expr.OpColumn {
		return s.columns[e.Column]
	}
	derived := column{width: widthOf(e.Type), Key: Key{Distinct: 1, TableRows: 1, Present: 1}}
	for _, arg := range e.Args {
		key := s.of(arg).Key
		if key.Distinct = min(key.Distinct*derived.Distinct, maxRows); key.TableRows > derived.TableRows {
			derived.Key = key
		}
		derived.Distinct = key.Distinct
	}
	if e.Op != expr.OpCast || !e.Type.IsIntegral() || !e.Args[0].Type.IsIntegral() {
		derived.lo, derived.hi, derived.counted = 0, 0, nil
	}
	return derived
}

func (s *stats) define(named []expr.Named) map[expr.ColumnID]column {
	columns := make(map[expr.ColumnID]column, len(named))
	for _, c := range named {
		columns[c.ID] = s.of(c.Expr)
	}
	return columns
}

func (m *Footers) scanned(n *plan.Scan) *stats {
	splits, logged := m.scans.files.Outline(n.Table, n.Fields)
	source := "the table's log"
	if !logged {
		splits, source = m.scans.outline(n)
	}
	if n.Table.Text != nil {
		source = "file sizes"
	}
	var rows, bytes float64
	for _, split := range splits {
		rows, bytes = rows+float64(split.Rows), bytes+float64(split.RawBytes)
	}
	s := unknown(n.Columns, rows, source)
	ranges := m.scans.files.Bounds(n.Table, splits, n.Fields)
	var texts []expr.ColumnID
	for i, c := range n.Columns {
		known := s.columns[c.ID]
		if c.Type.IsVariableWidth() {
			texts = append(texts, c.ID)
		} else {
			bytes -= rows * known.width
		}
		if r := ranges[i]; r.Known {
			known.lo, known.hi = number(c.Type, r.Min), number(c.Type, r.Max)
			if layout := c.Type.Layout(); layout <= types.Int64Layout {
				known.Distinct = min(rows, known.hi-known.lo+1)
			}
		}
		s.columns[c.ID] = known
	}
	for _, id := range texts { // The strings share what the other columns do not account for.
		known := s.columns[id]
		known.width = max(bytes/max(rows, 1)/float64(len(texts)), textWidth/2)
		s.columns[id] = known
	}
	if n.Table.Statistics != nil {
		s.refine(n)
	}
	return s
}

// refine replaces guesses about a scan's columns by what ANALYZE TABLE counted.
func (s *stats) refine(n *plan.Scan) {
	for i, counted := range n.Table.Statistics.Columns {
		place := slices.Index(n.Fields, counted.Field)
		if place < 0 {
			continue
		}
		c, t := s.columns[n.Columns[place].ID], n.Columns[place].Type
		c.Distinct, c.counted, s.source = max(min(float64(counted.Distinct), s.rows), 1), &n.Table.Statistics.Columns[i], "table statistics"
		if t.IsVariableWidth() {
			c.width = float64(t.Layout().Width()) + counted.TextBytes
		} else if !counted.Min.Null && !counted.Max.Null {
			c.lo, c.hi = number(t, counted.Min), number(t, counted.Max)
		}
		s.columns[n.Columns[place].ID] = c
	}
}

// number places a value on a line. Strings are all at 0.
func number(t types.Type, v types.Value) float64 {
	if t.Layout() == types.Int128Layout {
		return math.Ldexp(float64(v.Wide.Hi), 64) + float64(v.Wide.Lo)
	}
	return float64(v.Int) + v.Float
}

func (m *Footers) filtered(n *plan.Filter) *stats {
	s := *m.stats(n.Input)
	kept, sampled := 0.0, false
	if scan, ok := n.Input.(*plan.Scan); ok {
		splits := m.scans.Plan(scan, n.Condition).Splits
		s.rows = 0
		for _, split := range splits {
			s.rows += float64(split.Rows)
		}
		kept, sampled = m.sampler.kept(scan, splits, n.Condition)
	}
	if !sampled {
		kept = s.selectivity(n.Condition)
	}
	s.rows, s.columns = s.rows*kept, maps.Clone(s.columns)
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
	if op, operand, value, ok := comparison(e); ok {
		if c := s.of(operand); c.hi > c.lo && operand.Op == expr.OpColumn {
			below := min(max((number(operand.Type, value)-c.lo)/(c.hi-c.lo), anyEquality), 1-anyEquality)
			if op == dataset.Less || op == dataset.LessEqual {
				return below
			}
			return 1 - below
		}
	}
	return anyCondition
}

func (m *Footers) grouped(n *plan.Aggregate) *stats {
	in, groups := m.stats(n.Input), 1.0
	byTable := map[*stats]float64{} // Keys of one table have no more combinations than it has rows.
	for _, key := range n.Keys {
		c := in.of(key.Expr)
		byTable[c.table] = min(max(byTable[c.table], 1)*c.Distinct, max(c.Present, 1))
	}
	for _, combinations := range slices.Sorted(maps.Values(byTable)) {
		groups = min(groups*combinations, in.rows)
	}
	s := unknown(n.Output(), groups, "a guess at the groups")
	if len(n.Keys) > 0 && !slices.ContainsFunc(n.Keys, func(key expr.Named) bool { return in.of(key.Expr).counted == nil }) {
		s.source = "table statistics"
	}
	for _, key := range n.Keys {
		c := in.of(key.Expr)
		c.counted = nil
		c.TableRows, c.Present, c.table = max(groups, c.Distinct), groups, s
		s.columns[key.ID] = c
	}
	return s
}

// extended returns the estimate of a node that has rows for each of its input's, and may add columns.
func (m *Footers) extended(n plan.Node, rowsForEach float64) *stats {
	in := m.stats(n.Inputs()[0])
	s := unknown(n.Output(), in.rows*rowsForEach, in.source)
	maps.Copy(s.columns, in.columns)
	return s
}
