// Package dataset turns a path into a table of files, and reads it split by split.
//
// A path is a Parquet, CSV or JSON file, a folder of them, a tree of key=value folders, or a glob of any of those.
// [Files.Open] lists it by Spark's rules and settles its schema. [Files.Splits] cuts the table into row groups or
// ranges of bytes, leaving out those that a filter cannot match, and a [Reader] turns a split into batches.
// Tables and splits are plain data; footers live in the [Files] of a query.
//
// Where Spark would pass over data without a word, such as files in a plain subfolder, Open fails.
// It also refuses the folders of Delta Lake, Iceberg and Hudi, whose files hold deleted rows. The packages
// under lake make a [Table] of a [Snapshot] of those, and a Reader leaves out the rows that its [Deletes] name.
package dataset

import (
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/format/textfile"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Table is the files found at a path and the schema that they are read with. It implements table.Table.
type Table struct {
	Path string // as the user gave it
	// Matches is the files and folders that the paths stood for, if any of them is a glob.
	Matches []string `identity:"-"`
	// Listing is how the files were found, so that Files.Changes can look again.
	Listing Listing `identity:"-"`
	// Fields is the files' columns, then those of key=value folders. A column that is in
	// both takes its type and values from the folders, and stays where the files have it.
	Fields          []types.Field
	PartitionFields []int  // the Fields that come from folders, outermost first
	Files           []File // in path order; nil for a Snapshot, so most code asks NumFiles and File

	Text       *textfile.Format  // nil for Parquet
	Snapshot   *Snapshot         // or nil
	Buckets    *table.Buckets    // or nil
	Partitions *table.Partitions // or nil
	Statistics *table.Statistics `identity:"-"` // or nil
}

// A File is one data file of a table.
type File struct {
	Path      string
	Size      int64
	Version   string        // as storage.VersionOf gives it, if known
	Partition []types.Value // one for each of the table's PartitionFields
	Bucket    int
	Cuts      []int64 // those of textfile.File
	Entry     *Entry  `identity:"-"` // nil unless the table is a Snapshot
}

// URI returns the file's name as Spark's input_file_name gives it.
func (f File) URI() string {
	if storage.IsURL(f.Path) {
		scheme, rest, _ := strings.Cut(f.Path, "://")
		bucket, key, _ := strings.Cut(rest, "/")
		return (&url.URL{Scheme: scheme, Host: bucket, Path: "/" + key}).String()
	}
	path, err := filepath.Abs(f.Path)
	if err != nil {
		path = f.Path
	}
	return (&url.URL{Scheme: "file", Path: path}).String()
}

// Options say how a path is read.
type Options struct {
	Listing
	Schema      []types.Field  // if nil, it is that of the first file
	MergeSchema bool           // with no Schema, take the columns of every file
	Zone        *time.Location // of timestamps in the names of folders; nil is UTC

	Text   *textfile.Options // nil for Parquet
	ByName bool              // take files that are named as CSV or JSON for those, as people save them
	Budget *memory.Budget    // for reading text files for their schema
}

// Leaves returns how many chunks of a row group the fields are read from, at most.
func (t *Table) Leaves(fields []int) (n int) {
	for _, field := range fields {
		n += t.Fields[field].Type.Leaves()
	}
	return n
}
