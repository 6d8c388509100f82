package bind

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/expr/fn"
	"github.com/dovetail/dovetail/internal/expr/fn/datefn"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// builder returns what builds calls in the dialect of the query or view that is being bound.
func (b *binder) builder() expr.Builder {
	return expr.Builder{
		Dialect:       b.Dialect,
		Functions:     b.Functions,
		Database:      b.sessionDatabase,
		NullHasNoSize: b.NullHasNoSize,
	}
}

// apply returns the call of a scalar function that was written at the span.
func (b *binder) apply(span sqlerr.Span, function string, args ...*expr.Expr) (*expr.Expr, error) {
	e, err := b.builder().Call(function, args...)
	if err != nil {
		return nil, sqlerr.Locate(err, span)
	}
	e.Span = span
	return b.pinZone(e), nil
}

func (s *scope) call(n *syntax.Call) (*expr.Expr, error) {
	kind := s.Functions.KindOf(n.Name)
	switch {
	case isGenerator(n.Name):
		return nil, misplacedGenerator(n.Name)
	case n.Over != nil:
		return s.sealing().windowCall(n)
	case n.Name == datefn.TimeWindow:
		return s.timeWindow(n)
	case kind == fn.Scalar:
		return s.scalar(n)
	case n.Name == groupingFunction || n.Name == groupingIDFunction:
		return s.groupingCall(n)
	case kind == fn.Aggregate:
		return s.aggregate(n)
	}
	return nil, s.unknownFunction(n.Name)
}

func (s *scope) scalar(n *syntax.Call) (*expr.Expr, error) {
	if n.Distinct || n.Filter != nil || n.IgnoreNulls || n.WithinGroup != nil {
		return nil, sqlerr.InvalidSQLSyntaxFunctionWithUnsupportedSyntax.New(
			"`%s` is not an aggregate function, so it takes no DISTINCT, FILTER, WITHIN GROUP or IGNORE NULLS", n.Name)
	}
	if n.Name == "struct" {
		return s.makeStruct(n)
	}
	f := s.Functions.Scalar(n.Name)
	args, err := s.arguments(n)
	switch {
	case err != nil:
		return nil, err
	case f.Schema != nil:
		return s.withSchema(n, args)
	case f.LacksSeed(len(args)):
		return s.applyUnseeded(n, n.Name, args...)
	case f.Volatile && !f.OrderFree && len(args) == 0:
		return s.rowCounter(n)
	case n.Name == expr.In && len(args) == 1:
		return s.inNothing(args[0])
	case n.Name == "-" && len(args) == 1:
		return s.apply(n.Span, "negative", args...)
	case n.Name == "+" && len(args) == 1:
		return s.apply(n.Span, "positive", args...)
	}
	return s.apply(n.Span, n.Name, args...)
}

// inNothing binds IN with an empty list, which only a DataFrame can write. Without ANSI a NULL stays NULL.
func (b *binder) inNothing(value *expr.Expr) (*expr.Expr, error) {
	no := expr.Literal(types.Of(types.Boolean), types.BoolValue(false))
	if b.Dialect == expr.ANSI {
		return no, nil
	}
	return nullWith(value, no)
}

func (b *binder) unknownFunction(name string) error {
	if b.Functions.KindOf(name) == fn.Window {
		return sqlerr.WindowFunctionWithoutOverClause.New("`%s` is a window function, and needs OVER", name)
	}
	if isSparkFunction(name) {
		return sqlerr.Unsupported("the function `%s`", name)
	}
	hint := sqlerr.DidYouMean(name, b.Functions.Names())
	return sqlerr.UnresolvedRoutine.New("no function `%s`%s", name, hint).With("routineName", types.Quote(name))
}

