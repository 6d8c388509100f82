package bind

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/sql/unnest"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A namer writes the name that Spark gives to a column with no alias.
type namer struct {
	strings.Builder
	*scope
}

// defaultName names an expression whose parts the scope has recorded.
func (s *scope) defaultName(node syntax.Expr) string {
	if ref, ok := node.(*syntax.Column); ok && (len(ref.Name) > 1 || unnest.IsPlaceholder(s.bound[ref])) {
		return ref.Name[len(ref.Name)-1]
	}
	if cast, ok := node.(*syntax.Cast); ok {
		if ref, ok := cast.Value.(*syntax.Column); ok && s.bound[ref].Op == expr.OpColumn {
			return s.bound[ref].Name
		} else if ok && unnest.IsPlaceholder(s.bound[ref]) {
			return ref.Name[len(ref.Name)-1]
		} else if ok && ref.Span.IsZero() && len(ref.Name) > 1 { // A DataFrame's name for a field is an alias.
			return ref.Name[len(ref.Name)-1]
		}
		if alias, ok := cast.Value.(*syntax.Alias); ok {
			return alias.Names[0]
		}
	}
	w := &namer{scope: s}
	w.write(node)
	return w.String()
}

// isLateral reports whether a name that was bound to a column is not one of the input's.
func (s *scope) isLateral(ref *syntax.Column) bool {
	c, _ := s.input.find(ref)
	return c == nil
}

// format writes the pattern with each % replaced by the next argument.
func (w *namer) format(pattern string, args ...syntax.Expr) {
	for _, arg := range args {
		before, after, found := strings.Cut(pattern, "%")
		if !found {
			break
		}
		w.WriteString(before)
		w.write(arg)
		pattern = after
	}
	w.WriteString(pattern)
}

func (w *namer) write(node syntax.Expr) {
	switch n := node.(type) {
	case *syntax.Column:
		w.column(n)
	case *syntax.Star:
		w.star(n)
	case *syntax.Alias:
		w.write(n.Expr)
		w.WriteString(" AS " + n.Names[0])
	case *syntax.Field:
		w.write(n.Value)
		w.path(w.bound[n], []string{n.Name})
	case *syntax.UpdateField:
		w.updateField(n)
	case *syntax.Subscript:
		w.subscript(n)
	case *syntax.Cast:
		if n.Type.IsNested() {
			w.write(n.Value)
			return
		}
		if n.Try {
			w.WriteString("TRY_")
		}
		w.format("CAST(% AS "+n.Type.SQL()+")", n.Value)
	case *syntax.Case:
		w.caseWhen(n)
	case *syntax.Subquery:
		w.subquery("scalarsubquery", w.bound[n])
	case *syntax.Exists:
		w.subquery("exists", w.bound[n])
	case *syntax.InQuery:
		w.inSubquery(n)
	case *syntax.LikeMany:
		w.likeMany(n)
	case *syntax.Call:
		w.call(n)
	default:
		w.constant(w.bound[node])
	}
}

func (w *namer) separate(i int) {
	if i > 0 {
		w.WriteString(", ")
	}
}

func (w *namer) list(args []syntax.Expr) {
	for i, arg := range args {
		w.separate(i)
		w.write(arg)
	}
}

func (w *namer) column(ref *syntax.Column) {
	if unnest.IsPlaceholder(w.bound[ref]) && w.outerColumn(ref) {
		return
	}
	last := len(ref.Name) - 1
	e, depth := holder(w.bound[ref], last)
	switch name := ref.Name[last-depth]; {
	case e.Op == expr.OpVariable:
		w.WriteString(variableName)
	case !w.isLateral(ref):
		w.WriteString(name)
	case e.Op == expr.OpColumn:
		w.WriteString("lateralAliasReference(" + ref.Name[last] + ")")
		return
	case needsNoParentheses(ref):
		w.WriteString(bareCallName(strings.ToLower(name)) + "()")
	default:
		w.WriteString(name)
	}
	w.path(w.bound[ref], ref.Name[len(ref.Name)-depth:])
}

// outerColumn writes a column of a query around the subquery, and reports whether the name is one.
func (w *namer) outerColumn(ref *syntax.Column) bool {
	for o := w.around.outer; o != nil; o = o.scope.around.outer {
		c, _ := o.scope.input.find(ref)
		if c == nil {
			continue
		}
		name := c.String()
		if c.ofUnnamedSubquery {
			name = "__auto_generated_subquery_name." + name
		}
		if c.database != "" {
			name = sessionCatalog + "." + c.database + "." + name
		}
		w.WriteString("outer(" + name + ")")
		if len(c.path) > 0 {
			w.WriteString("." + strings.Join(c.path, ".") + " AS " + c.path[len(c.path)-1])
		}
		return true
	}
	return false
}

