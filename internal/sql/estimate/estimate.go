// Package estimate guesses how much each node of a logical plan returns. Guesses choose among
// plans; no answer depends on one.
package estimate

import (
	"maps"
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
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

// Footers is the model that works from what tables know without reading rows: the counts, sizes and ranges of their
// splits, which for Parquet are in the files' footers.
type Footers struct {
	scans   *Scans
	sampler *Sampler
	known   map[plan.Node]*stats
}

// NewFooters returns the model. With a nil sampler it reads no rows.
func NewFooters(scans *Scans, sampler *Sampler) *Footers {
	return &Footers{scans: scans, sampler: sampler, known: map[plan.Node]*stats{}}
}

const maxRows = math.MaxInt64

// stats is the estimate of one node.
type stats struct {
	rows    float64
	columns map[expr.ColumnID]column
	source  string
}

type column struct {
	width float64 // the bytes of a value
	Key
}

// Size implements Model.
func (m *Footers) Size(n plan.Node) Size {
	s := m.stats(n)
	var width float64
	for _, c := range n.Output() {
		width += s.columns[c.ID].width
	}
	return Size{Rows: math.Ceil(s.rows), Bytes: math.Ceil(s.rows) * max(width, 1), Source: s.source}
}

func (m *Footers) stats(n plan.Node) *stats {
	s, ok := m.known[n]
	if !ok {
		s = plan.Visit[*stats](n, footerRules{m})
		s.rows = min(s.rows, maxRows)
		m.known[n] = s
	}
	return s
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

// unknown returns the estimate of rows of which only the number is known. Every value counts as distinct.
func unknown(columns []expr.Column, rows float64, source string) *stats {
	s := &stats{rows: rows, columns: map[expr.ColumnID]column{}, source: source}
	key := Key{Distinct: rows, TableRows: rows, Present: rows, table: s}
	for _, c := range columns {
		s.columns[c.ID] = column{width: widthOf(c.Type), Key: key}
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
		combinations := min(key.Distinct*derived.Distinct, maxRows)
		if key.TableRows > derived.TableRows { // It counts as a column of the largest table that it reads.
			derived.Key = key
		}
		derived.Distinct = combinations
	}
	keepsValues := e.Op == expr.OpCast && e.Type.IsIntegral() && e.Args[0].Type.IsIntegral()
	if !keepsValues {
		derived.lo = 0
		derived.hi = 0
		derived.counted = nil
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

func (m *Footers) grouped(n *plan.Aggregate) *stats {
	in := m.stats(n.Input)
	byTable := map[*stats]float64{} // Keys of one table have no more combinations than it has rows.
	for _, key := range n.Keys {
		c := in.of(key.Expr)
		byTable[c.table] = min(max(byTable[c.table], 1)*c.Distinct, max(c.Present, 1))
	}
	groups := 1.0
	for _, combinations := range slices.Sorted(maps.Values(byTable)) {
		groups = min(groups*combinations, in.rows)
	}
	s := unknown(n.Output(), groups, "a guess at the groups")
	isGuessed := func(key expr.Named) bool { return in.of(key.Expr).counted == nil }
	if len(n.Keys) > 0 && !slices.ContainsFunc(n.Keys, isGuessed) {
		s.source = "table statistics"
	}
	for _, key := range n.Keys {
		c := in.of(key.Expr)
		c.counted = nil
		c.TableRows = max(groups, c.Distinct)
		c.Present = groups
		c.table = s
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
