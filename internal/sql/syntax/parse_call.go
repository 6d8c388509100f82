package syntax

import "github.com/dovetail/dovetail/internal/base/sqlerr"

// function parses a call from its opening parenthesis.
func (p *parser) function(start int, name string) *Call {
	p.expect("(")
	call := &Call{Name: name}
	if !p.at(")") {
		call.Distinct = p.quantifier()
		p.arguments(call)
		call.Args = p.placeNamed(start, name, call.Args)
	}
	if name == "first" || name == "last" || name == "any_value" {
		call.IgnoreNulls = p.accept("IGNORE", "NULLS")
	}
	p.closeList()
	if p.accept("WITHIN", "GROUP") {
		p.expect("(", "ORDER", "BY")
		call.WithinGroup = list(p, p.sortKey)
		p.closeList()
	}
	if p.accept("FILTER", "(") {
		p.expect("WHERE")
		call.Filter = p.expr()
		p.expect(")")
	}
	if !p.accept("RESPECT", "NULLS") && p.accept("IGNORE", "NULLS") {
		call.IgnoreNulls = true
	}
	// OVER can also be an alias.
	next := p.peek(1)
	if !next.endsItem() && next.key != "FROM" && p.accept("OVER") {
		call.Over = p.window()
	}
	call.Origin = p.origin(start)
	return call
}

// arguments parses a function's arguments, which some functions may separate with words.
func (p *parser) arguments(call *Call) {
	if call.Name == "struct" {
		call.Args = list(p, p.namedExpr)
		return
	}
	call.Args = list(p, p.argument)
	var words []string
	switch call.Name {
	case "substring", "substr":
		words = []string{"FROM", "FOR"}
	case "overlay":
		words = []string{"PLACING", "FROM", "FOR"}
	}
	for len(call.Args) <= len(words) && p.accept(words[len(call.Args)-1]) {
		call.Args = append(call.Args, p.expr())
		if call.Name == "substr" { // The standard's form has the standard's name.
			call.Name = "substring"
		}
	}
}

func (p *parser) argument() Expr {
	start := p.pos
	if p.peek(1).key != "=>" {
		return p.expr()
	}
	name := p.name()
	p.take()
	value := p.expr()
	return &NamedArgument{Origin: p.origin(start), Name: name, Value: value}
}

// specialForm parses a word and parentheses that hold more than a list of arguments. It returns nil for any other.
func (p *parser) specialForm() Expr {
	switch word := p.peek(0).key; word {
	case "CAST", "TRY_CAST":
		return p.cast()
	case "EXISTS":
		return p.exists()
	case "IDENTIFIER":
		p.unsupported("the IDENTIFIER clause")
	case "EXTRACT":
		if p.peek(3).key == "FROM" {
			return p.extract()
		}
	case "TRIM":
		if p.enclosesWord("FROM") {
			return p.trim()
		}
	case "POSITION":
		if p.enclosesWord("IN") {
			return p.position()
		}
	case "TIMESTAMPADD", "DATEADD", "DATE_ADD":
		return p.withUnit("timestampadd")
	case "TIMESTAMPDIFF", "DATEDIFF", "DATE_DIFF", "TIMEDIFF":
		return p.withUnit("timestampdiff")
	}
	return nil
}

// countEnclosed counts a word or symbol in the parentheses after the next token, outside any nested ones.
func (p *parser) countEnclosed(key string) int {
	count := 0
	for i := p.pos + 2; i < p.peek(1).closer; i++ {
		switch p.tokens[i].key {
		case key:
			count++
		case "(":
			i = p.tokens[i].closer
		}
	}
	return count
}

func (p *parser) enclosesWord(word string) bool {
	return p.countEnclosed(word) > 0 && p.countEnclosed(",") == 0
}

func (p *parser) cast() *Cast {
	start := p.pos
	cast := &Cast{Try: p.take().key == "TRY_CAST"}
	p.expect("(")
	cast.Value = p.expr()
	p.expect("AS")
	cast.Type = p.dataType()
	p.expect(")")
	cast.Origin = p.origin(start)
	return cast
}

// exists returns nil for the function of that name, which takes an array and a lambda.
func (p *parser) exists() Expr {
	start := p.pos
	p.take()
	if !p.atSubquery() {
		p.pos = start
		return nil
	}
	query := p.subquery()
	return &Exists{Origin: p.origin(start), Query: query}
}

// wordLiteral parses a word that stands for the string of its letters.
func (p *parser) wordLiteral() *Literal {
	if p.peek(0).kind == stringToken {
		return p.stringLiteral()
	}
	start := p.pos
	return p.literalOf(start, p.name())
}

func (p *parser) extract() *Call {
	defer p.leave(p.enter())
	start := p.pos
	p.expect("EXTRACT", "(")
	field := p.wordLiteral()
	p.expect("FROM")
	source := p.value()
	p.expect(")")
	return p.call(start, "extract", field, source)
}

// trim parses TRIM([side] [characters] FROM text) as trim, ltrim or rtrim of ([characters,] text).
func (p *parser) trim() *Call {
	defer p.leave(p.enter())
	start := p.pos
	p.expect("TRIM", "(")
	function := "trim"
	switch p.acceptAny("BOTH", "LEADING", "TRAILING") {
	case "LEADING":
		function = "ltrim"
	case "TRAILING":
		function = "rtrim"
	}
	var args []Expr
	if !p.at("FROM") {
		args = append(args, p.value())
	}
	p.expect("FROM")
	args = append(args, p.value())
	p.expect(")")
	return p.call(start, function, args...)
}

func (p *parser) position() *Call {
	defer p.leave(p.enter())
	start := p.pos
	p.expect("POSITION", "(")
	part := p.value()
	p.expect("IN")
	whole := p.value()
	p.expect(")")
	return p.call(start, "locate", part, whole)
}

// withUnit parses f(unit, a, b), whose unit is a bare word. It returns nil for other numbers of arguments.
func (p *parser) withUnit(function string) Expr {
	start := p.pos
	if p.countEnclosed(",") != 2 || p.peek(3).key != "," {
		return nil
	}
	p.pos += 2
	isUnit := p.atAny("YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DAYOFYEAR",
		"HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND")
	if !isUnit {
		p.fail(sqlerr.InvalidParameterValueDatetimeUnit.New("the unit must be YEAR, QUARTER, MONTH, WEEK, DAY, " +
			"DAYOFYEAR, HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND, without quotes").At(p.here()))
	}
	args := []Expr{p.wordLiteral()}
	p.expect(",")
	args = append(args, list(p, p.expr)...)
	p.closeList()
	return p.call(start, function, args...)
}
