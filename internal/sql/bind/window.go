package bind

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/expr/fn"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// withWindows binds a relation in which the windows of a WINDOW clause have names.
func (b *binder) withWindows(n *syntax.WithWindows, f frame) (*relation, error) {
	outer := b.namedWindows
	defer func() { b.namedWindows = outer }()
	b.namedWindows = map[string]*syntax.Window{}
	maps.Copy(b.namedWindows, outer)
	for _, name := range slices.Sorted(maps.Keys(n.Windows)) {
		window := n.Windows[name]
		if other := window.Name; other != "" {
			window = n.Windows[strings.ToLower(other)]
			if window == nil || window.Name != "" {
				return nil, sqlerr.InvalidSQLSyntaxUnresolvedWindowReference.New(
					"`%s` is not spelled out in this WINDOW clause", other).At(n.Windows[name].Span)
			}
		}
		b.namedWindows[name] = window
	}
	return b.relation(n.Input, f)
}

// windowOf returns the parts of a call's window, or nil if it has a name that is not defined.
func (b *binder) windowOf(n *syntax.Call) *syntax.Window {
	if n.Over.Name == "" {
		return n.Over
	}
	return b.namedWindows[strings.ToLower(n.Over.Name)]
}

// windowCall binds a call with OVER, as a column that the select list's windows will define.
func (s *scope) windowCall(n *syntax.Call) (*expr.Expr, error) {
	window := s.windowOf(n)
	if window == nil {
		return nil, sqlerr.MissingWindowSpecification.New("no WINDOW clause defines `%s`%s",
			n.Over.Name, sqlerr.DidYouMean(n.Over.Name, slices.Sorted(maps.Keys(s.namedWindows)))).At(n.Over.Span)
	}
	if s.windows == nil {
		return nil, sqlerr.UnsupportedExprForOperator.New(
			"a window function can stand only in a select list, outside any aggregate function; " +
				"give it an alias there, and read that from a subquery")
	}
	inner := s.withinWindow()
	call, err := inner.windowFunction(n)
	if err != nil {
		return nil, err
	}
	spec, err := inner.windowKeys(window)
	if err != nil {
		return nil, err
	}
	if analytic.IsFunction(call.Function) && len(spec.Order) == 0 {
		return nil, sqlerr.WindowFunctionFrameNotOrdered.New("`%s` needs a window with ORDER BY", n.Name)
	}
	if takesWholePartition(n) && (len(spec.Order) > 0 || window.Frame != nil) {
		return nil, sqlerr.InvalidWindowSpecForAggregationFunc.New(
			"the window of this `%s` can have neither ORDER BY nor a frame", n.Name)
	}
	if call.Frame, err = inner.windowFrame(call, window.Frame, spec.Order); err != nil {
		return nil, sqlerr.Locate(err, window.Span)
	}
	call.Result.ID = s.IDs.Next()
	call.Result.Name = n.Name
	call.Span = n.Span
	spec.Calls = []analytic.Call{call}
	return s.windows.add(spec), nil
}

func takesWholePartition(n *syntax.Call) bool {
	return n.Name == "median" || n.WithinGroup != nil && n.Name != "mode"
}

// withinWindow returns the scope of a window call's arguments and keys, which cannot read an alias of the select list.
func (s *scope) withinWindow() *scope {
	inner := *s
	if inner.bound == nil {
		inner.bound = map[syntax.Expr]*expr.Expr{}
	}
	inner.fallback = func(ref *syntax.Column) (*expr.Expr, error) {
		if e, err := firstOf(ref, s.fallback); e == nil {
			return nil, err
		}
		return nil, sqlerr.UnsupportedFeatureLateralColumnAliasInWindow.New(
			"a window function cannot read the alias %s; repeat its expression", quoted(ref.Name))
	}
	return &inner
}

