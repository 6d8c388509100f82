package keys

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// nullWord is hashed in place of a NULL.
const nullWord = 0x2545F4914F6CDD1D

// Hash returns a hash of each of the n rows of the columns. It depends on the values and the seed
// alone, never on how a vector is coded, the process or the CPU. Hashes under different seeds are
// unrelated, so rows of one partition can be partitioned again.
//
// It is part of a stored format, so its results must never change.
func Hash(a *vector.Arena, columns []*vector.Vector, n int, seed uint64) []uint64 {
	hashes := vector.Fill(vector.Alloc[uint64](a, n), Mix(seed+nullWord))
	for _, v := range columns {
		if v.Type.Layout() == types.Int128Layout {
			combineWide(hashes, vector.Values[decimal.Int128](vector.Flatten(a, v)), v.Nulls)
		} else {
			combine(hashes, hashedWords(a, v, seed), v.Nulls)
		}
	}
	return hashes
}

// hashedWords returns the words of a vector of one-word keys, or the hashes of one of texts.
func hashedWords(a *vector.Arena, v *vector.Vector, seed uint64) []int64 {
	if v.Type.IsVariableWidth() {
		return textWords(a, v, seed)
	}
	return Word(a, v, 0)
}

// Mix scrambles a word so that every bit of the result depends on all of it. No two words give the same result.
func Mix(word uint64) uint64 {
	word = mixUpper(word)
	return word ^ word>>32
}

// mixUpper has the upper half of Mix.
func mixUpper(word uint64) uint64 {
	word = (word ^ word>>32) * 0xD6E8FEB86659FD93
	return (word ^ word>>32) * 0x9E3779B97F4A7C15
}

// Partition returns which of count partitions a hash falls in.
// The partitions of a multiple of count subdivide those of count.
func Partition(hash uint64, count int) int {
	partition, _ := bits.Mul64(hash, uint64(count))
	return int(partition)
}

// Partitions returns the partition of the upper half of each row's Hash.
func Partitions(a *vector.Arena, columns []*vector.Vector, n int, seed uint64, count int) []uint32 {
	partitions := vector.Alloc[uint32](a, n)
	if len(columns) == 1 && WordCount(columns[0].Type) <= 1 && columns[0].Nulls == nil {
		partitionWords(partitions, hashedWords(a, columns[0], seed), Mix(seed+nullWord), count)
		return partitions
	}
	for i, hash := range Hash(a, columns, n, seed) {
		partitions[i] = partitionOfUpper(hash, count)
	}
	return partitions
}

func partitionOfUpper(hash uint64, count int) uint32 { return uint32(hash >> 32 * uint64(count) >> 32) }

// partitionWords is tuned for the commonest key, one word with no NULLs: it
// hashes and partitions in one pass, and leaves out the last step of Mix.
//
//go:noinline
func partitionWords(partitions []uint32, words []int64, start uint64, count int) {
	words = words[:len(partitions)]
	for i, word := range words {
		partitions[i] = partitionOfUpper(mixUpper(start+uint64(word)), count)
	}
}

func combine(hashes []uint64, words []int64, nulls []bool) {
	words = words[:len(hashes)]
	if nulls == nil {
		for i, word := range words {
			hashes[i] = Mix(hashes[i] + uint64(word))
		}
		return
	}
	for i, word := range words {
		if nulls[i] {
			word = nullWord
		}
		hashes[i] = Mix(hashes[i] + uint64(word))
	}
}

// combineWide is combine for both words of 128-bit decimals, in one pass.
func combineWide(hashes []uint64, values []decimal.Int128, nulls []bool) {
	values = values[:len(hashes)]
	for i, value := range values {
		first := WideWord(value, 0)
		second := WideWord(value, 1)
		if nulls != nil && nulls[i] {
			first = nullWord
			second = nullWord
		}
		hashes[i] = Mix(Mix(hashes[i]+uint64(first)) + uint64(second))
	}
}

func textWords(a *vector.Arena, v *vector.Vector, seed uint64) []int64 {
	words := vector.Alloc[int64](a, v.Len)
	if v.Dict != nil && v.Dict.Values.Len < v.Len {
		return vector.Gather(words, textWords(a, v.Dict.Values, seed), v.Codes)
	}
	for i, text := range vector.Values[string](vector.Flatten(a, v)) {
		words[i] = int64(xxh3.HashStringSeed(text, seed))
	}
	return words
}
