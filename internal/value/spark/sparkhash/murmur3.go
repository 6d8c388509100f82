package sparkhash

import (
	"encoding/binary"
	"math/bits"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// murmur3 is MurmurHash3 x86_32, except that each byte after the last whole word is mixed as a signed word of its own.
type murmur3 struct{}

func (murmur3) ints(hashes, values []int32) {
	for row, v := range values {
		hashes[row] = murmurFinish(murmurWord(uint32(hashes[row]), uint32(v)), 4)
	}
}

func (murmur3) longs(hashes []int32, values []int64) {
	for row, v := range values {
		hashes[row] = murmurFinish(murmurWord(murmurWord(uint32(hashes[row]), uint32(v)), uint32(v>>32)), 8)
	}
}

func (murmur3) strings(hashes []int32, values []string) {
	for row, v := range values {
		h := uint32(hashes[row])
		rest := vector.AsBytes(v)
		for ; len(rest) >= 4; rest = rest[4:] {
			h = murmurWord(h, binary.LittleEndian.Uint32(rest))
		}
		for _, b := range rest {
			h = murmurWord(h, uint32(int8(b)))
		}
		hashes[row] = murmurFinish(h, uint32(len(v)))
	}
}

func murmurWord(h, word uint32) uint32 {
	h ^= bits.RotateLeft32(word*0xcc9e2d51, 15) * 0x1b873593
	return bits.RotateLeft32(h, 13)*5 + 0xe6546b64
}

func murmurFinish(h, length uint32) int32 {
	h ^= length
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return int32(h ^ h>>16)
}

// Murmur3Long returns the hash of one BIGINT.
func Murmur3Long(v int64, seed int32) int32 {
	hashes := [1]int32{seed}
	murmur3{}.longs(hashes[:], []int64{v})
	return hashes[0]
}
