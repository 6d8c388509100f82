package table

import "github.com/dovetail/dovetail/internal/value/types"

// A Summary is what is certain of a field's values in some rows. Its zero value says nothing.
type Summary struct {
	NoNulls, AllNulls bool
	// If Bounded, every value but NULL and NaN lies from Min to Max, which need not be among the values.
	Bounded  bool
	Min, Max types.Value
	MayBeNaN bool // whatever the bounds are
}

// SummaryOfConstant returns the summary of rows that all have one value.
func SummaryOfConstant(v types.Value) Summary {
	return Summary{NoNulls: !v.Null, AllNulls: v.Null, Bounded: !v.Null, Min: v, Max: v}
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
func (r *Range) Include(t types.Type, s Summary) {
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
