package parquetwrite

import (
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"
)

// DELTA_BINARY_PACKED is a header and blocks of the differences between neighbours, which wrap:
//
//	header: values in a block | miniblocks in a block | values | first value
//	block:  least delta | each miniblock's bit width | each miniblock's deltas less the least, bit-packed
const (
	miniblockValues = 64
	miniblocks      = 4
	blockValues     = miniblocks * miniblockValues
	// packSlack is how far an encoding may run past the size of PLAIN before it is given up.
	packSlack = 8*blockValues + 64
)

// appendIntegers appends a page of integers as deltas if that saves a quarter. Compression of
// PLAIN seldom does better then, and takes ten times as long.
func appendIntegers[T word](dst, plain []byte) ([]byte, format.Encoding) {
	values := unsafecast.Slice[T](plain)
	if len(values) < miniblockValues {
		return appendAsIs(dst, plain)
	}
	out := binary.AppendUvarint(binary.AppendUvarint(dst, blockValues), miniblocks)
	out = binary.AppendVarint(binary.AppendUvarint(out, uint64(len(values))), int64(values[0]))
	var deltas [blockValues]T
	for done := 1; done < len(values); {
		end := min(done+blockValues, len(values))
		out = appendBlock(out, &deltas, values[done-1:end])
		done = end
		// A few wide blocks at the start do not decide for the page.
		if len(out)-len(dst) > bytesOf[T](min(done+blockValues, len(values)))*3/4 {
			return appendAsIs(dst, plain)
		}
	}
	return out, format.DeltaBinaryPacked
}

// appendBlock appends the deltas of values, whose first belongs to the block before.
func appendBlock[T word](dst []byte, deltas *[blockValues]T, values []T) []byte {
	n := len(values) - 1
	least := subtractNeighbours(deltas[:n], values)
	for i := n; i%miniblockValues != 0; i++ {
		deltas[i] = least
	}
	dst = binary.AppendVarint(dst, int64(least))
	widths := len(dst)
	dst = append(dst, make([]byte, miniblocks)...)
	for i := 0; i*miniblockValues < n; i++ {
		miniblock := (*[miniblockValues]T)(deltas[i*miniblockValues:])
		width := rebase(miniblock, least)
		dst[widths+i] = byte(width)
		dst = appendPacked(dst, miniblock[:], width)
	}
	return dst
}

// subtractNeighbours fills deltas and returns the least.
//
//go:noinline
func subtractNeighbours[T word](deltas, values []T) T {
	previous := values[0]
	values = values[1 : len(deltas)+1]
	least := values[0] - previous
	deltas = deltas[:len(values)]
	for i, value := range values {
		deltas[i] = value - previous
		least = min(least, value-previous)
		previous = value
	}
	return least
}

// rebase subtracts least from the deltas and returns the bits that they then need.
func rebase[T word](deltas *[miniblockValues]T, least T) int {
	var all T
	for i := range deltas {
		deltas[i] -= least
		all |= deltas[i]
	}
	return min(bits.Len64(uint64(all)), 8*bytesOf[T](1))
}
