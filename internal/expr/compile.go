package expr

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An Evaluator computes an expression. It belongs to one goroutine, which gives it the same arena each time.
type Evaluator interface {
	// Eval returns the value for each row. It is valid until the arena is reset or Eval is called again.
	Eval(a *vector.Arena, b *vector.Batch) (*vector.Vector, error)
}

// Compile returns the evaluator of e over batches whose columns are input.
func Compile(e *Expr, input []Column, env Env) (Evaluator, error) {
	return newCompiler(input, env).compile(e)
}

type compiler struct {
	input     []Column
	env       Env // with the zone of the node at hand
	queryZone *time.Location
	lenient   bool // rows that fail are NULL instead
	inPieces  bool // it is within a piecewise evaluator
}

func newCompiler(input []Column, env Env) *compiler {
	env.Zone = env.Location()
	return &compiler{input: input, env: env, queryZone: env.Zone}
}

// Location is UTC in the zero Env.
func (env Env) Location() *time.Location { return cmp.Or(env.Zone, time.UTC) }

func (c *compiler) compile(e *Expr) (Evaluator, error) {
	c, err := c.inZoneOf(e)
	if err != nil {
		return nil, err
	}
	if !c.inPieces && makesCollections(e) {
		return c.compilePiecewise(e)
	}
	switch e.Op {
	case OpColumn, OpVariable:
		position := slices.IndexFunc(c.input, func(column Column) bool { return column.ID == e.Column })
		if position < 0 {
			return nil, fmt.Errorf("expr: column %s#%d is not in the input", e.Name, e.Column)
		}
		return columnAt(position), nil
	case OpLiteral:
		return newConstant(e.Type, e.Value), nil
	case OpCast:
		return c.compileCast(e)
	default:
		evaluator, err := c.compileCall(e)
		return evaluator, sqlerr.Locate(err, e.Span)
	}
}

func (c *compiler) compileAll(es []*Expr) ([]Evaluator, error) {
	evaluators := make([]Evaluator, len(es))
	for i, e := range es {
		var err error
		if evaluators[i], err = c.compile(e); err != nil {
			return nil, err
		}
	}
	return evaluators, nil
}

func (c *compiler) compileCast(e *Expr) (Evaluator, error) {
	if e.Type.IsNested() && e.Args[0].Type.IsNested() {
		return c.compileNestedCast(e)
	}
	if e.Args[0].Type.Equal(e.Type) {
		return c.compile(e.Args[0])
	}
	return c.apply(e, &Function{Kernel: castKernel, Lenient: e.Mode == TryCast})
}

func (c *compiler) compileCall(e *Expr) (Evaluator, error) {
	f := e.Function
	if f == nil {
		return nil, fmt.Errorf("expr: %s is not a scalar function", e.Name)
	}
	var evaluator Evaluator
	var err error
	switch {
	case f.Value != nil:
		evaluator = newConstant(e.Type, f.Value(c.env))
	case f.WithLambdas != nil:
		evaluator, err = c.compileHigherOrder(e)
	case f.form != nil:
		evaluator, err = f.form(c, e)
	default:
		return c.apply(e, f)
	}
	return located{evaluator, e.Span}, err
}

// located points the errors of an evaluator at a span, unless they have a closer one.
type located struct {
	Evaluator
	span sqlerr.Span
}

func (l located) Eval(a *vector.Arena, b *vector.Batch) (*vector.Vector, error) {
	v, err := l.Evaluator.Eval(a, b)
	if err != nil {
		return nil, sqlerr.Locate(err, l.span)
	}
	return v, nil
}

type columnAt int

func (c columnAt) Eval(_ *vector.Arena, b *vector.Batch) (*vector.Vector, error) {
	return b.Columns[c].Load()
}

type constant struct{ dict *vector.Dictionary }

func newConstant(t types.Type, value types.Value) constant {
	return constant{vector.NewConstant(t, value)}
}

func (c constant) Eval(a *vector.Arena, b *vector.Batch) (*vector.Vector, error) {
	return kernel.Repeat(a, c.dict, b.Len), nil
}
