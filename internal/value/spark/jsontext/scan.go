// Package jsontext reads JSON as Spark does, which encoding/json cannot: strings may have single quotes,
// text after the first value is ignored, and the order and repeats of an object's members show.
//
// First checks a value once. What it returns is a slice of the text, and so are that value's parts.
package jsontext

import (
	"strconv"
	"strings"
)

// maxDepth is how deeply Spark lets values nest.
const maxDepth = 1000

// First returns the value at the start of a text, if there is a valid one.
// With nonNumbers, NaN and the infinities may stand without quotes.
func First(text string, nonNumbers bool) (Value, bool) {
	text = skipBlanks(text)
	s := scanner{rest: text, nonNumbers: nonNumbers}
	if !s.value(0) {
		return "", false
	}
	v := Value(text[:len(text)-len(s.rest)])
	return v, v.Kind() <= String || len(skipBlanks(s.rest)) < len(s.rest) || s.rest == ""
}

// A Member is a name, which is a string, and its value.
type Member struct{ Name, Value Value }

// Split returns the value at the start of a text and the rest, and sets members to its own if it is an object.
// If there is no valid value, the rest starts at the flaw.
func Split(text string, nonNumbers bool, members *[]Member) (v Value, rest string, ok bool) {
	text = skipBlanks(text)
	*members = (*members)[:0]
	s := scanner{rest: text, nonNumbers: nonNumbers, members: members}
	ok = s.value(0)
	return Value(text[:len(text)-len(s.rest)]), s.rest, ok
}

// IsBlank reports whether a text has nothing but white space.
func IsBlank(text string) bool { return skipBlanks(text) == "" }

func skipBlanks(s string) string {
	for s != "" && (s[0] == ' ' || s[0] == '\n' || s[0] == '\t' || s[0] == '\r') {
		s = s[1:]
	}
	return s
}

type scanner struct {
	rest       string
	nonNumbers bool
	members    *[]Member // if not nil, takes those of the outermost object
}

// accept takes a symbol, and any blanks before it.
func (s *scanner) accept(symbol byte) bool {
	s.rest = skipBlanks(s.rest)
	if s.rest == "" || s.rest[0] != symbol {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) value(depth int) bool {
	switch {
	case s.accept('{'):
		return s.list('}', depth+1)
	case s.accept('['):
		return s.list(']', depth+1)
	case s.rest == "":
		return false
	case s.rest[0] == '"' || s.rest[0] == '\'':
		return s.quoted()
	}
	end := wordEnd(s.rest)
	word := s.rest[:end]
	if !isNumber(word) && word != "true" && word != "false" && word != "null" && (!s.nonNumbers || !IsNonNumber(word)) {
		return false
	}
	s.rest = s.rest[end:]
	return true
}

func (s *scanner) list(closer byte, depth int) bool {
	if depth > maxDepth {
		return false
	}
	if s.accept(closer) {
		return true
	}
	for {
		if closer == '}' && !s.member(depth) || closer == ']' && !s.value(depth) {
			return false
		}
		if !s.accept(',') {
			return s.accept(closer)
		}
	}
}

func (s *scanner) member(depth int) bool {
	name := skipBlanks(s.rest)
	s.rest = name
	if !s.quoted() {
		return false
	}
	name = name[:len(name)-len(s.rest)]
	if !s.accept(':') {
		return false
	}
	value := skipBlanks(s.rest)
	if !s.value(depth) {
		return false
	}
	if depth == 1 && s.members != nil {
		*s.members = append(*s.members, Member{Value(name), Value(value[:len(value)-len(s.rest)])})
	}
	return true
}

func (s *scanner) quoted() bool {
	text := s.rest
	if text == "" || text[0] != '"' && text[0] != '\'' {
		return false
	}
	for i := 1; i < len(text) && text[i] >= ' '; i++ {
		switch text[i] {
		case text[0]:
			s.rest = text[i+1:]
			return true
		case '\\':
			_, size := unescape(text[i:])
			if size == 0 {
				return false
			}
			i += size - 1
		}
	}
	return false
}

// unescape returns the UTF-16 unit of the escape at the start of a text and its length, or 0 if it is invalid.
func unescape(text string) (unit rune, size int) {
	if len(text) >= 6 && text[1] == 'u' {
		if n, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
			return rune(n), 6
		}
	}
	if len(text) >= 2 {
		if i := strings.IndexByte(escapeLetters, text[1]); i >= 0 {
			return rune(escaped[i]), 2
		}
	}
	return 0, 0
}

// The letters that may follow a backslash, and what each stands for.
const (
	escapeLetters = `btnfr"\/'`
	escaped       = "\b\t\n\f\r\"\\/'"
)

func wordEnd(text string) (end int) {
	for end < len(text) && text[end] > ' ' && text[end] != ',' && text[end] != ']' && text[end] != '}' {
		end++
	}
	return end
}

func isNumber(word string) bool {
	word = strings.TrimPrefix(word, "-")
	rest, ok := cutDigits(word)
	if !ok || word[0] == '0' && len(word)-len(rest) > 1 {
		return false
	}
	if rest != "" && rest[0] == '.' {
		rest, ok = cutDigits(rest[1:])
	}
	if ok && len(rest) > 1 && rest[0]|0x20 == 'e' {
		rest = rest[1:]
		if rest[0] == '+' || rest[0] == '-' {
			rest = rest[1:]
		}
		rest, ok = cutDigits(rest)
	}
	return ok && rest == ""
}

func cutDigits(text string) (rest string, found bool) {
	for rest = text; rest != "" && rest[0]-'0' <= 9; {
		rest = rest[1:]
	}
	return rest, len(rest) < len(text)
}

// IsNonNumber reports whether a word is one of Spark's for NaN and the infinities. strconv.ParseFloat reads them all.
func IsNonNumber(word string) bool {
	switch word {
	case "NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF":
		return true
	}
	return false
}
