package bind

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/sql/unnest"
	"github.com/dovetail/dovetail/internal/value/types"
)

// An enclosure is the clause around a subquery, and the values that the subquery has taken from it.
type enclosure struct {
	scope        *scope
	values       []*expr.Expr
	placeholders []*expr.Expr
	reads        []outerRead
}

// An outerRead is one place where a subquery takes a value.
type outerRead struct {
	name     string
	position int // in the text
}

// take returns what stands within the subquery for a value of the clause.
func (o *enclosure) take(value *expr.Expr, by syntax.Node) *expr.Expr {
	o.reads = append(o.reads, outerRead{name: value.Name, position: by.Where().Start})
	at := slices.IndexFunc(o.values, value.Equal)
	if at < 0 {
		at = len(o.values)
		o.values = append(o.values, value)
		o.placeholders = append(o.placeholders, o.scope.subqueries.Placeholder(value))
	}
	return new(*o.placeholders[at])
}

// subquery returns the subquery that has taken the values.
func (o *enclosure) subquery(kind unnest.Kind, node plan.Node) *unnest.Subquery {
	q := &unnest.Subquery{Kind: kind, Plan: node, Outer: o.placeholders}
	// A select list is bound after WHERE, and Spark names it first.
	slices.SortStableFunc(o.reads, func(a, b outerRead) int { return a.position - b.position })
	for _, read := range o.reads {
		q.OuterNames = append(q.OuterNames, read.name)
	}
	return q
}

// outerColumn resolves a name in the clause around the subquery, if there is one.
func (s *scope) outerColumn(ref *syntax.Column) (*expr.Expr, error) {
	o := s.around.outer
	if o == nil {
		return nil, nil
	}
	e, err := firstOf(ref, o.scope.prefer, o.scope.inputColumn, o.scope.outerColumn)
	if e == nil || err != nil {
		return nil, err
	}
	return o.take(e, ref), nil
}

// outerAggregate returns an aggregate call whose arguments all come from the clause around the
// subquery, which is then the one to compute it. For any other it returns nil.
func (s *scope) outerAggregate(n *syntax.Call) (*expr.Expr, error) {
	o := s.around.outer
	if o == nil || o.scope.group == nil {
		return nil, nil
	}
	trial := &enclosure{scope: o.scope}
	inner := s.withinAggregate()
	inner.around.outer = trial
	args, err := inner.aggregateArguments(n)
	order, _ := inner.sortKeys(n.WithinGroup) // The real binding reports its error.
	for _, key := range order {
		args = append(args, key.Expr)
	}
	if err != nil || len(trial.values) == 0 || slices.ContainsFunc(args, (*expr.Expr).ReadsColumns) {
		return nil, err
	}
	e, err := o.scope.aggregate(n)
	if err != nil {
		return nil, err
	}
	return o.take(e, n), nil
}

// within binds a query that can read the scope's columns.
func (s *scope) within(query syntax.Relation, hints []*joinHint) (*relation, *enclosure, error) {
	if len(s.variables) > 0 {
		return nil, nil, sqlerr.UnsupportedSubqueryExpressionCategoryHigherOrderFunction.New(
			"a lambda cannot hold a subquery; join its result first")
	}
	o := &enclosure{scope: s}
	traces := s.traces
	r, err := s.relation(query, frame{ctes: s.around.ctes, outer: o, hints: hints})
	s.traces = traces
	return r, o, err
}

func (s *scope) scalarSubquery(n *syntax.Subquery) (*expr.Expr, error) {
	r, o, err := s.within(n.Query, nil)
	if err != nil {
		return nil, err
	}
	if len(r.visible) != 1 {
		return nil, sqlerr.InvalidSubqueryExpressionScalarSubqueryReturnMoreThanOneOutputColumn.New(
			"a subquery that is used as a value must have one column, not %d", len(r.visible))
	}
	return s.subqueries.Add(o.subquery(unnest.Scalar, s.visibleOnly(r)), o.values), nil
}

// visibleOnly returns a node with just the visible columns.
func (b *binder) visibleOnly(r *relation) plan.Node { return b.exactly(r, r.visibleTypes()) }

func (s *scope) exists(n *syntax.Exists) (*expr.Expr, error) {
	r, o, err := s.within(n.Query, nil)
	if err != nil {
		return nil, err
	}
	return s.subqueries.Add(o.subquery(unnest.Exists, r.node), o.values), nil
}

