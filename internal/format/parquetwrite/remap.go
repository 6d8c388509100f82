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
			if ids[written] = remap[codes[read]]; ids[written] == unmapped {
				break
			}
			written++
		}
	}
	return read, written
}

// remapGroups maps 8 codes at a time, up to the first group with one that is unmapped, and returns how many.
func remapGroups(ids, codes, remap []uint32) (n int) {
	ids = ids[:len(codes)]
	for ; n <= len(codes)-groupValues; n += groupValues {
		in, out := (*[groupValues]uint32)(codes[n:n+groupValues]), (*[groupValues]uint32)(ids[n:n+groupValues])
		a, b, c, d := remap[in[0]], remap[in[1]], remap[in[2]], remap[in[3]]
		out[0], out[1], out[2], out[3] = a, b, c, d
		all := a | b | c | d
		a, b, c, d = remap[in[4]], remap[in[5]], remap[in[6]], remap[in[7]]
		out[4], out[5], out[6], out[7] = a, b, c, d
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
		in, out := (*[groupValues]uint32)(codes[read:read+groupValues]), (*[groupValues]uint32)(ids[written:written+groupValues])
		flags := binary.LittleEndian.Uint64(nulls[read : read+groupValues])
		var all uint32
		kept := groupValues
		if flags == 0 {
			a, b, c, d := remap[in[0]], remap[in[1]], remap[in[2]], remap[in[3]]
			out[0], out[1], out[2], out[3] = a, b, c, d
			all = a | b | c | d
			a, b, c, d = remap[in[4]], remap[in[5]], remap[in[6]], remap[in[7]]
			out[4], out[5], out[6], out[7] = a, b, c, d
			all |= a | b | c | d
		} else {
			kept = 0
			for _, code := range in {
				id, keep := remap[code], uint32(^flags&1)
				out[kept&7] = id
				all, kept, flags = all|id&-keep, kept+int(keep), flags>>8
			}
		}
		if all == unmapped {
			break
		}
		written += kept
	}
	return read, written
}
