package javaregexp

import (
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// flags has a bit for each of flagLetters.
type flags uint8

const flagLetters = "idmsux"

const (
	ignoreCase flags = 1 << iota
	unixLines
	multiline
	dotAll
	unicodeCase
	comments
)

// A parser reads a pattern from the left. Its first error sticks, and ends the input.
type parser struct {
	pattern, rest string
	err           error
	flags         flags
	quoting       bool // between \Q and \E

	depth, size int
	groups      int
	names       map[string]int
	assertions  []assertion
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.rest = ""
}

func (p *parser) invalid(reason string) {
	p.fail(sqlerr.InvalidParameterValuePattern.New("the regular expression %.200q is invalid: %s", p.pattern, reason))
}

func (p *parser) unsupported(construct string) {
	p.fail(sqlerr.Unsupported("%s in the regular expression %.200q", construct, p.pattern))
}

// charge counts work towards maxSize.
func (p *parser) charge(size int) {
	p.size += size
	if p.size > maxSize {
		p.unsupported("more than " + strconv.Itoa(maxSize) + " steps, with repetitions written out,")
	}
}

// take reads the syntax s, if it is next.
func (p *parser) take(s string) bool {
	if p.quoting {
		return false
	}
	rest, found := strings.CutPrefix(p.rest, s)
	p.rest = rest
	return found
}

func (p *parser) nextRune() rune {
	if p.rest == "" {
		p.invalid("it ends too early")
	}
	c, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return c
}

// skip passes what matches nothing: the marks of a quotation, and under (?x) spaces and comments.
func (p *parser) skip() {
	for p.rest != "" {
		switch {
		case p.quoting:
			rest, ended := strings.CutPrefix(p.rest, `\E`)
			if !ended {
				return
			}
			p.rest = rest
			p.quoting = false
		case p.take(`\Q`):
			p.quoting = true
		case p.flags&comments == 0:
			return
		case p.take("#"):
			_, p.rest, _ = strings.Cut(p.rest, "\n")
		case strings.IndexByte(" \t\n\v\f\r", p.rest[0]) >= 0:
			p.rest = p.rest[1:]
		default:
			return
		}
	}
}

// nest counts a level of nesting, and returns the function that leaves it.
func (p *parser) nest() (leave func()) {
	p.depth++
	if p.depth > maxDepth {
		p.unsupported("nesting more than " + strconv.Itoa(maxDepth) + " deep")
	}
	return func() { p.depth-- }
}

func (p *parser) alternation() *syntax.Regexp {
	defer p.nest()()
	choices := []*syntax.Regexp{p.sequence()}
	for p.take("|") {
		choices = append(choices, p.sequence())
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return &syntax.Regexp{Op: syntax.OpAlternate, Sub: choices}
}

func (p *parser) sequence() *syntax.Regexp {
	sequence := &syntax.Regexp{Op: syntax.OpConcat}
	for p.skip(); p.rest != "" && (p.quoting || p.rest[0] != '|' && p.rest[0] != ')'); p.skip() {
		sequence.Sub = append(sequence.Sub, p.quantified(p.atom()))
	}
	return sequence
}

func (p *parser) quantified(atom *syntax.Regexp) *syntax.Regexp {
	repeat := &syntax.Regexp{Op: syntax.OpRepeat, Max: -1, Sub: []*syntax.Regexp{atom}}
	p.skip()
	switch {
	case p.take("*"):
	case p.take("+"):
		repeat.Min = 1
	case p.take("?"):
		repeat.Max = 1
	case p.take("{"):
		repeat.Min, repeat.Max = p.counts()
	default:
		return atom
	}
	if p.take("?") {
		repeat.Flags = syntax.NonGreedy
	} else if p.take("+") {
		p.unsupported("a possessive quantifier")
	}
	if least, _ := lengths(atom); least == 0 && repeat.Max != 1 && repeat.Max != repeat.Min {
		p.unsupported("a repeated group that can match nothing") // Java leaves such a loop at another point.
	}
	return repeat
}

func (p *parser) counts() (least, most int) {
	text, rest, closed := strings.Cut(p.rest, "}")
	p.rest = rest
	count := func(digits string) int {
		n, err := strconv.ParseUint(digits, 10, 31)
		if err != nil || !closed {
			p.invalid(`a { starts no count such as {2} or {2,5}; write \{ for the character`)
		}
		return int(n)
	}
	low, high, ranged := strings.Cut(text, ",")
	least = count(low)
	switch {
	case !ranged:
		return least, least
	case high == "":
		return least, -1
	}
	most = count(high)
	if most < least {
		p.invalid("a count's range is backwards")
	}
	return least, most
}

func (p *parser) atom() *syntax.Regexp {
	if p.quoting {
		return p.literal(p.nextRune())
	}
	switch c := p.nextRune(); c {
	case '(':
		return p.group()
	case '[':
		return p.class().node()
	case '.':
		if p.flags&dotAll != 0 {
			return charSet{}.negated().node()
		}
		return lineEnds(p.flags).negated().node()
	case '^':
		if p.flags&multiline == 0 {
			return &syntax.Regexp{Op: syntax.OpBeginText}
		}
		return p.assert(lineStart(p.flags))
	case '$':
		return p.assert(lineEnd(p.flags))
	case '\\':
		return p.escapedAtom()
	case '*', '+', '?', '{':
		p.invalid(string(c) + " has nothing to repeat")
		return &syntax.Regexp{Op: syntax.OpNoMatch}
	default:
		return p.literal(c)
	}
}

func (p *parser) literal(c rune) *syntax.Regexp { return p.folded(charSet{{c, c}}).node() }

func (p *parser) escapedAtom() *syntax.Regexp {
	switch {
	case p.take("A"):
		return &syntax.Regexp{Op: syntax.OpBeginText}
	case p.take("z"):
		return &syntax.Regexp{Op: syntax.OpEndText}
	case p.take("Z"):
		return p.assert(lineEnd(p.flags &^ multiline))
	case p.take("b{g}"):
		p.unsupported(`\b{g}`)
	case p.take("b"):
		return p.assert(wordBoundary(true))
	case p.take("B"):
		return p.assert(wordBoundary(false))
	}
	if set, ok := p.escapedSet(); ok {
		return set.node()
	}
	return p.literal(p.escapedRune())
}

// group reads what follows a (.
func (p *parser) group() *syntax.Regexp {
	switch {
	case !p.take("?"):
		return p.capture()
	case p.take("="):
		return p.lookaround(false, true)
	case p.take("!"):
		return p.lookaround(false, false)
	case p.take("<="):
		return p.lookaround(true, true)
	case p.take("<!"):
		return p.lookaround(true, false)
	case p.take("<"):
		p.groupName()
		return p.capture()
	case p.take(">"):
		p.unsupported("an atomic group")
	}
	changed := p.inlineFlags()
	if p.take(")") {
		p.flags = changed
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	}
	if !p.take(":") {
		p.invalid("(? starts no known kind of group")
	}
	return p.groupBody(changed)
}

func (p *parser) groupBody(inner flags) *syntax.Regexp {
	outer := p.flags
	p.flags = inner
	body := p.alternation()
	if !p.take(")") {
		p.invalid("a ( is not closed")
	}
	p.flags = outer
	return body
}

func (p *parser) capture() *syntax.Regexp {
	p.groups++
	number := p.groups
	return &syntax.Regexp{Op: syntax.OpCapture, Cap: number, Sub: []*syntax.Regexp{p.groupBody(p.flags)}}
}

func (p *parser) groupName() {
	name, rest, _ := strings.Cut(p.rest, ">")
	p.rest = rest
	alphanumeric := posixClass("Alnum")
	_, taken := p.names[name]
	hasPunctuation := strings.ContainsFunc(name, func(c rune) bool { return !alphanumeric.has(c) })
	if taken || name == "" || isDigit(name[0]) || hasPunctuation {
		p.invalid("a group needs a name of its own, of letters and digits")
	}
	p.names[name] = p.groups + 1
}

func (p *parser) inlineFlags() flags {
	changed := p.flags
	on := true
	for ; p.rest != ""; p.rest = p.rest[1:] {
		switch bit := strings.IndexByte(flagLetters, p.rest[0]); {
		case bit >= 0 && on:
			changed |= 1 << bit
		case bit >= 0:
			changed &^= 1 << bit
		case p.rest[0] == '-' && on:
			on = false
		case p.rest[0] == 'U' || p.rest[0] == 'c':
			p.unsupported("the flag " + p.rest[:1])
			return changed
		default:
			return changed
		}
	}
	return changed
}

func (p *parser) lookaround(behind, want bool) *syntax.Regexp {
	groups := p.groups
	body := p.groupBody(p.flags)
	if p.groups > groups {
		p.unsupported("a capturing group inside a lookahead or lookbehind")
	}
	if !behind {
		return p.assert(lookahead(p.compile(body), want))
	}
	least, most := lengths(body)
	if most > maxSize {
		p.unsupported("a lookbehind of unbounded length")
	}
	return p.assert(lookbehind(p.compile(body), least, most, want))
}

// assert returns the node that tests a position. It is an empty group whose number is past those of real groups.
func (p *parser) assert(test assertion) *syntax.Regexp {
	p.assertions = append(p.assertions, test)
	number := firstAssertion + len(p.assertions) - 1
	return &syntax.Regexp{Op: syntax.OpCapture, Cap: number, Sub: []*syntax.Regexp{{Op: syntax.OpEmptyMatch}}}
}

// lengths returns the fewest and the most characters that a tree matches. Both stop growing just past maxSize.
func lengths(tree *syntax.Regexp) (least, most int) {
	const unbounded = maxSize + 1
	if tree.Op == syntax.OpCharClass {
		return 1, 1
	}
	for i, sub := range tree.Sub {
		subLeast, subMost := lengths(sub)
		if tree.Op == syntax.OpAlternate && i > 0 {
			least = min(least, subLeast)
			most = max(most, subMost)
		} else {
			least += subLeast
			most += subMost
		}
	}
	if tree.Op == syntax.OpRepeat {
		least *= tree.Min
		if tree.Max < 0 {
			most *= unbounded
		} else {
			most *= tree.Max
		}
	}
	return min(least, unbounded), min(most, unbounded)
}

// sizeOf estimates the steps of a tree's program. It stops growing just past maxSize.
func sizeOf(tree *syntax.Regexp) int {
	size := 1
	for _, sub := range tree.Sub {
		size += sizeOf(sub)
	}
	return min(size*max(1, tree.Min, tree.Max), maxSize+1)
}
