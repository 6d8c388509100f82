// Package decimal is exact arithmetic on the unscaled values of DECIMAL columns.
//
// A value is an Int128 and a scale that the caller keeps: 1.50 is 150 at scale 2. Rounding is half
// up, away from zero, as in Spark. A result that 128 bits cannot hold is reported, and whether it
// fits a precision is for the caller to ask. Only intermediates past 128 bits go through math/big.
package decimal

import "math/bits"

// Int128 is a two's complement integer, laid out as Arrow's decimal128.
type Int128 struct {
	Lo uint64
	Hi int64
}

// FromInt64 widens v.
func FromInt64(v int64) Int128 { return Int128{Lo: uint64(v), Hi: v >> 63} }

// IsInt64 reports whether int64(a.Lo) is all of a.
func (a Int128) IsInt64() bool { return a.Hi == int64(a.Lo)>>63 }

// Add returns a+b, wrapping at 128 bits.
func (a Int128) Add(b Int128) Int128 {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi, _ := bits.Add64(uint64(a.Hi), uint64(b.Hi), carry)
	return Int128{Lo: lo, Hi: int64(hi)}
}

// Less reports whether a < b.
func (a Int128) Less(b Int128) bool { return a.Hi < b.Hi || a.Hi == b.Hi && a.Lo < b.Lo }

// Compare returns -1, 0 or 1 as a is less than, equal to or greater than b.
func (a Int128) Compare(b Int128) int {
	switch {
	case a == b:
		return 0
	case a.Less(b):
		return -1
	}
	return 1
}

// Sub returns a-b, wrapping at 128 bits.
func (a Int128) Sub(b Int128) Int128 {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	hi, _ := bits.Sub64(uint64(a.Hi), uint64(b.Hi), borrow)
	return Int128{Lo: lo, Hi: int64(hi)}
}

// AddChecked returns a+b, and whether it did not wrap.
func (a Int128) AddChecked(b Int128) (Int128, bool) {
	sum := a.Add(b)
	return sum, (a.Hi^sum.Hi)&(b.Hi^sum.Hi) >= 0
}

// IsZero reports whether a is 0.
func (a Int128) IsZero() bool { return a == Int128{} }

// Sign returns -1, 0 or 1 as a is negative, zero or positive.
func (a Int128) Sign() int { return a.Compare(Int128{}) }

// Neg returns -a, wrapping at 128 bits.
func (a Int128) Neg() Int128 { return Int128{}.Sub(a) }

// Abs returns the magnitude of a, wrapping at 128 bits.
func (a Int128) Abs() Int128 { return a.negatedIf(a.Hi) }

// negatedIf returns -a if sign is negative, and otherwise a. It has no branch, since signs may come at random.
func (a Int128) negatedIf(sign int64) Int128 {
	mask := sign >> 63
	return Int128{Lo: a.Lo ^ uint64(mask), Hi: a.Hi ^ mask}.Sub(Int128{Lo: uint64(mask), Hi: mask})
}

// Mul64 returns a*b, which always fits.
func Mul64(a, b int64) Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	// The unsigned product takes a negative operand for 2^64 more than it is, which the high word gives back.
	return Int128{Lo: lo, Hi: int64(hi) - a>>63&b - b>>63&a}
}

// Mul returns a*b, and whether its magnitude is below 2^127.
func (a Int128) Mul(b Int128) (Int128, bool) {
	x := a.Abs()
	y := b.Abs()
	if y.Hi != 0 {
		x, y = y, x
	}
	hi, lo := bits.Mul64(x.Lo, y.Lo)
	over, middle := bits.Mul64(uint64(x.Hi), y.Lo)
	hi, carry := bits.Add64(hi, middle, 0)
	return Int128{Lo: lo, Hi: int64(hi)}.negatedIf(a.Hi ^ b.Hi), uint64(y.Hi)|over|carry|hi>>63 == 0
}

// QuoRem returns a/b rounded towards zero, and the remainder, which has a's sign. b must not be 0.
func (a Int128) QuoRem(b Int128) (quotient, remainder Int128) {
	q, r := quoRemUnsigned(a.Abs(), b.Abs())
	return q.negatedIf(a.Hi ^ b.Hi), r.negatedIf(a.Hi)
}

func quoRemUnsigned(x, y Int128) (q, r Int128) {
	xHi := uint64(x.Hi)
	yHi := uint64(y.Hi)
	if yHi == 0 {
		if xHi >= y.Lo {
			q.Hi = int64(xHi / y.Lo)
			xHi %= y.Lo
		}
		q.Lo, r.Lo = bits.Div64(xHi, x.Lo, y.Lo)
		return q, r
	}
	// Dividing by the divisor's top 64 bits gives the quotient or one more.
	shift := uint(bits.LeadingZeros64(yHi))
	estimate, _ := bits.Div64(xHi>>1, xHi<<63|x.Lo>>1, yHi<<shift|y.Lo>>(64-shift))
	q.Lo = max(estimate>>(63-shift), 1) - 1
	hi, lo := bits.Mul64(y.Lo, q.Lo)
	r = x.Sub(Int128{Lo: lo, Hi: int64(hi + yHi*q.Lo)})
	if !r.below(y) {
		q.Lo++
		r = r.Sub(y)
	}
	return q, r
}

// below is Less for unsigned values.
func (a Int128) below(b Int128) bool {
	_, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	_, borrow = bits.Sub64(uint64(a.Hi), uint64(b.Hi), borrow)
	return borrow != 0
}
