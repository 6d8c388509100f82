package decimal

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// The errors of Parse.
var (
	ErrSyntax = errors.New("not a decimal number")
	ErrRange  = errors.New("more than 38 digits")
)

// A Spelling is a number as it was written: [+-]whole[.fraction][E[+-]exponent].
type Spelling struct {
	Negative        bool
	Whole, Fraction string // digits; one may be empty
	Exponent        int
}

// maxExponent is where exponents saturate, far past the digits of any text.
const maxExponent = 1 << 40

// Scan reads a number that takes up all of the text.
func Scan(text string) (Spelling, bool) {
	var s Spelling
	s.Negative, text = cutSign(text)
	s.Whole, text = cutDigits(text)
	if rest, ok := strings.CutPrefix(text, "."); ok {
		s.Fraction, text = cutDigits(rest)
	}
	if text != "" && text[0]|0x20 == 'e' {
		negative, rest := cutSign(text[1:])
		var digits string
		digits, text = cutDigits(rest)
		if digits == "" {
			return s, false
		}
		for i := range len(digits) {
			s.Exponent = min(s.Exponent*10+int(digits[i]-'0'), maxExponent)
		}
		if negative {
			s.Exponent = -s.Exponent
		}
	}
	return s, text == "" && len(s.Whole)+len(s.Fraction) > 0
}

func cutSign(text string) (negative bool, rest string) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func cutDigits(text string) (digits, rest string) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

// digit returns the digit at an index from the first of Whole. There are zeros on both sides.
func (s Spelling) digit(i int) uint64 {
	switch {
	case i < 0 || i >= len(s.Whole)+len(s.Fraction):
		return 0
	case i < len(s.Whole):
		return uint64(s.Whole[i] - '0')
	}
	return uint64(s.Fraction[i-len(s.Whole)] - '0')
}

// significant returns the indexes of the first digit that is not 0, and of the one after the last.
func (s Spelling) significant() (start, end int) {
	end = len(s.Whole) + len(s.Fraction)
	for start < end && s.digit(start) == 0 {
		start++
	}
	for start < end && s.digit(end-1) == 0 {
		end--
	}
	return start, end
}

// Significant returns how many digits the number has without the zeros on both sides.
func (s Spelling) Significant() int {
	start, end := s.significant()
	return end - start
}

// Equal reports whether two spellings are of the same number.
func (s Spelling) Equal(t Spelling) bool {
	sStart, sEnd := s.significant()
	tStart, tEnd := t.significant()
	if sEnd-sStart != tEnd-tStart {
		return false
	}
	for i := range sEnd - sStart {
		if s.digit(sStart+i) != t.digit(tStart+i) {
			return false
		}
	}
	if sStart == sEnd { // Both are zero, whatever their signs and exponents.
		return true
	}
	return s.Negative == t.Negative && len(s.Whole)+s.Exponent-sStart == len(t.Whole)+t.Exponent-tStart
}

// Unscaled returns the number at a scale, and whether that has at most MaxDigits digits.
func (s Spelling) Unscaled(scale int) (Int128, bool) {
	start, end := s.significant()
	if start == end {
		return Int128{}, true
	}
	end = len(s.Whole) + s.Exponent + scale
	if end-start > MaxDigits {
		return Int128{}, false
	}
	const chunkDigits = 18
	var v Int128
	for ; start < end; start += chunkDigits {
		n := min(end-start, chunkDigits)
		chunk := uint64(0)
		for i := range n {
			chunk = chunk*10 + s.digit(start+i)
		}
		v, _ = v.Mul(powersOfTen[n])
		v = v.Add(Int128{Lo: chunk})
	}
	if s.digit(end) >= 5 {
		v = v.Add(FromInt64(1))
	}
	if s.Negative {
		v = v.Neg()
	}
	return v, v.FitsPrecision(MaxDigits)
}

// Parse returns the number that the text spells, at a scale.
func Parse(text string, scale int) (Int128, error) {
	s, ok := Scan(text)
	if !ok {
		return Int128{}, ErrSyntax
	}
	v, ok := s.Unscaled(scale)
	if !ok {
		return Int128{}, ErrRange
	}
	return v, nil
}

// Append appends a at a scale that is not negative, with no exponent: -0.050.
func (a Int128) Append(dst []byte, scale int) []byte {
	if a.Hi < 0 {
		dst = append(dst, '-')
	}
	var buffer [2 * (MaxDigits + 1)]byte
	digits := a.Abs().appendDigits(buffer[:0])
	whole := len(digits) - scale
	if whole > 0 {
		dst = append(dst, digits[:whole]...)
	} else {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(dst, '.')
		for ; whole < 0; whole++ {
			dst = append(dst, '0')
		}
		dst = append(dst, digits[whole:]...)
	}
	return dst
}

// appendDigits appends an unsigned value.
func (a Int128) appendDigits(dst []byte) []byte {
	if a.Hi == 0 {
		return strconv.AppendUint(dst, a.Lo, 10)
	}
	const lowDigits = 19
	high, low := quoRemUnsigned(a, powersOfTen[lowDigits])
	dst = strconv.AppendUint(dst, high.Lo, 10)
	for range lowDigits - low.Digits() {
		dst = append(dst, '0')
	}
	return strconv.AppendUint(dst, low.Lo, 10)
}

// ToFloat64 returns the float64 nearest to a at a scale.
func (a Int128) ToFloat64(scale int) float64 {
	// One division of two exact operands rounds correctly.
	if v := int64(a.Lo); a.IsInt64() && (scale == 0 || scale <= 22 && -1<<53 <= v && v <= 1<<53) {
		return float64(v) / math.Pow10(scale)
	}
	return a.parseAsFloat(scale, 64)
}

// ToFloat32 returns the float32 nearest to a at a scale.
func (a Int128) ToFloat32(scale int) float32 {
	if v := int64(a.Lo); a.IsInt64() && scale <= 10 && -1<<24 <= v && v <= 1<<24 {
		return float32(v) / float32(math.Pow10(scale))
	}
	return float32(a.parseAsFloat(scale, 32))
}

func (a Int128) parseAsFloat(scale, bitSize int) float64 {
	var buffer [MaxDigits + 4]byte
	f, _ := strconv.ParseFloat(string(a.Append(buffer[:0], scale)), bitSize) // Every Int128 is in range.
	return f
}

// FromFloat64 returns the shortest spelling of f at a scale, and whether it is finite and has at most MaxDigits digits.
func FromFloat64(f float64, scale int) (Int128, bool) {
	var buffer [32]byte
	v, err := Parse(string(strconv.AppendFloat(buffer[:0], f, 'e', -1, 64)), scale)
	return v, err == nil
}
