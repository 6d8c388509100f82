package expr

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// codecFunctions turn bytes into text and back.
func codecFunctions(d Dialect) []function {
	urlDecode := function{
		name: "url_decode", doc: "url_decode(s) undoes url_encode.",
		params: []param{stringParam}, result: types.String, fails: mayFail, kernel: lift1(decodeURL),
	}
	return []function{
		{
			name: "hex", doc: "hex(x) is a number, or the bytes of a text, in hexadecimal.", result: types.String,
			params: []param{{types.Long, types.Binary, types.String}},
			kernel: func(e *Expr, env Env) (kernel, error) {
				if e.Args[0].Type.Kind == types.Long {
					return text1(func(dst []byte, n int64) ([]byte, error) { return appendUnsigned(dst, uint64(n), 16), nil })(e, env)
				}
				return eachExpanded(2, appendHex)(e, env)
			},
		},
		{
			name: "unhex", doc: "unhex(s) is the bytes that s spells in hexadecimal, or NULL.",
			params: []param{stringParam}, result: types.Binary, addsNulls: true, kernel: eachExpanded(1, appendUnhex),
		},
		{
			name: "base64", doc: "base64(b) is b in base 64, in lines of 76 characters.",
			params: []param{binaryParam}, result: types.String, kernel: eachExpanded(2, appendBase64),
		},
		{
			name: "unbase64", doc: "unbase64(s) undoes base64, and ignores characters outside its alphabet.",
			params: []param{stringParam}, result: types.Binary, fails: mayFail, kernel: eachExpanded(1, appendUnbase64),
		},
		{
			name: "encode", doc: "encode(s, charset) is the bytes of s in US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE or UTF-32.",
			params: []param{stringParam, stringParam}, result: types.Binary, fails: mayFail, kernel: transcoder(charset.encode),
		},
		{
			name: "decode", doc: "decode(b, charset) undoes encode. decode(x, key, value, ...[, default]) is the value of the first key that x equals.",
			params: []param{anyParam, anyParam}, variadic: true, expand: d.expandDecode,
			result: types.String, fails: mayFail, kernel: transcoder(charset.decode),
		},
		{
			name: "is_valid_utf8", doc: "is_valid_utf8(s) is whether s is valid UTF-8.",
			params: []param{stringParam}, result: types.Boolean, kernel: total1(utf8.ValidString),
		},
		{
			name: "url_encode", doc: "url_encode(s) is s as application/x-www-form-urlencoded.",
			params: []param{stringParam}, result: types.String, kernel: eachExpanded(3, appendURLEncoded),
		},
		urlDecode, urlDecode.try("try_url_decode"),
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
			return nil, errNull
		}
	}
	if dst, err = hex.AppendDecode(dst, vector.AsBytes(s[len(s)%2:])); err != nil {
		return nil, errNull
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
			if window, bits = window<<6|uint(digit), bits+6; bits >= 8 {
				bits -= 8
				dst = append(dst, byte(window>>bits))
			}
		}
	}
	if bits == 6 || padded && (bits == 0 || bits == 4 && !strings.HasPrefix(after, "=") || strings.ContainsAny(after, base64Alphabet)) {
		return nil, sqlerr.ConversionInvalidInput.New("%.200q is not base 64: it ends in the wrong place", s)
	}
	return dst, nil
}

func appendURLEncoded(dst []byte, s string) ([]byte, error) {
	for _, c := range vector.AsBytes(s) {
		switch {
		case c == ' ':
			dst = append(dst, '+')
		case (c|0x20)-'a' < 26 || c-'0' < 10 || strings.IndexByte(".-*_", c) >= 0:
			dst = append(dst, c)
		default:
			dst = append(dst, '%', capitalDigits[c>>4], capitalDigits[c&15])
		}
	}
	return dst, nil
}

func decodeURL(s string) (string, error) {
	decoded, err := url.QueryUnescape(s)
	if err != nil {
		return "", sqlerr.CannotDecodeURL.New("cannot decode %.200q: %w", s, err)
	}
	return strings.ToValidUTF8(decoded, "\ufffd"), nil
}

