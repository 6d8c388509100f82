package examine

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/doctor/plantext"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// maxPrintedBytes bounds an expression that is read, since each level of it is searched anew.
const maxPrintedBytes = 16 << 10

var errUnreadable = errors.New("it cannot be read")

// A reader turns expressions as plans print them back into expressions. A plan prints a column as name#id, and a
// literal with neither quotes nor a type, so a literal takes the type of what it is compared with.
type reader struct {
	column    func(printed string) (*expr.Expr, bool)
	env       expr.Env
	functions *fn.Catalog
	columns   *regexp.Regexp // finds a column in a text
}

func columnPattern() *regexp.Regexp { return regexp.MustCompile(`([\pL\pN_]+)#\d+`) }

// listAfter returns the items of the list in square brackets that follows a label.
func listAfter(text, label string) []string {
	_, rest, _ := strings.Cut(text, label+"[")
	if inside, _, _ := plantext.Enclosed("[" + rest); inside != "" {
		return plantext.Split(inside, ", ")
	}
	return nil
}

// conjuncts returns the operands of a printed condition's ANDs.
func conjuncts(text string) (all []string) {
	inside, rest, ok := plantext.Enclosed(text)
	parts := plantext.Split(inside, " AND ")
	if !ok || rest != "" || len(parts) == 1 || len(text) > maxPrintedBytes || len(plantext.Split(inside, " = ")) > 1 {
		return []string{text}
	}
	for _, part := range parts {
		all = append(all, conjuncts(part)...)
	}
	return all
}

func (r reader) read(text string) (*expr.Expr, error) {
	if len(text) > maxPrintedBytes || strings.Contains(text, " more fields") {
		return nil, errUnreadable
	}
	if column, ok := r.column(text); ok {
		return column, nil
	}
	if operand, ok := strings.CutPrefix(text, "NOT "); ok {
		return r.call(expr.Not, []string{operand}, true)
	}
	if inside, rest, ok := plantext.Enclosed(text); ok && rest == "" {
		return r.infix(inside)
	}
	if parts := plantext.Split(text, " IN "); len(parts) == 2 {
		if list, rest, ok := plantext.Enclosed(parts[1]); ok && rest == "" {
			return r.in(parts[0], list, ",")
		}
	}
	if parts := plantext.Split(text, " INSET "); len(parts) == 2 {
		return r.in(parts[0], parts[1], ", ")
	}
	name, _, _ := strings.Cut(text, "(")
	if inside, rest, ok := plantext.Enclosed(text[len(name):]); ok && rest == "" {
		return r.function(strings.ToLower(name), inside)
	}
	if parts := plantext.Split(text, "."); len(parts) > 1 {
		field := parts[len(parts)-1]
		if whole, err := r.read(text[:len(text)-len(field)-1]); err == nil {
			return expr.Member(whole, field)
		}
	}
	return nil, errUnreadable
}

// in reads a test against a list. A string may hold the separator, so only a list with one of those
// is certain: it has two items, as a list of one is printed as an equality.
func (r reader) in(value, list, separator string) (*expr.Expr, error) {
	e, err := r.call(expr.In, append([]string{value}, plantext.Split(list, separator)...), true)
	isString := func(item *expr.Expr) bool { return item.Op == expr.OpLiteral && item.Type.Kind == types.String }
	if err == nil && strings.Count(list, separator) > 1 && slices.ContainsFunc(e.Args[1:], isString) {
		return nil, errUnreadable
	}
	return e, err
}

// infix reads operands around the first operator, since a string after it may hold another.
func (r reader) infix(text string) (*expr.Expr, error) {
	var operator string
	operands := []string{text}
	for _, candidate := range infixOperators() {
		if parts := plantext.Split(text, " "+candidate+" "); len(parts[0]) < len(operands[0]) {
			operator = candidate
			operands = parts
		}
	}
	if operator == "" {
		return nil, errUnreadable
	}
	if operator != "AND" && operator != "OR" {
		operands = []string{operands[0], text[len(operands[0])+len(operator)+2:]}
	}
	return r.call(strings.ToLower(operator), operands, true)
}

func (r reader) function(name, inside string) (*expr.Expr, error) {
	switch name {
	case "knownfloatingpointnormalized", "normalizenanandzero", "knownnotnull", "promote_precision", "normalized":
		return r.read(inside)
	case "cast", "ansi_cast", "try_cast":
		parts := plantext.Split(inside, " as ")
		value, err := r.read(parts[0])
		if err != nil || len(parts) != 2 {
			return nil, errUnreadable
		}
		t, err := syntax.ParseType(parts[1])
		if err != nil {
			return nil, err
		}
		return expr.Cast(value, t, expr.TryCast) // The job either got past it, or had ANSI off.
	}
	if f := r.functions.Scalar(name); f == nil || f.Volatile {
		return nil, errUnreadable
	}
	args := slices.DeleteFunc(plantext.Split(inside, ", "), func(arg string) bool {
		return arg == "None" && strings.HasSuffix(name, "trim")
	})
	alike := slices.Contains([]string{expr.Coalesce, "contains", "startswith", "endswith", "concat"}, name)
	return r.call(name, args, alike)
}

// call reads the arguments of a function. If they are alike, those that are literals have the type of the others.
func (r reader) call(name string, texts []string, alike bool) (_ *expr.Expr, err error) {
	args := make([]*expr.Expr, len(texts))
	known := types.Type{}
	for i, text := range texts {
		if _, isColumn := r.column(text); isColumn || r.columns.MatchString(text) {
			args[i], err = r.read(text)
			if err != nil {
				return nil, err
			}
			known = args[i].Type
		}
	}
	if known.Kind == types.Null {
		return nil, errUnreadable
	}
	for i, text := range texts {
		number, notNumber := strconv.ParseInt(text, 10, 32)
		switch {
		case args[i] != nil:
		case alike:
			args[i], err = r.literal(text, known)
		case notNumber == nil && fmt.Sprint(number) == text:
			args[i] = expr.Literal(types.Of(types.Int), types.Value{Int: number})
		case strings.HasPrefix(text, "Some(") || text == "true" || text == "false":
			// Spark prints its own state among the arguments.
			err = errUnreadable
		default:
			args[i] = expr.Literal(types.Of(types.String), types.Value{Str: text})
		}
		if err != nil {
			return nil, err
		}
	}
	return expr.Builder{Functions: r.functions}.Call(name, args...)
}

func (r reader) literal(text string, t types.Type) (*expr.Expr, error) {
	if t.Kind == types.Binary {
		return nil, errUnreadable
	}
	cast, err := expr.Cast(expr.Literal(types.Of(types.String), types.Value{Str: text}), t, expr.ExplicitCast)
	if err != nil {
		return nil, err
	}
	if t.Kind == types.Decimal { // Its own scale may be finer.
		return expr.NumberLiteral(text + "BD")
	}
	value, err := expr.Constant(cast, r.env)
	return expr.Literal(t, value), err
}
