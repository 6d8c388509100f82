package format

import "github.com/dovetail/dovetail/internal/value/types"

// Statistics is what can be trusted about a column in some rows. Its zero value says nothing.
type Statistics struct {
	NoNulls, AllNulls bool
	// If Bounded, every value but NULL and NaN lies from Min to Max, which are of the table's type.
	// They need not be values of the column.
	Bounded  bool
	Min, Max types.Value
	MayBeNaN bool // whatever the bounds are
}

// StatisticsOf returns those of rows that all have one value.
func StatisticsOf(v types.Value) Statistics {
	return Statistics{NoNulls: !v.Null, AllNulls: v.Null, Bounded: !v.Null, Min: v, Max: v}
}

// An Indexed read spec has statistics for each split.
type Indexed interface {
	ReadSpec
	OpenIndex(access *Access, file *File, columns []Column) (Index, error)
}

// An Index gives the statistics of one file's splits, on one goroutine. It keeps nothing open.
type Index interface {
	// MoveTo goes to the split of a number. It is fastest for splits in order.
	MoveTo(split int) error
	// Statistics returns those of one of the index's columns in that split.
	Statistics(column int) Statistics
}
