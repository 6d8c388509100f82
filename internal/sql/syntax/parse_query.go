package syntax

import (
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

func (p *parser) query() Relation {
	defer p.leave(p.enter())
	start := p.pos
	if !p.at("WITH") {
		return p.organized(start, p.unions())
	}
	with := p.ctes()
	if p.atAny("INSERT", "MERGE", "UPDATE", "DELETE") {
		p.refuseStatement("", p.pos)
	}
	body := p.pos
	with.Body = p.organized(body, p.unions())
	with.Origin = p.origin(start)
	return with
}

func (p *parser) ctes() *With {
	p.expect("WITH")
	// RECURSIVE can also be the name of the first CTE.
	isName := p.peek(1).key == "AS" || p.peek(1).key == "("
	with := &With{Recursive: !isName && p.accept("RECURSIVE")}
	with.CTEs = list(p, p.cte)
	return with
}

func (p *parser) cte() *Aliased {
	start := p.pos
	cte := &Aliased{Name: p.definedName()}
	if p.at("(") && !p.atSubquery() {
		cte.Columns = enclosed(p, p.definedName)
	}
	cte.Origin = p.origin(start)
	if p.accept("MAX", "RECURSION", "LEVEL") {
		cte.Levels = new(p.size())
	}
	p.accept("AS")
	cte.Input = p.subquery()
	return cte
}

func (p *parser) subquery() Relation {
	p.expect("(")
	query := p.query()
	p.expect(")")
	return query
}

// atSubquery reports whether the next token opens parentheses that hold a query and nothing more.
func (p *parser) atSubquery() bool {
	ahead := 0
	if !p.at("(") {
		return false
	}
	for ; p.peek(ahead+1).key == "("; ahead++ {
		if after := p.afterParentheses(ahead + 1); after.key != ")" && !continuesQuery(after.key) {
			return false
		}
	}
	// These words can also be names, as in (values, 1).
	word := p.peek(ahead + 1).key
	next := p.peek(ahead + 2)
	if word == "SELECT" && next.key == "*" {
		return true
	}
	return beginsQuery(word) && !next.endsItem() && next.key != "." && (word == "SELECT" || !next.isInfixOnly())
}

func (p *parser) unions() Relation {
	return p.setOperations(p.intersections, "UNION", "EXCEPT", "MINUS")
}

func (p *parser) intersections() Relation { return p.setOperations(p.queryPrimary, "INTERSECT") }

func (p *parser) setOperations(operand func() Relation, operators ...string) Relation {
	left := operand()
	for p.atAny(operators...) {
		start := p.pos
		operation := &SetOperation{Operator: SetOperator(p.take().key), Left: left}
		if operation.Operator == "MINUS" {
			operation.Operator = Except
		}
		operation.All = p.acceptAny("ALL", "DISTINCT") == "ALL"
		operation.Origin = p.origin(start)
		operation.Right = operand()
		left = operation
		p.link()
	}
	return left
}

func (p *parser) queryPrimary() Relation {
	defer p.leave(p.enter())
	switch {
	case p.at("("):
		return p.subquery()
	case p.accept("TABLE"):
		return p.table()
	case p.at("VALUES"):
		return p.values()
	case p.accept("FROM"):
		from := p.from()
		if !p.at("SELECT") {
			return from
		}
		return p.selectFrom(from)
	case !p.at("SELECT"):
		p.expected("a query")
	}
	return p.selectFrom(nil)
}

// selectFrom parses a SELECT. Its input is given if the FROM came first.
func (p *parser) selectFrom(input Relation) Relation {
	start := p.pos
	p.expect("SELECT")
	if p.at("TRANSFORM", "(") && p.afterParentheses(1).key == "USING" {
		p.unsupported("SELECT TRANSFORM")
	}
	hints := p.hints()
	selection := &Select{Distinct: p.quantifier()}
	selection.Items = list(p, p.selectItem)
	selection.Origin = p.origin(start)
	if input == nil && p.accept("FROM") {
		input = p.from()
	}
	selection.Input = p.where(p.lateralViews(input), selection.Origin)
	if p.at("GROUP") {
		selection.GroupBy = p.groupBy()
	}
	if p.accept("HAVING") {
		selection.Having = p.expr()
	}
	result := p.windows(selection)
	for i := len(hints) - 1; i >= 0; i-- {
		hints[i].Input = result
		result = hints[i]
		p.link()
	}
	return result
}

// quantifier parses an optional DISTINCT or ALL, and reports whether it was DISTINCT.
func (p *parser) quantifier() bool {
	next := p.peek(1)
	if next.endsItem() || next.key == "." || next.key == "FROM" || next.key == "AS" {
		return false
	}
	return p.acceptAny("DISTINCT", "ALL") == "DISTINCT"
}

func (p *parser) selectItem() Expr {
	// FROM can also be a column's name, so it is taken for the clause only where a table seems to follow.
	next := p.peek(1)
	tableFollows := next.isName() && next.key != "FROM" && next.key != "AS"
	if p.at("FROM") && p.tokens[p.pos-1].key == "," && tableFollows {
		p.fail(sqlerr.TrailingCommaInSelect.New("remove the comma before FROM").At(p.since(p.pos - 1)))
	}
	return p.namedExpr()
}

func (p *parser) where(input Relation, selection Origin) Relation {
	start := p.pos
	if !p.accept("WHERE") {
		return input
	}
	if input == nil {
		input = &Values{Origin: selection, Rows: [][]Expr{{}}}
	}
	condition := p.expr()
	return &Filter{Origin: p.origin(start), Input: input, Condition: condition}
}

func (p *parser) hints() []*Hint {
	var hints []*Hint
	for p.accept("/*+") {
		for more := true; more; more = p.accept(",") || !p.accept("*/") {
			start := p.pos
			hint := &Hint{Name: strings.ToUpper(p.name())}
			if p.at("(") {
				hint.Args = enclosed(p, p.expr)
			}
			hint.Origin = p.origin(start)
			hints = append(hints, hint)
		}
	}
	return hints
}

func (p *parser) groupBy() *GroupBy {
	start := p.pos
	p.expect("GROUP", "BY")
	keys := list(p, p.groupingKey)
	switch {
	case p.at("WITH", "ROLLUP") || p.at("WITH", "CUBE"):
		p.take()
		sets := &GroupingSets{Kind: p.take().key}
		for _, key := range keys {
			sets.Sets = append(sets.Sets, []Expr{key})
		}
		sets.Origin = p.origin(start)
		keys = []Expr{sets}
	case p.at("GROUPING", "SETS"):
		sets := p.groupingKey().(*GroupingSets)
		sets.Declared = keys
		keys = []Expr{sets}
	}
	return &GroupBy{Origin: p.origin(start), Keys: keys, Ordinals: true}
}

func (p *parser) atGroupingSets() bool {
	return p.at("GROUPING", "SETS") || p.at("ROLLUP", "(") || p.at("CUBE", "(")
}

func (p *parser) groupingKey() Expr {
	if !p.atGroupingSets() {
		return p.expr()
	}
	defer p.leave(p.enter())
	start := p.pos
	sets := &GroupingSets{Kind: p.take().key}
	if p.accept("SETS") {
		sets.Kind = "GROUPING SETS"
	}
	sets.Sets = enclosed(p, func() []Expr {
		if p.at("(") && p.afterParentheses(0).endsItem() && !p.atSubquery() {
			return enclosedOrEmpty(p, p.expr)
		}
		return []Expr{p.groupingKey()}
	})
	sets.Origin = p.origin(start)
	return sets
}

// organized parses the clauses that order, distribute and cut a query's rows.
func (p *parser) organized(start int, query Relation) Relation {
	query = p.windows(p.ordered(query))
	clause := p.pos
	limit := &Limit{Input: query}
	if p.accept("LIMIT") && !p.accept("ALL") {
		limit.Count = p.expr()
	}
	if p.accept("OFFSET") {
		limit.Offset = p.expr()
	}
	if p.at("|>") {
		p.fail(sqlerr.Unsupported("the pipe operator |>").At(p.since(start)))
	}
	if limit.Count == nil && limit.Offset == nil {
		return query
	}
	limit.Origin = p.origin(clause)
	return limit
}

func (p *parser) ordered(query Relation) Relation {
	start := p.pos
	var keys []SortKey
	global := p.accept("ORDER")
	if global {
		p.expect("BY")
		keys = list(p, p.sortKey)
	} else if clause := p.acceptAny("CLUSTER", "DISTRIBUTE"); clause != "" {
		p.expect("BY")
		distributed := list(p, p.expr)
		query = &Distribute{Origin: p.origin(start), Input: query, Keys: distributed}
		if clause == "CLUSTER" {
			for _, key := range distributed {
				keys = append(keys, SortKey{Expr: key, NullsFirst: true})
			}
		}
	}
	if keys == nil && p.accept("SORT") {
		p.expect("BY")
		keys = list(p, p.sortKey)
	}
	if p.atAny("ORDER", "CLUSTER", "DISTRIBUTE", "SORT") {
		p.fail(sqlerr.UnsupportedFeatureCombinationQueryResultClauses.New(
			"of ORDER BY, CLUSTER BY, DISTRIBUTE BY and SORT BY, only the last two go together, in that order").At(p.here()))
	}
	if keys == nil {
		return query
	}
	return &Sort{Origin: p.origin(start), Input: query, Keys: keys, PerPartition: !global, Ordinals: true}
}

func (p *parser) sortKey() SortKey {
	key := SortKey{Expr: p.expr()}
	key.Descending = p.acceptAny("ASC", "DESC") == "DESC"
	key.NullsFirst = !key.Descending
	if p.accept("NULLS") {
		if !p.atAny("FIRST", "LAST") {
			p.expected("`FIRST` or `LAST`")
		}
		key.NullsFirst = p.take().key == "FIRST"
	}
	return key
}
