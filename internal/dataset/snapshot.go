package dataset

import (
	"encoding/binary"
	"slices"

	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/nested"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

// A Snapshot is the state of a table whose files a log lists. Each of the table's files has an Entry.
type Snapshot struct {
	Name    string   // such as "Delta version 3"; with the table's path, it settles the entries
	Columns []Column // one for each of the table's fields
}

// A Column says how files hold a field.
type Column struct {
	At      parquet.Locator
	Default types.Value // in a file that lacks it
}

// An Entry is what a log says of a data file.
type Entry struct {
	Rows      int64      // less those that are known to be deleted; negative if it does not say
	Constants []Constant // partition values that are not those of the table's PartitionFields
	Summaries Summaries
	Deletes   *Deletes // or nil
}

// A Constant is a field's value in all the rows of a file.
type Constant struct {
	Field int
	Value types.Value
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
func (s Summaries) With(field int, t types.Type, known parquet.Statistics) Summaries {
	bounded := known.Bounded && types.Compare(t, known.Min, known.Max) <= 0
	flags := vector.Bit(known.NoNulls)*noNullsFlag | vector.Bit(known.AllNulls)*allNullsFlag | vector.Bit(bounded)*boundedFlag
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

func (s Summaries) of(fields []types.Field, wanted int) summary {
	for rest := vector.AsString(s); rest != ""; {
		field, n := binary.Uvarint(vector.AsBytes(rest))
		t, flags := &fields[field].Type, rest[n]
		var least, greatest string
		if rest = rest[n+1:]; flags&boundedFlag != 0 {
			least, rest = nested.CutPart(t, rest)
			greatest, rest = nested.CutPart(t, rest)
		}
		if int(field) != wanted {
			continue
		}
		known := parquet.Statistics{NoNulls: flags&noNullsFlag != 0, AllNulls: flags&allNullsFlag != 0, Bounded: least != ""}
		if known.Bounded {
			known.Min, known.Max = nested.PartValue(*t, least), nested.PartValue(*t, greatest)
		}
		return summary{Statistics: known, mayBeNaN: t.IsFloating()}
	}
	return summary{}
}

// constant returns a field's value if the file's partition gives it.
func (t *Table) constant(file, field int) (types.Value, bool) {
	if entry := t.Files[file].Entry; entry != nil {
		if i := slices.IndexFunc(entry.Constants, func(c Constant) bool { return c.Field == field }); i >= 0 {
			return entry.Constants[i].Value, true
		}
	}
	return t.partitionValue(file, field)
}

// unopened returns what is known of a field in a file without its footer.
func (t *Table) unopened(file, field int) summary {
	if value, ok := t.constant(file, field); ok {
		return summaryOfConstant(value)
	}
	if entry := t.Files[file].Entry; entry != nil {
		return entry.Summaries.of(t.Fields, field)
	}
	return summary{}
}

func (t *Table) column(field int) Column {
	if t.Snapshot == nil {
		return Column{Default: types.Value{Null: true}}
	}
	return t.Snapshot.Columns[field]
}

// wholeFile is the RowGroup of a split of an outline.
const wholeFile = -1

// Outline returns a split for each file, if the table's log counts their rows. They serve estimates and
// Bounds, and cannot be read. Only the largest file is opened, for the width of the fields.
func (f *Files) Outline(t *Table, fields []int) (splits []Split, ok bool) {
	if t.Snapshot == nil || slices.ContainsFunc(t.Files, func(file File) bool { return file.Entry.Rows < 0 }) {
		return nil, false
	}
	largest := 0
	for i, file := range t.Files {
		if file.Entry.Rows > 0 {
			splits = append(splits, Split{File: i, RowGroup: wholeFile, Rows: file.Entry.Rows})
		}
		if file.Size > t.Files[largest].Size {
			largest = i
		}
	}
	if splits == nil {
		return nil, true
	}
	// A failure is reported when the file is read, which a filter may spare.
	if groups, _, err := f.splitFile(t, largest, fields, Predicate{Op: And}, nil); err == nil && groups != nil {
		for i := range splits {
			splits[i].RawBytes = splits[i].Rows * (groups[0].RawBytes / groups[0].Rows)
		}
	}
	return splits, true
}
