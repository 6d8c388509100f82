// Package textfile is what all formats of text have in common: their options, their compression and
// encoding, the byte ranges that are read in parallel, and what becomes of a malformed record.
// Each format is a [Dialect]. The simplest, [Lines], is here too.
//
// A record belongs to the range in which it starts. A reader passes over the line that is under way
// at the start of its range, and reads past the end to finish its last record. Line numbers are
// counted only for a message, by reading the file again.
package textfile

import (
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Spec is all that is needed to read a table's files, as plain data. It is a format.ReadSpec.
type Spec struct {
	Options
	Fields      []types.Field // of the files, and perhaps the column for corrupt records
	Names       []string      // what each file's header must say; nil to take any
	Spellings   []Spelling    // for each field, if they were detected
	RecordBytes float64       // the average length of a record, for estimates

	RepeatedHeader string   // a header line that is left out wherever it comes again; "" for none
	PaddedFiles    []string // the sorted paths of the saved files in which spaces around text are padding
}

// A Spelling is how a column of a saved file writes its values, where that is not Spark's way.
type Spelling struct {
	DecimalMark byte // of numbers that may have their digits in groups; 0 for plain numbers
	MonthFirst  bool
	Doubt       string // why the column cannot be read without an option
}

// A File is one file of a table.
type File struct {
	Path string
	Size int64
	Pin  *storage.Pin // holds all reads to one version; if nil, each stream has its own
	// Cuts are offsets in the decoded text at which records start, from 0 to the end of the last record.
	// They are nil unless the file has been read through.
	Cuts []int64
}

// A Range is the records that start from one offset of a file's decoded text up to another.
type Range struct{ From, To int64 }

// Whole is all of any file.
func Whole() Range { return Range{0, math.MaxInt64} }

const (
	// rangeBytes takes some 20 ms to read: long enough to hide opening the file, short enough to keep all cores busy.
	rangeBytes = 8 << 20
	// usualRatio is by how much gzip and zstd shrink a table's text.
	usualRatio = 4
)

// Ranges returns the parts of a file that can be read independently.
func (o *Options) Ranges(file File) (ranges []Range) {
	if file.Cuts == nil {
		return o.evenRanges(file, !o.MultiLine)
	}
	for i, to := range file.Cuts[1:] {
		ranges = append(ranges, Range{file.Cuts[i], to})
	}
	return ranges
}

func (o *Options) evenRanges(file File, atLines bool) (ranges []Range) {
	if file.Size > 0 && (!atLines || !o.isSeekable(file)) {
		return []Range{Whole()}
	}
	for from := int64(0); from < file.Size; from += rangeBytes {
		ranges = append(ranges, Range{from, min(from+rangeBytes, file.Size)})
	}
	return ranges
}

// isSeekable reports whether the file's bytes are its text.
func (o *Options) isSeekable(file File) bool {
	return format.CompressionOf(file.Path) == "" && o.Encoding == ""
}

// Sizes estimates the bytes of a range as they are stored, and as text.
func (o *Options) Sizes(file File, r Range) (stored, text int64) {
	switch {
	case r != Whole() && o.isSeekable(file):
		return r.To - r.From, r.To - r.From
	case r != Whole():
		return file.Size, r.To - r.From
	case format.CompressionOf(file.Path) != "":
		return file.Size, file.Size * usualRatio
	}
	return file.Size, file.Size
}

// CorruptField returns the index of the field that takes the text of malformed records, or -1.
func (s *Spec) CorruptField() int {
	return slices.IndexFunc(s.Fields, func(field types.Field) bool { return field.Name == s.CorruptColumn })
}
