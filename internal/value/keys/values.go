package keys

import (
	"math"

	"github.com/dovetail/dovetail/internal/value/decimal"
)

// Floats undoes Word for floats. Every zero comes back positive, and every NaN as Java's.
func Floats[T float32 | float64](out []T, words []uint64) {
	const javaNaN = 0x7FF8 << 48
	for i, word := range words {
		if int64(word) < 0 {
			word = -word | 1<<63
		} else if word > math.Float64bits(math.Inf(1)) {
			word = javaNaN
		}
		out[i] = T(math.Float64frombits(word))
	}
}

// Wides undoes Word for 128-bit decimals, given both parts.
func Wides(out []decimal.Int128, first, second []uint64) {
	for i := range out {
		out[i] = decimal.Int128{Hi: int64(first[i]), Lo: second[i] ^ 1<<63}
	}
}
