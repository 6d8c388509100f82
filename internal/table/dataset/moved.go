package dataset

import "github.com/dovetail/dovetail/internal/table"

// These have moved to package table, and go from here once the scheduler reads through table.Table.
type (
	Split      = table.Split
	Predicate  = table.Predicate
	Partitions = table.Partitions
	Statistics = table.Statistics
	Frequent   = table.Frequent
)

// So have these.
const (
	In           = table.In
	GreaterEqual = table.GreaterEqual
	LessEqual    = table.LessEqual
	SparkHash    = table.SparkHash
)

// FilesOf returns the Files that all of a query's tables share.
func FilesOf(q *table.Query) *Files { return filesOf(q) }

// Subset returns the table with only some of its files.
func (t *Table) Subset(files []int) *Table { return t.subset(files) }
