package stringfn

import (
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// checkingFunctions test text, or make it safe.
func checkingFunctions() []expr.Function {
	text := []expr.Param{expr.StringParam}
	validate := expr.Function{
		Name:   "validate_utf8",
		Doc:    "validate_utf8(s) is s, which must be valid UTF-8.",
		Params: text,
		Result: types.String,
		Fails:  expr.MayFail,
		Kernel: expr.Explained(expr.Lift1(kernel.FailingWith(kernel.ErrMalformed, func(s string) (string, bool) {
			return s, utf8.ValidString(s)
		})),
			func(_ *expr.Expr, _ error, args []string) error {
				return sqlerr.InvalidUTF8String.New("%s is not valid UTF-8", args[0])
			}),
	}
	return []expr.Function{
		validate, define.Try(validate, "try_validate_utf8"),
		{
			Name:   "make_valid_utf8",
			Doc:    "make_valid_utf8(s) is s with U+FFFD for each sequence that is not valid UTF-8.",
			Params: text,
			Result: types.String,
			Kernel: define.Expanding(3, appendValidUTF8),
		},
		{
			Name:   "luhn_check",
			Doc:    "luhn_check(s) is whether s is digits with a valid Luhn checksum, as a card's number is.",
			Params: text,
			Result: types.Boolean,
			Kernel: expr.Total1(passesLuhn),
		},
		{
			Name:   "quote",
			Doc:    "quote(s) is s in single quotes, with a backslash before each of its own.",
			Params: text,
			Result: types.String,
			Kernel: define.Expanding(2, appendQuoted),
		},
	}
}

// appendValidUTF8 replaces the longest start of a character as one, as Unicode recommends.
func appendValidUTF8(dst []byte, s string) ([]byte, error) {
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		for r == utf8.RuneError && size < len(s) && !utf8.FullRuneInString(s[:size+1]) {
			size++
		}
		dst = utf8.AppendRune(dst, r)
		s = s[size:]
	}
	return dst, nil
}

func passesLuhn(s string) bool {
	sum := 0
	for i, c := range vector.AsBytes(s) {
		if c-'0' > 9 {
			return false
		}
		term := int(c-'0') << ((len(s) - 1 - i) % 2)
		sum += term/10 + term%10
	}
	return s != "" && sum%10 == 0
}

func appendQuoted(dst []byte, s string) ([]byte, error) {
	dst = append(dst, '\'')
	for part := range strings.SplitSeq(s, "'") {
		dst = append(append(dst, part...), `\'`...)
	}
	return append(dst[:len(dst)-2], '\''), nil
}