// comparedIn returns the values on the left of IN.
func comparedIn(n *syntax.InQuery) []syntax.Expr {
	if tuple, ok := n.Value.(*syntax.Call); ok && tuple.Name == "struct" {
		return tuple.Args
	}
	return []syntax.Expr{n.Value}
}

func (s *scope) inSubquery(n *syntax.InQuery) (*expr.Expr, error) {
	values, err := s.parts(comparedIn(n))
	if err != nil {
		return nil, err
	}
	r, o, err := s.within(n.Query, nil)
	if err != nil {
		return nil, err
	}
	if len(values) != len(r.visible) {
		return nil, sqlerr.DatatypeMismatchInSubqueryLengthMismatch.New(
			"IN has %d values on its left, and its subquery %d columns", len(values), len(r.visible))
	}
	q := o.subquery(unnest.In, r.node)
	for i, c := range r.visible {
		common, ok := s.Dialect.CommonType(values[i].Type.NamedAs(c.Type), c.Type)
		if !ok || common.HoldsMap() {
			return nil, sqlerr.DatatypeMismatchInSubqueryDataTypeMismatch.New(
				"IN cannot compare %s with `%s`, which is %s", values[i].Type.SQL(), c.Name, c.Type.SQL())
		}
		values[i] = s.pinZone(s.Dialect.Coerce(values[i], common))
		q.Compared = append(q.Compared, s.pinZone(s.Dialect.Coerce(expr.Ref(c.Column), common)))
	}
	if len(values) == 1 && len(o.values) == 0 && s.isConstantNull(values[0]) {
		return s.nullIn(n.Span, o.subquery(unnest.Exists, r.node))
	}
	return s.subqueries.Add(q, slices.Concat(o.values, values)), nil
}

func (b *binder) isConstantNull(e *expr.Expr) bool {
	if !e.IsConstant() {
		return false
	}
	value, err := expr.Constant(e, b.Env)
	return err == nil && value.Null
}

// nullIn returns NULL IN a subquery, given the EXISTS of that. It is NULL wherever it stands, unlike another IN.
// With ANSI on it is false if the subquery has no rows.
func (b *binder) nullIn(span sqlerr.Span, exists *unnest.Subquery) (*expr.Expr, error) {
	unknown := expr.Literal(types.Of(types.Boolean), types.Value{Null: true})
	ifEmpty := unknown
	if b.Dialect == expr.ANSI {
		ifEmpty = expr.Literal(unknown.Type, types.BoolValue(false))
	}
	return b.apply(span, expr.Case, b.subqueries.Add(exists, nil), unknown, ifEmpty)
}

// lateralJoin binds a join whose right side can read the columns of its left.
func (b *binder) lateralJoin(n *syntax.Join, f frame) (*relation, error) {
	join := &plan.Join{Type: joinType(n.Type)}
	switch {
	case join.Type != plan.Inner && join.Type != plan.Cross && join.Type != plan.LeftOuter:
		return nil, sqlerr.InvalidLateralJoinType.New("LATERAL needs an inner, cross or left join")
	case n.Using != nil:
		return nil, sqlerr.UnsupportedFeatureLateralJoinUsing.New("a LATERAL join cannot have USING; write ON")
	}
	left, err := b.relation(n.Left, f)
	if err != nil {
		return nil, err
	}
	if r, err := b.lateralGenerator(n, left); r != nil || err != nil {
		return r, err
	}
	right, o, err := b.scope(left, otherClause("FROM")).within(n.Right, f.hints)
	if err != nil {
		return nil, err
	}
	join.Sides = [2]plan.Node{left.node, right.node}
	b.traces = append(b.traces, right.traces...)
	result, err := b.on(join, [2]*relation{left, right}, n.On)
	if err != nil {
		return nil, err
	}
	result.node, err = b.subqueries.Lateral(join, o.placeholders, o.values)
	return result, err
}

// subquery writes Spark's name for a subquery, which lists the outer columns that it reads.
func (w *namer) subquery(name string, e *expr.Expr) {
	w.WriteString(name + "(" + strings.Join(w.subqueries.OuterNames(e), ", ") + ")")
}

func (w *namer) inSubquery(n *syntax.InQuery) {
	values := comparedIn(n)
	if len(values) == 1 {
		w.format("(% IN (", values[0])
	} else {
		w.WriteString("(named_struct(")
		for i, value := range values {
			w.separate(i)
			w.format("'%', %", value, value)
		}
		w.WriteString(") IN (")
	}
	w.subquery("listquery", w.bound[n])
	w.WriteString("))")
}
