package javaregexp

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// An assertion tests a position in the text, and matches no characters.
type assertion func(text string, at int) (bool, error)

// firstAssertion is the group number of the first assertion. No pattern has room for as many groups.
const firstAssertion = maxSize

// lineEnds returns the characters that end a line.
func lineEnds(f flags) charSet {
	if f&unixLines != 0 {
		return setOf("\n\n")
	}
	return setOf("\n\n\r\r\u0085\u0085\u2028\u2029")
}

// splitsCRLF reports whether a position is within a line end of two characters.
func splitsCRLF(f flags, text string, at int) bool {
	return f&unixLines == 0 && at > 0 && strings.HasPrefix(text[at-1:], "\r\n")
}

// lineStart is ^ under (?m). No line starts at the end of the text.
func lineStart(f flags) assertion {
	ends := lineEnds(f)
	return func(text string, at int) (bool, error) {
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		return at < len(text) && (at == 0 || ends.has(before) && !splitsCRLF(f, text, at)), nil
	}
}

// lineEnd is $: the end of the text, or before a line end that is last in it or, under (?m), anywhere.
func lineEnd(f flags) assertion {
	ends := lineEnds(f)
	return func(text string, at int) (bool, error) {
		next, size := utf8.DecodeRuneInString(text[at:])
		if size == 0 || !ends.has(next) || splitsCRLF(f, text, at) {
			return size == 0, nil
		}
		return f&multiline != 0 || at+size == len(text) || text[at:] == "\r\n", nil
	}
}

// wordBoundary is \b or \B. Unlike \w, it knows the letters and digits of every script.
func wordBoundary(want bool) assertion {
	return func(text string, at int) (bool, error) {
		_, size := utf8.DecodeRuneInString(text[at:])
		return (endsInWord(text[:at]) != (size > 0 && endsInWord(text[:at+size]))) == want, nil
	}
}

// endsInWord reports whether the last character is part of a word, as an accent on a letter or a digit is.
func endsInWord(text string) bool {
	if strings.HasSuffix(text, "_") {
		return true
	}
	base, _ := utf8.DecodeLastRuneInString(strings.TrimRightFunc(text, func(c rune) bool {
		return c > unicode.MaxASCII && unicode.Is(unicode.Mn, c)
	}))
	return unicode.IsLetter(base) || unicode.IsDigit(base)
}

func lookahead(m *machine, want bool) assertion {
	return func(text string, at int) (bool, error) {
		found, err := m.matchBetween(text, at, anywhere)
		return found == want, err
	}
}

// lookbehind tests for a match, of least to most characters, that ends at the position.
func lookbehind(m *machine, least, most int, want bool) assertion {
	return func(text string, at int) (bool, error) {
		for start, length := at, 0; length <= most; length++ {
			if length >= least {
				if found, err := m.matchBetween(text, start, at); found || err != nil {
					return want, err
				}
			}
			if start == 0 {
				break
			}
			_, size := utf8.DecodeLastRuneInString(text[:start])
			start -= size
		}
		return !want, nil
	}
}
