package stringfn

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/vector"
)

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

func transcoder(convert func(c charset, dst []byte, s string) ([]byte, bool)) expr.Maker {
	return define.Stateful(func() kernel.Func {
		charsets := kernel.Prepared[charset]{Prepare: findCharset}
		return func(f *kernel.Frame) (*vector.Vector, error) {
			s := kernel.OperandOf[string](f.Args[0])
			name := kernel.OperandOf[string](f.Args[1])
			return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
				c, err := charsets.Of(name.At(row))
				if err != nil {
					return nil, err
				}
				if dst, err = f.Grow(dst, max(2*c.width, 1)*(len(s.At(row))+1)); err != nil {
					return nil, err
				}
				dst, ok := convert(c, dst, s.At(row))
				if !ok {
					return nil, sqlerr.MalformedCharacterCoding.New("%.200q has no meaning in %s", s.At(row), c.name)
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
			dst = c.appendUnit(dst, high)
			r = low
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
				r = pair
				s = s[2:]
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
