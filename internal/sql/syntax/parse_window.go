package syntax

import (
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// windows parses an optional WINDOW clause.
func (p *parser) windows(input Relation) Relation {
	start := p.pos
	if !p.accept("WINDOW") {
		return input
	}
	windows := map[string]*Window{}
	for more := true; more; more = p.accept(",") {
		name := strings.ToLower(p.definedName())
		if windows[name] != nil {
			p.fail(sqlerr.InvalidSQLSyntaxRepetitiveWindowDefinition.New(
				"the window `%s` is defined twice", name).At(p.since(p.pos - 1)))
		}
		p.expect("AS")
		windows[name] = p.window()
	}
	return &WithWindows{Origin: p.origin(start), Input: input, Windows: windows}
}

func (p *parser) window() *Window {
	start := p.pos
	window := &Window{}
	switch {
	case !p.accept("("):
		window.Name = p.name()
	case p.peek(0).isName() && p.peek(1).key == ")":
		window.Name = p.name()
		p.expect(")")
	default:
		p.windowParts(window)
		p.expect(")")
	}
	window.Origin = p.origin(start)
	return window
}

func (p *parser) windowParts(window *Window) {
	if p.acceptAny("PARTITION", "DISTRIBUTE", "CLUSTER") != "" {
		p.expect("BY")
		window.PartitionBy = list(p, p.expr)
	}
	if p.acceptAny("ORDER", "SORT") != "" {
		p.expect("BY")
		window.OrderBy = list(p, p.sortKey)
	}
	if unit := p.acceptAny("ROWS", "RANGE"); unit != "" {
		between := p.accept("BETWEEN")
		window.Frame = &Frame{Rows: unit == "ROWS", Start: p.bound()}
		if between {
			p.expect("AND")
			window.Frame.End = p.bound()
		}
	}
}

func (p *parser) bound() Bound {
	if p.accept("CURRENT", "ROW") {
		return Bound{Kind: CurrentRow}
	}
	bound := Bound{Kind: Preceding}
	if !p.accept("UNBOUNDED") {
		bound.Offset = p.expr()
	}
	if p.accept("FOLLOWING") {
		bound.Kind = Following
	} else if !p.accept("PRECEDING") {
		p.expected("`PRECEDING` or `FOLLOWING`")
	}
	return bound
}