func (w *namer) constant(e *expr.Expr) {
	value, err := expr.Constant(e, w.Env)
	if err != nil || value.Null {
		w.WriteString("NULL")
		return
	}
	text := string(expr.AppendText(nil, e.Type, value, w.Env))
	switch {
	case e.Type.IsDatetime():
		text = e.Type.SQL() + " '" + text + "'"
	case e.Type.Kind == types.Binary:
		text = fmt.Sprintf("X'%X'", value.Str)
	case e.Type.Kind == types.Decimal:
		text = expr.JavaDecimal(text)
	}
	w.WriteString(text)
}

func (w *namer) caseWhen(n *syntax.Case) {
	w.WriteString("CASE")
	for _, branch := range n.Branches {
		if n.Operand == nil {
			w.format(" WHEN % THEN %", branch.When, branch.Then)
		} else {
			w.format(" WHEN (% = %) THEN %", n.Operand, branch.When, branch.Then)
		}
	}
	if n.Else != nil {
		w.format(" ELSE %", n.Else)
	}
	w.WriteString(" END")
}

func (w *namer) likeMany(n *syntax.LikeMany) {
	not := ""
	quantifier := "any"
	operator := " OR "
	if n.Negated {
		not = "not"
	}
	if n.All {
		quantifier = "all"
		operator = " AND "
	}
	if !slices.ContainsFunc(n.Patterns, func(p syntax.Expr) bool { return !w.bound[p].IsConstant() }) {
		value := "%"
		if n.Function == "ilike" {
			value = "lower(%)"
		}
		w.format(not+"like"+quantifier+"("+value+")", n.Value)
		return
	}
	w.WriteString(strings.Repeat("(", len(n.Patterns)-1))
	for i, pattern := range n.Patterns {
		test := &syntax.Call{Name: n.Function, Args: []syntax.Expr{n.Value, pattern}}
		if n.Negated {
			test = &syntax.Call{Name: expr.Not, Args: []syntax.Expr{test}}
		}
		if i == 0 {
			w.write(test)
		} else {
			w.format(operator+"%)", test)
		}
	}
}

// balanced writes a chain of AND or OR as the balanced tree that Spark makes of it.
func (w *namer) balanced(operator string, args []syntax.Expr) {
	if len(args) == 1 {
		w.write(args[0])
		return
	}
	half := (len(args) + 1) / 2
	w.WriteString("(")
	w.balanced(operator, args[:half])
	w.WriteString(" " + operator + " ")
	w.balanced(operator, args[half:])
	w.WriteString(")")
}

func (w *namer) call(n *syntax.Call) {
	pattern := w.pattern(n)
	f := w.Functions.Scalar(n.Name)
	switch {
	case n.Over != nil:
		w.windowCall(n)
	case n.Name == expr.In:
		w.format("(% IN (", n.Args[0])
		w.list(n.Args[1:])
		w.WriteString("))")
	case slices.ContainsFunc(n.Args, isStar):
		w.function(n)
	case n.Tuple && w.bound[n] != nil:
		w.tuple(n, w.bound[n].Type)
	case f != nil && f.WithLambdas != nil:
		w.higherOrder(n, w.bound[n])
	case pattern != "":
		w.format(pattern, slices.Concat(n.Args, n.Args)...) // A pattern may go round its arguments again.
	case n.Name == expr.And || n.Name == expr.Or:
		w.balanced(strings.ToUpper(n.Name), n.Args)
	case isInfix(n.Name) && len(n.Args) == 2:
		w.infix(n.Name, n.Args[0], n.Args[1])
	default:
		w.function(n)
	}
}

// pattern returns how Spark writes a call that is not name(arguments), with % for each argument in turn, or "".
func (w *namer) pattern(n *syntax.Call) string {
	title := w.Functions.Title(n.Name)
	if title.ByType != nil && len(n.Args) > 0 && w.bound[n.Args[0]] != nil && w.bound[n] != nil {
		if pattern := title.ByType(n.Name, len(n.Args), w.bound[n.Args[0]].Type, w.bound[n]); pattern != "" {
			return pattern
		}
	}
	return title.Pattern(n.Name, len(n.Args))
}

