package syntax

import "github.com/dovetail/dovetail/internal/value/types"

// Files is the files at some paths, as a DataFrame's reader names them.
type Files struct {
	Origin
	Name    string // for plans to show in place of the path, or ""
	Format  string // in lower case
	Paths   []string
	Options map[string]string // keys in lower case
	Schema  []types.Field     // nil takes the files' own
}

// Rows is a few rows whose types and values are known.
type Rows struct {
	Origin
	Fields []types.Field
	Values [][]types.Value
}

// Kept is rows that the engine holds under a number.
type Kept struct {
	Origin
	ID int64
}

// Cached is its input, whose rows are computed once while the session has a cache of that key.
type Cached struct {
	Origin
	Input Relation
	Key   string
}

// ColumnAt is the column at a place among those of a relation's input, whose names may repeat.
type ColumnAt struct {
	Origin
	Index int
}

// A SaveMode says what a Save does if its target exists.
type SaveMode uint8

// The modes.
const (
	FailIfExists SaveMode = iota
	SkipIfExists
	Append
	Overwrite
)

// Save is a DataFrame's write to a table or, without one, to the folder that the option "path" names.
type Save struct {
	Origin
	Query   *Query
	Table   []string
	Mode    SaveMode
	Format  string            // in lower case; "" if none was given
	Options map[string]string // keys in lower case

	PartitionedBy, ClusteredBy, SortedBy []string
	Buckets                              int
}

func (*Files) isRelation()  {}
func (*Rows) isRelation()   {}
func (*Kept) isRelation()   {}
func (*Cached) isRelation() {}
func (*Save) isStatement()  {}
func (*ColumnAt) isExpr()   {}
