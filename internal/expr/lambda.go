package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Arrow is the call that stands for a lambda function. Its arguments are the body and then the variables.
const Arrow = "->"

// Variable returns a parameter of a lambda. Its level is the number of variables that are in scope before
// it, so lambdas that differ only in their variables' names are equal.
func Variable(level int, f types.Field) *Expr {
	return &Expr{Op: OpVariable, Type: f.Type, Nullable: f.Nullable, Name: f.Name, Column: onceColumn - 1 - ColumnID(level)}
}

// Lambda returns the argument of a higher-order function.
func Lambda(body *Expr, variables ...*Expr) *Expr {
	return &Expr{Op: OpCall, Name: Arrow, Type: body.Type, Nullable: body.Nullable, Args: append([]*Expr{body}, variables...)}
}

func isLambda(e *Expr) bool { return e.IsCall(Arrow) }

// TakesLambdas reports whether a name is that of a higher-order function.
func TakesLambdas(name string) bool {
	return IsFunction(name) && ANSI.functions()[name].signature != nil
}

// A Signature is the parameters that a function gives to a lambda.
type Signature struct {
	Parameters []types.Field
	Optional   int // how many of the last the lambda may leave out
}

// LambdaSignature returns that of the argument which follows the given ones, or nil if that is no lambda.
func (d Dialect) LambdaSignature(name string, before []*Expr) (*Signature, error) {
	f := d.functions()[name]
	if f == nil || f.signature == nil || len(before) < f.inputs || len(before) >= len(f.params) {
		return nil, nil
	}
	for i, arg := range before[:f.inputs] {
		if _, ok := f.params[i].cast(d, arg); !ok {
			return nil, wrongArgument(name, i, f.params[i].String(), arg)
		}
	}
	signature, err := f.signature(before)
	return &signature, err
}

// A lambda evaluates its body for many calls at once: a batch has a row for each, with the
// variables before the columns of the row that makes the call.
type lambda struct {
	body       Evaluator
	variables  []Column
	callers    *vector.Batch
	isVolatile bool
	pieces
}

func (c *compiler) compileLambda(e *Expr) (*lambda, error) {
	l := &lambda{isVolatile: e.IsVolatile(), pieces: c.newPieces(e, vector.BatchRows)}
	for _, v := range e.Args[1:] {
		l.variables = append(l.variables, Column{ID: v.Column, Type: v.Type})
	}
	inner := *c
	inner.input = slices.Concat(l.variables, c.input)
	var err error
	l.body, err = inner.compile(e.Args[0])
	return l, err
}

// call returns the result of each call as a part in a. It takes the row that makes each, and a list of parts for each variable.
func (l *lambda) call(a *vector.Arena, rows []uint32, args ...[]string) ([]string, error) {
	results := a.Strings(len(rows))
	eval := func(work *vector.Arena, from, to int) (*vector.Vector, error) {
		return l.eval(work, rows, args, from, to)
	}
	keep := func(v *vector.Vector, from int) error { return nested.Encode(a, v, results[from:from+v.Len]) }
	if err := l.each(len(rows), eval, keep); err != nil {
		return nil, err
	}
	return results, nil
}

