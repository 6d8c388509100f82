package dataset

import "github.com/dovetail/dovetail/internal/value/types"

// NumFiles returns how many data files the table has.
func (t *Table) NumFiles() int {
	if t.Snapshot != nil {
		return len(t.Snapshot.Files.Slots)
	}
	return len(t.Files)
}

// File returns one of the table's files. It may have to be read from a spill file.
func (t *Table) File(i int) (File, error) {
	if t.Snapshot != nil {
		return t.Snapshot.Files.file(i)
	}
	return t.Files[i], nil
}

// SizeOf returns the bytes of a file.
func (t *Table) SizeOf(file int) int64 {
	if t.Snapshot != nil {
		return t.Snapshot.Files.Slots[file].Size
	}
	return t.Files[file].Size
}

// Bytes returns the bytes of all the files.
func (t *Table) Bytes() (total int64) {
	for file := range t.NumFiles() {
		total += t.SizeOf(file)
	}
	return total
}

// BucketOf returns the Bucket of a file.
func (t *Table) BucketOf(file int) int {
	if t.Snapshot != nil {
		return t.Snapshot.Files.partitionOf(file).Bucket
	}
	return t.Files[file].Bucket
}

// PartitionOf returns the Partition of a file.
func (t *Table) PartitionOf(file int) []types.Value {
	if t.Snapshot != nil {
		return t.Snapshot.Files.partitionOf(file).Values
	}
	return t.Files[file].Partition
}

// Whereabouts returns files that show where all the table's files lie. For a Snapshot, one stands for all that are
// under the table's folder, and one for each folder elsewhere.
func (t *Table) Whereabouts() []File {
	if t.Snapshot != nil {
		return t.Snapshot.Files.Samples
	}
	return t.Files
}

// subset returns the table with only some of its files, which are numbered anew. It serves Splits.
func (t *Table) subset(files []int) *Table {
	part := *t
	if t.Snapshot == nil {
		part.Files = pick(t.Files, files)
		return &part
	}
	part.Snapshot = new(*t.Snapshot)
	part.Snapshot.Files = new(*t.Snapshot.Files)
	part.Snapshot.Files.Slots = pick(t.Snapshot.Files.Slots, files)
	return &part
}

func pick[T any](from []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = from[place]
	}
	return picked
}
