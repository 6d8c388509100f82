package expr

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// substringFunctions measure a string or return a part of it, which they borrow.
func substringFunctions() []function {
	return []function{
		{
			name: "length", aliases: []string{"len", "char_length", "character_length"},
			doc:    "length(s) is the number of characters of a string, or of bytes of a binary value.",
			params: []param{textParam}, result: types.Int,
			kernel: byUnit(func(u textUnit) maker { return total1(func(s string) int32 { return int32(u.count(s)) }) }),
		},
		{name: CheckVarchar, params: []param{stringParam, intParam}, result: types.String, fails: mayFail, kernel: lift2(fitVarchar)},
		{
			name: "octet_length", doc: "octet_length(s) is the number of bytes of s.",
			params: []param{textParam}, result: types.Int, kernel: total1(func(s string) int32 { return int32(len(s)) }),
		},
		{
			name: "bit_length", doc: "bit_length(s) is the number of bits of s.",
			params: []param{textParam}, result: types.Int, kernel: total1(func(s string) int32 { return int32(8 * len(s)) }),
		},
		{
			name: "substring", aliases: []string{"substr"},
			doc:    "substring(s, start[, length]) is the part of s from start, which counts from 1, or from the end if negative.",
			params: []param{textParam, intParam, intParam}, optional: 1, resolve: typeOfFirst, kernel: byUnit(substringKernel),
		},
		{
			name: "left", doc: "left(s, n) is the first n characters of s.", params: []param{textParam, intParam},
			expand: func(args []*Expr) (*Expr, error) { return Call("substring", args[0], intLiteral(1), args[1]) },
		},
		{
			name: "right", doc: "right(s, n) is the last n characters of s.", params: []param{stringParam, intParam}, result: types.String,
			kernel: total2(func(s string, n int32) string { return s[characters.skip(s, characters.count(s)-int(n)):] }),
		},
		trimFunction("trim", "trim([characters, ]s) is s without the characters, or spaces, at both ends.", true, true),
		trimFunction("ltrim", "ltrim([characters, ]s) is s without the characters, or spaces, at its start.", true, false),
		trimFunction("rtrim", "rtrim([characters, ]s) is s without the characters, or spaces, at its end.", false, true),
		{
			name: "btrim", doc: "btrim(s[, characters]) is s without the characters, or spaces, at both ends.",
			params: []param{stringParam, stringParam}, optional: 1,
			expand: func(args []*Expr) (*Expr, error) {
				slices.Reverse(args)
				return Call("trim", args...)
			},
		},
		{
			name: "substring_index", params: []param{stringParam, stringParam, intParam}, result: types.String, kernel: lift3(substringIndex),
			doc: "substring_index(s, delimiter, n) is s before the nth delimiter or, for a negative n, after the nth from the end.",
		},
		{
			name: "split_part", doc: "split_part(s, delimiter, n) is the nth part of s, counting from 1, or from the end if negative.",
			params: []param{stringParam, stringParam, intParam}, result: types.String, kernel: lift3(splitPart),
			fails: func(e *Expr) bool { return e.Args[2].Op != OpLiteral || e.Args[2].Value.Int == 0 },
		},
	}
}

// A textUnit is what positions in a text count.
type textUnit bool

const (
	characters textUnit = true
	octets     textUnit = false
)

// byUnit chooses a kernel by the type of the first argument.
func byUnit(choose func(textUnit) maker) maker {
	return func(e *Expr, env Env) (kernel, error) { return choose(e.Args[0].Type.Kind == types.String)(e, env) }
}

func (u textUnit) count(s string) int {
	if u == octets || isASCII(s) {
		return len(s)
	}
	return utf8.RuneCountInString(s)
}

// skip returns the size of the first n units of s, or of as many as there are.
func (u textUnit) skip(s string, n int) int {
	if n = max(n, 0); n >= len(s) || u == octets || isASCII(s[:n]) {
		return min(n, len(s))
	}
	for at := range s {
		if n--; n < 0 {
			return at
		}
	}
	return len(s)
}

// substring is SQL's: start counts from 1, or from the end if it is negative.
func (u textUnit) substring(s string, start, length int) string {
	if start < 0 {
		start += u.count(s)
		length += min(start, 0)
	} else {
		start--
	}
	s = s[u.skip(s, start):]
	return s[:u.skip(s, length)]
}

func isASCII(s string) bool {
	var seen uint64
	b := vector.AsBytes(s)
	for ; len(b) >= 8; b = b[8:] {
		seen |= binary.LittleEndian.Uint64(b)
	}
	for _, c := range b {
		seen |= uint64(c)
	}
	return seen&0x8080808080808080 == 0
}

func substringKernel(u textUnit) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		s, start, length := operandOf[string](f.args[0]), operandOf[int32](f.args[1]), operandOr[int32](f, 2, math.MaxInt32)
		out := output[string](f)
		for row := range out {
			out[row] = u.substring(s.at(row), int(start.at(row)), int(length.at(row)))
		}
		return finish(f, out)
	})
}

func trimFunction(name, doc string, left, right bool) function {
	return function{
		name: name, doc: doc, params: []param{stringParam, stringParam}, optional: 1, result: types.String,
		kernel: fixed(func(f *frame) (*vector.Vector, error) {
			s, cutset := operandOf[string](f.args[len(f.args)-1]), operand[string]{values: []string{" "}}
			if len(f.args) == 2 {
				cutset = operandOf[string](f.args[0])
			}
			out := output[string](f)
			for row := range out {
				trimmed := s.at(row)
				if left {
					trimmed = strings.TrimLeft(trimmed, cutset.at(row))
				}
				if right {
					trimmed = strings.TrimRight(trimmed, cutset.at(row))
				}
				out[row] = trimmed
			}
			return finish(f, out)
		}),
	}
}

// substringIndex counts delimiters that overlap, as Spark does.
func substringIndex(s, delimiter string, n int32) (string, error) {
	if delimiter == "" || n == 0 {
		return "", nil
	}
	if n > 0 {
		at := -1
		for ; n > 0; n-- {
			next := strings.Index(s[at+1:], delimiter)
			if next < 0 {
				return s, nil
			}
			at += 1 + next
		}
		return s[:at], nil
	}
	end := len(s) + 1
	for ; n < 0; n++ {
		at := strings.LastIndex(s[:end-1], delimiter)
		if at < 0 {
			return s, nil
		}
		end = at + len(delimiter)
	}
	return s[end:], nil
}

func splitPart(s, delimiter string, n int32) (string, error) {
	switch {
	case n == 0:
		return "", sqlerr.InvalidIndexOfZero.New("`split_part` has no part 0; the first is 1 and the last is -1")
	case delimiter == "" && (n == 1 || n == -1):
		return s, nil
	case delimiter == "":
		return "", nil
	case n < 0:
		n += int32(strings.Count(s, delimiter)) + 2
	}
	for more := true; more && n > 0; n-- {
		var part string
		if part, s, more = strings.Cut(s, delimiter); n == 1 {
			return part, nil
		}
	}
	return "", nil
}

// CheckVarchar is the unlisted function that readies a string for a VARCHAR of a length.
const CheckVarchar = "varcharwritesidecheck"

// fitVarchar drops the spaces past the length, as Spark does, and refuses anything else there.
func fitVarchar(s string, length int32) (string, error) {
	characters := int32(0)
	for at := range s {
		if characters++; characters > length && strings.TrimRight(s[at:], " ") != "" {
			return "", sqlerr.ExceedLimitLength.New("a string is too long for VARCHAR(%d)", length)
		} else if characters > length {
			return s[:at], nil
		}
	}
	return s, nil
}
