package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A condition builds a test that may read its first operand more than once.
type condition func(d Dialect, args []*Expr) (*Expr, error)

// onceColumn is the id under which the test reads that operand. IDs hands out only positive ones.
const onceColumn ColumnID = -1

// canFail is the Fails of a function that evaluates the condition over its arguments.
func (build condition) canFail(e *Expr) bool {
	args := make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = arg
		if arg.Op != OpLiteral {
			args[i] = Ref(Column{Type: arg.Type})
		}
	}
	test, err := build(e.Dialect, args)
	return err != nil || test.CanFail()
}

// A tested evaluates a call's first argument once, and then a test, for which that value is one more column.
type tested struct{ value, test Evaluator }

func (build condition) compile(c *compiler, e *Expr) (tested, error) {
	value, err := c.compile(e.Args[0])
	if err != nil {
		return tested{}, err
	}
	column := Column{ID: onceColumn, Type: e.Args[0].Type}
	test, err := build(e.Dialect, slices.Concat([]*Expr{Ref(column)}, e.Args[1:]))
	if err != nil {
		return tested{}, err
	}
	wider := *c
	wider.input = append([]Column{column}, c.input...)
	evaluator, err := wider.compile(test.InZone(e.Zone))
	return tested{value: value, test: evaluator}, err
}

func (t tested) both(a *vector.Arena, b *vector.Batch) (value, test *vector.Vector, err error) {
	if value, err = t.value.Eval(a, b); err != nil {
		return nil, nil, err
	}
	columns := append(append(a.Columns(1 + len(b.Columns))[:0], value), b.Columns...)
	test, err = t.test.Eval(a, &vector.Batch{Len: b.Len, Columns: columns})
	return value, test, err
}

// Eval returns the test.
func (t tested) Eval(a *vector.Arena, b *vector.Batch) (*vector.Vector, error) {
	_, test, err := t.both(a, b)
	return test, err
}

// betweenFunction is two comparisons, unless the value would differ between them.
func betweenFunction() Function {
	return Function{
		Name:   "between",
		Doc:    "a BETWEEN b AND c is a >= b AND a <= c.",
		Params: []Param{AnyParam, AnyParam, AnyParam},
		Expand: func(b Builder, args []*Expr) (*Expr, error) {
			both, err := inRange(b.Dialect, args)
			if err == nil && args[0].IsVolatile() {
				return nil, nil
			}
			return both, err
		},
		Result:   types.Boolean,
		Nullable: AnyNullable,
		Fails:    condition(inRange).canFail,
		Legacy:   ReadsDialect,
		form:     func(c *compiler, e *Expr) (Evaluator, error) { return condition(inRange).compile(c, e) },
	}
}

func inRange(d Dialect, args []*Expr) (*Expr, error) {
	above, err := d.Call(GreaterEqual, args[0], args[1])
	if err != nil {
		return nil, err
	}
	below, err := d.Call(LessEqual, args[0], args[2])
	if err != nil {
		return nil, err
	}
	return Call(And, above, below)
}
