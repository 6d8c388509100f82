package dataset

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Snapshot is the state of a table whose files a log lists.
type Snapshot struct {
	Name    string    // such as "Delta version 3"
	Digest  uint64    // of the files' paths and sizes; with the name, it settles the rows
	Columns []Column  // one for each of the table's fields
	Files   *FileList `identity:"-"`
}

// A Column says how files hold a field.
type Column struct {
	At      format.Locator
	Default types.Value // in a file that lacks it
}

// An Entry is what a log says of a data file.
type Entry struct {
	Rows      int64             // deleted ones too; negative if it does not say
	Constants []format.Constant // partition values that are not those of the table's PartitionFields
	Summaries Summaries
	Deletes   *Deletes // or nil
}

// liveRows returns the rows that are not known to be deleted.
func (e *Entry) liveRows() int64 {
	if e.Deletes == nil || e.Deletes.Vector == nil {
		return e.Rows
	}
	return max(e.Rows-e.Deletes.Vector.Rows, 0)
}

// Summaries are the statistics of a file's fields. There are files times fields of them, so they are packed:
//
//	field (uvarint) | flags | if bounded, the least and the greatest value as parts of package nested
type Summaries []byte

const (
	noNullsFlag = 1 << iota
	allNullsFlag
	boundedFlag
)

// With returns the summaries with that of a field of type t, which is not nested. The first of a field counts.
func (s Summaries) With(field int, t types.Type, known format.Statistics) Summaries {
	bounded := known.Bounded && types.Compare(t, known.Min, known.Max) <= 0
	flags := vector.Bit(known.NoNulls)*noNullsFlag |
		vector.Bit(known.AllNulls)*allNullsFlag |
		vector.Bit(bounded)*boundedFlag
	if flags == 0 {
		return s
	}
	s = append(binary.AppendUvarint(s, uint64(field)), byte(flags))
	if bounded {
		bounds := vector.FromValues(t, known.Min, known.Max)
		s = nested.AppendPart(nested.AppendPart(s, bounds, 0), bounds, 1)
	}
	return s
}

// A packedSummary is one field's part of Summaries.
type packedSummary struct {
	flags           byte
	least, greatest string
}

func (s Summaries) all(fields []types.Field) iter.Seq2[int, packedSummary] {
	return func(yield func(int, packedSummary) bool) {
		for rest := vector.AsString(s); rest != ""; {
			field, n := binary.Uvarint(vector.AsBytes(rest))
			packed := packedSummary{flags: rest[n]}
			rest = rest[n+1:]
			if packed.flags&boundedFlag != 0 {
				packed.least, rest = nested.CutPart(&fields[field].Type, rest)
				packed.greatest, rest = nested.CutPart(&fields[field].Type, rest)
			}
			if !yield(int(field), packed) {
				return
			}
		}
	}
}

func (p packedSummary) unpack(t types.Type) format.Statistics {
	known := format.Statistics{NoNulls: p.flags&noNullsFlag != 0, AllNulls: p.flags&allNullsFlag != 0}
	if p.flags&boundedFlag != 0 {
		known.Bounded = true
		known.Min = nested.PartValue(t, p.least)
		known.Max = nested.PartValue(t, p.greatest)
	}
	known.MayBeNaN = t.IsFloating() // No log has NaN among its bounds.
	return known
}

func (s Summaries) of(fields []types.Field, wanted int) format.Statistics {
	for field, packed := range s.all(fields) {
		if field == wanted {
			return packed.unpack(fields[field].Type)
		}
	}
	return format.Statistics{}
}

// constant returns a field's value if the file's partition gives it.
func (t *Table) constant(file *File, field int) (types.Value, bool) {
	if i := slices.Index(t.PartitionFields, field); i >= 0 {
		return file.Partition[i], true
	}
	if file.Entry != nil {
		if i := slices.IndexFunc(file.Entry.Constants, func(c format.Constant) bool { return c.Field == field }); i >= 0 {
			return file.Entry.Constants[i].Value, true
		}
	}
	return types.Value{}, false
}

// unopened returns what is known of a field in a file without its footer.
func (t *Table) unopened(file *File, field int) format.Statistics {
	if value, ok := t.constant(file, field); ok {
		return format.StatisticsOf(value)
	}
	if file.Entry != nil {
		return file.Entry.Summaries.of(t.Fields, field)
	}
	return format.Statistics{}
}

func (t *Table) column(field int) Column {
	if t.Snapshot == nil {
		return Column{Default: types.Value{Null: true}}
	}
	return t.Snapshot.Columns[field]
}

// wholeTable is the Index of the split of an outline.
const wholeTable = -1

// Outline returns one split for the whole table, if its log counts the rows and there are any. It serves estimates
// and Bounds, and cannot be read. Only the largest file is opened, for the width of the fields.
func (f *Files) Outline(t *Table, fields []int) (splits []table.Split, ok bool) {
	if t.Snapshot == nil || t.Snapshot.Files.Rows < 0 {
		return nil, false
	}
	whole := table.Split{Index: wholeTable, Rows: t.Snapshot.Files.Rows}
	if whole.Rows == 0 {
		return nil, true
	}
	largest := 0
	for file := range t.NumFiles() {
		if t.SizeOf(file) > t.SizeOf(largest) {
			largest = file
		}
	}
	// A failure is reported when the file is read, which a filter may spare.
	groups, _, err := f.newSplitter(t, fields, table.Predicate{Op: table.And}).split(largest)
	if err == nil && len(groups) > 0 {
		whole.RawBytes = whole.Rows * (groups[0].RawBytes / groups[0].Rows)
	}
	return []table.Split{whole}, true
}

// loggedRange returns the range of a field's values in a Snapshot, as its log gives it.
func (t *Table) loggedRange(field int) (r table.Range) {
	fieldType := t.Fields[field].Type
	index := slices.Index(t.PartitionFields, field)
	if index < 0 {
		r.Include(fieldType, t.Snapshot.Files.Summaries.of(t.Fields, field))
		return r
	}
	for _, partition := range t.Snapshot.Files.Partitions {
		r.Include(fieldType, format.StatisticsOf(partition.Values[index]))
	}
	return r
}
