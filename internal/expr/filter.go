package expr

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Filter finds the rows for which a condition is true. Like an Evaluator, it belongs to one goroutine and one arena.
type Filter interface {
	// Select returns the rows in order, or only all if that is every row.
	Select(a *vector.Arena, b *vector.Batch) (rows []uint32, all bool, err error)
}

// CompileFilter returns the filter of a boolean condition over batches whose columns are input.
// Each conjunct sees only the rows that passed those before it.
func CompileFilter(e *Expr, input []Column, env Env) (Filter, error) {
	return newCompiler(input, env).compileFilter(e)
}

func (c *compiler) compileFilter(e *Expr) (Filter, error) {
	var filter conjunction
	for _, conjunct := range Conjuncts(e) {
		s, err := c.compileSelector(conjunct)
		if err != nil {
			return nil, err
		}
		filter = append(filter, locatedSelector{s, conjunct.Span})
	}
	return filter, nil
}

// A selector is the Select of one conjunct. It may list every row instead of saying all.
type selector func(a *vector.Arena, b *vector.Batch) (rows []uint32, all bool, err error)

type locatedSelector struct {
	selector
	span sqlerr.Span
}

type conjunction []locatedSelector

func (c conjunction) Select(a *vector.Arena, b *vector.Batch) ([]uint32, bool, error) {
	var rows []uint32
	left := b
	for _, conjunct := range c {
		if left.Len != len(rows) && rows != nil {
			left = subset(a, b, rows)
		}
		passed, all, err := conjunct.selector(a, left)
		switch {
		case err != nil:
			return nil, false, sqlerr.Locate(err, conjunct.span)
		case all || len(passed) == left.Len:
		case len(passed) == 0:
			return nil, false, nil
		case rows == nil:
			rows = passed
		default:
			rows = vector.Gather(passed, rows, passed)
		}
	}
	return rows, rows == nil, nil
}

func (c *compiler) compileSelector(e *Expr) (selector, error) {
	test := e
	negated := e.IsCall(Not)
	if negated {
		test = e.Args[0]
	}
	if r, ok := relationOf(test.Name); ok && test.Op == OpCall {
		if negated {
			r = r.not()
		}
		operands, err := c.apply(test, test.Function)
		return comparisonSelector(operands, r, !negated), err
	}
	if test.IsCall(IsNull) || test.IsCall(IsNotNull) {
		arg, err := c.compile(test.Args[0])
		return nullSelector(arg, test.IsCall(IsNull) != negated), err
	}
	evaluator, err := c.compile(test)
	return func(a *vector.Arena, b *vector.Batch) ([]uint32, bool, error) {
		v, err := evaluator.Eval(a, b)
		if err != nil {
			return nil, false, err
		}
		return rowsWhere(a, v, !negated)
	}, err
}

func rowsWhere(a *vector.Arena, v *vector.Vector, want bool) (rows []uint32, all bool, err error) {
	if v.IsConstant() && v.Nulls == nil {
		return nil, kernel.OperandOf[bool](v).At(0) == want, nil
	}
	return vector.Where(a, flagsWhere(a, v, want), true), false, nil
}

// comparisonSelector selects by the relation, or by where the comparison is want if that is known from a dictionary.
func comparisonSelector(comparison *application, r relation, want bool) selector {
	return func(a *vector.Arena, b *vector.Batch) ([]uint32, bool, error) {
		known, nulls, err := comparison.prepare(a, b)
		if err != nil {
			return nil, false, err
		}
		if known != nil {
			return rowsWhere(a, known, want)
		}
		rows := r.rows(a, comparison.values[0], comparison.values[1])
		if nulls == nil {
			return rows, false, nil
		}
		n := 0
		for _, row := range rows {
			rows[n] = row
			n += vector.Bit(!nulls[row])
		}
		return rows[:n], false, nil
	}
}

func nullSelector(arg Evaluator, want bool) selector {
	return func(a *vector.Arena, b *vector.Batch) ([]uint32, bool, error) {
		v, err := arg.Eval(a, b)
		if err != nil {
			return nil, false, err
		}
		if v.Nulls == nil {
			return nil, !want, nil
		}
		return vector.Where(a, v.Nulls, want), false, nil
	}
}
