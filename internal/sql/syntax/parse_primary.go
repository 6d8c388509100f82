package syntax

import (
	"encoding/hex"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

func (p *parser) primary() Expr {
	start := p.pos
	switch t := p.peek(0); {
	case t.kind == numberToken || t.key == "-":
		sign := p.acceptAny("-")
		text := sign + p.source(p.take())
		return &Number{Origin: p.origin(start), Text: text}
	case t.kind == stringToken:
		return p.stringLiteral()
	case p.accept("?"):
		p.positional++
		return &Parameter{Origin: p.origin(start), Index: p.positional - 1}
	case p.accept(":"):
		name := p.name()
		return &Parameter{Origin: p.origin(start), Name: name}
	case t.key == "*":
		return p.star(start, nil)
	case t.key == "(":
		return p.parenthesized()
	case !t.isName():
		p.expected("an expression")
	}
	return p.wordExpr()
}

// wordExpr parses an expression that begins with a word or a quoted name.
func (p *parser) wordExpr() Expr {
	start := p.pos
	next := p.peek(1)
	switch {
	case next.key == ".":
	case next.key == "->":
		return p.lambda()
	case p.atAny("NULL", "TRUE", "FALSE"):
		return p.keywordLiteral()
	case p.at("CASE") && !next.endsItem() && next.key != "FROM" && next.key != "AS" && !next.isInfixOnly():
		return p.caseExpr()
	case p.atInterval():
		p.take()
		return p.interval(start)
	case next.kind == stringToken:
		return p.typedLiteral()
	case next.key == "(":
		if special := p.specialForm(); special != nil {
			return special
		}
	}
	name := p.dotted(p.name)
	switch {
	case p.accept("."):
		return p.star(start, name)
	case p.at("("):
		return p.function(start, strings.ToLower(strings.Join(name, ".")))
	}
	return &Column{Origin: p.origin(start), Name: name}
}

func (p *parser) keywordLiteral() *Literal {
	start := p.pos
	word := p.take().key
	if word == "NULL" {
		return &Literal{Origin: p.origin(start), Value: types.Value{Null: true}}
	}
	return &Literal{Origin: p.origin(start), Type: types.Of(types.Boolean), Value: types.BoolValue(word == "TRUE")}
}

func (p *parser) typedLiteral() Expr {
	start := p.pos
	word := strings.ToUpper(p.name())
	text := p.stringValue()
	origin := p.origin(start)
	switch word {
	case "DATE", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ":
		kind, _ := simpleKind(word)
		return &TypedLiteral{Origin: origin, Type: types.Of(kind), Text: text}
	case "TIME":
		p.fail(sqlerr.Unsupported("the type TIME").At(origin.Span))
	case "X":
		bytes, err := hex.DecodeString(strings.Repeat("0", len(text)%2) + text)
		if err != nil {
			p.fail(sqlerr.InvalidTypedLiteral.New("X'...' must hold hexadecimal digits").At(origin.Span))
		}
		return &Literal{Origin: origin, Type: types.Of(types.Binary), Value: types.Value{Str: string(bytes)}}
	}
	p.fail(sqlerr.UnsupportedTypedLiteral.New("there are no literals of type %s; there are DATE, TIMESTAMP, "+
		"TIMESTAMP_LTZ, TIMESTAMP_NTZ, INTERVAL and X", word).At(origin.Span))
	return nil
}

func (p *parser) star(start int, qualifier []string) *Star {
	p.expect("*")
	star := &Star{Qualifier: qualifier}
	if p.at("EXCEPT", "(") {
		p.take()
		if p.atSubquery() {
			p.pos-- // It is the set operation.
		} else {
			star.Except = enclosed(p, p.column)
		}
	}
	star.Origin = p.origin(start)
	return star
}

func (p *parser) column() *Column {
	start := p.pos
	name := p.dotted(p.name)
	return &Column{Origin: p.origin(start), Name: name}
}

func (p *parser) parenthesized() Expr {
	start := p.pos
	if p.atSubquery() {
		query := p.subquery()
		return &Subquery{Origin: p.origin(start), Query: query}
	}
	if p.afterParentheses(0).key == "->" {
		return p.lambda()
	}
	items := enclosed(p, p.namedExpr)
	if len(items) > 1 {
		return &Call{Origin: p.origin(start), Name: "struct", Args: items, Tuple: true}
	}
	if alias, ok := items[0].(*Alias); ok {
		p.fail(syntaxError(alias.Span, "an alias cannot stand inside parentheses; is an operator or a comma missing?"))
	}
	return items[0]
}

func (p *parser) lambda() *Lambda {
	start := p.pos
	parameters := oneOrEnclosed(p, p.name)
	p.expect("->")
	body := p.expr()
	return &Lambda{Origin: p.origin(start), Parameters: parameters, Body: body}
}

func (p *parser) caseExpr() *Case {
	start := p.pos
	p.expect("CASE")
	c := &Case{}
	if !p.at("WHEN") {
		c.Operand = p.expr()
	}
	for more := true; more; more = p.at("WHEN") {
		p.expect("WHEN")
		when := p.expr()
		p.expect("THEN")
		c.Branches = append(c.Branches, Branch{When: when, Then: p.expr()})
	}
	if p.accept("ELSE") {
		c.Else = p.expr()
	}
	p.expect("END")
	c.Origin = p.origin(start)
	return c
}
