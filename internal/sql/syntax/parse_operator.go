package syntax

import (
	"strings"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// namedExpr parses an expression and its alias, if it has one.
func (p *parser) namedExpr() Expr {
	start := p.pos
	e := p.expr()
	t := p.peek(0)
	next := p.peek(1)
	isAlias := t.isName() && (!beginsClause(t.key) || next.endsItem() || next.key == "FROM")
	if !p.accept("AS") && !isAlias {
		return e
	}
	names := oneOrEnclosed(p, p.definedName)
	return &Alias{Origin: p.origin(start), Expr: e, Names: names}
}

func (p *parser) expr() Expr {
	defer p.leave(p.enter())
	return p.flatChain("OR", (*parser).conjunction)
}

func (p *parser) conjunction() Expr { return p.flatChain("AND", (*parser).negation) }

// flatChain parses operands joined by AND or OR into one call, so that their number adds no depth.
func (p *parser) flatChain(operator string, operand func(*parser) Expr) Expr {
	start := p.pos
	first := operand(p)
	if !p.at(operator) {
		return first
	}
	args := []Expr{first}
	for p.accept(operator) {
		outer := p.enter()
		args = append(args, operand(p))
		p.leave(outer)
	}
	return p.call(start, strings.ToLower(operator), args...)
}

// call returns a call that ends at the last token taken.
func (p *parser) call(start int, name string, args ...Expr) *Call {
	return &Call{Origin: p.origin(start), Name: name, Args: args}
}

func (p *parser) negatedIf(negated bool, start int, e Expr) Expr {
	if negated {
		return p.call(start, "not", e)
	}
	return e
}

func (p *parser) negation() Expr {
	start := p.pos
	if p.acceptAny("NOT", "!") == "" {
		return p.predicate()
	}
	defer p.leave(p.enter())
	return p.call(start, "not", p.negation())
}

func (p *parser) predicate() Expr {
	start := p.pos
	value := p.value()
	if p.accept("IS") {
		return p.isPredicate(start, value)
	}
	negated := p.accept("NOT")
	switch word := p.acceptAny("BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP"); word {
	case "BETWEEN":
		low := p.value()
		p.expect("AND")
		value = p.call(start, "between", value, low, p.value())
	case "IN":
		value = p.in(start, value)
	case "LIKE", "ILIKE":
		return p.like(start, strings.ToLower(word), value, negated)
	case "RLIKE", "REGEXP":
		value = p.call(start, "rlike", value, p.value())
	default:
		if negated {
			p.expected("`IN`, `BETWEEN`, `LIKE`, `ILIKE` or `RLIKE`")
		}
	}
	return p.negatedIf(negated, start, value)
}

func (p *parser) isPredicate(start int, value Expr) Expr {
	negated := p.accept("NOT")
	switch {
	case p.acceptAny("NULL", "UNKNOWN") != "":
		if negated {
			return p.call(start, "isnotnull", value)
		}
		return p.call(start, "isnull", value)
	case p.atAny("TRUE", "FALSE"):
		return p.negatedIf(negated, start, p.call(start, "<=>", value, p.keywordLiteral()))
	case !p.accept("DISTINCT", "FROM"):
		p.expected("`NULL`, `TRUE`, `FALSE`, `UNKNOWN` or `DISTINCT FROM`")
	}
	return p.negatedIf(!negated, start, p.call(start, "<=>", value, p.value()))
}

func (p *parser) in(start int, value Expr) Expr {
	if p.atSubquery() {
		query := p.subquery()
		return &InQuery{Origin: p.origin(start), Value: value, Query: query}
	}
	return p.call(start, "in", append([]Expr{value}, enclosed(p, p.expr)...)...)
}

func (p *parser) like(start int, function string, value Expr, negated bool) Expr {
	if p.atAny("ANY", "SOME", "ALL") && p.peek(1).key == "(" {
		like := &LikeMany{Function: function, Value: value, Negated: negated, All: p.take().key == "ALL"}
		like.Patterns = enclosed(p, p.expr)
		like.Origin = p.origin(start)
		return like
	}
	args := []Expr{value, p.value()}
	if p.peek(1).kind == stringToken && p.accept("ESCAPE") {
		escape := p.stringLiteral()
		if utf8.RuneCountInString(escape.Value.Str) != 1 {
			p.fail(sqlerr.InvalidEsc.New("an ESCAPE must be one character").At(escape.Span))
		}
		args = append(args, escape)
	}
	return p.negatedIf(negated, start, p.call(start, function, args...))
}

// binaryOperator returns the function of an operator and how tightly it binds, or 0 if the token is none.
func binaryOperator(key string) (function string, precedence int) {
	switch key {
	case "*", "/", "%":
		return key, 7
	case "DIV":
		return "div", 7
	case "+", "-":
		return key, 6
	case "||":
		return "concat", 6
	case "<<", ">>", ">>>":
		return key, 5
	case "&":
		return key, 4
	case "^":
		return key, 3
	case "|":
		return key, 2
	case "<", "<=", ">", ">=", "<=>":
		return key, 1
	case "=", "==", "<>", "!=":
		return "=", 1
	case "!>":
		return "<=", 1
	case "!<":
		return ">=", 1
	}
	return "", 0
}

// isInfixOnly reports whether t is an operator that no expression begins with.
func (t token) isInfixOnly() bool {
	_, precedence := binaryOperator(t.key)
	isSign := t.key == "+" || t.key == "-"
	return precedence > 0 && !isSign || t.key == "IS" || t.key == "IN" || t.key == "AND" || t.key == "OR"
}

// value parses an expression without predicates or logic.
func (p *parser) value() Expr { return p.binary(1) }

func (p *parser) binary(minPrecedence int) Expr {
	start := p.pos
	left := p.unary()
	for {
		key := p.peek(0).key
		function, precedence := binaryOperator(key)
		if precedence < minPrecedence {
			return left
		}
		p.take()
		outer := p.enter()
		right := p.binary(precedence + 1)
		p.leave(outer)
		left = p.negatedIf(key == "<>" || key == "!=", start, p.call(start, function, left, right))
		p.link()
	}
}

func (p *parser) unary() Expr {
	start := p.pos
	if !p.atAny("-", "+", "~") || p.at("-") && p.peek(1).kind == numberToken {
		return p.postfix()
	}
	defer p.leave(p.enter())
	operator := p.take().key
	operand := p.unary()
	return p.call(start, operator, operand)
}

func (p *parser) postfix() Expr {
	start := p.pos
	for e := p.primary(); ; p.link() {
		switch {
		case p.accept("::"):
			to := p.dataType()
			e = &Cast{Origin: p.origin(start), Value: e, Type: to}
		case p.accept("["):
			index := p.expr()
			p.expect("]")
			e = &Subscript{Origin: p.origin(start), Value: e, Index: index}
		case p.accept("."):
			name := p.name()
			if column, ok := e.(*Column); ok { // It was in parentheses.
				e = &Column{Origin: p.origin(start), Name: append(column.Name, name)}
			} else {
				e = &Field{Origin: p.origin(start), Value: e, Name: name}
			}
		case p.at("COLLATE") && p.peek(1).isName():
			p.collation()
		case p.at(":") && p.peek(1).isName():
			p.unsupported("paths into VARIANT values (value:path)")
		default:
			return e
		}
	}
}

// collation parses COLLATE and the default collation's name, which changes nothing.
func (p *parser) collation() {
	p.expect("COLLATE")
	if !p.accept("UTF8_BINARY") {
		p.unsupported("collations other than UTF8_BINARY")
	}
}

func (p *parser) stringLiteral() *Literal {
	start := p.pos
	value := p.stringValue()
	return p.literalOf(start, value)
}

func (p *parser) literalOf(start int, value string) *Literal {
	return &Literal{Origin: p.origin(start), Type: types.Of(types.String), Value: types.Value{Str: value}}
}
