package stringfn

import (
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// codecFunctions turn bytes into text and back.
func codecFunctions() []expr.Function {
	return []expr.Function{
		{
			Name:   "hex",
			Doc:    "hex(x) is a number, or the bytes of a text, in hexadecimal.",
			Result: types.String,
			Params: []expr.Param{{types.Long, types.Binary, types.String}},
			Kernel: func(e *expr.Expr, env expr.Env) (kernel.Func, error) {
				if e.Args[0].Type.Kind == types.Long {
					return expr.Text1(func(dst []byte, n int64) ([]byte, error) {
						return appendUnsigned(dst, uint64(n), 16), nil
					})(e, env)
				}
				return define.Expanding(2, appendHex)(e, env)
			},
		},
		{
			Name:      "unhex",
			Doc:       "unhex(s) is the bytes that s spells in hexadecimal, or NULL.",
			Params:    []expr.Param{expr.StringParam},
			Result:    types.Binary,
			AddsNulls: true,
			Kernel:    define.Expanding(1, appendUnhex),
		},
		{
			Name:   "base64",
			Doc:    "base64(b) is b in base 64, in lines of 76 characters.",
			Params: []expr.Param{expr.BinaryParam},
			Result: types.String,
			Kernel: define.Expanding(2, appendBase64),
		},
		{
			Name:   "unbase64",
			Doc:    "unbase64(s) undoes base64, and ignores characters outside its alphabet.",
			Params: []expr.Param{expr.StringParam},
			Result: types.Binary,
			Fails:  expr.MayFail,
			Kernel: define.Expanding(1, appendUnbase64),
		},
		{
			Name: "encode",
			Doc: "encode(s, charset) is the bytes of s in US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, " +
				"UTF-16LE or UTF-32.",
			Params: []expr.Param{expr.StringParam, expr.StringParam},
			Result: types.Binary,
			Fails:  expr.MayFail,
			Kernel: transcoder(charset.encode),
		},
		{
			Name: "decode",
			Doc: "decode(b, charset) undoes encode. decode(x, key, value, ...[, " +
				"default]) is the value of the first key that x equals.",
			Params:   []expr.Param{expr.AnyParam, expr.AnyParam},
			Variadic: true,
			Expand:   expandDecode,
			Result:   types.String,
			Fails:    expr.MayFail,
			Kernel:   transcoder(charset.decode),
		},
		{
			Name:   "is_valid_utf8",
			Doc:    "is_valid_utf8(s) is whether s is valid UTF-8.",
			Params: []expr.Param{expr.StringParam},
			Result: types.Boolean,
			Kernel: expr.Total1(utf8.ValidString),
		},
	}
}

const capitalDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"

// appendUnsigned appends a number in a base, with capitals for digits.
func appendUnsigned(dst []byte, n uint64, base int) []byte {
	start := len(dst)
	dst = strconv.AppendUint(dst, n, base)
	for i := start; i < len(dst); i++ {
		if dst[i] >= 'a' {
			dst[i] -= 'a' - 'A'
		}
	}
	return dst
}

func appendHex(dst []byte, s string) ([]byte, error) {
	for _, c := range vector.AsBytes(s) {
		dst = append(dst, capitalDigits[c>>4], capitalDigits[c&15])
	}
	return dst, nil
}

func appendUnhex(dst []byte, s string) (_ []byte, err error) {
	if len(s)%2 == 1 {
		if dst, err = hex.AppendDecode(dst, []byte{'0', s[0]}); err != nil {
			return nil, kernel.ErrNull
		}
	}
	if dst, err = hex.AppendDecode(dst, vector.AsBytes(s[len(s)%2:])); err != nil {
		return nil, kernel.ErrNull
	}
	return dst, nil
}

func appendBase64(dst []byte, s string) ([]byte, error) {
	const bytesPerLine = 57
	for ; len(s) > bytesPerLine; s = s[bytesPerLine:] {
		dst = append(base64.StdEncoding.AppendEncode(dst, vector.AsBytes(s[:bytesPerLine])), "\r\n"...)
	}
	return base64.StdEncoding.AppendEncode(dst, vector.AsBytes(s)), nil
}

const base64Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

// appendUnbase64 is Java's MIME decoder: padding may be missing, but not wrong, and nothing may follow it.
func appendUnbase64(dst []byte, s string) ([]byte, error) {
	body, after, padded := strings.Cut(s, "=")
	var window, bits uint
	for _, c := range vector.AsBytes(body) {
		if digit := strings.IndexByte(base64Alphabet, c); digit >= 0 {
			window = window<<6 | uint(digit)
			bits += 6
			if bits >= 8 {
				bits -= 8
				dst = append(dst, byte(window>>bits))
			}
		}
	}
	if bits == 6 ||
		padded &&
			(bits == 0 || bits == 4 && !strings.HasPrefix(after, "=") || strings.ContainsAny(after, base64Alphabet)) {
		return nil, sqlerr.ConversionInvalidInput.New("%.200q is not base 64: it ends in the wrong place", s)
	}
	return dst, nil
}

func expandDecode(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
	if len(args) == 2 {
		return nil, expr.CastArguments(b.Dialect, "decode", []expr.Param{expr.BinaryParam, expr.StringParam}, args)
	}
	var branches []*expr.Expr
	rest := args[1:]
	for ; len(rest) >= 2; rest = rest[2:] {
		matches, err := b.Call(expr.EqualNullSafe, args[0], rest[0])
		if err != nil {
			return nil, err
		}
		branches = append(branches, matches, rest[1])
	}
	if len(rest) == 0 {
		rest = []*expr.Expr{expr.Literal(types.Of(types.String), types.Value{Null: true})}
	}
	return b.Call(expr.Case, append(branches, rest[0])...)
}
