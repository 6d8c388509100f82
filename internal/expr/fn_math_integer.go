package expr

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

func integerFunctions() []function {
	return []function{
		{
			name: "factorial", doc: "factorial(n) is the factorial of n from 0 to 20, and otherwise NULL.",
			params: []param{intParam}, result: types.Long, addsNulls: true, kernel: lift1(factorial),
		},
		{
			name: "bin", doc: "bin(n) is n in binary.", params: []param{longParam}, result: types.String,
			kernel: text1(func(dst []byte, n int64) ([]byte, error) { return strconv.AppendUint(dst, uint64(n), 2), nil }),
		},
		{
			name: "conv", doc: "conv(s, from, to) is the 64-bit number s in another base. It is unsigned, unless to is negative.",
			params: []param{stringParam, intParam, intParam}, result: types.String, addsNulls: true, fails: mayFail, kernel: text3(ANSI.appendConverted),
			legacy: func(f *function) { f.fails, f.kernel = nil, text3(Legacy.appendConverted) },
		},
	}
}

func factorial(n int32) (int64, error) {
	if n < 0 || n > 20 {
		return 0, errNull
	}
	product := int64(1)
	for ; n > 1; n-- {
		product *= int64(n)
	}
	return product, nil
}

// appendConverted reads digits up to the first that is not of the base.
func (d Dialect) appendConverted(dst []byte, s string, from, to int32) ([]byte, error) {
	base := max(int(to), -int(to))
	if s = strings.Trim(s, " "); s == "" || from < 2 || from > 36 || base < 2 || base > 36 {
		return nil, errNull
	}
	digits, negative := strings.CutPrefix(s, "-")
	if end := strings.IndexFunc(digits, func(c rune) bool {
		return c > 'z' || !strings.ContainsRune(capitalDigits[:from], unicode.ToUpper(c))
	}); end >= 0 {
		digits = digits[:end]
	}
	n, err := strconv.ParseUint(cmp.Or(digits, "0"), int(from), 64)
	if err != nil && d == ANSI { // Otherwise n is the greatest.
		return nil, sqlerr.ArithmeticOverflow.New("`conv` cannot hold %.200q in 64 bits", s)
	}
	switch high := n > math.MaxInt64; {
	case to > 0 && negative && high:
		n = math.MaxUint64
	case to > 0 && negative:
		n = -n
	case to < 0 && high:
		dst, n = append(dst, '-'), -n
	case to < 0 && negative:
		dst = append(dst, '-')
	}
	return appendUnsigned(dst, n, base), nil
}
