package dataset

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"

	"github.com/twmb/murmur3"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/lake"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// mapEntryBytes is about what a map takes for an entry, besides the text of its key.
const mapEntryBytes = 48

// A ListBuilder gives a Snapshot its files, one at a time, within the budget. It is for one goroutine.
type ListBuilder struct {
	table   *Table
	list    *FileList
	account *memory.Account
	records *spill.BufferWriter
	record  spill.Tuple

	partitions map[string]int
	sampled    map[string]bool // the folders that have one of the list's Samples
	positions  map[*DeleteFile]int
	equality   map[*EqualityDeletes]int
	ranges     []fieldRange // one for each field
	withRows   int          // how many files have any
}

// A fieldRange is the sum of a field's summaries.
type fieldRange struct {
	table.Range
	files int // that have one
	last  int // the count of files with rows when it last changed
}

// NewListBuilder starts the list of a table that has its Fields and its Snapshot. The caller must Close it.
func NewListBuilder(t *Table, root string, source lake.Source) *ListBuilder {
	account := source.NewAccount(t.Path)
	return &ListBuilder{
		table: t, list: &FileList{Root: storage.AsPrefix(root)}, account: account, records: source.NewBuffer(account),
		sampled: map[string]bool{}, positions: map[*DeleteFile]int{}, equality: map[*EqualityDeletes]int{},
		partitions: map[string]int{}, ranges: make([]fieldRange, len(t.Fields)),
	}
}

// Partition returns the number of the partition that has a key. It calls describe if that is a new one.
func (b *ListBuilder) Partition(key string, describe func() (Partition, error)) (int, error) {
	if number, known := b.partitions[key]; known {
		return number, nil
	}
	p, err := describe()
	if err != nil {
		return 0, err
	}
	b.partitions[key] = len(b.list.Partitions)
	bytes := mapEntryBytes + len(key) + int(unsafe.Sizeof(p))
	for _, value := range p.Values {
		bytes += int(unsafe.Sizeof(value)) + len(value.Str)
	}
	for _, constant := range p.Constants {
		bytes += int(unsafe.Sizeof(constant)) + len(constant.Value.Str)
	}
	b.list.Partitions = append(b.list.Partitions, p)
	return len(b.list.Partitions) - 1, b.account.Reserve(int64(bytes))
}

// Add adds a file of a partition. Of the file it takes the path, the size and the entry, but for its constants.
// The list has the files by their runs, and those of one run in the order of their adding.
func (b *ListBuilder) Add(file File, partition, run int) error {
	before := b.list.HeldBytes
	extent, err := b.records.Append(b.encode(file))
	if err != nil {
		return err
	}
	added := slot{Record: extent, Size: file.Size, Partition: int32(partition), Run: int32(run)}
	b.list.Slots = append(b.list.Slots, added)
	b.list.HeldBytes += slotBytes
	b.table.Snapshot.Digest += murmur3.SeedStringSum64(uint64(file.Size), file.Path)
	b.sample(file)
	b.summarize(file.Entry)
	return b.account.Reserve(b.list.HeldBytes - before)
}

func (b *ListBuilder) encode(file File) []byte {
	shared := 0
	if strings.HasPrefix(file.Path, b.list.Root) {
		shared = len(b.list.Root)
	}
	b.record = b.record[:0]
	b.record.PutInt(int64(shared))
	b.record.PutText(file.Path[shared:])
	b.record.PutInt(file.Entry.Rows)
	b.record.PutText(vector.AsString(file.Entry.Summaries))
	b.record.PutInt(int64(vector.Bit(file.Entry.Deletes != nil)))
	if file.Entry.Deletes != nil {
		b.putDeletes(file.Entry.Deletes)
	}
	return b.record
}

func (b *ListBuilder) putDeletes(d *Deletes) {
	b.record.PutText(d.Name)
	b.record.PutInt(d.Sequence)
	b.record.PutInt(int64(vector.Bit(d.Vector != nil)))
	if v := d.Vector; v != nil {
		b.record.PutText(v.Path)
		b.record.PutInt(v.Offset)
		b.record.PutInt(v.Size)
		b.record.PutInt(v.Rows)
		b.record.PutText(vector.AsString(v.Inline))
	}
	b.record.PutInt(int64(len(d.Positions)))
	for _, files := range d.Positions {
		if _, known := b.positions[&files[0]]; !known {
			b.positions[&files[0]] = len(b.list.Positions)
			b.list.Positions = append(b.list.Positions, files)
			b.hold(files)
		}
		b.record.PutInt(int64(b.positions[&files[0]]))
	}
	b.record.PutInt(int64(len(d.Equality)))
	for _, lists := range d.Equality {
		if _, known := b.equality[lists]; !known {
			b.equality[lists] = len(b.list.Equality)
			b.list.Equality = append(b.list.Equality, lists)
			b.hold(lists.Files)
		}
		b.record.PutInt(int64(b.equality[lists]))
	}
}

func (b *ListBuilder) hold(files []DeleteFile) {
	b.list.HeldBytes += mapEntryBytes
	for _, file := range files {
		b.list.HeldBytes += int64(unsafe.Sizeof(file)) + int64(len(file.Path))
	}
}

func (b *ListBuilder) sample(file File) {
	folder := b.list.Root
	if !strings.HasPrefix(file.Path, folder) {
		folder = storage.Dir(file.Path)
	}
	if b.sampled[folder] {
		return
	}
	b.sampled[folder] = true
	b.list.Samples = append(b.list.Samples, File{Path: file.Path, Size: file.Size})
	b.list.HeldBytes += int64(unsafe.Sizeof(file)) + int64(len(file.Path)) + mapEntryBytes
}

// summarize adds a file to what is known of the whole table.
func (b *ListBuilder) summarize(entry *Entry) {
	if entry.Rows < 0 || b.list.Rows < 0 {
		b.list.Rows = -1
		return
	}
	rows := entry.liveRows()
	if rows == 0 {
		return
	}
	b.list.Rows += rows
	b.withRows++
	for field, packed := range entry.Summaries.all(b.table.Fields) {
		whole := &b.ranges[field]
		if whole.last == b.withRows { // The first of a field counts.
			continue
		}
		whole.last = b.withRows
		whole.files++
		fieldType := b.table.Fields[field].Type
		whole.Include(fieldType, packed.unpack(fieldType))
	}
}

// Finish gives the list to the table's Snapshot.
func (b *ListBuilder) Finish() error {
	records, err := b.records.Keep()
	if err != nil {
		return err
	}
	b.list.Records = records
	b.list.HeldBytes = b.account.Used()
	slices.SortStableFunc(b.list.Slots, func(x, y slot) int { return cmp.Compare(x.Run, y.Run) })
	for field, whole := range b.ranges {
		if whole.files == b.withRows {
			known := format.Statistics{Bounded: whole.Known, Min: whole.Min, Max: whole.Max}
			b.list.Summaries = b.list.Summaries.With(field, b.table.Fields[field].Type, known)
		}
	}
	b.table.Snapshot.Files = b.list
	return nil
}

// Close returns the builder's memory. A query that reads a finished list charges its HeldBytes anew.
func (b *ListBuilder) Close() {
	b.records.Close()
	b.account.Close()
}
