package table

import (
	"context"
	"iter"

	"github.com/dovetail/dovetail/internal/value/types"
)

// A Narrower is a table that can read a nested field without the struct fields that a query does not use.
type Narrower interface {
	// Narrow returns the table with a field read as a type whose structs lack some of their fields.
	// It may decline, by returning a table whose schema is unchanged.
	Narrow(field int, to types.Type) Table
}

// A Bounder is a table that knows the range of its fields' values without reading rows.
type Bounder interface {
	// Bounds returns the range of each field in the splits, which may be those of an outline.
	// It serves estimates, and nothing that an answer depends on.
	Bounds(q *Query, splits []Split, fields []int) []Range
}

// An Outliner is a table that may know its size for less than the cost of listing its splits.
type Outliner interface {
	// Outline returns splits that add up to the whole table, and cannot be read. The source says what they rest
	// on, as Description.RowsFrom does. It reports false if only Table.Splits can tell.
	Outline(q *Query, fields []int) (splits []Split, source string, ok bool)
}

// A PartSplitter is a table that can split some of its parts without touching the others. That lets the keys of
// a join's other side, which are known only as the query runs, rule out splits.
type PartSplitter interface {
	// SplitParts is Table.Splits for some parts, which are given in order. Whatever the fields and the filters,
	// a split has the same Part and Index as there.
	SplitParts(ctx context.Context, q *Query, parts, fields []int, filters []Predicate) ([]Split, error)
}

// Files is a table whose parts are files, numbered from 0. If they are many, estimates rest on a sample of them.
type Files interface {
	Table
	PartSplitter
	NumFiles() int
	// SizeOf returns the bytes of a file.
	SizeOf(file int) int64
	// URIOf returns the name of a file, as input_file_name gives it.
	URIOf(file int) (string, error)
	// Paths yields the paths of enough files to show every place where they lie. One may stand for all those
	// that are under the table's own folder.
	Paths() iter.Seq[string]
}

// NumFiles returns how many files a table has, which is 0 unless it is [Files].
func NumFiles(t Table) int {
	if files, ok := t.(Files); ok {
		return files.NumFiles()
	}
	return 0
}

// HasPath reports whether a table is [Files], and one of its Paths passes the test.
func HasPath(t Table, test func(path string) bool) bool {
	files, ok := t.(Files)
	if !ok {
		return false
	}
	for path := range files.Paths() {
		if test(path) {
			return true
		}
	}
	return false
}
