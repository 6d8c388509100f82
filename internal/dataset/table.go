// Package dataset turns a path into a table of files, and reads it split by split.
package dataset

import "github.com/dovetail/dovetail/internal/types"

// A Table is the files found at a path and the schema that they are read with, as plain data.
type Table struct {
	Path       string        // as the user gave it
	Fields     []types.Field // the files' columns, then those of key=value folders
	Partitions int           // how many of the last Fields come from folders
	Files      []File        // in path order
}

// A File is one data file of a table.
type File struct {
	Path      string
	Size      int64
	Partition []types.Value // one for each partition field
}
