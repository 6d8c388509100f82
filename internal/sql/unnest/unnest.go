// Package unnest turns subqueries into joins, so that nothing is run again for each row.
//
// The binder leaves a subquery in an expression as a call whose arguments are the values that it
// takes from the query around it. Within the subquery each of those is a placeholder. There are three
// ways to be rid of the placeholders, and the first that applies is taken:
//
//  1. a subquery of exactly one row is computed beside each outer row (single.go);
//  2. conditions that read them move up into the join's condition (pull.go);
//  3. the subquery is computed once for each distinct set of their values (domain.go).
package unnest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Kind is what a subquery in an expression stands for.
type Kind uint8

// The kinds.
const (
	Scalar Kind = iota
	Exists
	In
)

// A Subquery is a bound query within another.
type Subquery struct {
	Kind Kind
	Plan plan.Node
	// Outer has the placeholder for each of the call's first arguments.
	Outer []*expr.Expr
	// OuterNames has the name of an outer column for each time that the subquery reads one.
	OuterNames []string
	// Compared has, for In, what each further argument is compared with: a column of Plan, perhaps cast.
	Compared []*expr.Expr
}

// Subqueries are those of one query.
type Subqueries struct {
	ids    *expr.IDs
	env    expr.Env
	byName map[string]*Subquery
	err    error

	inlined expr.ColumnSet // the results of subqueries that have become projections of the outer rows
}

// New returns an empty set.
func New(ids *expr.IDs, env expr.Env) *Subqueries {
	return &Subqueries{ids: ids, env: env, byName: map[string]*Subquery{}, inlined: expr.ColumnSet{}}
}

const placeholderPrefix = "outer#"

// IsPlaceholder reports whether Placeholder has made e.
func IsPlaceholder(e *expr.Expr) bool {
	return e.Op == expr.OpCall && strings.HasPrefix(e.Name, placeholderPrefix)
}

// Placeholder returns what stands within a subquery for a value from outside it.
func (s *Subqueries) Placeholder(value *expr.Expr) *expr.Expr {
	name := fmt.Sprint(placeholderPrefix, s.ids.Next())
	return &expr.Expr{Op: expr.OpCall, Name: name, Type: value.Type, Nullable: value.Nullable}
}

// Add returns the expression that stands for a subquery.
func (s *Subqueries) Add(q *Subquery, args []*expr.Expr) *expr.Expr {
	name := fmt.Sprint("subquery#", s.ids.Next())
	e := &expr.Expr{Op: expr.OpCall, Name: name, Type: types.Of(types.Boolean), Args: args}
	switch q.Kind {
	case Scalar:
		e.Type = q.Plan.Output()[0].Type
		e.Nullable = true
	case In:
		operands := slices.Concat(args[len(q.Outer):], q.Compared)
		e.Nullable = slices.ContainsFunc(operands, func(e *expr.Expr) bool { return e.Nullable })
	case Exists: // It is never NULL.
	}
	s.byName[e.Name] = q
	return e
}

// Replace returns the plan with joins in place of its subqueries.
func (s *Subqueries) Replace(root plan.Node) (plan.Node, error) {
	if len(s.byName) == 0 {
		return root, nil
	}
	root = s.replaceAll(root)
	return root, s.err
}

func (s *Subqueries) replaceAll(root plan.Node) plan.Node {
	root = plan.Transform(root, s.narrowOuterJoin)
	root = plan.Transform(root, s.negateAtSource)
	return plan.Transform(root, s.replaceIn)
}

func (s *Subqueries) fail(err error) { s.err = cmp.Or(s.err, err) }

func (s *Subqueries) of(e *expr.Expr) *Subquery {
	if e.Op != expr.OpCall {
		return nil
	}
	return s.byName[e.Name]
}

// isTest reports whether e is an EXISTS or an IN.
func (s *Subqueries) isTest(e *expr.Expr) bool { return s.of(e) != nil && s.of(e).Kind != Scalar }

