package format

import "github.com/dovetail/dovetail/internal/value/types"

// Statistics is what can be trusted about a column in some rows. Its zero value says nothing.
type Statistics struct {
	NoNulls, AllNulls bool
	// If Bounded, every value but NULL and NaN lies from Min to Max, which are of the table's type.
	// They need not be values of the column, and do not rule out NaN unless they cover it.
	Bounded   bool
	CoversNaN bool // NaN counts as the greatest value, so it too lies within the bounds
	Min, Max  types.Value
}

// StatisticsOf returns those of rows that all have one value.
func StatisticsOf(v types.Value) Statistics {
	return Statistics{NoNulls: !v.Null, AllNulls: v.Null, Bounded: !v.Null, CoversNaN: true, Min: v, Max: v}
}

