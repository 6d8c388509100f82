// Package nested holds arrays, maps and structs as strings of bytes.
//
// To every operator a nested value is one more string, so it is joined, sorted, grouped, spilled and
// bounded in bytes with no code of its own. Functions on it move and compare its parts as bytes, or [Unpack]
// a batch one level into vectors and [Pack] their result. The cost is that reaching a part walks over those before it.
//
//	struct   part part ...
//	array    part part ... 00
//	map      key value key value ... 00       each of them a part
//	part     01 for NULL, or 02 and a value
//	number   big-endian, with the sign bit flipped; a negative float has all bits flipped
//	string   its bytes, with 00 as 01 01 and 01 as 01 02, and then 00
//
// Values of one type order as their bytes do, as Spark orders them. Only the two zeros of a float, and maps
// with their entries in another order, differ here and are equal in Spark, so comparisons and keys take [Normalize].
package nested

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// The bytes that end a list or a string, and that begin a part.
const (
	End     = 0
	Null    = 1
	Present = 2

	escape = 1
)

// AppendInt32 appends a value of Int32Layout.
func AppendInt32(dst []byte, x int32) []byte {
	return binary.BigEndian.AppendUint32(dst, uint32(x)^1<<31)
}

// AppendInt64 appends a value of Int64Layout.
func AppendInt64(dst []byte, x int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(x)^1<<63)
}

// AppendInt128 appends a value of Int128Layout.
func AppendInt128(dst []byte, x decimal.Int128) []byte {
	return binary.BigEndian.AppendUint64(AppendInt64(dst, x.Hi), x.Lo)
}

// AppendFloat32 appends a FLOAT. All NaNs become one.
func AppendFloat32(dst []byte, x float32) []byte {
	bits := int32(math.Float32bits(x))
	if x != x {
		bits = 0x7FC00000
	}
	return AppendInt32(dst, bits^bits>>31&math.MaxInt32)
}

// AppendFloat64 appends a DOUBLE. All NaNs become one.
func AppendFloat64(dst []byte, x float64) []byte {
	bits := int64(math.Float64bits(x))
	if x != x {
		bits = 0x7FF8 << 48
	}
	return AppendInt64(dst, bits^bits>>63&math.MaxInt64)
}

// AppendString appends a STRING or a BINARY.
func AppendString(dst []byte, s string) []byte {
	if escapes(s) == 0 {
		return append(append(dst, s...), End)
	}
	for i := range len(s) {
		if c := s[i]; c <= escape {
			dst = append(dst, escape, c+1)
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, End)
}

func escapes(s string) int { return strings.Count(s, "\x00") + strings.Count(s, "\x01") }

// AppendPart appends a row of a vector as a part.
func AppendPart(dst []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, Null)
	}
	dst = append(dst, Present)
	if v.Dict != nil {
		row = int(v.Codes[row])
		v = v.Dict.Values
	}
	switch v.Type.Layout() {
	case types.BoolLayout:
		return append(dst, byte(vector.Bit(vector.Values[bool](v)[row])))
	case types.Int32Layout:
		return AppendInt32(dst, vector.Values[int32](v)[row])
	case types.Int64Layout:
		return AppendInt64(dst, vector.Values[int64](v)[row])
	case types.Int128Layout:
		return AppendInt128(dst, vector.Values[decimal.Int128](v)[row])
	case types.Float32Layout:
		return AppendFloat32(dst, vector.Values[float32](v)[row])
	case types.Float64Layout:
		return AppendFloat64(dst, vector.Values[float64](v)[row])
	default:
		if v.Type.IsNested() {
			return append(dst, vector.Values[string](v)[row]...)
		}
		return AppendString(dst, vector.Values[string](v)[row])
	}
}

// PartSize returns how many bytes AppendPart appends.
func PartSize(v *vector.Vector, row int) int {
	if v.IsNull(row) {
		return 1
	}
	if !v.Type.IsVariableWidth() {
		return 1 + v.Type.Layout().Width()
	}
	if v.Dict != nil {
		row = int(v.Codes[row])
		v = v.Dict.Values
	}
	text := vector.Values[string](v)[row]
	if v.Type.IsNested() {
		return 1 + len(text)
	}
	return 2 + len(text) + escapes(text)
}

