package shuffle

import (
	"encoding/binary"
	"errors"

	"github.com/dovetail/dovetail/internal/base/spill"
)

// A File carries partitions of a store to another process. Their rows are in compressed blocks, and
// the index after them says where each partition ends, so any run of partitions takes two reads.
//
//	file:   | block | block | ... | entry for From-1, all zero | entry for From | ... | entry for To-1 |
//	block:  | rows, 4 | bytes, 4 | bytes stored, 4 | checksum of these and the data, 4 | data, as S2 |
//	entry:  | end of the partition's blocks, 8 | rows, 8 | bytes, 8 | checksum of these, 4 |
//
// Sizes are in bytes, and numbers are little-endian. A block holds whole rows of one partition.
type File struct {
	Name     string
	From, To int   // its partitions
	IndexAt  int64 // the offset of the index
}

// Bytes returns the file's size.
func (f File) Bytes() int64 { return f.IndexAt + int64(f.To-f.From+1)*entryBytes }

const (
	blockChecksumAt  = 12
	blockHeaderBytes = blockChecksumAt + 4
	entryChecksumAt  = 24
	entryBytes       = entryChecksumAt + 4

	// blockBytes is the most in a block that is not a single page or extent.
	blockBytes = 128 << 10
)

// ErrDamaged is the error for a file that fails its checksums, or whose parts do not fit together.
var ErrDamaged = errors.New("it is damaged")

// appendBlockHeader appends the header of a block that has rows of the size, compressed as data.
func appendBlockHeader(b []byte, size Size, data []byte) []byte {
	start := len(b)
	b = binary.LittleEndian.AppendUint32(b, uint32(size.Rows))
	b = binary.LittleEndian.AppendUint32(b, uint32(size.Bytes))
	b = binary.LittleEndian.AppendUint32(b, uint32(len(data)))
	return binary.LittleEndian.AppendUint32(b, spill.Checksum(b[start:], data))
}

// parseBlockHeader returns what a block holds, and the bytes of its data.
func parseBlockHeader(header []byte) (size Size, stored int64) {
	size.Rows = int64(binary.LittleEndian.Uint32(header))
	size.Bytes = int64(binary.LittleEndian.Uint32(header[4:]))
	return size, int64(binary.LittleEndian.Uint32(header[8:]))
}

// isBlockIntact reports whether a block's checksum is right.
func isBlockIntact(header, data []byte) bool {
	return spill.Checksum(header[:blockChecksumAt], data) == binary.LittleEndian.Uint32(header[blockChecksumAt:])
}

// An entry is where a partition ends in a file, and what it holds there.
type entry struct {
	end  int64
	size Size
}

// follows reports whether e can be the entry after another: it has rows exactly if it has blocks.
func (e entry) follows(before entry) bool {
	if e.end == before.end {
		return e.size == Size{}
	}
	return e.end > before.end && e.size.Rows > 0
}

func appendEntry(b []byte, e entry) []byte {
	start := len(b)
	b = binary.LittleEndian.AppendUint64(b, uint64(e.end))
	b = binary.LittleEndian.AppendUint64(b, uint64(e.size.Rows))
	b = binary.LittleEndian.AppendUint64(b, uint64(e.size.Bytes))
	return binary.LittleEndian.AppendUint32(b, spill.Checksum(b[start:]))
}

// parseEntry returns the entry at the start of b, and whether its checksum is right.
func parseEntry(b []byte) (e entry, ok bool) {
	e.end = int64(binary.LittleEndian.Uint64(b))
	e.size.Rows = int64(binary.LittleEndian.Uint64(b[8:]))
	e.size.Bytes = int64(binary.LittleEndian.Uint64(b[16:]))
	return e, spill.Checksum(b[:entryChecksumAt]) == binary.LittleEndian.Uint32(b[entryChecksumAt:])
}