func (d Dialect) expandDecode(args []*Expr) (*Expr, error) {
	if len(args) == 2 {
		typed := function{params: []param{binaryParam, stringParam}}
		cast, err := typed.castArguments(d, "decode", args)
		copy(args, cast)
		return nil, err
	}
	var branches []*Expr
	rest := args[1:]
	for ; len(rest) >= 2; rest = rest[2:] {
		matches, err := d.Call(EqualNullSafe, args[0], rest[0])
		if err != nil {
			return nil, err
		}
		branches = append(branches, matches, rest[1])
	}
	if len(rest) == 0 {
		rest = []*Expr{Literal(types.Of(types.String), types.Value{Null: true})}
	}
	return d.Call(Case, append(branches, rest[0])...)
}

// A charset spells a character as one unit of some bytes or, in UTF-16, two. UTF-8 has no width.
type charset struct {
	name         string
	width        int
	last         rune // the last character that it can spell
	littleEndian bool
	marked       bool // a byte order mark may come first
}

func findCharset(name string) (charset, error) {
	for _, c := range []charset{
		{name: "UTF-8"},
		{name: "US-ASCII", width: 1, last: 0x7f},
		{name: "ISO-8859-1", width: 1, last: 0xff},
		{name: "UTF-16", width: 2, last: utf8.MaxRune, marked: true},
		{name: "UTF-16BE", width: 2, last: utf8.MaxRune},
		{name: "UTF-16LE", width: 2, last: utf8.MaxRune, littleEndian: true},
		{name: "UTF-32", width: 4, last: utf8.MaxRune, marked: true},
	} {
		if strings.EqualFold(name, c.name) {
			return c, nil
		}
	}
	return charset{}, sqlerr.InvalidParameterValueCharset.New(
		"the charset must be US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE or UTF-32, not %q", name)
}

func transcoder(convert func(c charset, dst []byte, s string) ([]byte, bool)) maker {
	return stateful(func() kernel {
		charsets := prepared[charset]{prepare: findCharset}
		return func(f *frame) (*vector.Vector, error) {
			s, name := operandOf[string](f.args[0]), operandOf[string](f.args[1])
			return eachText(f, func(dst []byte, row int) ([]byte, error) {
				c, err := charsets.of(name.at(row))
				if err != nil {
					return nil, err
				}
				if dst, err = f.grow(dst, max(2*c.width, 1)*(len(s.at(row))+1)); err != nil {
					return nil, err
				}
				dst, ok := convert(c, dst, s.at(row))
				if !ok {
					return nil, sqlerr.MalformedCharacterCoding.New("%.200q has no meaning in %s", s.at(row), c.name)
				}
				return dst, nil
			})
		}
	})
}

const byteOrderMark = 0xfeff

func (c charset) encode(dst []byte, s string) ([]byte, bool) {
	if c.width == 0 {
		return append(dst, strings.ToValidUTF8(s, "\ufffd")...), true
	}
	if c.marked && c.width == 2 && s != "" {
		dst = c.appendUnit(dst, byteOrderMark)
	}
	for _, r := range s {
		if r > c.last {
			return nil, false
		}
		if c.width == 2 && utf16.RuneLen(r) == 2 {
			high, low := utf16.EncodeRune(r)
			dst, r = c.appendUnit(dst, high), low
		}
		dst = c.appendUnit(dst, r)
	}
	return dst, true
}

func (c charset) appendUnit(dst []byte, unit rune) []byte {
	if c.littleEndian {
		return binary.LittleEndian.AppendUint16(dst, uint16(unit))
	}
	for i := c.width - 1; i >= 0; i-- {
		dst = append(dst, byte(unit>>(8*i)))
	}
	return dst
}

func (c charset) decode(dst []byte, s string) ([]byte, bool) {
	if c.width == 0 {
		return append(dst, s...), utf8.ValidString(s)
	}
	if len(s)%c.width != 0 {
		return nil, false
	}
	if c.marked && s != "" {
		c.littleEndian = charset{width: c.width, littleEndian: true}.unit(s) == byteOrderMark
		if c.unit(s) == byteOrderMark {
			s = s[c.width:]
		}
	}
	for ; s != ""; s = s[c.width:] {
		r := c.unit(s)
		if c.width == 2 && utf16.IsSurrogate(r) && len(s) >= 4 {
			if pair := utf16.DecodeRune(r, c.unit(s[2:])); pair != utf8.RuneError {
				r, s = pair, s[2:]
			}
		}
		if !utf8.ValidRune(r) || r > c.last {
			return nil, false
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, true
}

// unit returns the first unit of s.
func (c charset) unit(s string) (unit rune) {
	for i := range c.width {
		if c.littleEndian {
			unit |= rune(s[i]) << (8 * i)
		} else {
			unit = unit<<8 | rune(s[i])
		}
	}
	return unit
}