func (s *scope) windowFunction(n *syntax.Call) (call analytic.Call, err error) {
	kind := s.Functions.KindOf(n.Name)
	switch {
	case kind == fn.Aggregate && n.Distinct:
		return call, sqlerr.DistinctWindowFunctionUnsupported.New(
			"a window function cannot have DISTINCT; size(collect_set(x) OVER ...) counts distinct values")
	case kind == fn.Aggregate && n.Filter != nil:
		return call, sqlerr.Unsupported(
			"FILTER on a window function, as in Spark; put the condition in a CASE around the argument")
	case kind == fn.Aggregate:
		call.Call, err = s.resolveAggregate(n)
		return call, err
	case kind == fn.Unknown:
		return call, s.unknownFunction(n.Name)
	case kind == fn.Scalar:
		return call, sqlerr.UnsupportedExprForWindow.New(
			"`%s` is neither a window function nor an aggregate function, so it takes no OVER", n.Name)
	case n.Distinct || n.Filter != nil || n.WithinGroup != nil || n.IgnoreNulls && !analytic.ReadsRow(n.Name):
		return call, sqlerr.InvalidSQLSyntaxFunctionWithUnsupportedSyntax.New(
			"`%s` takes no DISTINCT, FILTER or WITHIN GROUP, and only lag, lead and nth_value take IGNORE NULLS",
			n.Name)
	}
	args, err := s.arguments(n)
	if err != nil {
		return call, err
	}
	call, err = analytic.Resolve(s.Dialect, n.Name, args, s.Env)
	if err != nil {
		return call, err
	}
	call.IgnoreNulls = n.IgnoreNulls
	return call, s.finishAll(call.Args)
}

func (s *scope) windowKeys(window *syntax.Window) (spec analytic.Spec, err error) {
	for _, node := range window.PartitionBy {
		key, err := s.bind(node)
		if err != nil {
			return spec, err
		}
		if expr.RequireOrder("PARTITION BY", key.Type) != nil {
			return spec, sqlerr.ExpressionTypeIsNotOrderable.New(
				"PARTITION BY cannot compare %s", key.Type.SQL()).At(node.Where())
		}
		spec.Partition = append(spec.Partition, key)
	}
	spec.Order, err = s.sortKeys(window.OrderBy)
	return spec, err
}

func (s *scope) sortKeys(nodes []syntax.SortKey) (keys []expr.SortKey, err error) {
	for _, node := range nodes {
		key, err := s.bind(node.Expr)
		if err != nil {
			return nil, sqlerr.Locate(err, node.Expr.Where())
		}
		if err := expr.RequireOrder("ORDER BY", key.Type); err != nil {
			return nil, sqlerr.Locate(err, node.Expr.Where())
		}
		keys = append(keys, expr.SortKey{Expr: key, Descending: node.Descending, NullsFirst: node.NullsFirst})
	}
	return keys, nil
}

// windowFrame returns the frame that was written, or else the function's own or the default.
func (s *scope) windowFrame(call analytic.Call, n *syntax.Frame, order []expr.SortKey) (analytic.Frame, error) {
	switch {
	case n == nil && !call.ReadsFrame():
		return call.Frame, nil
	case n == nil && len(order) == 0:
		return analytic.WholePartition(), nil
	case n == nil:
		return analytic.UpToCurrent(false), nil
	}
	start, startErr := s.frameBound(n.Start, syntax.Preceding)
	end, endErr := s.frameBound(n.End, syntax.Following)
	if err := cmp.Or(startErr, endErr); err != nil {
		return call.Frame, err
	}
	frame, err := analytic.ResolveFrame(analytic.Frame{Rows: n.Rows, Start: start, End: end, Dialect: s.Dialect}, order,
		s.Env)
	if err == nil && !call.ReadsFrame() && frame.String() != call.Frame.String() {
		err = sqlerr.WindowFrameNotAllowed.New("`%s` has a frame of its own; remove this one", call.Function)
	}
	return frame, err
}

// frameBound binds one end of a frame, which can be unbounded only on its own side.
func (s *scope) frameBound(n syntax.Bound, side syntax.BoundKind) (analytic.Bound, error) {
	switch {
	case n.Kind == syntax.CurrentRow:
		return analytic.Bound{}, nil
	case n.Offset == nil && n.Kind != side:
		return analytic.Bound{}, sqlerr.DatatypeMismatchSpecifiedWindowFrameInvalidBound.New(
			"a frame cannot start at UNBOUNDED FOLLOWING or end at UNBOUNDED PRECEDING")
	case n.Offset == nil:
		return analytic.Bound{Unbounded: true}, nil
	}
	offset, err := s.bind(n.Offset)
	if err != nil {
		return analytic.Bound{}, err
	}
	if !offset.IsConstant() {
		return analytic.Bound{}, sqlerr.DatatypeMismatchSpecifiedWindowFrameWithoutFoldable.New(
			"a frame's offset must be a constant").At(n.Offset.Where())
	}
	if n.Kind == syntax.Preceding {
		offset, err = s.apply(n.Offset.Where(), "negative", offset)
	}
	return analytic.Bound{Offset: offset}, err
}
