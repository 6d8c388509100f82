// Package sparkrand has the generators behind Spark's random functions, to the bit. Each is a plain
// value, so a copy goes on from the same point.
package sparkrand

import (
	"math"
	"math/bits"

	"github.com/dovetail/dovetail/internal/value/spark/sparkhash"
)

// An XORShift is the generator of rand, randn and TABLESAMPLE.
type XORShift struct {
	state    uint64
	spare    float64 // Normal values come in pairs.
	hasSpare bool
}

// NewXORShift scrambles the seed, so that neighbouring seeds give unrelated values.
func NewXORShift(seed int64) XORShift {
	const scalaArraySeed = 0x3c074a61
	bigEndian := int64(bits.ReverseBytes64(uint64(seed)))
	low := sparkhash.Murmur3Long(bigEndian, scalaArraySeed)
	high := sparkhash.Murmur3Long(bigEndian, low)
	return XORShift{state: uint64(high)<<32 | uint64(uint32(low))}
}

func (x *XORShift) next(width int) uint64 {
	x.state ^= x.state << 21
	x.state ^= x.state >> 35
	x.state ^= x.state << 4
	return x.state & (1<<width - 1)
}

// Int32 returns any int32.
func (x *XORShift) Int32() int32 { return int32(x.next(32)) }

// Float64 returns a value from 0 up to 1.
func (x *XORShift) Float64() float64 { return float64(x.next(26)<<27+x.next(27)) / (1 << 53) }

// Normal returns a value of the standard normal distribution, by the polar method.
func (x *XORShift) Normal() float64 {
	x.hasSpare = !x.hasSpare
	if !x.hasSpare {
		return x.spare
	}
	for {
		u := 2*x.Float64() - 1
		v := 2*x.Float64() - 1
		if s := float64(u*u) + float64(v*v); s < 1 && s != 0 { // The conversions forbid a fused multiply-add.
			factor := math.Sqrt(-2 * math.Log(s) / s)
			x.spare = v * factor
			return u * factor
		}
	}
}
