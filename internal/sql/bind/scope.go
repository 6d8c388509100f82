package bind

import (
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// A clause is a place that cannot hold an aggregate function, and the error condition for one that is there.
type clause struct {
	name      string
	condition sqlerr.Condition
}

var (
	whereClause   = clause{"WHERE; use HAVING", sqlerr.InvalidWhereCondition}
	groupByClause = clause{"GROUP BY", sqlerr.GroupByAggregate}
	valuesClause  = clause{"VALUES", sqlerr.InvalidInlineTableCannotEvaluateExpressionInInlineTable}
)

func otherClause(name string) clause { return clause{name, sqlerr.UnsupportedExprForOperator} }

// A resolver returns what a name stands for, or nil if it does not know the name.
type resolver func(*syntax.Column) (*expr.Expr, error)

// A scope binds the expressions of one clause.
type scope struct {
	*binder
	around           frame
	input            *relation
	prefer, fallback resolver     // asked before and after the input; either may be nil
	alsoKnown        *relation    // more columns to suggest, or nil
	shown            *relation    // what a star and a column's index refer to
	group            *grouping    // takes the aggregate calls; nil refuses them
	windows          *windowing   // takes the window calls; nil refuses them
	selection        *selection   // takes a call of `window`; nil refuses it
	variables        []*expr.Expr // the parameters of the lambdas around, outermost first
	sealed           int          // how many of them are around the aggregate or window call being bound
	clause           clause
	bound            map[syntax.Expr]*expr.Expr // if not nil, records each part
	mentioned        expr.ColumnSet             // if not nil, records the columns that any part reads
}

func (b *binder) scope(input *relation, in clause) *scope {
	return &scope{binder: b, around: b.current, input: input, shown: input, clause: in}
}

// bind binds a whole expression.
func (s *scope) bind(node syntax.Expr) (*expr.Expr, error) {
	e, err := s.part(node)
	if err != nil {
		return nil, err
	}
	e, err = s.finish(e)
	return e, sqlerr.Locate(err, node.Where())
}

// finish readies an expression to stand in the plan.
func (b *binder) finish(e *expr.Expr) (*expr.Expr, error) {
	if err := b.grow(b.sizeOf(e)); err != nil {
		return nil, err
	}
	return b.pinZone(e), nil
}

// bindNamed binds a whole expression as a column with Spark's default name. A bare column stays itself.
func (s *scope) bindNamed(node syntax.Expr) (expr.Named, error) {
	s.bound = map[syntax.Expr]*expr.Expr{}
	e, err := s.bind(node)
	if err != nil {
		return expr.Named{}, err
	}
	if _, ok := node.(*syntax.Column); ok && e.Op == expr.OpColumn {
		return expr.Named{ID: e.Column, Name: e.Name, Expr: e}, nil
	}
	return s.define(s.defaultName(node), e), nil
}

// part binds an expression within another.
func (s *scope) part(node syntax.Expr) (*expr.Expr, error) {
	defer s.leave()
	if err := s.enter(); err != nil {
		return nil, sqlerr.Locate(err, node.Where())
	}
	e, err := s.dispatch(node)
	if err != nil {
		return nil, sqlerr.Locate(err, node.Where())
	}
	if err := s.checkRoom(s.sizeOf(e)); err != nil {
		return nil, sqlerr.Locate(err, node.Where())
	}
	e = s.pinZone(e)
	if e.Span.IsZero() {
		e.Span = node.Where()
	}
	if s.bound != nil {
		s.bound[node] = e
	}
	if s.mentioned != nil {
		s.mentioned.AddReads(e)
	}
	return e, nil
}

func (s *scope) dispatch(node syntax.Expr) (*expr.Expr, error) {
	switch n := node.(type) {
	case *syntax.Literal:
		return expr.Literal(n.Type, n.Value), nil
	case *syntax.ColumnAt:
		c, err := s.shown.at(n.Index)
		return expr.Ref(c.Column), err
	case *syntax.Number:
		return expr.NumberLiteral(n.Text)
	case *syntax.TypedLiteral:
		return expr.ParseLiteral(n.Type, n.Text, s.Env)
	case *syntax.Parameter:
		return s.parameter(n)
	case *syntax.Column:
		return s.column(n)
	case *syntax.Call:
		return s.call(n)
	case *syntax.Cast:
		return s.cast(n)
	case *syntax.Case:
		return s.caseWhen(n)
	case *syntax.LikeMany:
		return s.likeMany(n)
	case *syntax.Subscript:
		return s.subscript(n)
	case *syntax.Field:
		return s.field(n)
	case *syntax.Alias:
		return s.part(n.Expr)
	case *syntax.UpdateField:
		return s.updateField(n)
	case *syntax.Lambda:
		return nil, sqlerr.InvalidLambdaFunctionCallNonHigherOrderFunction.New(
			"a lambda can only be the argument of a function such as transform")
	case *syntax.Subquery:
		return s.scalarSubquery(n)
	case *syntax.Exists:
		return s.exists(n)
	case *syntax.InQuery:
		return s.inSubquery(n)
	case *syntax.NamedArgument:
		return nil, sqlerr.NamedParametersNotSupported.New(
			"this function takes no arguments by name; leave out `%s =>`", n.Name)
	case *syntax.Star:
		return nil, sqlerr.InvalidUsageOfStarOrRegex.New("* can only be an item of a select list or a function's argument")
	}
	return nil, sqlerr.Unsupported("%s", construct(node))
}

func (s *scope) parameter(n *syntax.Parameter) (*expr.Expr, error) {
	switch {
	case n.Name == "" && n.Index < len(s.Positional):
		return new(*s.Positional[n.Index]), nil // A copy, since it gets a span.
	case n.Name == "":
		return nil, sqlerr.UnboundSQLParameter.New("parameter %d has no value: %d were given", n.Index+1, len(s.Positional))
	case s.Named[n.Name] == nil:
		return nil, sqlerr.UnboundSQLParameter.New("the parameter `%s` has no value%s",
			n.Name, sqlerr.DidYouMean(n.Name, slices.Sorted(maps.Keys(s.Named))))
	}
	return new(*s.Named[n.Name]), nil
}

// refTo turns the result of find into that of a resolver.
func refTo(c *column, err error) (*expr.Expr, error) {
	if c == nil {
		return nil, err
	}
	return members(expr.Ref(c.Column), c.path)
}

func (s *scope) inputColumn(ref *syntax.Column) (*expr.Expr, error) { return refTo(s.input.find(ref)) }

// derivesFrom reports whether the tagged relation with the id is under any that the scope can read.
func (s *scope) derivesFrom(id int64) bool {
	return s.input.derivesFrom(id) || s.alsoKnown != nil && s.alsoKnown.derivesFrom(id)
}

func (s *scope) column(ref *syntax.Column) (*expr.Expr, error) {
	e, err := firstOf(ref, s.variable, s.prefer, s.inputColumn, s.fallback, s.timeWindowColumn, s.outerColumn)
	if e != nil || err != nil {
		return e, err
	}
	if needsNoParentheses(ref) {
		return s.call(&syntax.Call{Origin: ref.Origin, Name: strings.ToLower(ref.Name[0])})
	}
	if len(ref.Name) == 1 && strings.EqualFold(ref.Name[0], hiveGroupingID) && s.group != nil {
		return s.groupingCall(&syntax.Call{Origin: ref.Origin, Name: groupingIDFunction})
	}
	if ref.PlanID != nil && !s.derivesFrom(*ref.PlanID) {
		return nil, foreignColumn(quoted(ref.Name))
	}
	known := slices.Concat(s.input.visible, s.input.hidden)
	if s.alsoKnown != nil {
		known = slices.Concat(s.alsoKnown.visible, known)
	}
	return nil, unresolved(ref, unique(known))
}

// needsNoParentheses reports whether a name that is no column is the call of a function.
func needsNoParentheses(ref *syntax.Column) bool {
	switch strings.ToLower(ref.Name[0]) {
	case "current_date", "current_timestamp", "current_time", "current_user", "session_user", "user":
		return len(ref.Name) == 1
	}
	return false
}

func firstOf(ref *syntax.Column, resolvers ...resolver) (*expr.Expr, error) {
	for _, resolve := range resolvers {
		if resolve == nil {
			continue
		}
		if e, err := resolve(ref); e != nil || err != nil {
			return e, err
		}
	}
	return nil, nil
}

func (s *scope) cast(n *syntax.Cast) (*expr.Expr, error) {
	e, err := s.part(n.Value)
	if err != nil {
		return nil, err
	}
	mode := expr.ExplicitCast
	if n.Try {
		mode = expr.TryCast
	}
	cast, err := s.Dialect.Cast(e, n.Type, mode)
	if err == nil && cast != e {
		cast.Span = n.Span
	}
	return cast, err
}

func (s *scope) caseWhen(n *syntax.Case) (*expr.Expr, error) {
	var nodes []syntax.Expr
	for _, branch := range n.Branches {
		nodes = append(nodes, branch.When, branch.Then)
	}
	if n.Else != nil {
		nodes = append(nodes, n.Else)
	}
	var operand *expr.Expr
	var err error
	if n.Operand != nil {
		if operand, err = s.part(n.Operand); err != nil {
			return nil, err
		}
	}
	args, err := s.parts(nodes)
	if err != nil {
		return nil, err
	}
	if operand != nil { // CASE x WHEN y means CASE WHEN x = y.
		for i, branch := range n.Branches {
			if args[2*i], err = s.apply(branch.When.Where(), expr.Equal, operand, args[2*i]); err != nil {
				return nil, err
			}
		}
	}
	return s.apply(n.Span, expr.Case, args...)
}

func (s *scope) parts(nodes []syntax.Expr) ([]*expr.Expr, error) {
	all := make([]*expr.Expr, len(nodes))
	for i, node := range nodes {
		var err error
		if all[i], err = s.part(node); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *scope) likeMany(n *syntax.LikeMany) (*expr.Expr, error) {
	value, err := s.part(n.Value)
	if err != nil {
		return nil, err
	}
	tests, err := s.parts(n.Patterns)
	if err != nil {
		return nil, err
	}
	for i, pattern := range tests {
		if tests[i], err = s.apply(n.Span, n.Function, value, pattern); err != nil {
			return nil, err
		}
		if !n.Negated {
			continue
		}
		if tests[i], err = s.apply(n.Span, expr.Not, tests[i]); err != nil {
			return nil, err
		}
	}
	switch {
	case len(tests) == 1:
		return tests[0], nil
	case n.All:
		return s.apply(n.Span, expr.And, tests...)
	}
	return s.apply(n.Span, expr.Or, tests...)
}
