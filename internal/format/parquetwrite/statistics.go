package parquetwrite

import (
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/dovetail/dovetail/internal/value/decimal"
)

const (
	// maxBoundBytes is the most of a string that statistics keep.
	maxBoundBytes = 64

	float32Infinity = 0x7F80_0000
	float64Infinity = 0x7FF0_0000_0000_0000
)

// bounds are the least and greatest value of a chunk so far.
type bounds[T any] struct {
	// The first two are the bounds. The others are room to merge those of more values.
	extremes [4]T
	known    bool
}

func (b *bounds[T]) include(k *kind[T], values []T) {
	if len(values) == 0 {
		return
	}
	low, high := k.extremes(values)
	if b.known {
		b.extremes[2] = low
		b.extremes[3] = high
		low, high = k.extremes(b.extremes[:])
	}
	b.extremes[0] = low
	b.extremes[1] = high
	b.known = true
}

func (b *bounds[T]) statistics(k *kind[T]) statistics {
	switch {
	case !b.known:
		return statistics{}
	case k.statistics != nil:
		return k.statistics(b.extremes[0], b.extremes[1])
	}
	return plainStatistics(k, b.extremes[0], b.extremes[1])
}

func plainStatistics[T any](k *kind[T], low, high T) statistics {
	both := make([]byte, 2*k.width)
	k.putPlain(both, []T{low, high})
	return statistics{Min: both[:k.width], Max: both[k.width:], MinExact: thrift.New(true), MaxExact: thrift.New(true)}
}

func integerExtremes[T word | uint8](values []T) (low, high T) {
	low = values[0]
	high = values[0]
	for _, value := range values {
		low = min(low, value)
		high = max(high, value)
	}
	return low, high
}

func wideExtremes(values []decimal.Int128) (low, high decimal.Int128) {
	low = values[0]
	high = values[0]
	for _, value := range values {
		if value.Less(low) {
			low = value
		}
		if high.Less(value) {
			high = value
		}
	}
	return low, high
}

func signBit[T word]() T { return T(-1) << (8*bytesOf[T](1) - 1) }

// floatOrder maps a float's bits to an integer in the same order, with NaNs at both ends, and back.
func floatOrder[T word](bits T) T { return bits ^ bits>>(8*bytesOf[T](1)-1)&^signBit[T]() }

func floatExtremes[T word](values []T) (low, high T) {
	// Without negative values the bits are in order as they are.
	low, high = integerExtremes(values)
	if low >= 0 {
		return low, high
	}
	low = floatOrder(low)
	high = low
	for _, value := range values {
		ordered := floatOrder(value)
		low = min(low, ordered)
		high = max(high, ordered)
	}
	return floatOrder(low), floatOrder(high)
}

// floatStatistics gives a chunk with a NaN no bounds. Parquet forbids NaN as a bound, and with
// bounds that ignore it, Spark, where NaN is the greatest value, would skip rows that match.
func floatStatistics[T word](k *kind[T], low, high, infinity T) statistics {
	sign := signBit[T]()
	if low&^sign > infinity || high&^sign > infinity {
		return statistics{}
	}
	// Parquet wants a zero as -0.0 in the minimum and +0.0 in the maximum.
	if low == 0 {
		low = sign
	}
	if high == sign {
		high = 0
	}
	return plainStatistics(k, low, high)
}

// stringExtremes keeps one byte more than statistics do, which shows that a value was longer.
func stringExtremes(values []string) (low, high string) {
	low = values[0]
	high = values[0]
	for _, value := range values {
		if value < low {
			low = value
		} else if value > high {
			high = value
		}
	}
	keep := func(s string) string { return strings.Clone(s[:min(len(s), maxBoundBytes+1)]) }
	return keep(low), keep(high)
}

func stringStatistics(low, high string, isText bool) statistics {
	stats := statistics{
		Min: []byte(shorten(low, isText)), MinExact: thrift.New(len(low) <= maxBoundBytes),
		Max: []byte(high), MaxExact: thrift.New(len(high) <= maxBoundBytes),
	}
	if !stats.MaxExact.V {
		stats.Max = above(shorten(high, isText), isText)
		if stats.Max == nil {
			return statistics{}
		}
	}
	return stats
}

// shorten cuts s to maxBoundBytes, and text between characters.
func shorten(s string, isText bool) string {
	if len(s) <= maxBoundBytes {
		return s
	}
	end := maxBoundBytes
	for isText && end > maxBoundBytes-utf8.UTFMax && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end]
}

// above returns a short value greater than all that start with prefix, or nil if there is none. Text stays valid UTF-8.
func above(prefix string, isText bool) []byte {
	if isText && utf8.ValidString(prefix) {
		runes := []rune(prefix)
		for i := len(runes) - 1; i >= 0; i-- {
			runes[i]++
			if utf8.ValidRune(runes[i]) {
				return []byte(string(runes[:i+1]))
			}
		}
		return nil
	}
	bytes := []byte(prefix)
	for i := len(bytes) - 1; i >= 0; i-- {
		bytes[i]++
		if bytes[i] != 0 {
			return bytes[:i+1]
		}
	}
	return nil
}
