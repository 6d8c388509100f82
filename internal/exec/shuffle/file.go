package shuffle

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/dovetail/dovetail/internal/base/spill"
)

// A File carries partitions of a store to another process. Their rows are in compressed blocks, and
// the index after them says where each partition ends, so any run of partitions takes two reads.
//
//	| block ... | entry for From-1, all zero | entry for From | ... | entry for To-1 |
//	block: | rows | bytes | bytes stored | checksum of these and the data | data, as S2 |    32 bits each
//	entry: | end | rows | bytes | checksum |                                   64 bits each, and 32
type File struct {
	Name     string
	From, To int   // its partitions
	IndexAt  int64 // the offset of the index
}

// Bytes returns the file's size.
func (f File) Bytes() int64 { return f.IndexAt + int64(f.To-f.From+1)*entryBytes }

const (
	blockHeaderBytes = 16
	entryBytes       = 28
	// blockBytes is the most in a block that is not a single page or extent.
	blockBytes = 128 << 10
)

// ErrDamaged is the error for a file that fails its checksums, or whose parts do not fit together.
var ErrDamaged = errors.New("it is damaged")

// An entry is where a partition ends in a file, and what it holds there.
type entry struct {
	end  int64
	size Size
}

// follows reports whether e can be the entry after another: it has rows exactly if it has blocks.
func (e entry) follows(before entry) bool {
	return e.end > before.end && e.size.Rows > 0 || e.end == before.end && e.size == Size{}
}

func appendEntry(b []byte, e entry) []byte {
	for _, n := range [...]int64{e.end, e.size.Rows, e.size.Bytes} {
		b = binary.LittleEndian.AppendUint64(b, uint64(n))
	}
	return binary.LittleEndian.AppendUint32(b, spill.Checksum(b[len(b)-24:]))
}

func parseEntry(b []byte) (e entry, ok bool) {
	word := func(i int) int64 { return int64(binary.LittleEndian.Uint64(b[8*i:])) }
	return entry{word(0), Size{word(1), word(2)}}, spill.Checksum(b[:24]) == binary.LittleEndian.Uint32(b[24:])
}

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

// An absence is the rows of a partition that are only in files.
type absence struct {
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
		s.absent = make([]absence, s.partitions)
	}
	for rest := summary.Sizes; len(rest) > 0; partition++ {
		if partition >= s.partitions {
			return ErrDamaged
		}
		size := &s.absent[partition].Size
		for _, total := range [...]*int64{&size.Rows, &size.Bytes} {
			n, length := binary.Uvarint(rest)
			if length <= 0 {
				return ErrDamaged
			}
			*total, rest = *total+int64(n), rest[length:]
		}
	}
	s.maxRow = max(s.maxRow, summary.LargestRow)
	for i, has := range summary.HasNulls {
		s.hasNulls[i] = s.hasNulls[i] || has
	}
	return nil
}