// Encode sets a part for each row of a vector, with its bytes in the arena.
func Encode(a *vector.Arena, v *vector.Vector, parts []string) error {
	size := 0
	for row := range parts {
		size += PartSize(v, row)
	}
	room, err := a.Bytes(size)
	if err != nil {
		return err
	}
	for row := range parts {
		part := AppendPart(room[:0], v, row)
		parts[row] = vector.AsString(part)
		room = room[len(part):]
	}
	return nil
}

// CutPart splits a part of the type off the start of data.
func CutPart(t *types.Type, data string) (part, rest string) {
	rest = data[1:]
	switch {
	case data[0] == Null:
	case t.Kind == types.Struct:
		for i := range t.Fields {
			_, rest = CutPart(&t.Fields[i].Type, rest)
		}
	case t.IsNested():
		for rest[0] != End {
			for i := range t.Fields {
				_, rest = CutPart(&t.Fields[i].Type, rest)
			}
		}
		rest = rest[1:]
	case t.IsVariableWidth():
		rest = rest[strings.IndexByte(rest, End)+1:]
	default:
		rest = rest[t.Layout().Width():]
	}
	return data[:len(data)-len(rest)], rest
}

// Decode returns a flat vector of the type from a part for each row. An empty part is NULL.
func Decode(a *vector.Arena, t types.Type, parts []string) (*vector.Vector, error) {
	out := vector.New(a, t, len(parts))
	nulls := vector.Alloc[bool](a, len(parts))
	for i, part := range parts {
		nulls[i] = part == "" || part[0] == Null
	}
	out.Nulls = vector.NilIfNone(nulls)
	switch t.Layout() {
	case types.BoolLayout:
		decodeAll(out, parts, func(value string) bool { return value[0] != 0 })
	case types.Int32Layout:
		decodeAll(out, parts, readInt32)
	case types.Int64Layout:
		decodeAll(out, parts, readInt64)
	case types.Int128Layout:
		decodeAll(out, parts, readInt128)
	case types.Float32Layout:
		decodeAll(out, parts, readFloat32)
	case types.Float64Layout:
		decodeAll(out, parts, readFloat64)
	default:
		decodeAll(out, parts, func(value string) string { return value })
		if !t.IsNested() {
			return out, unescapeAll(a, vector.Values[string](out))
		}
	}
	return out, nil
}

func decodeAll[T vector.Element](out *vector.Vector, parts []string, read func(value string) T) {
	values := vector.Values[T](out)
	clear(values)
	for i, part := range parts {
		if !out.IsNull(i) {
			values[i] = read(part[1:])
		}
	}
}

func readInt32(value string) int32 {
	return int32(binary.BigEndian.Uint32(vector.AsBytes(value)) ^ 1<<31)
}

func readInt64(value string) int64 {
	return int64(binary.BigEndian.Uint64(vector.AsBytes(value)) ^ 1<<63)
}

func readInt128(value string) decimal.Int128 {
	return decimal.Int128{Hi: readInt64(value), Lo: binary.BigEndian.Uint64(vector.AsBytes(value[8:]))}
}

func readFloat32(value string) float32 {
	bits := readInt32(value)
	return math.Float32frombits(uint32(bits ^ bits>>31&math.MaxInt32))
}

func readFloat64(value string) float64 {
	bits := readInt64(value)
	return math.Float64frombits(uint64(bits ^ bits>>63&math.MaxInt64))
}

func unescapeAll(a *vector.Arena, texts []string) error {
	for i, text := range texts {
		texts[i] = strings.TrimSuffix(text, "\x00")
		if strings.IndexByte(text, escape) < 0 {
			continue
		}
		plain, err := a.Bytes(len(text))
		if err != nil {
			return err
		}
		texts[i] = vector.AsString(appendUnescaped(plain[:0], text))
	}
	return nil
}

func appendUnescaped(dst []byte, text string) []byte {
	for at := 0; text[at] != End; at++ {
		dst = append(dst, text[at])
		if text[at] == escape {
			at++
			dst[len(dst)-1] = text[at] - 1
		}
	}
	return dst
}
