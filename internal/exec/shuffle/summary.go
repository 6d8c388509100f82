package shuffle

import (
	"slices"
)

// A Summary is what is known of a store without its rows. Summaries of different rows can be added.
type Summary struct {
	Sizes      []byte // as in Sizes.Packed
	HasNulls   []bool
	LargestRow int
}

// Summary returns, once writing has finished, what the store holds.
func (s *Store) Summary() Summary {
	return Summary{Sizes: s.Sizes().Packed, HasNulls: slices.Clone(s.hasNulls), LargestRow: s.maxRow}
}

// absentRows is the rows of a partition that are only in files.
type absentRows struct {
	Size
	before int64 // how many of them come before those that are here
}

// Declare adds rows that are elsewhere to the partitions from the given one on. They count in the
// store's sizes, and must be imported before they are read.
func (s *Store) Declare(partition int, summary Summary) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(summary.HasNulls) != len(s.hasNulls) {
		return ErrDamaged
	}
	if s.absent == nil {
		s.absent = make([]absentRows, s.partitions)
	}
	for packed := summary.Sizes; len(packed) > 0; partition++ {
		size, rest, ok := cutSize(packed)
		if !ok || partition >= s.partitions {
			return ErrDamaged
		}
		absent := &s.absent[partition]
		absent.Size = absent.Plus(size)
		packed = rest
	}
	s.noteRows(summary.HasNulls, summary.LargestRow)
	return nil
}
