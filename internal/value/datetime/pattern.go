package datetime

import (
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// A Pattern is one of Spark's datetime patterns, such as "yyyy-MM-dd HH:mm". They are those of
// Java's DateTimeFormatter in the US locale, without the letters of week-based years. It is immutable.
type Pattern struct {
	text     string
	elements []element
	hasEra   bool // then years count from 1 in both directions
}

// An element is a run of one letter, a literal, or an optional section.
type element struct {
	letter   byte // 0 for a literal, '[' for a section
	count    int
	literal  string
	section  []element
	reserved int // digits to leave, in parsing, for the numbers of fixed width that follow directly
}

// Limits of a pattern.
const (
	maxPatternBytes = 1024
	maxSectionDepth = 16
)

// NewFormat returns the pattern for Append.
func NewFormat(text string) (*Pattern, error) { return newPattern(text, "") }

// NewParser returns the pattern for Parse, which cannot have days of the week or quarters.
func NewParser(text string) (*Pattern, error) { return newPattern(text, "EFqQ") }

func newPattern(text, forbidden string) (*Pattern, error) {
	if len(text) > maxPatternBytes {
		return nil, sqlerr.Unsupported("a datetime pattern of more than %d bytes", maxPatternBytes)
	}
	r := patternReader{pattern: &Pattern{text: strings.Clone(text)}, forbidden: forbidden}
	r.rest = r.pattern.text
	var err error
	r.pattern.elements, err = r.section(0)
	return r.pattern, err
}

// String returns the text of the pattern.
func (p *Pattern) String() string { return p.text }

type patternReader struct {
	scanner
	pattern   *Pattern
	forbidden string
}

func (r *patternReader) section(depth int) ([]element, error) {
	if depth > maxSectionDepth {
		return nil, sqlerr.Unsupported("optional sections nested more than %d deep in a datetime pattern", maxSectionDepth)
	}
	var elements []element
	for r.rest != "" && (depth == 0 || !r.take(']')) {
		e, err := r.element(depth)
		if err != nil {
			return nil, err
		}
		elements = append(elements, e)
	}
	for i := len(elements) - 1; i > 0; i-- {
		if least, most := elements[i].widths(); least == most && least > 0 {
			elements[i-1].reserved = least + elements[i].reserved
		}
	}
	return elements, nil
}

func (r *patternReader) element(depth int) (element, error) {
	c := r.rest[0]
	switch {
	case r.take('['):
		section, err := r.section(depth + 1)
		return element{letter: '[', section: section}, err
	case r.take('\''):
		return r.quoted()
	case isLetter(c):
		count := len(r.rest) - len(strings.TrimLeft(r.rest, r.rest[:1]))
		r.rest = r.rest[count:]
		r.pattern.hasEra = r.pattern.hasEra || c == 'G'
		return element{letter: c, count: count}, r.checkLetters(c, count)
	case strings.IndexByte("]{}#", c) >= 0:
		return element{}, r.invalid("%q must be quoted", c)
	}
	_, size := utf8.DecodeRuneInString(r.rest)
	literal := r.rest[:size]
	r.rest = r.rest[size:]
	return element{literal: literal}, nil
}

// quoted reads the rest of a quoted literal. Two quotes stand for one, inside a literal or alone.
func (r *patternReader) quoted() (element, error) {
	if r.take('\'') {
		return element{literal: "'"}, nil
	}
	var literal strings.Builder
	for {
		part, rest, closed := strings.Cut(r.rest, "'")
		if !closed {
			return element{}, r.invalid("a quote is not closed")
		}
		literal.WriteString(part)
		r.rest = rest
		if !r.take('\'') {
			return element{literal: literal.String()}, nil
		}
		literal.WriteByte('\'')
	}
}

func (r *patternReader) checkLetters(letter byte, count int) error {
	switch {
	case allowsCount(letter, count) && strings.IndexByte(r.forbidden, letter) < 0:
		if letter == 'z' && count == 4 {
			return sqlerr.Unsupported("the datetime pattern 'zzzz', a zone's full name")
		}
		return nil
	case strings.IndexByte("GyYMLwWDdFEeuaHkKhmsSzZX", letter) >= 0: // Spark 2 read these.
		return sqlerr.InconsistentBehaviorCrossVersionDatetimePatternRecognition.New(
			"since Spark 3.0, '%s' cannot be used in the datetime pattern %q",
			strings.Repeat(string(letter), count), r.pattern.text)
	}
	return r.invalid("'%s' means nothing here", strings.Repeat(string(letter), count))
}

func (r *patternReader) invalid(format string, arg ...any) error {
	args := append([]any{r.pattern.text}, arg...)
	return sqlerr.InvalidDatetimePatternWithSuggestion.New("in the datetime pattern %q, "+format, args...)
}

func allowsCount(letter byte, count int) bool {
	switch letter {
	case 'a', 'F':
		return count == 1
	case 'd', 'H', 'h', 'K', 'k', 'm', 's':
		return count <= 2
	case 'D':
		return count <= 3
	case 'G', 'M', 'L', 'E', 'Q', 'q', 'z':
		return count <= 4
	case 'X', 'x', 'Z':
		return count <= 5
	case 'y':
		return count <= 6
	case 'S':
		return count <= 9
	case 'V':
		return count == 2
	case 'O':
		return count == 1 || count == 4
	}
	return false
}

// maxFieldDigits is more than any field in range needs, and few enough for an int.
const maxFieldDigits = 18

// widths returns how many digits an element reads, or zeros if it is not a number.
func (e *element) widths() (least, most int) {
	switch e.letter {
	case 'S':
		return 1, e.count
	case 'y':
		if e.count == 2 {
			return 2, 2
		}
		return e.count, maxFieldDigits
	case 'D':
		return e.count, 3
	case 'M', 'L', 'd', 'H', 'h', 'K', 'k', 'm', 's':
		if e.count == 1 {
			return 1, maxFieldDigits
		}
		if e.count == 2 {
			return 2, 2
		}
	}
	return 0, 0
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// The names of values, from the lowest. Three letters of a month or a day are its short name.
var (
	monthNames = []string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	}
	dayNames          = []string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}
	quarterNames      = []string{"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}
	shortQuarterNames = []string{"Q1", "Q2", "Q3", "Q4"}
	eraNames          = []string{"Before Christ", "Anno Domini"}
	shortEraNames     = []string{"BC", "AD"}
	halfDayNames      = []string{"AM", "PM"}
)

// MonthName returns the English name of a month from 1 to 12.
func MonthName(month int) string { return monthNames[month-1] }

// DayName returns the English name of a Weekday.
func DayName(weekday int) string { return dayNames[weekday] }

// name returns the text of an element's value, which counts from 0.
func (e *element) name(value int) string {
	long := e.count == 4
	var name string
	switch e.letter {
	case 'a':
		return halfDayNames[value]
	case 'G':
		if long {
			return eraNames[value]
		}
		return shortEraNames[value]
	case 'Q', 'q':
		if long {
			return quarterNames[value]
		}
		return shortQuarterNames[value]
	case 'E':
		name = dayNames[value]
	default:
		name = monthNames[value]
	}
	if long {
		return name
	}
	return name[:3]
}
