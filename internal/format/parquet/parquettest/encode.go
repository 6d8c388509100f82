package parquettest

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/format"
)

// encode encodes values, none of which is NULL.
func encode(e format.SchemaElement, kind format.Encoding, values []any) []byte {
	encoder := map[format.Encoding]encoding.Encoding{
		format.Plain: &plain.Encoding{}, format.ByteStreamSplit: &bytestreamsplit.Encoding{},
		format.DeltaBinaryPacked: &delta.BinaryPackedEncoding{}, format.DeltaByteArray: &delta.ByteArrayEncoding{},
		format.DeltaLengthByteArray: &delta.LengthByteArrayEncoding{},
	}[kind]
	switch e.Type.V {
	case format.Boolean:
		asBit := func(v any) int32 { return bit(v == true) }
		if kind == format.RLE {
			return withLength(runs(1, values, asBit))
		}
		return pack(1, values, asBit)
	case format.Int32:
		return must(encoder.EncodeInt32(nil, typed[int32](values)))
	case format.Int64:
		return must(encoder.EncodeInt64(nil, typed[int64](values)))
	case format.Float:
		return must(encoder.EncodeFloat(nil, typed[float32](values)))
	case format.Double:
		return must(encoder.EncodeDouble(nil, typed[float64](values)))
	default:
		return encodeBytes(e, kind, encoder, values)
	}
}

// encodeBytes encodes values of BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY or INT96.
func encodeBytes(e format.SchemaElement, kind format.Encoding, encoder encoding.Encoding, values []any) []byte {
	text := []byte{}
	offsets := []uint32{0}
	for _, v := range values {
		text = rawBytes(text, v)
		offsets = append(offsets, uint32(len(text)))
	}
	switch {
	case e.Type.V == format.ByteArray:
		return must(encoder.EncodeByteArray(nil, text, offsets))
	case kind == format.Plain:
		return text
	}
	return must(encoder.EncodeFixedLenByteArray(nil, text, int(e.TypeLength.V)))
}

func typed[T any](values []any) []T {
	out := make([]T, len(values))
	for i, v := range values {
		out[i] = v.(T)
	}
	return out
}

func rawBytes(dst []byte, v any) []byte {
	if text, ok := v.(string); ok {
		return append(dst, text...)
	}
	return must(binary.Append(dst, binary.LittleEndian, v))
}

func bit(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

func withLength(data []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(data))), data...)
}

// runs encodes repeats of 8 or more as repeated runs, and the rest in bit-packed runs of up to 256.
func runs[T any](width int, values []T, number func(T) int32) (out []byte) {
	repeats := func(from int) (n int) {
		for from+n < len(values) && number(values[from+n]) == number(values[from]) {
			n++
		}
		return n
	}
	for len(values) > 0 {
		n := repeats(0)
		if n >= 8 {
			out = binary.AppendUvarint(out, uint64(n)<<1)
			out = append(out, rawBytes(nil, number(values[0]))[:(width+7)/8]...)
		} else {
			for n = 8; n < 256 && n < len(values) && repeats(n) < 8; {
				n += 8
			}
			out = binary.AppendUvarint(out, uint64(n/8)<<1|1)
			n = min(n, len(values))
			out = append(out, pack(width, values[:n], number)...)
		}
		values = values[n:]
	}
	return out
}

// pack bit-packs whole groups of 8.
func pack[T any](width int, values []T, number func(T) int32) []byte {
	numbers := make([]int32, (len(values)+7)&^7)
	for i, v := range values {
		numbers[i] = number(v)
	}
	size := len(numbers) * width / 8
	out := make([]byte, size+bitpack.PaddingInt32)
	bitpack.Pack(out, numbers, uint(width))
	return out[:size]
}
