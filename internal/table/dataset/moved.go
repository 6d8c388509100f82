package dataset

import "github.com/dovetail/dovetail/internal/table"

// These have moved to package table, and go from here once the engine names them there.
type (
	Partitions = table.Partitions
	Statistics = table.Statistics
	Frequent   = table.Frequent
)

// FilesOf goes with them.
func FilesOf(q *table.Query) *table.Query { return q }
