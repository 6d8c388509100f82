package unnest

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
)

// outerRows are the rows that subqueries are computed for. Each subquery adds a join to them.
type outerRows struct {
	*Subqueries
	node plan.Node
	// first is the node before any join. It is cheaper to compute again, for a subquery that needs that.
	first plan.Node
	known map[string]*expr.Expr // BETWEEN and its like use one operand twice
}

func (s *Subqueries) over(n plan.Node) *outerRows {
	return &outerRows{Subqueries: s, node: n, first: n, known: map[string]*expr.Expr{}}
}

func (r *outerRows) joinWith(join *plan.Join, right plan.Node, conditions []*expr.Expr) {
	join.Sides = [2]plan.Node{r.node, right}
	join.Condition = expr.Conjunction(conditions...)
	r.node = join
}

// values returns e with a column in place of each subquery.
func (r *outerRows) values(e *expr.Expr) *expr.Expr {
	if !r.occursIn(e) {
		return e
	}
	if e.IsCall(expr.Not) && r.of(e.Args[0]) != nil && r.of(e.Args[0]).Kind == In {
		return r.call(expr.Not, r.test(r.of(e.Args[0]), e.Args[0], plan.Existence, nullMatchesAll))
	}
	switch q := r.of(e); {
	case q == nil:
		changed := *e
		changed.Args = mapped(e.Args, r.values)
		return &changed
	case r.known[e.Name] != nil:
	case q.Kind == Scalar:
		r.known[e.Name] = r.scalar(q, e.Args)
	default:
		r.known[e.Name] = r.test(q, e, plan.Existence, nullMatchesNothing)
	}
	return r.known[e.Name]
}

func (r *outerRows) scalar(q *Subquery, args []*expr.Expr) *expr.Expr {
	c, right := r.correlate(q, args)
	value := expr.Ref(right.Output()[0])
	value.Nullable = true
	if len(args) == 0 {
		// As one row that is always there, it can be joined wherever its value is first needed.
		if !hasOneRow(right) {
			right = &plan.Join{Type: plan.LeftSingle, Sides: [2]plan.Node{&plan.Values{Rows: [][]*expr.Expr{{}}}, right}}
		}
		r.joinWith(&plan.Join{Type: plan.Inner}, right, nil)
	} else if _, ok := c.besideEachRow(right); !ok {
		right, conditions := c.detach(right)
		r.joinWith(&plan.Join{Type: plan.LeftSingle}, right, conditions)
	}
	return value
}

func hasOneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project:
		return hasOneRow(n.Input)
	case *plan.Aggregate:
		return len(n.Keys) == 0
	case *plan.Values:
		return len(n.Rows) == 1
	}
	return false
}

// A nullRule says what a NULL on either side of IN matches.
type nullRule uint8

const (
	nullMatchesNothing nullRule = iota
	nullMatchesAll              // as NOT IN needs
	nullsAreEqual
)

// test adds the join for EXISTS or IN, and returns its mark, which is never NULL.
func (r *outerRows) test(q *Subquery, call *expr.Expr, kind plan.JoinType, nulls nullRule) *expr.Expr {
	operator := expr.Equal
	if nulls == nullsAreEqual {
		operator = expr.EqualNullSafe
	}
	c, right := r.correlate(q, call.Args)
	if q.Kind == Exists {
		right = anyRowOf(right, len(q.Outer) == 0)
	}
	right, conditions := c.detach(right)
	join := &plan.Join{Type: kind, Mark: expr.Column{ID: r.ids.Next(), Name: "exists", Type: types.Of(types.Boolean)}}
	for i, compared := range q.Compared {
		equal := r.call(operator, r.values(call.Args[len(q.Outer)+i]), compared)
		_, isKey := (&plan.Join{Sides: [2]plan.Node{r.node, right}}).Columns().Key(equal)
		equal.Span = call.Span
		switch {
		case nulls != nullMatchesAll || !equal.Nullable:
		case isKey && kind == plan.LeftAnti && len(call.Args) == 1:
			join.NullAware = true
		default:
			equal = r.call(expr.Or, equal, r.call(expr.IsNull, equal))
		}
		conditions = append(conditions, equal)
	}
	r.joinWith(join, right, conditions)
	return expr.Ref(join.Mark)
}

// anyRowOf returns a plan that has a row just when n has.
func anyRowOf(n plan.Node, isSameForAll bool) plan.Node {
	switch top := n.(type) {
	case *plan.Project, *plan.Sort:
		return anyRowOf(n.Inputs()[0], isSameForAll)
	case *plan.Limit:
		if top.Count != 0 && top.Offset == 0 {
			return anyRowOf(top.Input, isSameForAll)
		}
	}
	if isSameForAll {
		return &plan.Limit{Input: n, Count: 1}
	}
	return n
}

// A correlation ties one subquery's placeholders to the outer rows.
type correlation struct {
	*outerRows
	outer []*expr.Expr // the placeholders
	args  []*expr.Expr // what they stand for
}

// correlate also returns the subquery's plan, with no subqueries left in it.
func (r *outerRows) correlate(q *Subquery, args []*expr.Expr) (*correlation, plan.Node) {
	c := &correlation{outerRows: r, outer: q.Outer, args: mapped(args[:len(q.Outer)], r.values)}
	return c, r.replaceAll(q.Plan)
}

// placeholderIndex returns which of the placeholders e is, or -1.
func (c *correlation) placeholderIndex(e *expr.Expr) int {
	return slices.IndexFunc(c.outer, func(outer *expr.Expr) bool { return e.IsCall(outer.Name) })
}

func (c *correlation) readBy(e *expr.Expr) bool {
	return c.placeholderIndex(e) >= 0 || slices.ContainsFunc(e.Args, c.readBy)
}

func (c *correlation) readAt(n plan.Node) bool { return slices.ContainsFunc(plan.Exprs(n), c.readBy) }

func (c *correlation) readWithin(n plan.Node) bool {
	return len(c.outer) > 0 && (c.readAt(n) || slices.ContainsFunc(n.Inputs(), c.readWithin))
}

// with returns the function that puts values in place of the placeholders.
func (c *correlation) with(values []*expr.Expr) func(*expr.Expr) *expr.Expr {
	return func(e *expr.Expr) *expr.Expr {
		return e.Rewrite(func(e *expr.Expr) *expr.Expr {
			if i := c.placeholderIndex(e); i >= 0 {
				return values[i]
			}
			return e
		})
	}
}

// detach returns a plan without placeholders, and the conditions that pick from it the subquery's rows
// for an outer row.
func (c *correlation) detach(n plan.Node) (plan.Node, []*expr.Expr) {
	if pulled, conditions, ok := c.pull(n); ok {
		return pulled, mapped(conditions, c.with(c.args))
	}
	n, values := c.forEachValue(n)
	return n, c.same(c.args, values)
}
