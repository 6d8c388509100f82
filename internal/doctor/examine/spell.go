package examine

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// quoteName spells one part of a name.
func quoteName(name string) string {
	if slices.Contains(syntax.Keywords(), strings.ToUpper(name)) {
		return types.Quote(name)
	}
	return types.QuoteIfNeeded(name)
}

// quoteTable spells a table's name.
func quoteTable(table string) string {
	return strings.Join(mapEach(strings.Split(table, "."), quoteName), ".")
}

// quoteString spells a string with nothing in it that a terminal, or the substitution of ${variables}, would act on.
func quoteString(text string) string {
	if !utf8.ValidString(text) {
		return fmt.Sprintf("CAST(X'%X' AS STRING)", text)
	}
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == '\'' || r == '\\':
			out.WriteString(`\` + string(r))
		case r > 0xFFFF && !unicode.IsPrint(r):
			fmt.Fprintf(&out, `\U%08X`, r)
		case !unicode.IsPrint(r) || strings.HasPrefix(text[i:], "${"):
			fmt.Fprintf(&out, `\u%04X`, r)
		default:
			out.WriteRune(r)
		}
	}
	return "'" + out.String() + "'"
}

// literal spells a value so that it reads back the same in any time zone. A nested value is only described.
func literal(t types.Type, v types.Value) string {
	text := string(expr.AppendText(nil, t, v, expr.Env{}))
	switch {
	case v.Null || t.Kind == types.Boolean || t.IsIntegral() || t.IsInterval():
		return text
	case t.Kind == types.Decimal:
		return text + "BD"
	case t.IsFloating():
		return fmt.Sprintf("CAST('%s' AS %s)", text, t.SQL())
	case t.Kind == types.Binary:
		return fmt.Sprintf("X'%X'", v.Str)
	case t.Kind == types.Timestamp:
		return fmt.Sprintf("TIMESTAMP '%sZ'", text)
	case t.IsDatetime():
		return fmt.Sprintf("%s '%s'", t.SQL(), text)
	}
	return quoteString(text)
}

// spell writes an expression over unqualified columns. It reports false for one that has no such spelling.
func spell(e *expr.Expr) (string, bool) {
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		var ok bool
		args[i], ok = spell(arg)
		if !ok {
			return "", false
		}
	}
	switch {
	case e.Op == expr.OpColumn:
		return quoteName(e.Name), true
	case e.Op == expr.OpLiteral:
		return literal(e.Type, e.Value), !e.Type.IsNested()
	case e.Op == expr.OpCast:
		return spellCast(e, args[0]), true
	case e.IsCall(expr.GetField):
		return args[0] + "." + quoteName(e.Args[0].Type.Fields[e.Args[1].Value.Int].Name), true
	case len(args) > 1 && slices.Contains(infixOperators(), strings.ToUpper(e.Name)):
		return "(" + strings.Join(args, " "+strings.ToUpper(e.Name)+" ") + ")", true
	}
	isWord := regexp.MustCompile(`^\w+$`).MatchString(e.Name)
	plain := e.Function != nil && isWord && e.Name != expr.Case && e.Name != expr.In
	return e.Name + "(" + strings.Join(args, ", ") + ")", plain
}

func infixOperators() []string {
	return []string{"AND", "OR", "=", "<=>", "<", "<=", ">", ">=", "+", "-", "*", "/", "%"}
}

// spellCast writes an implicit cast so that it cannot fail, since a fix may show it rows that the join does not see.
func spellCast(cast *expr.Expr, value string) string {
	if cast.Mode == expr.TryCast || cast.Mode != expr.ExplicitCast && cast.CanFail() {
		return "TRY_CAST(" + value + " AS " + cast.Type.SQL() + ")"
	}
	return "CAST(" + value + " AS " + cast.Type.SQL() + ")"
}

// python spells a string for Python, whose escapes include those that Go writes.
func python(text string) string { return strconv.Quote(text) }

func mapEach[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func sideName(side int) string { return [...]string{"left", "right"}[side] }
