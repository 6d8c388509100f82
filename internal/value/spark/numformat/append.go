package numformat

import (
	"bytes"
	"strings"

	"github.com/dovetail/dovetail/internal/value/decimal"
)

// Append spells a number in the format, to dst, which must be empty. One that does not fit has # for each digit.
func (f *Format) Append(dst []byte, unscaled decimal.Int128, scale int) []byte {
	var buffer [decimal.MaxDigits + 4]byte
	whole, fraction, _ := bytes.Cut(unscaled.Abs().Append(buffer[:0], scale), []byte("."))
	whole = bytes.TrimLeft(whole, "0")
	fraction = bytes.TrimRight(fraction, "0")
	if len(whole) > f.whole || len(fraction) > f.scale {
		whole = bytes.Repeat([]byte("#"), f.whole)
		fraction = bytes.Repeat([]byte("#"), f.scale)
	}
	negative := unscaled.Sign() < 0
	if negative && f.after == "PR" {
		dst = append(dst, '<')
	}
	dst = appendSign(dst, f.before, negative)
	if f.dollar {
		dst = append(dst, '$')
	}
	dst = f.appendWhole(dst, whole)
	dst = f.appendFraction(dst, fraction)
	return appendSign(dst, f.after, negative)
}

func (f *Format) appendWhole(dst, digits []byte) []byte {
	at := len(digits) - f.whole
	for i, group := range f.groups {
		if i > 0 && dst[len(dst)-1]-'0' <= 9 {
			dst = append(dst, ',')
		} else if i > 0 {
			dst = appendBlank(dst)
		}
		for range group {
			switch {
			case at >= 0:
				dst = append(dst, digits[at])
			case group[0] == '0':
				dst = append(dst, '0')
			default:
				dst = appendBlank(dst)
			}
			at++
		}
	}
	return dst
}

func (f *Format) appendFraction(dst, digits []byte) []byte {
	if !f.point {
		return dst
	}
	if last := len(dst) - 1; last >= 0 && dst[last] == ' ' {
		dst[last] = '0'
	}
	if f.scale == 0 {
		return append(dst, ' ')
	}
	dst = append(append(dst, '.'), digits...)
	for range f.scale - len(digits) {
		dst = append(dst, '0')
	}
	return dst
}

func appendSign(dst []byte, kind string, negative bool) []byte {
	switch {
	case kind == "":
		return dst
	case negative && kind == "PR":
		return insertBefore(dst, " ", '>')
	case negative:
		return insertBefore(dst, " ", '-')
	case kind == "S":
		return insertBefore(dst, " ", '+')
	case kind == "PR":
		return append(dst, "  "...)
	}
	return append(dst, ' ')
}

// appendBlank pads, and keeps a sign next to the digits.
func appendBlank(dst []byte) []byte { return insertBefore(dst, "+-<", ' ') }

// insertBefore puts c before the characters of a set that end dst.
func insertBefore(dst []byte, set string, c byte) []byte {
	dst = append(dst, c)
	for i := len(dst) - 1; i > 0 && strings.IndexByte(set, dst[i-1]) >= 0; i-- {
		dst[i], dst[i-1] = dst[i-1], dst[i]
	}
	return dst
}
