package stringfn

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// substringFunctions measure a string or return a part of it, which they borrow.
func substringFunctions() []expr.Function {
	return []expr.Function{
		{
			Name:    "length",
			Aliases: []string{"len", "char_length", "character_length"},
			Doc:     "length(s) is the number of characters of a string, or of bytes of a binary value.",
			Params:  []expr.Param{expr.TextParam},
			Result:  types.Int,
			Kernel: byUnit(func(u textUnit) expr.Maker {
				return expr.Total1(func(s string) int32 { return int32(u.count(s)) })
			}),
		},
		varcharFunction(),
		{
			Name:   "octet_length",
			Doc:    "octet_length(s) is the number of bytes of s.",
			Params: []expr.Param{expr.TextParam},
			Result: types.Int,
			Kernel: expr.Total1(func(s string) int32 { return int32(len(s)) }),
		},
		{
			Name:   "bit_length",
			Doc:    "bit_length(s) is the number of bits of s.",
			Params: []expr.Param{expr.TextParam},
			Result: types.Int,
			Kernel: expr.Total1(func(s string) int32 { return int32(8 * len(s)) }),
		},
		{
			Name:    "substring",
			Title:   expr.Title{Defaults: map[int]string{3: "2147483647"}},
			Aliases: []string{"substr"},
			Doc: "substring(s, start[, length]) is the part of s from start, which counts from 1, " +
				"or from the end if negative.",
			Params:   []expr.Param{expr.TextParam, expr.IntParam, expr.IntParam},
			Optional: 1,
			Resolve:  expr.TypeOfFirst,
			Kernel:   byUnit(substringKernel),
		},
		{
			Name:   "left",
			Doc:    "left(s, n) is the first n characters of s.",
			Params: []expr.Param{expr.TextParam, expr.IntParam},
			Expand: func(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
				return b.ANSI().Call("substring", args[0], expr.IntLiteral(1), args[1])
			},
		},
		{
			Name:   "right",
			Doc:    "right(s, n) is the last n characters of s.",
			Params: []expr.Param{expr.StringParam, expr.IntParam},
			Result: types.String,
			Kernel: expr.Total2(func(s string, n int32) string {
				return s[characters.skip(s, characters.count(s)-int(n)):]
			}),
		},
		trimFunction("trim", "BOTH", "trim([characters, ]s) is s without the characters, or spaces, at both ends."),
		trimFunction("ltrim", "LEADING",
			"ltrim([characters, ]s) is s without the characters, or spaces, at its start."),
		trimFunction("rtrim", "TRAILING", "rtrim([characters, ]s) is s without the characters, or spaces, at its end."),
		{
			Name:     "btrim",
			Doc:      "btrim(s[, characters]) is s without the characters, or spaces, at both ends.",
			Params:   []expr.Param{expr.StringParam, expr.StringParam},
			Optional: 1,
			Expand: func(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
				slices.Reverse(args)
				return b.ANSI().Call("trim", args...)
			},
		},
		{
			Name:   "substring_index",
			Params: []expr.Param{expr.StringParam, expr.StringParam, expr.IntParam},
			Result: types.String,
			Kernel: expr.Lift3(substringIndex),
			Doc: "substring_index(s, delimiter, n) is s before the nth delimiter or, for a negative n, " +
				"after the nth from the end.",
		},
		{
			Name:   "split_part",
			Doc:    "split_part(s, delimiter, n) is the nth part of s, counting from 1, or from the end if negative.",
			Params: []expr.Param{expr.StringParam, expr.StringParam, expr.IntParam},
			Result: types.String,
			Kernel: expr.Lift3(splitPart),
			Fails:  func(e *expr.Expr) bool { return e.Args[2].Op != expr.OpLiteral || e.Args[2].Value.Int == 0 },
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
func byUnit(choose func(textUnit) expr.Maker) expr.Maker {
	return func(e *expr.Expr, env expr.Env) (kernel.Func, error) {
		return choose(e.Args[0].Type.Kind == types.String)(e, env)
	}
}

func (u textUnit) count(s string) int {
	if u == octets || isASCII(s) {
		return len(s)
	}
	return utf8.RuneCountInString(s)
}

// skip returns the size of the first n units of s, or of as many as there are.
func (u textUnit) skip(s string, n int) int {
	n = max(n, 0)
	if n >= len(s) || u == octets || isASCII(s[:n]) {
		return min(n, len(s))
	}
	for at := range s {
		n--
		if n < 0 {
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

func substringKernel(u textUnit) expr.Maker {
	return expr.FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		s := kernel.OperandOf[string](f.Args[0])
		start := kernel.OperandOf[int32](f.Args[1])
		length := kernel.OperandOr[int32](f, 2, math.MaxInt32)
		out := kernel.Output[string](f)
		for row := range out {
			out[row] = u.substring(s.At(row), int(start.At(row)), int(length.At(row)))
		}
		return kernel.Finish(f, out)
	})
}

func trimFunction(name, side, doc string) expr.Function {
	left := side != "TRAILING"
	right := side != "LEADING"
	return expr.Function{
		Name:     name,
		Title:    expr.Title{Patterns: map[string]string{name + "/2": "TRIM(" + side + " % FROM %)"}},
		Doc:      doc,
		Params:   []expr.Param{expr.StringParam, expr.StringParam},
		Optional: 1,
		Result:   types.String,
		Kernel: expr.FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
			s := kernel.OperandOf[string](f.Args[len(f.Args)-1])
			cutset := kernel.Operand[string]{Values: []string{" "}}
			if len(f.Args) == 2 {
				cutset = kernel.OperandOf[string](f.Args[0])
			}
			out := kernel.Output[string](f)
			for row := range out {
				trimmed := s.At(row)
				if left {
					trimmed = strings.TrimLeft(trimmed, cutset.At(row))
				}
				if right {
					trimmed = strings.TrimRight(trimmed, cutset.At(row))
				}
				out[row] = trimmed
			}
			return kernel.Finish(f, out)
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
		part, s, more = strings.Cut(s, delimiter)
		if n == 1 {
			return part, nil
		}
	}
	return "", nil
}
