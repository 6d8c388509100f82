package sparkhash

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// xxHash64 is the standard XXH64 of a value's little-endian bytes.
type xxHash64 struct{}

func (xxHash64) ints(hashes []int64, values []int32) {
	var b [4]byte
	for row, v := range values {
		binary.LittleEndian.PutUint32(b[:], uint32(v))
		hashes[row] = xxh64(b[:], hashes[row])
	}
}

func (xxHash64) longs(hashes, values []int64) {
	var b [8]byte
	for row, v := range values {
		binary.LittleEndian.PutUint64(b[:], uint64(v))
		hashes[row] = xxh64(b[:], hashes[row])
	}
}

func (xxHash64) strings(hashes []int64, values []string) {
	for row, v := range values {
		hashes[row] = xxh64(vector.AsBytes(v), hashes[row])
	}
}

func xxh64(b []byte, seed int64) int64 {
	var digest xxhash.Digest
	digest.ResetWithSeed(uint64(seed))
	_, _ = digest.Write(b) // It cannot fail.
	return int64(digest.Sum64())
}
