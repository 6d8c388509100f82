package syntax

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

func (p *parser) statement() Statement {
	start := p.pos
	if statement := p.tableStatement(); statement != nil {
		return statement
	}
	switch {
	case p.peek(0).kind == endToken || p.at(";"):
		p.fail(sqlerr.ParseEmptyStatement.New("the statement is empty"))
	case p.at("CREATE"):
		return p.createView()
	case p.at("SHOW") && slices.Contains([]string{"TABLES", "VIEWS", "DATABASES", "SCHEMAS", "NAMESPACES"}, p.peek(1).key):
		return p.show()
	case p.atAny("DESC", "DESCRIBE"):
		return p.describe()
	case p.at("EXPLAIN"):
		return p.explain()
	case p.accept("SET", "TIME", "ZONE"):
		zone := p.timeZone()
		return &SetTimeZone{Origin: p.origin(start), Zone: zone}
	}
	return p.queryStatement("")
}

// queryStatement parses a query, and refuses any other statement by its name after the prefix.
func (p *parser) queryStatement(prefix string) *Query {
	start := p.pos
	word := p.peek(0).key
	if slices.Contains(statementVerbs(), word) {
		p.refuseStatement(prefix, start)
	}
	if !beginsQuery(word) && word != "(" {
		best, ok := sqlerr.Closest(word, append([]string{"SELECT", "WITH", "VALUES"}, statementVerbs()...))
		if ok && p.peek(0).kind == wordToken {
			p.expected("a statement; did you mean `" + best + "`?")
		}
		p.expected("a statement, such as SELECT")
	}
	relation := p.query()
	return &Query{Origin: p.origin(start), Relation: relation}
}

func (p *parser) refuseStatement(prefix string, start int) {
	p.pos = start
	words := []string{p.take().key}
	for namesObjectKind(p.peek(0).key) {
		words = append(words, p.take().key)
	}
	p.fail(sqlerr.Unsupported("%s%s", prefix, strings.Join(words, " ")).At(p.since(start)))
}

func (p *parser) createView() *CreateView {
	start := p.pos
	p.expect("CREATE")
	view := &CreateView{Replace: p.accept("OR", "REPLACE")}
	view.Global = p.accept("GLOBAL")
	view.Stored = p.acceptAny("TEMP", "TEMPORARY") == ""
	if view.Global && view.Stored || !p.accept("VIEW") {
		p.refuseStatement("", start)
	}
	if p.at("IF", "NOT", "EXISTS") && (!view.Stored || view.Replace) {
		p.fail(syntaxError(p.here(), "a temporary view, or one with OR REPLACE, cannot have IF NOT EXISTS"))
	}
	view.IfNotExists = p.accept("IF", "NOT", "EXISTS")
	if view.Stored {
		parts := p.tableName()
		view.Database = parts[:len(parts)-1]
		view.Name = parts[len(parts)-1]
	} else {
		view.Name = p.viewName()
	}
	if !view.Stored && (p.at("USING") || p.at("(") && p.afterParentheses(0).key == "USING") {
		p.viewOfFiles(view)
	} else {
		p.viewOfQuery(view)
	}
	view.Origin = p.origin(start)
	return view
}

// afterParentheses returns the token after the ")" that closes the "(" ahead.
func (p *parser) afterParentheses(ahead int) token { return p.peek(p.peek(ahead).closer + 1 - p.pos) }

func (p *parser) viewName() string {
	start := p.pos
	parts := p.dotted(p.definedName)
	if len(parts) > 1 {
		p.fail(sqlerr.TempViewNameTooManyNameParts.New("a temporary view's name has one part").At(p.since(start)))
	}
	return parts[0]
}

