package optimize

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
)

// The plan and its text are outside the memory budget, so long constants are folded only up to maxFoldedBytes
// in all. The rest are computed as the query runs.
const (
	maxFoldedBytes   = 1 << 20
	foldingBudget    = 4 * maxFoldedBytes
	maxShortConstant = 1 << 10
)

// simplify rewrites each expression of the plan into an equal one.
func simplify(root plan.Node, env expr.Env) plan.Node {
	f := &folder{env: env, budget: memory.NewBudget(foldingBudget)}
	defer f.budget.Trim()
	rules := func(e *expr.Expr) *expr.Expr { return factorOr(dropDecided(f.foldConstant(e))) }
	return plan.Transform(root, func(n plan.Node) plan.Node {
		return plan.MapExprs(n, func(e *expr.Expr) *expr.Expr { return e.Rewrite(rules) })
	})
}

// equateSoleItems turns a IN (b) into a = b, which can be the key of a join. The two have one type by now.
func equateSoleItems(n plan.Node) plan.Node {
	return plan.MapExprs(n, func(whole *expr.Expr) *expr.Expr {
		return whole.Rewrite(func(e *expr.Expr) *expr.Expr {
			if !e.IsCall(expr.In) || len(e.Args) != 2 {
				return e
			}
			equal := *e
			equal.Name = expr.Equal
			equal.Function = expr.Operator(expr.Equal)
			return &equal
		})
	})
}

// A folder turns the constants of one plan into literals.
type folder struct {
	env       expr.Env
	budget    *memory.Budget // for working out one of them
	longBytes int            // of the long ones so far
}

// foldConstant evaluates, once, what is the same for every row. What fails is left as it is:
// it is an error only if a row reaches it.
func (f *folder) foldConstant(e *expr.Expr) *expr.Expr {
	isComputed := func(e *expr.Expr) bool { return e.Op != expr.OpLiteral }
	if !isComputed(e) || slices.ContainsFunc(e.Args, isComputed) || !e.IsConstant() {
		return e
	}
	if widensInteger(e) { // Long lists are full of these.
		return expr.Literal(e.Type, e.Args[0].Value)
	}
	folded := e
	_ = expr.ConstantWithin(f.budget, e, f.env, func(value types.Value) error {
		if size := len(value.Str); size > maxShortConstant {
			if f.longBytes+size > maxFoldedBytes {
				return nil
			}
			f.longBytes += size
		}
		value.Str = strings.Clone(value.Str)
		folded = expr.Literal(e.Type, value)
		return nil
	})
	return folded
}

// widensInteger reports whether e casts an integer to a type that holds all its values.
func widensInteger(e *expr.Expr) bool {
	if e.Op != expr.OpCast {
		return false
	}
	from := e.Args[0].Type
	return from.IsIntegral() && e.Type.IsIntegral() && from.Kind <= e.Type.Kind
}

// dropDecided removes the operands of AND and OR that change nothing, and the whole if one decides it.
func dropDecided(e *expr.Expr) *expr.Expr {
	if !e.IsCall(expr.And) && !e.IsCall(expr.Or) {
		return e
	}
	decisive := types.BoolValue(e.IsCall(expr.Or))
	var open []*expr.Expr
	for _, arg := range e.Args {
		if arg.Op != expr.OpLiteral || arg.Value.Null {
			open = append(open, arg)
		} else if arg.Value == decisive {
			return arg
		}
	}
	if len(open) == 1 {
		return open[0]
	}
	return e.WithArgs(open)
}

// factorOr turns (a AND b) OR (a AND c) into a AND (b OR c), which can make a the key of a join.
// The law holds with NULLs too. An a that can fail stays where it is, behind whatever guards it.
func factorOr(e *expr.Expr) *expr.Expr {
	if !e.IsCall(expr.Or) {
		return e
	}
	branches := expr.Disjuncts(e)
	common := slices.DeleteFunc(expr.Conjuncts(branches[0]), func(c *expr.Expr) bool {
		return !canMove(c) || slices.ContainsFunc(branches[1:], func(branch *expr.Expr) bool {
			return !slices.ContainsFunc(expr.Conjuncts(branch), c.Equal)
		})
	})
	if len(common) == 0 {
		return e
	}
	isCommon := func(c *expr.Expr) bool { return slices.ContainsFunc(common, c.Equal) }
	for i, branch := range branches {
		rest := slices.DeleteFunc(expr.Conjuncts(branch), isCommon)
		if len(rest) == 0 { // a OR (a AND b) is a.
			return expr.Conjunction(common...)
		}
		branches[i] = expr.Conjunction(rest...)
	}
	return expr.Conjunction(append(common, expr.Disjunction(branches...))...)
}

// canMove reports whether an expression may be computed for other rows than the query asks, and more than once.
func canMove(e *expr.Expr) bool { return !e.CanFail() && !e.IsVolatile() }
