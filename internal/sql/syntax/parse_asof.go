package syntax

import "strings"

// AsOf chooses a past state of a table: by its Time, or if that is nil, by its Version.
type AsOf struct {
	Version string
	Time    Expr
}

// asOf parses the clause, if there is one.
func (p *parser) asOf() *AsOf {
	if p.at("FOR") && p.peek(2).key == "AS" && p.peek(3).key == "OF" {
		p.take()
	}
	switch {
	case p.accept("TIMESTAMP", "AS", "OF"), p.accept("SYSTEM_TIME", "AS", "OF"):
		return &AsOf{Time: p.expr()}
	case !p.accept("VERSION", "AS", "OF") && !p.accept("SYSTEM_VERSION", "AS", "OF"):
		return nil
	case p.peek(0).kind == stringToken:
		return &AsOf{Version: p.stringValue()}
	case p.peek(0).kind != numberToken || strings.Trim(p.source(p.peek(0)), "0123456789") != "":
		p.expected("a version's number, or a string")
	}
	return &AsOf{Version: p.source(p.take())}
}
