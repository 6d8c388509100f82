package datetime

import "strings"

// A scanner reads text from the left. A failure sticks, so callers check once, at the end.
type scanner struct {
	rest   string
	failed bool
}

// finished reports whether all of the text was read without a failure.
func (s *scanner) finished() bool { return !s.failed && s.rest == "" }

// require fails unless ok.
func (s *scanner) require(ok bool) { s.failed = s.failed || !ok }

// take reads c, if it is next.
func (s *scanner) take(c byte) bool {
	if s.rest == "" || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

// takeFold reads word, if it is next in any letter case.
func (s *scanner) takeFold(word string) bool {
	if len(s.rest) < len(word) || !strings.EqualFold(s.rest[:len(word)], word) {
		return false
	}
	s.rest = s.rest[len(word):]
	return true
}

// sign reads a plus or a minus, if one is next, and returns 1 or -1.
func (s *scanner) sign() (sign int, found bool) {
	if s.take('-') {
		return -1, true
	}
	return 1, s.take('+')
}

// digits reads up to most digits, and returns their value and their count.
func (s *scanner) digits(most int) (value, count int) {
	for count < most && count < len(s.rest) && isDigit(s.rest[count]) {
		value = value*10 + int(s.rest[count]-'0')
		count++
	}
	s.rest = s.rest[count:]
	return value, count
}

// number reads a whole run of digits, which must be from least to most long.
func (s *scanner) number(least, most int) int {
	value, count := s.digits(most + 1)
	s.require(least <= count && count <= most)
	return value
}

// fraction reads up to most digits of a fraction of a second. It drops those past the microseconds.
func (s *scanner) fraction(most int) (micros int64, count int) {
	for scale := int64(MicrosPerSecond / 10); count < most && count < len(s.rest) && isDigit(s.rest[count]); scale /= 10 {
		micros += int64(s.rest[count]-'0') * scale
		count++
	}
	s.rest = s.rest[count:]
	return micros, count
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// trim drops the spaces and control characters around s, as Spark's casts do.
func trim(s string) string {
	for s != "" && isBlank(s[0]) {
		s = s[1:]
	}
	for s != "" && isBlank(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

func isBlank(c byte) bool { return c <= ' ' || c == 0x7f }