func (l *lambda) eval(work *vector.Arena, rows []uint32, args [][]string, from, to int) (*vector.Vector, error) {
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

// A lambdaKernel is a kernel that calls lambdas. The rows of its frame are those of the batch, and are NULL where the first argument is.
type lambdaKernel func(f *frame, lambdas []*lambda) (*vector.Vector, error)

// A lambdaCaller gives lambdas the batch that their kernel runs on.
type lambdaCaller struct {
	*application
	lambdas []*lambda
}

// applyLambdas is apply for a kernel with lambdas, which are not among e's arguments.
func (c *compiler) applyLambdas(e *Expr, lambdas []*Expr, k lambdaKernel) (_ Evaluator, err error) {
	caller := lambdaCaller{lambdas: make([]*lambda, len(lambdas))}
	for i, l := range lambdas {
		if caller.lambdas[i], err = c.compileLambda(l); err != nil {
			return nil, err
		}
	}
	withLambdas := fixed(func(f *frame) (*vector.Vector, error) {
		f.keepNulls(f.args[0])
		return k(f, caller.lambdas)
	})
	caller.application, err = c.apply(e, &function{nullable: anyNullable, kernel: withLambdas})
	return caller, err
}

func (c lambdaCaller) Eval(a *vector.Arena, b *vector.Batch) (*vector.Vector, error) {
	for _, l := range c.lambdas {
		l.callers = b
		l.work.of(a)
	}
	return c.application.Eval(a, b)
}

// calls is those that the rows of a frame make of a lambda.
type calls struct {
	offsets []int      // a row makes the calls from its offset to the next
	rows    []uint32   // of each call
	args    [][]string // for each variable, a part for each call
}

// newCalls returns room for a call for each entry of the collections.
func newCalls(f *frame, variables int, collections ...*vector.Vector) (*calls, error) {
	n := 0
	for _, v := range collections {
		values := operandOf[string](v)
		for row := range f.rows {
			if !f.isNull(row) {
				n += nested.Length(&v.Type, values.at(row))
			}
		}
	}
	if err := f.arena.Expect(n * (variables + 1) * nested.PartOverhead); err != nil {
		return nil, err
	}
	c := &calls{offsets: vector.Zeroed[int](f.arena, f.rows+1), rows: vector.Alloc[uint32](f.arena, n)[:0]}
	for range variables {
		c.args = append(c.args, f.arena.Strings(n)[:0])
	}
	return c, nil
}

// end makes the arguments that were appended since the last row the calls of this one.
func (c *calls) end(row int) {
	for len(c.rows) < len(c.args[0]) {
		c.rows = append(c.rows, uint32(row))
	}
	c.offsets[row+1] = len(c.rows)
}

// of returns a row's share of a list that has a part for each call.
func (c *calls) of(row int, parts []string) []string { return parts[c.offsets[row]:c.offsets[row+1]] }

// appendEntries appends, for each of a row's calls, its part from each list.
func (c *calls) appendEntries(out []string, row int, lists ...[]string) []string {
	for i := c.offsets[row]; i < c.offsets[row+1]; i++ {
		for _, list := range lists {
			out = append(out, list[i])
		}
	}
	return out
}

// spreadEntries returns a call for each entry of the first argument, with its parts, and perhaps then its index.
func spreadEntries(f *frame, indexed bool) (*calls, error) {
	list, width := partsOf(f.args[0]), len(f.args[0].Type.Fields)
	c, err := newCalls(f, width+vector.Bit(indexed), f.args[0])
	if err != nil {
		return nil, err
	}
	for row := range f.rows {
		if !f.isNull(row) {
			for parts := list.at(row); len(parts) > 0; parts = parts[width:] {
				for i, part := range parts[:width] {
					c.args[i] = append(c.args[i], part)
				}
			}
		}
		c.end(row)
	}
	if !indexed {
		return c, nil
	}
	indexes := vector.Alloc[int32](f.arena, len(c.rows))
	for i, row := range c.rows {
		indexes[i] = int32(i - c.offsets[row])
	}
	c.args[width] = c.args[width][:len(indexes)]
	return c, nested.Encode(f.arena, vector.Wrap(f.arena, types.Of(types.Int), indexes, nil), c.args[width])
}

func hasNoMoreNulls(e, than *Expr) bool {
	return partHasNoMoreNulls(types.Field{Type: e.Type, Nullable: e.Nullable}, types.Field{Type: than.Type, Nullable: than.Nullable})
}

func partHasNoMoreNulls(f, than types.Field) bool {
	return (!f.Nullable || than.Nullable) && slices.EqualFunc(f.Type.Fields, than.Type.Fields, partHasNoMoreNulls)
}

// loosened returns a call whose arguments have come to allow more NULLs, with all its parts and variables allowing them.
func (e *Expr) loosened() *Expr {
	out := *e
	out.Type, out.Args = e.Type.AsNullable(), slices.Clone(e.Args)
	for i, arg := range e.Args {
		if isLambda(arg) {
			out.Args[i] = arg.Rewrite(func(node *Expr) *Expr {
				if node.Op == OpLiteral {
					return node
				}
				clone := *node
				clone.Type, clone.Nullable = node.Type.AsNullable(), true
				return &clone
			})
		}
	}
	return &out
}
