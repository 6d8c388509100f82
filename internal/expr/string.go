package expr

import (
	"fmt"
	"strings"

	"github.com/dovetail/dovetail/internal/value/types"
)

// String spells e as Spark's EXPLAIN does: (cast(k#1 as bigint) + 1). Timestamps are in UTC.
func (e *Expr) String() string {
	var p printer
	p.expr(e)
	return p.String()
}

// written returns e as the user wrote it, if that is known.
func (e *Expr) written() string {
	switch {
	case !e.Span.IsZero():
		return e.Span.Text[e.Span.Start:e.Span.End]
	case e.Op == OpColumn:
		return e.Name
	}
	return e.String()
}

type printer struct{ strings.Builder }

func (p *printer) expr(e *Expr) {
	switch e.Op {
	case OpColumn:
		fmt.Fprintf(&p.Builder, "%s#%d", e.Name, e.Column)
	case OpVariable:
		p.WriteString("lambda " + e.Name)
	case OpLiteral:
		p.literal(e)
	case OpCast:
		if e.Mode == TryCast {
			p.WriteString("try_")
		}
		p.list("cast(", e.Args, "", " as "+e.Type.String()+")")
	default:
		p.call(e)
	}
}

func (p *printer) literal(e *Expr) {
	switch {
	case e.Value.Null:
		p.WriteString("null")
	case e.Type.Kind == types.Binary:
		fmt.Fprintf(&p.Builder, "0x%X", e.Value.Str)
	default:
		p.Write(AppendText(nil, e.Type, e.Value, Env{}))
	}
}

func (p *printer) call(e *Expr) {
	switch e.Name {
	case And, Or:
		p.list("(", e.Args, " "+strings.ToUpper(e.Name)+" ", ")")
	case Equal, EqualNullSafe, Less, LessEqual, Greater, GreaterEqual, "+", "-", "*", "/", "%", "div", "&", "|", "^":
		p.list("(", e.Args, " "+e.Name+" ", ")")
	case Arrow:
		p.list("lambdafunction(", e.Args, ", ", ")")
	case GetField:
		p.list("", e.Args[:1], "", "."+SelectedField(e.Args).Name)
	case Subscript:
		p.list("", e.Args, "[", "]")
	case Not:
		p.list("NOT ", e.Args, "", "")
	case "negative":
		p.list("-", e.Args, "", "")
	case "~":
		p.list("~", e.Args, "", "")
	case In:
		p.expr(e.Args[0])
		p.list(" IN (", e.Args[1:], ",", ")")
	case Case:
		p.WriteString("CASE")
		rest := e.Args
		for ; len(rest) > 1; rest = rest[2:] {
			p.list(" WHEN ", rest[:2], " THEN ", "")
		}
		if len(rest) > 0 {
			p.list(" ELSE ", rest, "", "")
		}
		p.WriteString(" END")
	default:
		p.list(e.Name+"(", e.Args, ", ", ")")
	}
}

func (p *printer) list(before string, es []*Expr, separator, after string) {
	p.WriteString(before)
	for i, e := range es {
		if i > 0 {
			p.WriteString(separator)
		}
		p.expr(e)
	}
	p.WriteString(after)
}
