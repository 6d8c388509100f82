// Package sparkhash computes Spark's hash and xxhash64, to the bit. The first also decides a row's
// bucket and shuffle partition.
//
// A row's hash starts as [Seed], and each of its values is hashed with the hash so far as its seed.
// A NULL changes nothing. Types up to 32 bits hash as an int, and those up to 64 bits as a long;
// floats by their bits, with one zero and one NaN; a decimal of more than 18 digits as the bytes
// of its shortest two's complement; nested values part by part.
package sparkhash

import (
	"encoding/binary"
	"math"

	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Seed is the hash of a row with no values.
const Seed = 42

// Murmur3 mixes each row of v into that row's hash, as Spark's hash does.
func Murmur3(a *vector.Arena, hashes []int32, v *vector.Vector) error {
	return mix(a, murmur3{}, hashes, v)
}

// XXHash64 mixes each row of v into that row's hash, as Spark's xxhash64 does.
func XXHash64(a *vector.Arena, hashes []int64, v *vector.Vector) error {
	return mix(a, xxHash64{}, hashes, v)
}

// An algorithm replaces each hash with that of a value under it.
type algorithm[H int32 | int64] interface {
	ints(hashes []H, values []int32)
	longs(hashes []H, values []int64)
	strings(hashes []H, values []string)
}

var (
	_ algorithm[int32] = murmur3{}
	_ algorithm[int64] = xxHash64{}
)

func mix[H int32 | int64](a *vector.Arena, alg algorithm[H], hashes []H, v *vector.Vector) error {
	if v.Type.IsNested() {
		return mixNested(a, alg, hashes, v)
	}
	v = vector.Flatten(a, v)
	if v.Nulls == nil {
		mixValues(a, alg, hashes, v)
		return nil
	}
	mixed := vector.Alloc[H](a, len(hashes))
	copy(mixed, hashes)
	mixValues(a, alg, mixed, v)
	for row, null := range v.Nulls {
		if !null {
			hashes[row] = mixed[row]
		}
	}
	return nil
}

func mixValues[H int32 | int64](a *vector.Arena, alg algorithm[H], hashes []H, v *vector.Vector) {
	if v.Type.Kind == types.CalendarInterval {
		alg.longs(hashes, convert(a, v, func(c decimal.Int128) int64 { return datetime.UnpackInterval(c).Micros }))
		alg.ints(hashes, convert(a, v, func(c decimal.Int128) int32 { return datetime.UnpackInterval(c).Days }))
		alg.ints(hashes, convert(a, v, func(c decimal.Int128) int32 { return datetime.UnpackInterval(c).Months }))
		return
	}
	switch v.Type.Layout() {
	case types.BoolLayout:
		alg.ints(hashes, convert(a, v, func(b bool) int32 { return int32(vector.Bit(b)) }))
	case types.Int32Layout:
		alg.ints(hashes, vector.Values[int32](v))
	case types.Int64Layout:
		alg.longs(hashes, vector.Values[int64](v))
	case types.Int128Layout:
		alg.strings(hashes, twosComplements(a, vector.Values[decimal.Int128](v)))
	case types.Float32Layout:
		alg.ints(hashes, convert(a, v, floatBits))
	case types.Float64Layout:
		alg.longs(hashes, convert(a, v, doubleBits))
	case types.BytesLayout:
		alg.strings(hashes, vector.Values[string](v))
	}
}

// mixNested mixes in the first element of every value, then the second of those that have one, and so on.
func mixNested[H int32 | int64](a *vector.Arena, alg algorithm[H], hashes []H, v *vector.Vector) error {
	parts, err := nested.Unpack(a, v)
	if err != nil {
		return err
	}
	rows := vector.Sequence(vector.Alloc[uint32](a, v.Len), 0)
	elements := vector.Alloc[uint32](a, v.Len)
	partial := vector.Alloc[H](a, v.Len)
	for index := 0; ; index++ {
		n := 0
		for _, row := range rows {
			if from, to := parts.Span(int(row)); from+index < to {
				rows[n] = row
				elements[n] = uint32(from + index)
				partial[n] = hashes[row]
				n++
			}
		}
		rows = rows[:n]
		if n == 0 {
			return nil
		}
		for _, child := range parts.Children {
			mixChild := func() error { return mix(a, alg, partial[:n], vector.Take(a, child, elements[:n])) }
			if err := a.Borrow(mixChild); err != nil {
				return err
			}
		}
		for i, row := range rows {
			hashes[row] = partial[i]
		}
	}
}

func convert[T any, R int32 | int64](a *vector.Arena, v *vector.Vector, fn func(T) R) []R {
	out := vector.Alloc[R](a, v.Len)
	for row, value := range vector.Values[T](v) {
		out[row] = fn(value)
	}
	return out
}

func floatBits(f float32) int32 {
	if math.IsNaN(float64(f)) {
		return 0x7fc00000
	}
	return int32(math.Float32bits(f + 0)) // The sum has no negative zero.
}

func doubleBits(f float64) int64 {
	if math.IsNaN(f) {
		return 0x7ff8000000000000
	}
	return int64(math.Float64bits(f + 0))
}

// twosComplements returns the bytes of Java's BigInteger.toByteArray.
func twosComplements(a *vector.Arena, values []decimal.Int128) []string {
	out := a.Strings(len(values))
	room := vector.Alloc[uint8](a, 16*len(values))
	for row, value := range values {
		b := room[16*row:][:16]
		binary.BigEndian.PutUint64(b, uint64(value.Hi))
		binary.BigEndian.PutUint64(b[8:], value.Lo)
		for len(b) > 1 && int8(b[0]) == int8(b[1])>>7 {
			b = b[1:]
		}
		out[row] = vector.AsString(b)
	}
	return out
}

// Buckets returns which of count buckets Spark puts each row in, from its bucket columns.
func Buckets(a *vector.Arena, columns []*vector.Vector, count int) ([]uint32, error) {
	hashes := vector.Fill(vector.Alloc[int32](a, columns[0].Len), Seed)
	for _, v := range columns {
		if err := Murmur3(a, hashes, v); err != nil {
			return nil, err
		}
	}
	buckets := vector.Alloc[uint32](a, len(hashes))
	n := int32(count)
	for i, hash := range hashes {
		remainder := hash % n
		buckets[i] = uint32(remainder + n&(remainder>>31)) // Spark's pmod, without a branch.
	}
	return buckets, nil
}
