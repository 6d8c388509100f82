package syntax

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// A parser descends over the tokens of one statement. An error unwinds it with a panic, which parse recovers.
type parser struct {
	text       string
	tokens     []token
	pos        int
	depth      int // the levels that are open
	height     int // of the highest tree that the innermost of them has built
	positional int // question marks so far
}

type bailout struct{ err *sqlerr.Error }

func parse[T any](span sqlerr.Span, rule func(*parser) T) (result T, err error) {
	tokens, err := tokenize(span)
	if err != nil {
		return result, err
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case bailout:
			err = r.err
		default:
			panic(r)
		}
	}()
	p := &parser{text: span.Text, tokens: tokens}
	parsed := rule(p)
	for p.at(";") {
		p.pos++
	}
	if p.peek(0).kind != endToken {
		p.expected("the end of the statement")
	}
	return parsed, nil
}

func (p *parser) fail(err *sqlerr.Error) { panic(bailout{err}) }

// maxQuoted is how many characters of a token a message quotes.
const maxQuoted = 40

// expected fails at the next token.
func (p *parser) expected(what string) {
	if t := p.peek(0); t.kind != endToken {
		p.fail(syntaxError(p.here(), "syntax error at `%.*s`: expected %s", maxQuoted, p.source(t), what))
	}
	at := p.here()
	if p.pos > 0 {
		at.Start = p.tokens[p.pos-1].end
		at.End = at.Start
	}
	p.fail(syntaxError(at, "the statement ends too soon: expected %s", what))
}

// unsupported fails at the next token.
func (p *parser) unsupported(what string) { p.fail(sqlerr.Unsupported("%s", what).At(p.here())) }

// enter opens a level of nesting. Its result is for leave.
func (p *parser) enter() (outerHeight int) {
	outerHeight = p.height
	p.height = 0
	p.depth++
	if p.depth > MaxDepth {
		p.fail(tooDeep(p.here()))
	}
	return outerHeight
}

func (p *parser) leave(outerHeight int) {
	p.depth--
	p.height = max(outerHeight, p.height+1)
}

// link counts a node that a loop puts on top of what it has built, which recursion would not see.
func (p *parser) link() {
	p.height++
	if p.depth+p.height > MaxDepth {
		p.fail(tooDeep(p.here()))
	}
}

func (p *parser) peek(ahead int) token { return p.tokens[min(p.pos+ahead, len(p.tokens)-1)] }

func (p *parser) take() token {
	t := p.peek(0)
	p.pos = min(p.pos+1, len(p.tokens)-1)
	return t
}

func (p *parser) source(t token) string { return p.text[t.start:t.end] }

func (p *parser) here() sqlerr.Span {
	return sqlerr.Span{Text: p.text, Start: p.peek(0).start, End: p.peek(0).end}
}

// since returns the text from the token at start to the last one taken.
func (p *parser) since(start int) sqlerr.Span { return p.between(start, p.pos) }

// between returns the text of the tokens from start up to, but not including, end.
func (p *parser) between(start, end int) sqlerr.Span {
	return sqlerr.Span{Text: p.text, Start: p.tokens[start].start, End: p.tokens[max(start, end-1)].end}
}

func (p *parser) origin(start int) Origin { return Origin{Span: p.since(start)} }

// at reports whether the next tokens are these words and symbols.
func (p *parser) at(keys ...string) bool {
	for i, key := range keys {
		if p.peek(i).key != key {
			return false
		}
	}
	return true
}

func (p *parser) atAny(keys ...string) bool { return slices.Contains(keys, p.peek(0).key) }

func (p *parser) accept(keys ...string) bool {
	if !p.at(keys...) {
		return false
	}
	p.pos += len(keys)
	return true
}

// acceptAny takes one of the keys and returns it, or returns "".
func (p *parser) acceptAny(keys ...string) string {
	if !p.atAny(keys...) {
		return ""
	}
	return p.take().key
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.accept(key) {
			p.expected("`" + key + "`")
		}
	}
}

func (t token) isName() bool { return t.kind == wordToken || t.kind == quotedToken }

// endsItem reports whether t can only end an item of a list.
func (t token) endsItem() bool {
	return t.kind == endToken || t.key == "," || t.key == ")" || t.key == ";"
}

func (p *parser) name() string {
	if !p.peek(0).isName() {
		p.expected("a name")
	}
	t := p.take()
	if t.kind == quotedToken {
		return unquoteName(p.source(t))
	}
	if strings.ContainsFunc(t.key, func(r rune) bool { return r > '~' }) {
		p.failUnquoted(p.pos - 1)
	}
	return p.source(t)
}

// definedName parses a name that no operator can follow, so a hyphen must have been meant as a part of it.
func (p *parser) definedName() string {
	start := p.pos
	name := p.name()
	for p.at("-") && p.peek(1).isName() {
		p.pos += 2
	}
	if p.pos > start+1 {
		p.failUnquoted(start)
	}
	return name
}

func (p *parser) failUnquoted(start int) {
	p.fail(sqlerr.InvalidIdentifier.New(
		"a name with anything but ASCII letters, digits and underscores must be in backticks").At(p.since(start)))
}

// dotted parses parts with dots between them. It leaves a dot that a star follows.
func (p *parser) dotted(part func() string) []string {
	parts := []string{part()}
	for p.at(".") && p.peek(1).key != "*" {
		p.pos++
		parts = append(parts, part())
	}
	return parts
}

// stringValue parses one or more adjacent strings.
func (p *parser) stringValue() string {
	if p.peek(0).kind != stringToken {
		p.expected("a string")
	}
	var parts []string
	for p.peek(0).kind == stringToken {
		parts = append(parts, unquoteString(p.source(p.take())))
	}
	return strings.Join(parts, "")
}

// list parses one or more items with commas between them.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// enclosed parses a list in parentheses.
func enclosed[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.closeList()
	return items
}

// enclosedOrEmpty parses a list in parentheses that may have no items.
func enclosedOrEmpty[T any](p *parser, item func() T) []T {
	if p.accept("(", ")") {
		return nil
	}
	return enclosed(p, item)
}

// oneOrEnclosed parses an item, or a list of them in parentheses.
func oneOrEnclosed[T any](p *parser, item func() T) []T {
	if p.at("(") {
		return enclosed(p, item)
	}
	return []T{item()}
}

func (p *parser) closeList() {
	if !p.accept(")") {
		p.expected("`,` or `)`")
	}
}
