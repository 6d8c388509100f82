package javaregexp

import (
	"math"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// Limits of one search, whose memory is outside the budget: 16 MiB for each.
const (
	maxPending    = 2 << 20
	maxTriedWords = 2 << 20
)

// anywhere is the end of a match that may end at any position.
const anywhere = -1

// A machine runs a program by backtracking.
type machine struct {
	steps      []step
	start      uint32
	prefix     string // of every match
	anchored   bool   // every match starts the text
	choices    int    // steps with two ways on
	assertions []assertion

	groups  []int     // the start and end of each, or -1
	pending []pending // what to do if the present way fails, last first
	tried   []uint64  // a bit for each choice at each position from origin
	origin  int
}

type step struct {
	syntax.Inst
	ascii  [2]uint64 // the characters below 128 that it takes
	choice int       // its number among the choices
}

// A pending is a step to take at a position or, if step is negative, the bound ^step of a group to put back.
type pending struct{ step, at int32 }

func newMachine(prog *syntax.Prog, assertions []assertion) *machine {
	m := &machine{
		steps: make([]step, len(prog.Inst)), start: uint32(prog.Start), assertions: assertions,
		anchored: prog.StartCond()&syntax.EmptyBeginText != 0,
	}
	m.prefix, _ = prog.Prefix()
	for i, inst := range prog.Inst {
		s := &m.steps[i]
		s.Inst = inst
		switch inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			s.choice = m.choices
			m.choices++
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			for c := range rune(utf8.RuneSelf) {
				if inst.MatchRune(c) {
					s.ascii[c/64] |= 1 << (c % 64)
				}
			}
		default: // The other steps need nothing worked out ahead.
		}
	}
	return m
}

// search finds the leftmost match that starts at from or later, and leaves it in groups.
func (m *machine) search(text string, from int) (bool, error) {
	for i := range m.groups {
		m.groups[i] = -1
	}
	m.tried = m.tried[:0]
	m.origin = from
	for start := from; start <= len(text) && (start == 0 || !m.anchored); {
		if m.prefix != "" {
			skipped := strings.Index(text[start:], m.prefix)
			if skipped < 0 {
				break
			}
			start += skipped
		}
		end, err := m.run(text, start, anywhere)
		if end >= 0 || err != nil {
			m.groups[0] = start
			m.groups[1] = end
			return err == nil, err
		}
		_, size := utf8.DecodeRuneInString(text[start:])
		start += max(size, 1)
	}
	return false, nil
}

// matchBetween reports whether there is a match with that start and that end.
func (m *machine) matchBetween(text string, start, end int) (bool, error) {
	m.tried = m.tried[:0]
	m.origin = start
	end, err := m.run(text, start, end)
	return end >= 0, err
}

// run returns the end of the preferred match from start, or -1.
func (m *machine) run(text string, start, wantedEnd int) (int, error) {
	if len(text) > math.MaxInt32 {
		return -1, tooLong(text)
	}
	m.pending = append(m.pending[:0], pending{int32(m.start), int32(start)})
	for len(m.pending) > 0 {
		next := m.pending[len(m.pending)-1]
		m.pending = m.pending[:len(m.pending)-1]
		if next.step < 0 {
			m.groups[^next.step] = int(next.at)
			continue
		}
		end, err := m.follow(text, uint32(next.step), int(next.at))
		if err != nil || end >= 0 && (wantedEnd == anywhere || end == wantedEnd) {
			return end, err
		}
	}
	return -1, nil
}

// follow takes the preferred way from a step and leaves the others pending. It returns the end of a match, or -1.
func (m *machine) follow(text string, index uint32, at int) (int, error) {
	for s := &m.steps[index]; ; s = &m.steps[s.Out] {
		switch s.Op {
		case syntax.InstMatch:
			return at, nil
		case syntax.InstFail:
			return -1, nil
		case syntax.InstNop:
		case syntax.InstAlt, syntax.InstAltMatch:
			bit := (at-m.origin)*m.choices + s.choice
			if bit/64 >= maxTriedWords || len(m.pending) >= maxPending {
				return -1, tooLong(text)
			}
			if !m.firstTry(bit) {
				return -1, nil
			}
			m.pending = append(m.pending, pending{int32(s.Arg), int32(at)})
		case syntax.InstCapture:
			if holds, err := m.mark(int(s.Arg), text, at); !holds || err != nil {
				return -1, err
			}
		case syntax.InstEmptyWidth:
			op := syntax.EmptyOp(s.Arg)
			if op == syntax.EmptyBeginText && at > 0 || op == syntax.EmptyEndText && at < len(text) {
				return -1, nil
			}
		default:
			size := s.takes(text[at:])
			if size == 0 {
				return -1, nil
			}
			at += size
		}
	}
}

// takes returns the size of the first character if the step takes it, and otherwise 0.
func (s *step) takes(text string) int {
	if text == "" {
		return 0
	}
	if c := text[0]; c < utf8.RuneSelf {
		return int(s.ascii[c/64] >> (c % 64) & 1)
	}
	if c, size := utf8.DecodeRuneInString(text); s.MatchRune(c) {
		return size
	}
	return 0
}

// firstTry sets a bit of tried, and reports whether it was clear.
func (m *machine) firstTry(bit int) bool {
	for bit/64 >= len(m.tried) {
		m.tried = append(m.tried, 0)
	}
	word := &m.tried[bit/64]
	mask := uint64(1) << (bit % 64)
	first := *word&mask == 0
	*word |= mask
	return first
}

// mark records one bound of a group or, at the start of an assertion's group, tests it.
func (m *machine) mark(bound int, text string, at int) (bool, error) {
	switch {
	case bound < 2*firstAssertion:
		m.pending = append(m.pending, pending{^int32(bound), int32(m.groups[bound])})
		m.groups[bound] = at
	case bound%2 == 0:
		return m.assertions[bound/2-firstAssertion](text, at)
	}
	return true, nil
}

func tooLong(text string) error {
	return sqlerr.Unsupported("this regular expression on a text of %d bytes: it has too many ways to try", len(text))
}