// arguments binds a call's arguments. A star is its columns, unless the call is of an operator.
func (s *scope) arguments(n *syntax.Call) ([]*expr.Expr, error) {
	args := make([]*expr.Expr, 0, len(n.Args))
	for _, node := range n.Args {
		if star, ok := node.(*syntax.Star); ok && !isInfix(n.Name) {
			items, err := s.expand(star, len(args))
			if err != nil {
				return nil, err
			}
			for _, it := range items {
				args = append(args, it.value)
			}
			continue
		}
		arg, err := s.argument(n, args, node)
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	return args, nil
}

func isStar(node syntax.Expr) bool {
	_, ok := node.(*syntax.Star)
	return ok
}

// countsRows reports whether the call is count(*).
func countsRows(n *syntax.Call) bool {
	if n.Name != "count" || len(n.Args) != 1 || n.Distinct {
		return false
	}
	star, ok := n.Args[0].(*syntax.Star)
	return ok && star.Qualifier == nil && star.Except == nil
}

func (s *scope) aggregate(n *syntax.Call) (*expr.Expr, error) {
	if e, err := s.outerAggregate(n); e != nil || err != nil {
		return e, err
	}
	if s.group == nil {
		return nil, s.clause.condition.New("the aggregate function `%s` cannot stand in %s", n.Name, s.clause.name)
	}
	inner := s.withinAggregate()
	resolved, err := inner.resolveAggregate(n)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(resolved.Args, (*expr.Expr).IsVolatile) {
		return nil, sqlerr.AggregateFunctionWithNondeterministicExpression.New(
			"the argument of `%s` cannot call a function such as rand; compute it in a subquery first", n.Name)
	}
	resolved.Result.ID = s.IDs.Next()
	resolved.Result.Name = inner.defaultName(n)
	return s.group.addCall(resolved), nil
}

// resolveAggregate binds the call of an aggregate function, whose arguments are in this scope.
func (s *scope) resolveAggregate(n *syntax.Call) (c aggregate.Call, err error) {
	args, err := s.aggregateArguments(n)
	if err != nil {
		return c, err
	}
	order, err := s.sortKeys(n.WithinGroup)
	if err != nil {
		return c, err
	}
	use := aggregate.Use{
		Dialect:     s.Dialect,
		Name:        n.Name,
		Args:        args,
		Distinct:    n.Distinct,
		WithinGroup: order,
		Env:         s.Env,
	}
	if c, err = use.Resolve(s.Functions.Aggregate(n.Name)); err != nil {
		return c, err
	}
	if n.Filter != nil {
		filter := *s
		filter.clause = clause{"FILTER", sqlerr.InvalidAggregateFilterContainsAggregate}
		if c.Filter, err = filter.bind(n.Filter); err != nil {
			return c, err
		}
		if err := requireBoolean(c.Filter, n.Filter, sqlerr.InvalidAggregateFilterNotBoolean); err != nil {
			return c, err
		}
	}
	c.Span = n.Span
	return c, s.finishAll(c.Args)
}

// finishAll finishes each of a call's arguments, in place.
func (s *scope) finishAll(args []*expr.Expr) (err error) {
	for i, arg := range args {
		if args[i], err = s.finish(arg); err != nil {
			return err
		}
	}
	return nil
}

// withinAggregate returns the scope of an aggregate call's arguments, which read the input alone.
func (s *scope) withinAggregate() *scope {
	inner := s.scope(s.input, clause{"another; aggregate in a subquery first", sqlerr.NestedAggregateFunction})
	inner.variables = s.variables
	inner.sealed = len(s.variables)
	inner.selection = s.selection
	inner.mentioned = s.mentioned
	inner.around = s.around
	inner.bound = s.bound
	if s.bound == nil {
		inner.bound = map[syntax.Expr]*expr.Expr{}
	}
	inner.fallback = func(ref *syntax.Column) (*expr.Expr, error) {
		if e, err := firstOf(ref, s.prefer, s.fallback); e == nil {
			return nil, err
		}
		return nil, sqlerr.UnsupportedFeatureLateralColumnAliasInAggregateFunc.New(
			"an aggregate function cannot read the alias %s; repeat its expression", quoted(ref.Name))
	}
	return inner
}

func (s *scope) aggregateArguments(n *syntax.Call) ([]*expr.Expr, error) {
	f := s.Functions.Aggregate(n.Name)
	switch {
	case n.IgnoreNulls && (f == nil || !f.TakesIgnoreNulls):
		return nil, sqlerr.InvalidSQLSyntaxFunctionWithUnsupportedSyntax.New("`%s` takes no IGNORE NULLS", n.Name)
	case countsRows(n):
		return nil, nil
	}
	if n.Name == "count" && len(n.Args) == 1 {
		if star, ok := n.Args[0].(*syntax.Star); ok && star.Qualifier != nil {
			return nil, sqlerr.InvalidUsageOfStarOrRegex.New(
				"write count(*) to count rows, or name the columns that must not be NULL")
		}
	}
	args, err := s.arguments(n)
	switch {
	case err != nil:
		return nil, err
	case len(args) == 0 && n.Name != "mode":
		return nil, sqlerr.WrongNumArgsWithoutSuggestion.New("`%s` needs an argument", n.Name)
	case n.IgnoreNulls:
		args = append(args[:1], expr.Literal(types.Of(types.Boolean), types.BoolValue(true)))
	}
	return args, nil
}
