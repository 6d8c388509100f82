package estimate

import (
	"maps"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Key is what is known of one side of an equality, from the table that it comes from.
type Key struct {
	Distinct  float64 // an upper bound, before any filter
	TableRows float64
	Present   float64 // the table's rows that its own filters leave
	table     *stats
	counted   *table.ColumnStatistics // or nil
	lo, hi    float64                 // equal if the range is unknown
}

// Key estimates an expression over n's rows.
func (m *Footers) Key(n plan.Node, e *expr.Expr) Key { return m.stats(n).of(e).Key }

// Selectivity returns the share of the combinations of the nodes' rows for which the condition is true.
func (m *Footers) Selectivity(condition *expr.Expr, nodes ...plan.Node) float64 {
	all := &stats{rows: maxRows, columns: map[expr.ColumnID]column{}}
	reads := expr.ColumnSet{}.AddReads(condition)
	for _, n := range nodes {
		for id := range reads {
			if c, ok := m.stats(n).columns[id]; ok {
				all.columns[id] = c
			}
		}
	}
	return all.selectivity(condition)
}

// Domain returns of how many pairs of rows one has equal keys.
//
// The smaller table is taken to hold every key of the larger that is within its range. Keys between the same two
// tables are taken to be parts of one, which has no more values than the smaller has rows.
func Domain(keys [][2]Key) float64 {
	domain := 1.0
	for i, first := range keys {
		sameTables := func(k [2]Key) bool { return k[0].table == first[0].table && k[1].table == first[1].table }
		if slices.ContainsFunc(keys[:i], sameTables) {
			continue
		}
		values := 1.0
		for _, key := range keys[i:] {
			if !sameTables(key) {
				continue
			}
			small, large := bySize(key)
			present := min(small.Distinct, small.Present)
			if large.counted != nil { // Its count is no mere bound.
				values *= max(present, large.Distinct)
			} else {
				values *= max(present, min(small.Distinct, large.Distinct))
				domain /= large.shareWithin(small)
			}
		}
		domain *= max(min(values, first[0].TableRows, first[1].TableRows), 1)
	}
	if len(keys) == 1 {
		return 1 / (1/domain + keys[0][0].hotPairs(keys[0][1]))
	}
	return domain
}

// bySize returns the sides of an equality, with that of the smaller table first.
func bySize(sides [2]Key) (small, large Key) {
	if sides[0].TableRows > sides[1].TableRows {
		return sides[1], sides[0]
	}
	return sides[0], sides[1]
}

// hotPairs returns the share of all pairs in which both rows have the same frequent value.
func (k Key) hotPairs(other Key) (share float64) {
	if k.counted == nil || other.counted == nil {
		return 0
	}
	for _, own := range k.counted.Frequent {
		at := slices.IndexFunc(other.counted.Frequent, func(f table.Frequent) bool { return f.Value == own.Value })
		if at >= 0 {
			share += k.shareOf(own) * other.shareOf(other.counted.Frequent[at])
		}
	}
	return min(share, 1)
}

// Hottest returns the commonest value and its share of the table's rows, if that was counted.
func (k Key) Hottest() (value types.Value, share float64) {
	if k.counted == nil || len(k.counted.Frequent) == 0 {
		return value, 0
	}
	commonest := k.counted.Frequent[0]
	return commonest.Value, min(k.shareOf(commonest), 1)
}

func (k Key) shareOf(f table.Frequent) float64 { return float64(f.Rows) / max(k.TableRows, 1) }

func (k Key) hasRange() bool { return k.hi > k.lo }

// shareWithin returns how much of k's range lies in the other's.
func (k Key) shareWithin(other Key) float64 {
	if !k.hasRange() || !other.hasRange() {
		return 1
	}
	span := k.hi - k.lo
	overlap := min(k.hi, other.hi) - max(k.lo, other.lo)
	return max(overlap, span/k.TableRows) / span // at least one row's worth
}

func (m *Footers) joined(n *plan.Join) *stats {
	left := m.stats(n.Sides[plan.Left])
	right := m.stats(n.Sides[plan.Right])
	s := &stats{columns: maps.Clone(left.columns), source: "a guess at a join"}
	maps.Copy(s.columns, right.columns)
	keys, rest := n.Keys()
	pairs := make([][2]Key, len(keys))
	for i, key := range keys {
		pairs[i] = [2]Key{left.of(key.Sides[plan.Left]).Key, right.of(key.Sides[plan.Right]).Key}
	}
	s.rows = left.rows * right.rows / Domain(pairs)
	s.rows *= s.selectivity(expr.Conjunction(rest...))
	switch n.Type {
	case plan.LeftSemi:
		s.rows = min(s.rows, left.rows)
	case plan.LeftAnti:
		s.rows = max(left.rows-s.rows, left.rows*anyCondition)
	case plan.Existence, plan.LeftSingle:
		s.rows = left.rows
		s.columns[n.Mark.ID] = column{width: 1, Key: Key{Distinct: 2}}
	default:
		for side, input := range [2]*stats{left, right} {
			if n.Type.KeepsUnmatched(plan.Side(side)) {
				s.rows = max(s.rows, input.rows)
			}
		}
	}
	return s
}
