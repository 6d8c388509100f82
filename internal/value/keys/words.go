// Package keys is the one definition of when two keys are equal and how they order, for hashing,
// partitioning, grouping and sorting: the two zeros of a float are one key, and so are all NaNs.
package keys

import (
	"math"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// WordCount returns how many words a key of the type has: 0 if it is not of fixed width.
func WordCount(t types.Type) int {
	switch t.Layout() {
	case types.Int128Layout:
		return 2
	case types.BytesLayout:
		return 0
	default:
		return 1
	}
}

// Word returns word number part, the most significant first, of each row of a fixed-width vector.
// Words are equal and order exactly as the keys do. Those of NULL rows are arbitrary.
// The result may be the vector's own memory.
func Word(a *vector.Arena, v *vector.Vector, part int) []int64 {
	v = vector.Flatten(a, v)
	if v.Type.Layout() == types.Int64Layout {
		return vector.Values[int64](v)
	}
	words := vector.Alloc[int64](a, v.Len)
	switch v.Type.Layout() {
	case types.BoolLayout:
		widen(words, vector.Values[uint8](v))
	case types.Int32Layout:
		widen(words, vector.Values[int32](v))
	case types.Float32Layout:
		floatWords(words, vector.Values[float32](v))
	case types.Float64Layout:
		floatWords(words, vector.Values[float64](v))
	default:
		wideWords(words, vector.Values[decimal.Int128](v), part)
	}
	return words
}

func widen[T uint8 | int32](words []int64, values []T) {
	words = words[:len(values)]
	for i, value := range values {
		words[i] = int64(value)
	}
}

func floatWords[T float32 | float64](words []int64, values []T) {
	words = words[:len(values)]
	for i, value := range values {
		words[i] = FloatWord(float64(value))
	}
}

// FloatWord returns the word of one FLOAT or DOUBLE.
func FloatWord(value float64) int64 {
	if math.IsNaN(value) {
		return int64(math.Float64bits(math.Inf(1))) + 1
	}
	bits := int64(math.Float64bits(value))
	sign := bits >> 63
	return (bits&math.MaxInt64 ^ sign) - sign // Sign and magnitude become two's complement, which has one zero.
}

// WideWord returns word number part of one 128-bit decimal.
func WideWord(value decimal.Int128, part int) int64 {
	if part == 0 {
		return value.Hi
	}
	return int64(value.Lo) ^ math.MinInt64
}

// wideWords has a loop for each part, so that neither tests it for each row.
//
//go:noinline
func wideWords(words []int64, values []decimal.Int128, part int) {
	words = words[:len(values)]
	if part == 0 {
		for i := range values {
			words[i] = WideWord(values[i], 0)
		}
		return
	}
	for i := range values {
		words[i] = WideWord(values[i], 1)
	}
}
