package jsontext

import (
	"iter"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A Value is the text of a valid value, with no blanks around it.
type Value string

// A Kind is a sort of value.
type Kind uint8

// The kinds. Those up to String end with a closing character.
const (
	Object Kind = iota
	Array
	String
	Integer
	Real
	Boolean
	Null
)

// Kind returns the value's sort.
func (v Value) Kind() Kind {
	switch v[0] {
	case '{':
		return Object
	case '[':
		return Array
	case '"', '\'':
		return String
	case 't', 'f':
		return Boolean
	case 'n':
		return Null
	}
	if rest, _ := cutDigits(strings.TrimPrefix(string(v), "-")); rest == "" {
		return Integer
	}
	return Real
}

// Elements yields the values of an array.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for rest := skipBlanks(string(v[1:])); len(rest) > 1; {
			var element Value
			element, rest = cut(rest)
			if !yield(element) {
				return
			}
		}
	}
}

// Members yields the names, which are strings, and the values of an object.
func (v Value) Members() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for rest := skipBlanks(string(v[1:])); len(rest) > 1; {
			var name, value Value
			name, rest = cut(rest)
			value, rest = cut(rest)
			if !yield(name, value) {
				return
			}
		}
	}
}

// cut splits a value off valid text, and drops the comma, colon or closing bracket after it.
func cut(text string) (v Value, rest string) {
	s := scanner{rest: text, nonNumbers: true}
	s.value(0)
	return Value(text[:len(text)-len(s.rest)]), skipBlanks(skipBlanks(s.rest)[1:])
}

// Text returns the characters of a string. It allocates only if they have escapes.
func (v Value) Text() string {
	if inner := string(v[1 : len(v)-1]); strings.IndexByte(inner, '\\') < 0 {
		return inner
	}
	return string(v.AppendText(nil))
}

// AppendText appends the characters of a string. As in Java, half of a surrogate pair becomes a question mark.
func (v Value) AppendText(dst []byte) []byte {
	rest := string(v[1 : len(v)-1])
	for {
		at := strings.IndexByte(rest, '\\')
		if at < 0 {
			return append(dst, rest...)
		}
		r, size := unescape(rest[at:])
		dst = append(dst, rest[:at]...)
		rest = rest[at+size:]
		if utf16.IsSurrogate(r) {
			low, size := unescape(rest)
			r = utf16.DecodeRune(r, low)
			if r != utf8.RuneError && rest[0] == '\\' {
				rest = rest[size:]
			} else {
				r = '?'
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
}

// MaxQuotedGrowth is the most bytes that AppendQuoted writes for one of its text.
const MaxQuotedGrowth = 6

// AppendQuoted appends a text as a JSON string.
// Spark escapes characters past U+FFFF where it copies JSON, and not where it makes it.
func AppendQuoted(dst []byte, text string, escapesPairs bool) []byte {
	const needed = 7 // of the escapeLetters
	dst = append(dst, '"')
	for _, r := range text {
		switch {
		case r > 0xffff && escapesPairs:
			high, low := utf16.EncodeRune(r)
			dst = appendUnit(appendUnit(dst, high), low)
		case r >= ' ' && r != '"' && r != '\\':
			dst = utf8.AppendRune(dst, r)
		case strings.ContainsRune(escaped[:needed], r):
			dst = append(dst, '\\', escapeLetters[strings.IndexRune(escaped, r)])
		default:
			dst = appendUnit(dst, r)
		}
	}
	return append(dst, '"')
}

func appendUnit(dst []byte, unit rune) []byte {
	const digits = "0123456789ABCDEF"
	return append(dst, '\\', 'u', digits[unit>>12], digits[unit>>8&15], digits[unit>>4&15], digits[unit&15])
}
