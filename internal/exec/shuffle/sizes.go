package shuffle

import (
	"encoding/binary"
	"iter"
)

// Sizes is what each partition of a store holds, as plain data. A plan keeps those of all its exchanges
// until the query ends, so they take a few bytes for each partition.
type Sizes struct {
	Partitions int
	Total      Size
	Packed     []byte // the rows and the bytes of each partition, as varints
}

// Sizes returns, once writing has finished, what each partition holds.
func (s *Store) Sizes() Sizes {
	sizes := Sizes{Partitions: s.partitions}
	for partition := range s.partitions {
		size := s.Size(partition)
		sizes.Total = sizes.Total.Plus(size)
		sizes.Packed = binary.AppendUvarint(sizes.Packed, uint64(size.Rows))
		sizes.Packed = binary.AppendUvarint(sizes.Packed, uint64(size.Bytes))
	}
	return sizes
}

// All yields each partition's number and size.
func (s Sizes) All() iter.Seq2[int, Size] {
	return func(yield func(int, Size) bool) {
		rest := s.Packed
		for partition := range s.Partitions {
			var size Size
			size, rest, _ = cutSize(rest) // Store.Sizes packed them.
			if !yield(partition, size) {
				return
			}
		}
	}
}

// cutSize returns the first of some packed sizes, and the rest.
func cutSize(packed []byte) (size Size, rest []byte, ok bool) {
	rows, n := binary.Uvarint(packed)
	if n <= 0 {
		return Size{}, nil, false
	}
	bytes, m := binary.Uvarint(packed[n:])
	if m <= 0 {
		return Size{}, nil, false
	}
	return Size{Rows: int64(rows), Bytes: int64(bytes)}, packed[n+m:], true
}
