package table

import (
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Statistics are what was counted of a table as it is now. They serve estimates, never answers.
type Statistics struct {
	Rows    int64              // negative if not counted
	Bytes   int64              // on disk
	Columns []ColumnStatistics // of some of the fields
}

// ColumnStatistics are those of one field.
type ColumnStatistics struct {
	Field     int
	Min, Max  types.Value // NULL if unknown
	Nulls     int64
	Distinct  int64
	TextBytes float64    // the average length of a string
	Frequent  []Frequent // the commonest first
}

// A Frequent is a value that many rows have.
type Frequent struct {
	Value types.Value
	Rows  int64
}

// A Range is the least and the greatest of a field's values, apart from NULL and NaN.
// The zero Range is that of no rows.
type Range struct {
	Known    bool
	Min, Max types.Value
	// Unbounded says that some rows have no bounds, so that no more rows can make the range Known.
	Unbounded bool
}

// Include widens the range by some rows of a field of type t.
func (r *Range) Include(t types.Type, s format.Statistics) {
	switch {
	case s.AllNulls || r.Unbounded:
	case !s.Bounded:
		*r = Range{Unbounded: true}
	case !r.Known:
		*r = Range{Known: true, Min: s.Min, Max: s.Max}
	default:
		if types.Compare(t, s.Min, r.Min) < 0 {
			r.Min = s.Min
		}
		if types.Compare(t, s.Max, r.Max) > 0 {
			r.Max = s.Max
		}
	}
}
