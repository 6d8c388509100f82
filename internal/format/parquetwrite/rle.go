package parquetwrite

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"
)

// Ids and levels are in Parquet's hybrid encoding, a series of runs of two kinds:
//
//	varint(count << 1)       the value, in whole bytes
//	varint(groups << 1 | 1)  groups of 8 values, bit-packed
//
// Only the last group of a page may be padded, so a repeat is looked for only where a group ends.
const (
	groupValues = 8
	// Shorter repeats save little, and cost a reader a mispredicted branch each.
	minRepeatedIDs    = 32
	minRepeatedLevels = 64
	// maxRunHeader is the bytes of a run's varint, for pages of up to a million rows.
	maxRunHeader = 3
)

func appendRepeat(dst []byte, count int, value uint32, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(count)<<1)
	return binary.LittleEndian.AppendUint32(dst, value)[:len(dst)+(width+7)/8]
}

func appendGroupsHeader(dst []byte, groups int) []byte {
	return binary.AppendUvarint(dst, uint64(groups)<<1|1)
}

// appendPacked appends whole groups of values. dst must have room.
func appendPacked[T bitpack.Int](dst []byte, values []T, width int) []byte {
	end := len(dst) + len(values)*width/8
	if end > len(dst) {
		bitpack.Pack(dst[len(dst):end], values, uint(width))
	}
	return dst[:end]
}

func maxIDsSize(ids, width int) int {
	runs := 2*ids/minRepeatedIDs + 2
	return 1 + (ids+groupValues)*width/8 + runs*(maxRunHeader+4) + 8
}

// appendIDs appends the values of a dictionary-encoded page. dst must have maxIDsSize bytes of room.
func appendIDs(dst []byte, ids []uint32, width int) []byte {
	return appendRuns(append(dst, byte(width)), ids, width)
}

func appendRuns(dst []byte, ids []uint32, width int) []byte {
	for len(ids) > 0 {
		start, end := nextRepeat(ids)
		dst = appendIDGroups(dst, ids[:start], width)
		if end > start {
			dst = appendRepeat(dst, end-start, ids[start], width)
		}
		ids = ids[end:]
	}
	return dst
}

// nextRepeat returns the first long repeat that starts at every other group, or an empty one at the end.
func nextRepeat(ids []uint32) (start, end int) {
	for ; start+minRepeatedIDs <= len(ids); start += 2 * groupValues {
		window := (*[minRepeatedIDs]uint32)(ids[start:])
		id := window[0]
		// A few samples rule out nearly every window with one branch.
		if (id^window[1])|(id^window[7])|(id^window[18])|(id^window[minRepeatedIDs-1]) != 0 {
			continue
		}
		end = start + repeatLength(ids[start:])
		if end-start >= minRepeatedIDs {
			return start, end
		}
	}
	return len(ids), len(ids)
}

// repeatLength returns how many ids equal the first.
func repeatLength(ids []uint32) int {
	const stride = 64
	n := 1
	for n+stride <= len(ids) && *(*[stride]uint32)(ids[n-1:]) == *(*[stride]uint32)(ids[n:]) {
		n += stride
	}
	for n < len(ids) && ids[n] == ids[0] {
		n++
	}
	return n
}

func appendIDGroups(dst []byte, ids []uint32, width int) []byte {
	if len(ids) == 0 {
		return dst
	}
	whole := len(ids) &^ (groupValues - 1)
	dst = appendGroupsHeader(dst, (len(ids)+groupValues-1)/groupValues)
	if width <= 8 {
		dst = appendNarrow(dst, ids[:whole], width)
	} else {
		dst = appendPacked(dst, ids[:whole], width)
	}
	if whole < len(ids) {
		var last [groupValues]uint32
		copy(last[:], ids[whole:])
		dst = appendPacked(dst, last[:], width)
	}
	return dst
}

// appendNarrow is appendPacked for ids of up to 8 bits, two of which it moves with each instruction.
// It needs 8 bytes more room.
func appendNarrow(dst []byte, ids []uint32, width int) []byte {
	at := len(dst)
	room := dst[:cap(dst)]
	// Multiplying by a power of two is faster than shifting by a variable.
	by1 := uint64(1) << width
	by2 := uint64(1) << (2 * width)
	by4 := uint64(1) << (4 * width)
	merge := 1<<32 + by1 // It puts the odd ids, which are in the high half, between the even ones there.
	pairs := unsafecast.Slice[byte](ids)
	for i := 0; i+32 <= len(pairs); i, at = i+32, at+width {
		group := (*[32]byte)(pairs[i : i+32])
		first := binary.LittleEndian.Uint64(group[0:]) + binary.LittleEndian.Uint64(group[8:])*by2
		second := binary.LittleEndian.Uint64(group[16:]) + binary.LittleEndian.Uint64(group[24:])*by2
		binary.LittleEndian.PutUint64(room[at:at+8], first*merge>>32+second*merge>>32*by4)
	}
	return room[:at]
}

// packFlags returns up to 64 bytes that are 0 or 1 as bits, the first lowest.
func packFlags(flags []byte) (packed uint64) {
	if len(flags) < 64 {
		for i, flag := range flags {
			packed |= uint64(flag) << i
		}
		return packed
	}
	all := (*[64]byte)(flags)
	return packByte(all[0:]) | packByte(all[8:])<<8 | packByte(all[16:])<<16 | packByte(all[24:])<<24 |
		packByte(all[32:])<<32 | packByte(all[40:])<<40 | packByte(all[48:])<<48 | packByte(all[56:])<<56
}

// packByte multiplies so that each of 8 flags lands on its own bit of the top byte.
func packByte(flags []byte) uint64 {
	return binary.LittleEndian.Uint64(flags) * 0x0102040810204080 >> 56
}

func appendBooleans(dst, flags []byte) ([]byte, format.Encoding) {
	end := len(dst) + (len(flags)+7)/8
	for i := 0; i < len(flags); i += 64 {
		dst = binary.LittleEndian.AppendUint64(dst, packFlags(flags[i:]))
	}
	return dst[:end], format.Plain
}
