// Package dataset turns a path into a table of files, and reads it split by split.
//
// A path is a file, a folder of them, a tree of key=value folders, or a glob of any of those. [Files.Open] lists it
// by Spark's rules and settles its schema. [Files.Splits] cuts the table into splits, leaving out those that a filter
// cannot match, and a [Reader] turns a split into batches. What is inside each file is the business of the table's
// format. Tables and splits are plain data; footers live in the [Files] of a query.
//
// Where Spark would pass over data without a word, such as files in a plain subfolder, Open fails.
// It also refuses the folders of Delta Lake, Iceberg and Hudi, whose files hold deleted rows. Packages delta
// and iceberg make a [Table] of a [Snapshot] of those, and a Reader leaves out the rows that its [Deletes] name.
// The files of a Snapshot are Parquet.
package dataset

import (
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/format"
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

	Format     format.Format
	ReadSpec   format.ReadSpec   // may be nil if there are no files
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
	Cuts      []int64 // those of format.File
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

// InZone returns the table for a session's zone. Spark parses text in the zone of the action, whenever it was listed.
func (t *Table) InZone(zone *time.Location) *Table {
	zoned, ok := t.ReadSpec.(format.Zoned)
	if !ok {
		return t
	}
	spec, changed := zoned.InZone(zone)
	if !changed {
		return t
	}
	moved := *t
	moved.ReadSpec = spec
	return &moved
}