func (p *parser) viewOfQuery(view *CreateView) {
	if p.at("(") {
		comments := map[string]string{}
		view.Columns = enclosed(p, func() string {
			name := p.definedName()
			if p.at("COMMENT") {
				comments[name] = p.comment()
			}
			return name
		})
		if len(comments) > 0 {
			view.ColumnComments = comments
		}
	}
	view.Comment = p.comment()
	p.expect("AS")
	start := p.pos
	view.Query = p.query()
	if view.Stored {
		text := p.since(start)
		view.Text = text.Text[text.Start:text.End]
	}
}

// comment returns the text of a COMMENT clause, or "" if there is none.
func (p *parser) comment() string {
	if p.accept("COMMENT") {
		return p.stringValue()
	}
	return ""
}

func (p *parser) viewOfFiles(view *CreateView) {
	if p.at("(") {
		view.Schema = enclosed(p, func() types.Field { return p.field(false) })
	}
	p.expect("USING")
	view.Format = p.formatName()
	view.Options = map[string]string{}
	if p.accept("OPTIONS") {
		p.options(view.Options)
	}
}

func (p *parser) options(into map[string]string) {
	enclosed(p, func() string {
		start := p.pos
		key := strings.ToLower(p.optionKey())
		p.accept("=")
		p.setOption(into, key, start, p.optionValue)
		return key
	})
}

func (p *parser) setOption(into map[string]string, key string, start int, value func() string) {
	if _, repeated := into[key]; repeated {
		p.fail(sqlerr.DuplicateKey.New("the option `%s` is given twice", key).At(p.since(start)))
	}
	into[key] = value()
}

func (p *parser) optionKey() string {
	if p.peek(0).kind == stringToken {
		return unquoteString(p.source(p.take()))
	}
	return strings.Join(p.dotted(p.name), ".")
}

func (p *parser) optionValue() string {
	if p.peek(0).kind == numberToken || p.atAny("TRUE", "FALSE") {
		return strings.ToLower(p.source(p.take()))
	}
	return p.stringValue()
}

func (p *parser) show() *Show {
	start := p.pos
	p.expect("SHOW")
	kind := p.take().key
	show := &Show{Views: kind == "VIEWS", Databases: kind != "VIEWS" && kind != "TABLES", Pattern: "*"}
	if !show.Databases && p.acceptAny("FROM", "IN") != "" {
		show.In = p.tableName()
	}
	if p.accept("LIKE") || p.peek(0).kind == stringToken {
		show.Pattern = p.stringValue()
	}
	show.Origin = p.origin(start)
	return show
}

func (p *parser) describe() Statement {
	start := p.pos
	p.take()
	switch word := p.peek(0).key; {
	case p.peek(1).endsItem():
	case p.accept("QUERY") || word == "(" || beginsQuery(word) && word != "TABLE":
		query := p.queryStatement("DESCRIBE of ")
		return &Describe{Origin: p.origin(start), Query: query}
	case !p.accept("TABLE") && namesObjectKind(word) && p.peek(1).key != ".":
		p.refuseStatement("", start)
	}
	d := &DescribeTable{}
	if p.peek(1).isName() { // Otherwise EXTENDED or FORMATTED is the table's name.
		d.Extended = p.acceptAny("EXTENDED", "FORMATTED") != ""
	}
	d.Table = p.table()
	if p.at("PARTITION", "(") || p.at("AS", "JSON") {
		p.unsupported("DESCRIBE of a partition, or AS JSON")
	}
	if p.peek(0).isName() {
		d.Column = p.name()
	}
	d.Origin = p.origin(start)
	return d
}

func (p *parser) explain() *Explain {
	start := p.pos
	p.expect("EXPLAIN")
	if p.atAny("CODEGEN", "LOGICAL") {
		p.unsupported("EXPLAIN " + p.peek(0).key)
	}
	mode := ExplainMode(p.acceptAny("EXTENDED", "FORMATTED", "COST", "ANALYZE"))
	query := p.queryStatement("EXPLAIN of ")
	return &Explain{Origin: p.origin(start), Mode: mode, Query: query}
}
