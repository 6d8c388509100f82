package parquetwrite

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/value/decimal"
)

const (
	lengthBytes = 4 // before each PLAIN string
	// goldenRatio spreads consecutive integers evenly over a hash table.
	goldenRatio = 0x9E3779B97F4A7C15
)

// A kind is all that differs between the types of values, as kernels over many of them.
// Floats are held as their bits, so that a dictionary keeps every NaN and both zeros.
type kind[T any] struct {
	width int // of one value in the open page; 0 if it varies
	// putPlain fills dst with the values as PLAIN.
	putPlain func(dst []byte, values []T)
	// appendPage appends what putPlain made, in the best encoding. dst has room for plain and packSlack.
	appendPage func(dst, plain []byte) ([]byte, format.Encoding)
	// hash is nil if the type has no dictionaries.
	hash func(hashes []uint32, values []T)
	// extremes returns the least and greatest of one or more values. They borrow nothing.
	extremes func(values []T) (low, high T)
	// statistics describes a chunk with these extremes. If it is nil, they are written as PLAIN.
	statistics func(low, high T) statistics
}

type word interface{ int32 | int64 }

func (k *kind[T]) plainSize(values []T) int {
	if texts, ok := any(&values).(*[]string); ok {
		return len(values)*lengthBytes + textLength(*texts)
	}
	return len(values) * k.width
}

func textLength(values []string) (n int) {
	for _, value := range values {
		n += len(value)
	}
	return n
}

// booleanKind holds a byte for each value until the page is packed.
func booleanKind() *kind[uint8] {
	return &kind[uint8]{width: 1, putPlain: putMemory[uint8], appendPage: appendBooleans, extremes: integerExtremes[uint8]}
}

func integerKind[T word]() *kind[T] {
	return &kind[T]{
		width: bytesOf[T](1), putPlain: putMemory[T], appendPage: appendIntegers[T],
		hash: hashWords[T], extremes: integerExtremes[T],
	}
}

// narrowDecimalKind stores as INT32 the decimals that are held as int64.
func narrowDecimalKind() *kind[int64] {
	k := integerKind[int64]()
	k.width = 4
	k.appendPage = appendIntegers[int32]
	k.putPlain = func(dst []byte, values []int64) {
		for i, value := range values {
			binary.LittleEndian.PutUint32(dst[4*i:], uint32(value))
		}
	}
	return k
}

func wideDecimalKind(width int) *kind[decimal.Int128] {
	return &kind[decimal.Int128]{
		width: width, appendPage: appendAsIs, extremes: wideExtremes,
		putPlain: func(dst []byte, values []decimal.Int128) {
			for i, value := range values {
				// The high word goes first, moved up to its bytes, and the low word covers the excess.
				binary.BigEndian.PutUint64(dst[i*width:], uint64(value.Hi)<<(8*(16-width)))
				binary.BigEndian.PutUint64(dst[(i+1)*width-8:], value.Lo)
			}
		},
		hash: func(hashes []uint32, values []decimal.Int128) {
			for i, value := range values {
				hashes[i] = hashWord(value.Lo ^ uint64(value.Hi)*goldenRatio)
			}
		},
	}
}

func floatKind[T word](infinity T) *kind[T] {
	k := integerKind[T]()
	k.appendPage = appendAsIs
	k.extremes = floatExtremes[T]
	k.statistics = func(low, high T) statistics { return floatStatistics(k, low, high, infinity) }
	return k
}

func bytesKind(isText bool) *kind[string] {
	seed := maphash.MakeSeed()
	return &kind[string]{
		putPlain: putStrings, appendPage: appendAsIs, extremes: stringExtremes,
		statistics: func(low, high string) statistics { return stringStatistics(low, high, isText) },
		hash: func(hashes []uint32, values []string) {
			for i, value := range values {
				hashes[i] = uint32(maphash.String(seed, value))
			}
		},
	}
}

// putMemory copies values whose PLAIN form is their little-endian memory.
func putMemory[T word | uint8](dst []byte, values []T) { copy(dst, unsafecast.Slice[byte](values)) }

func putStrings(dst []byte, values []string) {
	for _, value := range values {
		binary.LittleEndian.PutUint32(dst, uint32(len(value)))
		dst = dst[lengthBytes+copy(dst[lengthBytes:], value):]
	}
}

func appendAsIs(dst, plain []byte) ([]byte, format.Encoding) {
	return append(dst, plain...), format.Plain
}

// hashWord folds the high half in first, because that is where floats differ.
func hashWord(w uint64) uint32 { return uint32((w ^ w>>32) * goldenRatio >> 32) }

func hashWords[T word](hashes []uint32, values []T) {
	hashes = hashes[:len(values)]
	for i, value := range values {
		hashes[i] = hashWord(uint64(value))
	}
}
