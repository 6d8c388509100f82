// Package format says what a file format is to the rest of dovetail. The packages under it are the formats.
//
// A [Format] is found once, by its name or by a file's, in a [Registry]. From there on nothing is looked up:
//
//	Format.Reading      parses the options, before any file is listed, and gives an Inferrer
//	Inferrer            looks at the listed files, and gives their fields and a ReadSpec
//	ReadSpec.Split      cuts a file into the parts that can be read in parallel
//	ReadSpec.NewReader  turns those into batches
//	Format.Writing      checks the options and fields, and gives an Output, which starts a Writer for each file
//
// Formats and read specs are plain data: their fields are exported, and none is a function or a map. Plans hold them,
// compare them, and send them to a cluster's workers.
//
// A format sees one file at a time. Listing, key=value folders, buckets and commits are the table's work.
//
// The rest is optional. A read spec whose files have statistics skips splits with [Request.MayMatch] and implements
// [Indexed]. One that parses footers keeps them in the query's [Access]. A reader may emit columns that are decoded
// only when they are loaded, and a writer that knows such a column may copy it as it is stored.
package format

import (
	"time"

	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Format is a way to keep rows in files. The keys of all options are in lower case.
type Format interface {
	Info() Info
	// Options classes every option of the format. Any other is refused.
	Options() fileoption.Table
	// Reading parses the options of a read, as the user gave them.
	Reading(given map[string]string, settings Settings) (Inferrer, error)
	// Writing returns how to write files of the fields, or why that cannot be. It is called by [NewOutput],
	// with the options that the format honours.
	Writing(options map[string]string, fields []types.Field, settings Settings) (Output, error)
}

// Info is the facts about a format.
type Info struct {
	// Name is what follows USING, in lower case.
	Name string
	// Extensions, such as ".csv", make a file that is given without a format one of this format.
	Extensions []string
	// SavedOptions are those that such a file is read with.
	SavedOptions map[string]string
	// Compressible says that a compressor's extension, such as ".gz", may follow the format's.
	Compressible bool
	// ReadSpec is an example of the read specs that inference gives. It declares their type to the codec of plans.
	ReadSpec ReadSpec

	// ReadsByName says that files name their columns, so a table can gain columns that older files lack.
	ReadsByName bool
	// Lossless says that every value is read back as it was written.
	Lossless bool
	// HasFooters says that each file has a footer with its schema and its row groups, which are its splits. So the
	// rows of a split are counted and not estimated, a file of no bytes is no data file, and a summary file can
	// stand in for data files.
	HasFooters bool
}

// StoresExactly reports whether values of a type are read back as they were written. Text can trim strings and
// round times, but no format alters a whole number.
func (i Info) StoresExactly(t types.Type) bool { return i.Lossless || t.IsIntegral() }

// Settings are what a session says about files, where options do not. They are plain data.
type Settings struct {
	Zone           *time.Location // nil is UTC
	MergeSchema    bool           // a table has the columns of all its files, and not only of the first
	MaxRows        int            // of one written file; 0 or less is no limit
	KeepNullFields bool           // JSON spells out the fields that are NULL

	ParquetCodec      string
	ParquetTimestamps string // spark.sql.parquet.outputTimestampType, in lower case
}

// Location returns the zone of timestamps that name none.
func (s Settings) Location() *time.Location {
	if s.Zone == nil {
		return time.UTC
	}
	return s.Zone
}

// ForScratch returns the settings for files that only dovetail reads back, such as a cache's.
// The user's are not meant for those: one would round their times, and another would cut up their partitions.
func (s Settings) ForScratch() Settings {
	s.ParquetTimestamps = ""
	s.MaxRows = 0
	if s.ParquetCodec == "" {
		s.ParquetCodec = "snappy"
	}
	return s
}
