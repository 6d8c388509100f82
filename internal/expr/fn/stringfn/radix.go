package stringfn

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
)

// appendConverted reads digits up to the first that is not of the base.
func appendConverted(d expr.Dialect, dst []byte, s string, from, to int32) ([]byte, error) {
	base := max(int(to), -int(to))
	s = strings.Trim(s, " ")
	if s == "" || from < 2 || from > 36 || base < 2 || base > 36 {
		return nil, kernel.ErrNull
	}
	digits, negative := strings.CutPrefix(s, "-")
	if end := strings.IndexFunc(digits, func(c rune) bool {
		return c > 'z' || !strings.ContainsRune(capitalDigits[:from], unicode.ToUpper(c))
	}); end >= 0 {
		digits = digits[:end]
	}
	n, err := strconv.ParseUint(cmp.Or(digits, "0"), int(from), 64)
	if err != nil && d == expr.ANSI { // Otherwise n is the greatest.
		return nil, sqlerr.ArithmeticOverflow.New("`conv` cannot hold %.200q in 64 bits", s)
	}
	switch high := n > math.MaxInt64; {
	case to > 0 && negative && high:
		n = math.MaxUint64
	case to > 0 && negative:
		n = -n
	case to < 0 && high:
		dst = append(dst, '-')
		n = -n
	case to < 0 && negative:
		dst = append(dst, '-')
	}
	return appendUnsigned(dst, n, base), nil
}

// radixFunctions spell integers in other bases.
func radixFunctions() []expr.Function {
	return []expr.Function{
		{
			Name:   "bin",
			Doc:    "bin(n) is n in binary.",
			Params: []expr.Param{expr.LongParam},
			Result: types.String,
			Kernel: expr.Text1(func(dst []byte, n int64) ([]byte, error) {
				return strconv.AppendUint(dst, uint64(n), 2), nil
			}),
		},
		{
			Name: "conv",
			Doc: "conv(s, from, to) is the 64-bit number s in another base. " +
				"It is unsigned, unless to is negative.",
			Params:    []expr.Param{expr.StringParam, expr.IntParam, expr.IntParam},
			Result:    types.String,
			AddsNulls: true,
			Fails:     expr.MayFail,
			Kernel:    converting(expr.ANSI),
			Legacy: func(f *expr.Function) {
				f.Fails = nil
				f.Kernel = converting(expr.Legacy)
			},
		},
	}
}

func converting(d expr.Dialect) expr.Maker {
	return expr.Text3(func(dst []byte, s string, from, to int32) ([]byte, error) {
		return appendConverted(d, dst, s, from, to)
	})
}