// OuterNames returns the OuterNames of the outermost subquery in e.
func (s *Subqueries) OuterNames(e *expr.Expr) []string {
	if q := s.of(e); q != nil {
		return q.OuterNames
	}
	return s.OuterNames(e.Args[slices.IndexFunc(e.Args, s.occursIn)])
}

func (s *Subqueries) occursIn(e *expr.Expr) bool {
	return s.of(e) != nil || slices.ContainsFunc(e.Args, s.occursIn)
}

func (s *Subqueries) replaceIn(n plan.Node) plan.Node {
	if s.err != nil || !slices.ContainsFunc(plan.Exprs(n), s.occursIn) {
		return n
	}
	n = plan.MapExprs(n, s.lowerNots)
	var replaced plan.Node
	switch n := n.(type) {
	case *plan.Filter:
		replaced = s.filter(n.Input, expr.Conjuncts(n.Condition))
	case *plan.Join:
		replaced = s.join(n)
	default:
		if len(n.Inputs()) != 1 {
			s.fail(sqlerr.Unsupported("a subquery here"))
			return n
		}
		rows := s.over(n.Inputs()[0])
		replaced = plan.MapExprs(n, rows.values).WithInputs([]plan.Node{rows.node})
	}
	if _, ok := replaced.(*plan.Project); ok {
		return replaced
	}
	return &plan.Project{Input: replaced, Columns: expr.KeepAll(n.Output())}
}

// filter applies the plain conditions first, as Spark does.
func (s *Subqueries) filter(input plan.Node, conditions []*expr.Expr) plan.Node {
	rows := s.over(plan.Where(input, slices.DeleteFunc(slices.Clone(conditions), s.occursIn)...))
	var others []*expr.Expr
	for _, condition := range conditions {
		if s.isTest(condition) {
			rows.test(s.of(condition), condition, plan.LeftSemi, nullMatchesNothing)
		} else if condition.IsCall(expr.Not) && s.isTest(condition.Args[0]) {
			rows.test(s.of(condition.Args[0]), condition.Args[0], plan.LeftAnti, nullMatchesAll)
		} else if s.occursIn(condition) {
			others = append(others, condition)
		}
	}
	for i, condition := range others {
		others[i] = rows.values(condition)
	}
	return plan.Where(rows.node, others...)
}

// Lateral returns the join of each row on the left with the rows that the right has for it.
// The placeholders in outer stand for the values.
func (s *Subqueries) Lateral(join *plan.Join, outer, values []*expr.Expr) (plan.Node, error) {
	rows := s.over(join.Sides[plan.Left])
	c, right := rows.correlate(&Subquery{Plan: join.Sides[plan.Right], Outer: outer}, values)
	if join.Type != plan.LeftOuter || join.Condition == nil {
		present, ok := c.besideEachRow(right)
		if ok && join.Type == plan.LeftOuter {
			return rows.node, s.err
		}
		if ok {
			return plan.Where(rows.node, slices.Concat(expr.Conjuncts(present), expr.Conjuncts(join.Condition))...), s.err
		}
	}
	right, conditions := c.detach(right)
	condition := expr.Conjunction(append(conditions, expr.Conjuncts(join.Condition)...)...)
	return &plan.Join{Type: join.Type, Sides: [2]plan.Node{rows.node, right}, Condition: condition}, s.err
}

// call is expr.Call for arguments whose types are known to fit.
func (s *Subqueries) call(name string, args ...*expr.Expr) *expr.Expr {
	e, err := expr.Call(name, args...)
	if err != nil {
		s.fail(err)
		return args[0]
	}
	return e
}

func (s *Subqueries) define(name string, e *expr.Expr) expr.Named {
	return expr.Named{ID: s.ids.Next(), Name: name, Expr: e}
}

func mapped[T, R any](items []T, f func(T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}
