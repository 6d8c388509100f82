package syntax

import (
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// from parses what follows FROM. A comma binds as tightly as JOIN, so a condition can read all that is to its left.
func (p *parser) from() Relation {
	first := p.pos
	_, relation := p.lateralPrimary()
	relation = p.extended(first, relation)
	for start := p.pos; p.accept(","); start = p.pos {
		join := &Join{Left: relation}
		join.Lateral, join.Right = p.lateralPrimary()
		join.Origin = p.origin(start)
		join.Text.Sides = [2]sqlerr.Span{p.between(first, start), p.since(start + 1)}
		p.link()
		relation = p.extended(first, join)
	}
	return p.extended(first, p.lateralViews(relation))
}

// extended parses the joins and pivots that follow a relation, which began at the token first.
func (p *parser) extended(first int, relation Relation) Relation {
	for {
		switch {
		case p.atAny("JOIN", "NATURAL", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"):
			relation = p.join(first, relation)
		case p.at("PIVOT", "("):
			relation = p.pivot(relation)
		case p.at("UNPIVOT"):
			relation = p.unpivot(relation)
		default:
			return relation
		}
		p.link()
	}
}

func (p *parser) join(first int, left Relation) *Join {
	start := p.pos
	join := &Join{Left: left}
	join.Natural = p.accept("NATURAL")
	join.Type = p.joinType()
	p.expect("JOIN")
	join.Origin = p.origin(start)
	right := p.pos
	join.Lateral, join.Right = p.lateralPrimary()
	join.Text.Sides = [2]sqlerr.Span{p.between(first, start), p.since(right)}
	condition := p.pos + 1 // after ON or USING
	switch {
	case join.Natural:
	case p.accept("ON"):
		join.On = p.expr()
		join.Text.Condition = p.since(condition)
	case p.accept("USING"):
		join.Using = enclosed(p, p.simpleColumn)
		join.Text.Condition = p.since(condition)
	}
	switch {
	case join.Natural && join.Type == CrossJoin:
		p.fail(sqlerr.IncompatibleJoinTypes.New("a join cannot be both NATURAL and CROSS").At(join.Span))
	case join.Lateral && join.Natural:
		p.fail(sqlerr.IncompatibleJoinTypes.New("a join cannot be both NATURAL and LATERAL").At(join.Span))
	case join.Lateral && join.Type > LeftJoin:
		p.fail(sqlerr.InvalidLateralJoinType.New("a LATERAL join must be inner, cross or left outer").At(join.Span))
	}
	return join
}

func (p *parser) joinType() JoinType {
	switch {
	case p.accept("CROSS"):
		return CrossJoin
	case p.accept("LEFT", "SEMI") || p.accept("SEMI"):
		return SemiJoin
	case p.accept("LEFT", "ANTI") || p.accept("ANTI"):
		return AntiJoin
	case p.accept("LEFT", "OUTER") || p.accept("LEFT"):
		return LeftJoin
	case p.accept("RIGHT", "OUTER") || p.accept("RIGHT"):
		return RightJoin
	case p.accept("FULL", "OUTER") || p.accept("FULL"):
		return FullJoin
	}
	p.accept("INNER")
	return InnerJoin
}

func (p *parser) simpleColumn() *Column {
	start := p.pos
	name := p.definedName()
	return &Column{Origin: p.origin(start), Name: []string{name}}
}

func (p *parser) lateralPrimary() (isLateral bool, relation Relation) {
	isLateral = p.accept("LATERAL")
	return isLateral, p.relationPrimary()
}

func (p *parser) relationPrimary() Relation {
	defer p.leave(p.enter())
	start := p.pos
	var relation Relation
	next := p.peek(1)
	switch {
	case p.atSubquery():
		return p.aliased(start, p.sample(p.subquery()))
	case p.accept("("):
		_, relation = p.lateralPrimary()
		relation = p.extended(start+1, relation)
		p.expect(")")
	case p.at("VALUES") && !next.endsItem() && !beginsClause(next.key) && !joinsRelations(next.key) && next.key != "AS":
		return p.values()
	case p.at("IDENTIFIER", "("):
		p.unsupported("the IDENTIFIER clause")
	case p.peek(0).isName() && next.key == "(":
		function := &TableFunction{Name: strings.ToLower(p.name())}
		function.Args = enclosedOrEmpty(p, p.argument)
		function.Args = p.placeNamed(start, function.Name, function.Args)
		function.Origin = p.origin(start)
		relation = function
	default:
		table := p.table()
		table.AsOf = p.asOf()
		relation = table
		if p.at("WITH", "(") {
			p.unsupported("options after a table's name")
		}
	}
	relation = p.sample(relation)
	if !p.atRelationAlias() {
		return relation
	}
	return p.aliased(start, relation)
}

func (p *parser) table() *Table {
	start := p.pos
	if !p.peek(0).isName() {
		p.expected("a table, a view or a subquery")
	}
	name := p.dotted(p.definedName)
	return &Table{Origin: p.origin(start), Name: name}
}

func (p *parser) atRelationAlias() bool {
	t := p.peek(0)
	return t.isName() && !joinsRelations(t.key) && (!beginsClause(t.key) || p.peek(1).endsItem())
}

// aliased parses an optional alias, and hides the input's own names even if there is none.
func (p *parser) aliased(start int, input Relation) *Aliased {
	aliased := &Aliased{Input: input}
	if p.atRelationAlias() {
		start = p.pos
		p.accept("AS")
		aliased.Name = p.definedName()
		if p.at("(") {
			aliased.Columns = enclosed(p, p.definedName)
		}
	}
	aliased.Origin = p.origin(start)
	return aliased
}

func (p *parser) values() Relation {
	start := p.pos
	p.expect("VALUES")
	values := &Values{Rows: list(p, func() []Expr {
		row := p.expr()
		if call, ok := row.(*Call); ok && call.Name == "struct" {
			return call.Args
		}
		return []Expr{row}
	})}
	values.Origin = p.origin(start)
	aliased := p.aliased(start, values)
	values.Columns = aliased.Columns
	aliased.Columns = nil
	return aliased
}

// sample parses an optional TABLESAMPLE.
func (p *parser) sample(input Relation) Relation {
	start := p.pos
	if !p.accept("TABLESAMPLE", "(") {
		return input
	}
	sample := &Sample{Input: input}
	switch {
	case p.accept("BUCKET"):
		sample.Fraction = p.float()
		p.expect("OUT", "OF")
		sample.Fraction /= p.float()
	case p.peek(1).key == "PERCENT":
		sample.Fraction = p.float() / 100
		p.take()
	default:
		count := p.expr()
		p.expect("ROWS", ")")
		return &Limit{Origin: p.origin(start), Input: input, Count: count}
	}
	p.expect(")")
	if p.accept("REPEATABLE", "(") {
		sample.Seed = p.expr()
		p.expect(")")
	}
	sample.Origin = p.origin(start)
	return sample
}

func (p *parser) float() float64 {
	value, err := strconv.ParseFloat(p.source(p.peek(0)), 64)
	if err != nil || p.peek(0).kind != numberToken {
		p.expected("a number")
	}
	p.take()
	return value
}

func (p *parser) lateralViews(input Relation) Relation {
	for start := p.pos; p.accept("LATERAL", "VIEW"); start = p.pos {
		if input == nil {
			input = &Values{Origin: p.origin(start), Rows: [][]Expr{{}}}
		}
		view := &LateralView{Input: input, Outer: p.accept("OUTER")}
		generator := p.pos
		name := strings.ToLower(p.name())
		args := enclosedOrEmpty(p, p.argument)
		view.Generator = p.call(generator, name, args...)
		if !p.at("AS") {
			view.Name = p.name()
		}
		if p.accept("AS") || p.atRelationAlias() {
			view.Columns = list(p, p.name)
		}
		view.Origin = p.origin(start)
		input = view
		p.link()
	}
	return input
}

func (p *parser) pivot(input Relation) Relation {
	start := p.pos
	p.expect("PIVOT", "(")
	pivot := &Pivot{Input: input, Aggregates: list(p, p.namedExpr)}
	p.expect("FOR")
	pivot.Columns = oneOrEnclosed(p, func() Expr { return p.simpleColumn() })
	p.expect("IN")
	pivot.Values = enclosed(p, p.namedExpr)
	p.expect(")")
	pivot.Origin = p.origin(start)
	return pivot
}

func (p *parser) unpivot(input Relation) Relation {
	start := p.pos
	p.expect("UNPIVOT")
	unpivot := &Unpivot{Input: input, IncludeNulls: p.accept("INCLUDE", "NULLS")}
	if !unpivot.IncludeNulls {
		p.accept("EXCLUDE", "NULLS")
	}
	p.expect("(")
	unpivot.Values = oneOrEnclosed(p, p.name)
	p.expect("FOR")
	unpivot.Name = p.name()
	p.expect("IN")
	unpivot.Groups = enclosed(p, p.namedExpr)
	p.expect(")")
	unpivot.Origin = p.origin(start)
	if p.atRelationAlias() {
		return p.aliased(start, unpivot)
	}
	return unpivot
}
