package table

import "github.com/dovetail/dovetail/internal/value/types"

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
