package dataset

import (
	"unsafe"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A FileList is the files of a Snapshot, of which there may be millions. It is immutable.
//
// Each file has a slot in memory, with what a planner asks of every file. The rest is in its record, which may
// be on disk:
//
//	path, less what it shares with Root | rows | summaries | whether it has deletes, and those
type FileList struct {
	Slots      []slot
	Records    *spill.Buffer
	Root       string // the table's folder
	Partitions []Partition
	Samples    []File // one file under Root, and one of each folder elsewhere

	// The lists of delete files, which records refer to by their places.
	Positions [][]DeleteFile
	Equality  []*EqualityDeletes

	Rows      int64     // of all files, less those that are known to be deleted; negative if the log does not say
	Summaries Summaries // of all files
	HeldBytes int64     // the memory that all this takes
}

type slot struct {
	Record    spill.Extent
	Size      int64
	Partition int32
	Run       int32 // slots are in the order of this, and then in that of their adding
}

const slotBytes = int64(unsafe.Sizeof(slot{}))

// A Partition is what some files of a Snapshot have in common.
type Partition struct {
	Values    []types.Value     // one for each of the table's PartitionFields
	Constants []format.Constant // the values of other fields
	Bucket    int
}

func (l *FileList) partitionOf(file int) *Partition { return &l.Partitions[l.Slots[file].Partition] }

func (l *FileList) file(i int) (File, error) {
	stored, err := l.Records.Read(l.Slots[i].Record)
	if err != nil {
		return File{}, err
	}
	record := spill.Tuple(stored)
	partition := l.partitionOf(i)
	file := File{Size: l.Slots[i].Size, Partition: partition.Values, Bucket: partition.Bucket}
	shared := record.Int()
	file.Path = l.Root[:shared] + string(record.Bytes())
	file.Entry = &Entry{Rows: record.Int(), Summaries: record.Bytes(), Constants: partition.Constants}
	if record.Int() != 0 {
		file.Entry.Deletes = l.takeDeletes(&record)
	}
	return file, nil
}

// takeDeletes undoes ListBuilder.putDeletes.
func (l *FileList) takeDeletes(record *spill.Tuple) *Deletes {
	d := &Deletes{Name: record.Text(), Sequence: record.Int()}
	if record.Int() != 0 {
		d.Vector = &DeletionVector{Path: record.Text(), Offset: record.Int(), Size: record.Int(), Rows: record.Int()}
		if inline := record.Bytes(); len(inline) > 0 {
			d.Vector.Inline = inline
		}
	}
	for range record.Int() {
		d.Positions = append(d.Positions, l.Positions[record.Int()])
	}
	for range record.Int() {
		d.Equality = append(d.Equality, l.Equality[record.Int()])
	}
	return d
}
