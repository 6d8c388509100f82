package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Arrow is the call that stands for a lambda function. Its arguments are the body and then the variables.
const Arrow = "->"

// Variable returns a parameter of a lambda. Its level is the number of variables that are in scope before
// it, so lambdas that differ only in their variables' names are equal.
func Variable(level int, f types.Field) *Expr {
	return &Expr{
		Op:       OpVariable,
		Type:     f.Type,
		Nullable: f.Nullable,
		Name:     f.Name,
		Column:   onceColumn - 1 - ColumnID(level),
	}
}

// Lambda returns the argument of a higher-order function.
func Lambda(body *Expr, variables ...*Expr) *Expr {
	return operatorCall(Arrow, body.Type, body.Nullable, append([]*Expr{body}, variables...)...)
}

func isLambda(e *Expr) bool { return e.IsCall(Arrow) }

// A Signature is the parameters that a function gives to a lambda.
type Signature struct {
	Parameters []types.Field
	Optional   int // how many of the last the lambda may leave out
}

// A CompiledLambda evaluates its body for many calls at once: a batch has a row for each, with the
// variables before the columns of the row that makes the call.
type CompiledLambda struct {
	body       Evaluator
	variables  []Column
	callers    *vector.Batch
	isVolatile bool
	pieces
}

func (c *compiler) compileLambda(e *Expr) (*CompiledLambda, error) {
	l := &CompiledLambda{isVolatile: e.IsVolatile(), pieces: c.newPieces(e, vector.BatchRows)}
	for _, v := range e.Args[1:] {
		l.variables = append(l.variables, Column{ID: v.Column, Type: v.Type})
	}
	inner := *c
	inner.input = slices.Concat(l.variables, c.input)
	var err error
	l.body, err = inner.compile(e.Args[0])
	return l, err
}

// Call returns the result of each call as a part in a.
// It takes the row that makes each, and a list of parts for each variable.
func (l *CompiledLambda) Call(a *vector.Arena, rows []uint32, args ...[]string) ([]string, error) {
	results := a.Strings(len(rows))
	eval := func(work *vector.Arena, from, to int) (*vector.Vector, error) {
		return l.Eval(work, rows, args, from, to)
	}
	keep := func(v *vector.Vector, from int) error { return nested.Encode(a, v, results[from:from+v.Len]) }
	if err := l.each(len(rows), eval, keep); err != nil {
		return nil, err
	}
	return results, nil
}

// Arity returns the number of the lambda's variables.
func (l *CompiledLambda) Arity() int { return len(l.variables) }

// IsVolatile reports whether the body is.
func (l *CompiledLambda) IsVolatile() bool { return l.isVolatile }

// EachPiece cuts n calls into pieces whose results are of a bounded size, and passes the result of each to use.
// That is in the arena work, and valid until the next piece starts.
func (l *CompiledLambda) EachPiece(
	n int,
	eval func(work *vector.Arena, from, to int) (*vector.Vector, error),
	use func(work *vector.Arena, v *vector.Vector, from int) error,
) error {
	return l.each(n, eval, func(v *vector.Vector, from int) error { return use(l.work.Arena, v, from) })
}

// Eval makes the calls from one index to another, with no bound on the size of the result.
func (l *CompiledLambda) Eval(
	work *vector.Arena, rows []uint32, args [][]string, from, to int,
) (*vector.Vector, error) {
	columns := work.Columns(len(l.variables) + len(l.callers.Columns))[:0]
	for i, variable := range l.variables {
		v, err := nested.Decode(work, variable.Type, args[i][from:to])
		if err != nil {
			return nil, err
		}
		columns = append(columns, v)
	}
	for _, column := range l.callers.Columns {
		columns = append(columns, vector.Select(work, column, rows[from:to]))
	}
	return l.body.Eval(work, &vector.Batch{Len: to - from, Columns: columns})
}

// A LambdaKernel is a kernel that calls lambdas. The rows of its frame are those of the batch, and are NULL where the
// first argument is.
type LambdaKernel func(f *kernel.Frame, lambdas []*CompiledLambda) (*vector.Vector, error)

// A lambdaCaller gives lambdas the batch that their kernel runs on.
type lambdaCaller struct {
	*application
	lambdas []*CompiledLambda
}

func (c *compiler) compileHigherOrder(e *Expr) (Evaluator, error) {
	f := e.Function
	call := *e
	call.Args = e.Args[:f.Inputs]
	lambdas := e.Args[f.Inputs:]
	evaluator, err := c.applyLambdas(&call, lambdas, f.WithLambdas())
	if f.InRounds && slices.ContainsFunc(lambdas, (*Expr).IsVolatile) {
		// One row at a time, or the draws of a row would depend on which others share its batch.
		evaluator = &piecewise{inner: evaluator, pieces: c.newPieces(e, 1)}
	}
	return evaluator, err
}

// applyLambdas is apply for a kernel with lambdas, which are not among e's arguments.
func (c *compiler) applyLambdas(e *Expr, lambdas []*Expr, k LambdaKernel) (_ Evaluator, err error) {
	caller := lambdaCaller{lambdas: make([]*CompiledLambda, len(lambdas))}
	for i, l := range lambdas {
		if caller.lambdas[i], err = c.compileLambda(l); err != nil {
			return nil, err
		}
	}
	withLambdas := FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		f.KeepNulls(f.Args[0])
		return k(f, caller.lambdas)
	})
	caller.application, err = c.apply(e, &Function{Nullable: AnyNullable, Kernel: withLambdas})
	return caller, err
}

func (c lambdaCaller) Eval(a *vector.Arena, b *vector.Batch) (*vector.Vector, error) {
	for _, l := range c.lambdas {
		l.callers = b
		l.work.Of(a)
	}
	return c.application.Eval(a, b)
}

func hasNoMoreNulls(e, than *Expr) bool {
	return partHasNoMoreNulls(types.Field{Type: e.Type, Nullable: e.Nullable},
		types.Field{Type: than.Type, Nullable: than.Nullable})
}

func partHasNoMoreNulls(f, than types.Field) bool {
	return (!f.Nullable || than.Nullable) && slices.EqualFunc(f.Type.Fields, than.Type.Fields, partHasNoMoreNulls)
}

// loosened returns a call whose arguments have come to allow more NULLs, with all its parts and variables allowing
// them.
func (e *Expr) loosened() *Expr {
	out := *e
	out.Type = e.Type.AsNullable()
	out.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		if isLambda(arg) {
			out.Args[i] = arg.Rewrite(func(node *Expr) *Expr {
				if node.Op == OpLiteral {
					return node
				}
				clone := *node
				clone.Type = node.Type.AsNullable()
				clone.Nullable = true
				return &clone
			})
		}
	}
	return &out
}

func arrowFunction() Function {
	return Function{
		Name:     Arrow,
		Params:   []Param{AnyParam},
		Variadic: true,
		Nullable: FirstIsNullable,
		Expand: func(Builder, []*Expr) (*Expr, error) {
			return nil, sqlerr.Unsupported("calling `->` as a function")
		},
	}
}