// infix writes an operator. Spark replaces some on dates and times with functions before it names them.
func (w *namer) infix(operator string, left, right syntax.Expr) {
	if w.comparesWithBit(operator, left, right) || w.comparesWithBit(operator, right, left) {
		return
	}
	isCalendar := func(operand syntax.Expr) bool { return w.bound[operand].Type.Kind == types.CalendarInterval }
	isShiftedText := func(text, by syntax.Expr) bool {
		return w.bound[text].Type.Kind == types.String && w.bound[by].Type.Kind == types.DayTimeInterval
	}
	if operator == "+" && (w.bound[right].Type.IsDatetime() || isShiftedText(right, left)) ||
		operator == "*" && (w.bound[right].Type.IsInterval() || isCalendar(right)) {
		left, right = right, left
	}
	l := w.bound[left].Type
	r := w.bound[right].Type
	shifts := (operator == "+" || operator == "-") && l.IsDatetime()
	days := l.Kind == types.Date && r.Equal(types.IntervalOf(types.Day, types.Day))
	switch {
	case shifts && r.IsIntegral() && operator == "+":
		w.format("date_add(%, %)", left, right)
	case shifts && r.IsIntegral():
		w.format("date_sub(%, %)", left, right)
	case shifts && days && operator == "+":
		w.format("date_add(%, extractansiintervaldays(%))", left, right)
	case shifts && days:
		w.format("date_add(%, (- extractansiintervaldays(%)))", left, right)
	case operator == "*" && isCalendar(left):
		w.format("multiply_interval(%, %)", left, right)
	case operator == "/" && isCalendar(left):
		w.format("divide_interval(%, %)", left, right)
	case shifts && r.IsInterval(), isCalendar(right) && !isCalendar(left),
		shifts && operator == "+" && r.Kind == types.Null,
		(operator == "+" || operator == "-") && isShiftedText(left, right):
		w.format("% "+operator+" %", left, right)
	default:
		w.format("(% ", left)
		w.WriteString(operator + " ") // It may be %.
		w.format("%)", right)
	}
}

// comparesWithBit writes the equality of a BOOLEAN and a literal 0 or 1, which ANSI mode refuses, as Spark simplifies
// it.
func (w *namer) comparesWithBit(operator string, flag, number syntax.Expr) bool {
	bit := w.bound[number]
	if operator != expr.Equal && operator != expr.EqualNullSafe || w.bound[flag].Type.Kind != types.Boolean ||
		bit.Op != expr.OpLiteral || !bit.Type.IsNumeric() {
		return false
	}
	value, err := strconv.ParseFloat(string(expr.AppendText(nil, bit.Type, bit.Value, w.Env)), 64)
	pattern := map[float64]string{0: "(NOT %)", 1: "%"}[value]
	if err != nil || pattern == "" {
		return false
	}
	if operator == expr.EqualNullSafe {
		pattern = "((% IS NOT NULL) AND " + pattern + ")"
	}
	w.format(pattern, flag, flag)
	return true
}

func (w *namer) function(n *syntax.Call) {
	if n.WithinGroup != nil || n.Name == "mode" {
		w.orderedAggregate(n)
		return
	}
	title := w.Functions.Title(n.Name)
	name := title.Name(n.Name)
	args := n.Args
	if f := w.Functions.Aggregate(n.Name); f != nil && f.PrintsOneArgument {
		args = args[:1]
	}
	if n.IgnoreNulls && name != "any_value" {
		name = strings.TrimSuffix(name, "_value")
	}
	w.WriteString(name + "(")
	if n.Distinct {
		w.WriteString("DISTINCT ")
	}
	if countsRows(n) {
		w.WriteString("1")
	} else {
		w.list(args)
	}
	w.WriteString(title.Omitted(len(args)) + ")")
	if n.Filter != nil {
		w.format(" FILTER (WHERE %)", n.Filter)
	}
}

// isInfix reports whether a call of the name is written between its operands.
func isInfix(name string) bool {
	switch name {
	case "+", "-", "*", "/", "%", "div", "&", "|", "^", "<<", ">>", ">>>",
		expr.Equal, expr.EqualNullSafe, expr.Less, expr.LessEqual, expr.Greater, expr.GreaterEqual:
		return true
	}
	return false
}

// bareCallName returns the name that Spark prints for a function that was written without parentheses.
func bareCallName(name string) string {
	if name == "user" || name == "session_user" {
		return "current_user"
	}
	return name
}
