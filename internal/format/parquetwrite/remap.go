package parquetwrite

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/bitpack/unsafecast"

	"github.com/dovetail/dovetail/internal/value/vector"
)

// unmapped stands in a remap for an entry that no row has used yet. No id has its top bit.
const unmapped = math.MaxUint32

// remapRows puts in ids the id of each row of v that is not NULL, from the given row up to the
// first that is unmapped. It returns the rows read and the ids written.
func remapRows(ids []uint32, v *vector.Vector, row int, remap []uint32) (read, written int) {
	codes := v.Codes[row:]
	if v.Nulls == nil {
		read = remapGroups(ids, codes, remap)
		for ; read < len(codes) && remap[codes[read]] != unmapped; read++ {
			ids[read] = remap[codes[read]]
		}
		return read, read
	}
	nulls := unsafecast.Slice[byte](v.Nulls[row:])
	read, written = remapGroupsWithNulls(ids, codes, nulls, remap)
	for ; read < len(codes); read++ {
		if nulls[read] == 0 {
			ids[written] = remap[codes[read]]
			if ids[written] == unmapped {
				break
			}
			written++
		}
	}
	return read, written
}

// remapGroups maps 8 codes at a time, up to the first group with one that is unmapped, and returns how many.
// It is tuned for codes that are all mapped: unrolled, with one test for a group, and four loads under way at a time.
func remapGroups(ids, codes, remap []uint32) (n int) {
	ids = ids[:len(codes)]
	for ; n <= len(codes)-groupValues; n += groupValues {
		in := (*[groupValues]uint32)(codes[n : n+groupValues])
		out := (*[groupValues]uint32)(ids[n : n+groupValues])
		a := remap[in[0]]
		b := remap[in[1]]
		c := remap[in[2]]
		d := remap[in[3]]
		out[0] = a
		out[1] = b
		out[2] = c
		out[3] = d
		all := a | b | c | d
		a = remap[in[4]]
		b = remap[in[5]]
		c = remap[in[6]]
		d = remap[in[7]]
		out[4] = a
		out[5] = b
		out[6] = c
		out[7] = d
		if all|a|b|c|d == unmapped {
			break
		}
	}
	return n
}

// remapGroupsWithNulls is remapGroups that drops NULL rows.
func remapGroupsWithNulls(ids, codes []uint32, nulls []byte, remap []uint32) (read, written int) {
	nulls = nulls[:len(codes)]
	for ; read <= len(codes)-groupValues; read += groupValues {
		in := (*[groupValues]uint32)(codes[read : read+groupValues])
		out := (*[groupValues]uint32)(ids[written : written+groupValues])
		flags := binary.LittleEndian.Uint64(nulls[read : read+groupValues])
		var all uint32
		kept := groupValues
		if flags == 0 {
			a := remap[in[0]]
			b := remap[in[1]]
			c := remap[in[2]]
			d := remap[in[3]]
			out[0] = a
			out[1] = b
			out[2] = c
			out[3] = d
			all = a | b | c | d
			a = remap[in[4]]
			b = remap[in[5]]
			c = remap[in[6]]
			d = remap[in[7]]
			out[4] = a
			out[5] = b
			out[6] = c
			out[7] = d
			all |= a | b | c | d
		} else {
			// To spare a branch for each row, the id of a NULL is stored too, and then overwritten.
			kept = 0
			for _, code := range in {
				id := remap[code]
				keep := uint32(^flags & 1)
				out[kept&7] = id
				all |= id & -keep
				kept += int(keep)
				flags >>= 8
			}
		}
		if all == unmapped {
			break
		}
		written += kept
	}
	return read, written
}
