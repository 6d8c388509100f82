package decimal

import (
	"encoding/binary"
	"math/big"
)

// MaxDigits is the most digits that every Int128 can hold.
const MaxDigits = 38

var powersOfTen = func() (powers [MaxDigits + 1]Int128) {
	powers[0] = FromInt64(1)
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].Mul(FromInt64(10))
	}
	return powers
}()

// Pow10 returns 10^n, for n from 0 to MaxDigits.
func Pow10(n int) Int128 { return powersOfTen[n] }

// FitsPrecision reports whether a has at most that many digits.
func (a Int128) FitsPrecision(precision int) bool { return a.Abs().below(powersOfTen[precision]) }

// Digits returns how many digits a has. Zero has one.
func (a Int128) Digits() int {
	n := 1
	for n <= MaxDigits && !a.FitsPrecision(n) {
		n++
	}
	return n
}

// RoundToDigits rounds a to a number of significant digits, and a half to the even one.
func (a Int128) RoundToDigits(digits int) Int128 {
	if a.FitsPrecision(digits) {
		return a
	}
	unit := Pow10(a.Digits() - digits)
	kept, dropped := a.Abs().QuoRem(unit)
	rounded := a.Abs().Sub(dropped)
	beyondHalf := dropped.Add(dropped).Compare(unit)
	if beyondHalf > 0 || beyondHalf == 0 && kept.Lo%2 == 1 {
		rounded = rounded.Add(unit)
	}
	return rounded.negatedIf(a.Hi)
}

// Rescale returns a, which is at one scale, at another.
func (a Int128) Rescale(from, to int) (Int128, bool) {
	switch {
	case from == to:
		return a, true
	case to-from > MaxDigits:
		return Int128{}, a.IsZero()
	case to > from:
		return a.Mul(powersOfTen[to-from])
	case from-to > MaxDigits:
		return Int128{}, true
	}
	return a.quoHalfUp(powersOfTen[from-to]), true
}

func (a Int128) quoHalfUp(b Int128) Int128 {
	divisor := b.Abs()
	q, r := quoRemUnsigned(a.Abs(), divisor)
	if !r.below(divisor.Sub(r)) {
		q = q.Add(FromInt64(1))
	}
	return q.negatedIf(a.Hi ^ b.Hi)
}

// Scales are the scales of two operands, and of their result.
type Scales struct{ Left, Right, Result int }

// align returns both operands at the larger of their scales.
func (s Scales) align(a, b Int128) (x, y Int128, ok bool) {
	x, xFits := a.Rescale(s.Left, s.common())
	y, yFits := b.Rescale(s.Right, s.common())
	return x, y, xFits && yFits
}

func (s Scales) alignBig(a, b Int128) (x, y *big.Int) {
	return a.shifted(s.common() - s.Left), b.shifted(s.common() - s.Right)
}

func (s Scales) common() int { return max(s.Left, s.Right) }

// Add returns a+b.
func (s Scales) Add(a, b Int128) (Int128, bool) {
	if x, y, ok := s.align(a, b); ok {
		if sum, ok := x.AddChecked(y); ok {
			return sum.Rescale(s.common(), s.Result)
		}
	}
	x, y := s.alignBig(a, b)
	return quoBig(x.Add(x, y), big.NewInt(1), s.Result-s.common())
}

// Sub returns a-b.
func (s Scales) Sub(a, b Int128) (Int128, bool) { return s.Add(a, b.Neg()) }

// Mul returns a*b.
func (s Scales) Mul(a, b Int128) (Int128, bool) {
	if product, ok := a.Mul(b); ok {
		return product.Rescale(s.Left+s.Right, s.Result)
	}
	x := a.Big()
	return quoBig(x.Mul(x, b.Big()), big.NewInt(1), s.Result-s.Left-s.Right)
}

// Div returns a/b. b must not be 0.
func (s Scales) Div(a, b Int128) (Int128, bool) {
	shift := s.Result + s.Right - s.Left
	if shift >= 0 {
		if x, ok := a.Rescale(0, shift); ok {
			return x.quoHalfUp(b), true
		}
	}
	return quoBig(a.Big(), b.Big(), shift)
}

// Quo returns the whole part of a/b, at scale 0. b must not be 0.
func (s Scales) Quo(a, b Int128) (Int128, bool) {
	if x, y, ok := s.align(a, b); ok {
		q, _ := x.QuoRem(y)
		return q, true
	}
	x, y := s.alignBig(a, b)
	return FromBig(x.Quo(x, y))
}

// Rem returns the remainder of Quo, which has a's sign, at the larger of the operands' scales.
func (s Scales) Rem(a, b Int128) (Int128, bool) {
	if x, y, ok := s.align(a, b); ok {
		_, r := x.QuoRem(y)
		return r, true
	}
	x, y := s.alignBig(a, b)
	return FromBig(x.Rem(x, y))
}

// quoBig returns x * 10^shift / y, rounded. It overwrites x and y.
func quoBig(x, y *big.Int, shift int) (Int128, bool) {
	x.Mul(x, bigPow10(max(shift, 0)))
	y.Mul(y, bigPow10(max(-shift, 0)))
	away := big.NewInt(int64(x.Sign() * y.Sign()))
	q, r := x.QuoRem(x, y, new(big.Int))
	if r.Lsh(r, 1).CmpAbs(y) >= 0 {
		q.Add(q, away)
	}
	return FromBig(q)
}

func bigPow10(n int) *big.Int {
	if n <= MaxDigits {
		return powersOfTen[n].Big()
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

func (a Int128) shifted(digits int) *big.Int {
	x := a.Big()
	return x.Mul(x, bigPow10(digits))
}

// Big returns a as a new big.Int.
func (a Int128) Big() *big.Int {
	var magnitude [16]byte
	abs := a.Abs()
	binary.BigEndian.PutUint64(magnitude[:], uint64(abs.Hi))
	binary.BigEndian.PutUint64(magnitude[8:], abs.Lo)
	x := new(big.Int).SetBytes(magnitude[:])
	if a.Hi < 0 {
		x.Neg(x)
	}
	return x
}

// FromBig returns x, and whether its magnitude is below 2^127.
func FromBig(x *big.Int) (Int128, bool) {
	if x.BitLen() > 127 {
		return Int128{}, false
	}
	var magnitude [16]byte
	x.FillBytes(magnitude[:])
	abs := Int128{Hi: int64(binary.BigEndian.Uint64(magnitude[:])), Lo: binary.BigEndian.Uint64(magnitude[8:])}
	return abs.negatedIf(int64(x.Sign())), true
}
