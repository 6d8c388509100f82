package dataset

import "github.com/dovetail/dovetail/internal/types"

// NumFiles returns how many data files the table has.
func (t *Table) NumFiles() int { return len(t.Files) }

// File returns one of the table's files.
func (t *Table) File(i int) (File, error) { return t.Files[i], nil }

// SizeOf returns the bytes of a file.
func (t *Table) SizeOf(file int) int64 { return t.Files[file].Size }

// Bytes returns the bytes of all the files.
func (t *Table) Bytes() (total int64) {
	for file := range t.NumFiles() {
		total += t.SizeOf(file)
	}
	return total
}

// BucketOf returns the Bucket of a file.
func (t *Table) BucketOf(file int) int { return t.Files[file].Bucket }

// PartitionOf returns the Partition of a file.
func (t *Table) PartitionOf(file int) []types.Value { return t.Files[file].Partition }

// Whereabouts returns files that show where all the table's files lie.
func (t *Table) Whereabouts() []File { return t.Files }

// Subset returns the table with only some of its files, which are numbered anew.
func (t *Table) Subset(files []int) *Table {
	part := *t
	part.Files = make([]File, len(files))
	for i, file := range files {
		part.Files[i] = t.Files[file]
	}
	return &part
}
