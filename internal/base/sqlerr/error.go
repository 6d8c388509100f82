// Package sqlerr is the error that users see: Spark's error condition, a message
// that says what to do, and the place in the SQL text that it is about.
package sqlerr

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/secret"
)

// A Span is the bytes [Start, End) of a SQL text. It carries the text because a
// view's expressions outlive the statement that defined them. The zero Span is no place.
type Span struct {
	Text       string
	Start, End int
}

// IsZero reports whether the span names no place.
func (s Span) IsZero() bool { return s.Text == "" }

// Position returns the line and the column, in characters, of the span's start. Both count from 1.
func (s Span) Position() (line, column int) {
	before := s.Text[:s.Start]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[lineStart:]) + 1
}

// excerptContext is how many characters an excerpt keeps on each side of a long line.
const excerptContext = 80

// Excerpt returns the span's first line with carets under the span, and stars for any credentials.
func (s Span) Excerpt() string {
	s.Text = secret.Mask(s.Text)
	line, _ := s.Position()
	before := []rune(s.Text[strings.LastIndexByte(s.Text[:s.Start], '\n')+1 : s.Start])
	rest, _, _ := strings.Cut(s.Text[s.Start:], "\n")
	rest = strings.TrimSuffix(rest, "\r")
	width := utf8.RuneCountInString(rest[:min(len(rest), s.End-s.Start)])
	after := []rune(rest)
	if len(before) > excerptContext {
		before = append([]rune("..."), before[len(before)-excerptContext:]...)
	}
	if len(after) > excerptContext {
		after = append(after[:excerptContext], []rune("...")...)
	}
	number := fmt.Sprint(line)
	return fmt.Sprintf("  %s | %s\n  %s | %s%s",
		number, strings.ReplaceAll(string(before)+string(after), "\t", " "),
		strings.Repeat(" ", len(number)), strings.Repeat(" ", len(before)),
		strings.Repeat("^", max(1, min(width, excerptContext))))
}

// An Error is a failure with one of Spark's error conditions, or one of ours in the same style.
type Error struct {
	Condition string // such as "UNRESOLVED_COLUMN.WITH_SUGGESTION"
	Message   string
	Span      Span
	// Parameters are those of Spark's message, by its names. Only the conditions that programs commonly inspect have them.
	Parameters map[string]string

	declared Condition
	cause    error
}

// Unsupported returns the error for a construct that Spark has and dovetail does not.
func Unsupported(format string, args ...any) *Error {
	return UnsupportedFeature.New("dovetail does not support %s", fmt.Sprintf(format, args...))
}

// At returns a copy of the error that points at the span.
func (e *Error) At(span Span) *Error {
	located := *e
	located.Span = span
	return &located
}

// Reclassify returns a copy of the error with another condition.
func Reclassify(e *Error, c Condition) *Error {
	changed := *e
	changed.Condition = c.Name
	changed.declared = c
	return &changed
}

// With returns a copy of the error that has one more parameter.
func (e *Error) With(name, value string) *Error {
	changed := *e
	changed.Parameters = map[string]string{name: secret.MaskURLs(value)}
	maps.Copy(changed.Parameters, e.Parameters)
	return &changed
}

// Prefixed returns a copy of the error whose message starts by saying what failed.
func (e *Error) Prefixed(what string) *Error {
	prefixed := *e
	prefixed.Message = secret.MaskURLs(what) + ": " + e.Message
	return &prefixed
}

// Locate points err at the span, if it is an Error that has no place yet.
func Locate(err error, span Span) error {
	if e, ok := errors.AsType[*Error](err); ok && e.Span.IsZero() {
		return e.At(span)
	}
	return err
}

func (e *Error) Error() string {
	text := "[" + e.Condition + "] " + e.Message
	if e.Span.IsZero() {
		return text
	}
	return text + "\n" + e.Span.Excerpt()
}

func (e *Error) Unwrap() error { return e.cause }
