// Package javaregexp matches regular expressions as Java 17's java.util.regex does.
//
// Go's regexp reads many patterns differently ($, ., \s, \b, (?i), nested classes, empty matches),
// lacks lookaround, and cannot resume a search with the text before it in view. So a pattern is
// parsed here into a tree of regexp/syntax, which compiles it, and a backtracker runs the program.
// It never tries a choice twice at one position, so a search takes time in proportion to the pattern
// times the text, and a lookahead repeats that at each position where it is tried.
//
// These are errors that name the construct: back references, atomic groups and possessive
// quantifiers, capturing groups inside lookaround, a repeated group that can match nothing,
// \G, \R, \X, \N, Unicode blocks and most binary properties, and the flags U and c.
package javaregexp

import (
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// Limits of a pattern.
const (
	maxDepth = 200     // of groups and classes
	maxSize  = 100_000 // of its text, its large classes and its steps, once repetitions are written out
)

// A Regexp is a compiled pattern and its latest match. It belongs to one goroutine.
type Regexp struct {
	machine *machine
	names   map[string]int

	text string
	next int // where the next search starts
}

// Compile returns the compiled pattern. An invalid one is INVALID_PARAMETER_VALUE.PATTERN.
func Compile(pattern string) (*Regexp, error) {
	pattern = strings.Clone(pattern)
	p := parser{pattern: pattern, rest: pattern, names: map[string]int{}}
	p.charge(len(pattern))
	tree := p.alternation()
	if p.rest != "" {
		p.invalid("a ) closes nothing")
	}
	m := p.compile(tree)
	if p.err != nil {
		return nil, p.err
	}
	m.groups = make([]int, 2*(p.groups+1))
	return &Regexp{machine: m, names: p.names}, nil
}

// compile returns the machine of a tree, or nil after an error.
func (p *parser) compile(tree *syntax.Regexp) *machine {
	p.charge(sizeOf(tree))
	if p.err != nil {
		return nil
	}
	prog, err := syntax.Compile(tree.Simplify())
	if err != nil {
		p.invalid(err.Error())
		return nil
	}
	return newMachine(prog, p.assertions)
}

// Groups returns the number of capturing groups.
func (r *Regexp) Groups() int { return len(r.machine.groups)/2 - 1 }

// Reset starts a search of the text, which is borrowed until the next Reset.
func (r *Regexp) Reset(text string) {
	r.text = text
	r.next = 0
}

// Find finds the next match. It fails only if the text is too long for the pattern.
func (r *Regexp) Find() (bool, error) {
	if r.next > len(r.text) {
		return false, nil
	}
	found, err := r.machine.search(r.text, r.next)
	if !found {
		r.next = len(r.text) + 1
		return false, err
	}
	start, end := r.Span()
	r.next = end
	if start == end {
		_, size := utf8.DecodeRuneInString(r.text[end:])
		r.next += max(size, 1)
	}
	return true, nil
}

// Span returns the bytes of the latest match.
func (r *Regexp) Span() (start, end int) { return r.machine.groups[0], r.machine.groups[1] }

// Group returns the text of a group of the latest match, where 0 is all of it. A group that took no part is empty.
func (r *Regexp) Group(n int) string {
	start := r.machine.groups[2*n]
	end := r.machine.groups[2*n+1]
	if start < 0 {
		return ""
	}
	return r.text[start:end]
}

// A Piece is part of a replacement: a literal, or the group that is not negative.
type Piece struct {
	Literal string
	Group   int
}

// Replacement appends the pieces of a text in which $1 and ${name} are groups,
// and a backslash quotes the next character.
func (r *Regexp) Replacement(pieces []Piece, text string) ([]Piece, error) {
	for rest := text; rest != ""; {
		piece, size := r.piece(rest)
		if size == 0 {
			return nil, sqlerr.InvalidRegexpReplace.New(
				`in the replacement %q, %q is neither a group of the pattern nor a quoted character; `+
					`write \$ for $ and \\ for \`, text, rest)
		}
		pieces = append(pieces, piece)
		rest = rest[size:]
	}
	return pieces, nil
}

// piece returns the first piece of a replacement and its size, which is 0 if it is invalid.
func (r *Regexp) piece(text string) (Piece, int) {
	switch special := strings.IndexAny(text, `\$`); {
	case special < 0:
		return Piece{Literal: text, Group: -1}, len(text)
	case special > 0:
		return Piece{Literal: text[:special], Group: -1}, special
	case len(text) == 1:
		return Piece{}, 0
	case text[0] == '\\':
		return Piece{Literal: text[1:2], Group: -1}, 2
	case text[1] == '{':
		name, _, closed := strings.Cut(text[2:], "}")
		if group, ok := r.names[name]; ok && closed {
			return Piece{Group: group}, len(name) + 3
		}
		return Piece{}, 0
	}
	// The number has as many digits as still name a group.
	group := 0
	size := 0
	for i := 1; i < len(text) && isDigit(text[i]) && group*10+int(text[i]-'0') <= r.Groups(); i++ {
		group = group*10 + int(text[i]-'0')
		size = i + 1
	}
	return Piece{Group: group}, size
}

func isDigit(c byte) bool { return c-'0' <= 9 }
