package expr

import (
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func logicFunctions() []Function {
	connective := func(name, doc string) Function {
		return Function{
			Name:     name,
			Doc:      doc,
			Params:   []Param{{types.Boolean}, {types.Boolean}},
			Variadic: true,
			Result:   types.Boolean,
			Nullable: AnyNullable,
			form:     compileConnective,
		}
	}
	return []Function{
		connective(And, "a AND b is false if either is, and otherwise NULL if either is."),
		connective(Or, "a OR b is true if either is, and otherwise NULL if either is."),
		{
			Name:    Not,
			Title:   Title{Patterns: map[string]string{"not/1": "(NOT %)"}},
			Aliases: []string{"!"},
			Doc:     "NOT a is the opposite of a.",
			Params:  []Param{{types.Boolean}},
			Result:  types.Boolean,
			Kernel:  Total1(func(x bool) bool { return !x }),
		},
	}
}

// A connective is AND or OR. An operand that can fail, or is volatile, sees only the rows that those before it left
// open.
type connective struct {
	decisive bool // the value that settles a row
	operands []Evaluator
	guarded  []bool
}

func compileConnective(c *compiler, e *Expr) (Evaluator, error) {
	operands, err := c.compileAll(e.Args)
	guarded := make([]bool, len(e.Args))
	for i, arg := range e.Args {
		guarded[i] = i > 0 && (arg.CanFail() || arg.IsVolatile())
	}
	return connective{decisive: e.Name == Or, operands: operands, guarded: guarded}, err
}

func (c connective) Eval(a *vector.Arena, b *vector.Batch) (*vector.Vector, error) {
	var settled, nulls []bool
	for i := range c.operands {
		v, err := c.evalOperand(a, b, i, settled)
		if err != nil {
			return nil, err
		}
		settled = vector.Either(a, settled, flagsWhere(a, v, c.decisive))
		nulls = vector.Either(a, nulls, v.Nulls)
		if vector.Count(settled) == b.Len {
			break
		}
	}
	if nulls != nil {
		nulls = vector.NilIfNone(matching(a, nulls, true, settled))
	}
	return vector.Wrap(a, types.Of(types.Boolean), matching(a, settled, c.decisive, nil), nulls), nil
}

func (c connective) evalOperand(a *vector.Arena, b *vector.Batch, i int, settled []bool) (*vector.Vector, error) {
	if !c.guarded[i] {
		return c.operands[i].Eval(a, b)
	}
	open := vector.Where(a, settled, false)
	v, err := c.operands[i].Eval(a, subset(a, b, open))
	if err != nil || v.Len == b.Len {
		return v, err
	}
	return spread(a, v, open, b.Len), nil
}

// flagsWhere returns for each row of a boolean vector whether it is want, and so not NULL.
func flagsWhere(a *vector.Arena, v *vector.Vector, want bool) []bool {
	return matching(a, kernel.FlatValues[bool](a, v), want, v.Nulls)
}

// matching returns whether each flag is want and is not set in except, which may be nil. It may return flags.
func matching(a *vector.Arena, flags []bool, want bool, except []bool) []bool {
	if want && except == nil {
		return flags
	}
	out := vector.Alloc[bool](a, len(flags))
	if except == nil {
		for i, flag := range flags {
			out[i] = !flag
		}
	}
	for i, excepted := range except {
		out[i] = vector.Bit(flags[i] == want) > vector.Bit(excepted)
	}
	return out
}

// Implied returns a condition that is true whenever e is, made of the parts that are usable, or nil.
// From (a1 AND b1) OR (a2 AND b2) it makes a1 OR a2, if no b is usable.
func Implied(e *Expr, usable func(part *Expr) bool) *Expr {
	if usable(e) {
		return e
	}
	if !e.IsCall(And) && !e.IsCall(Or) {
		return nil
	}
	var parts []*Expr
	for _, arg := range e.Args {
		if part := Implied(arg, usable); part != nil {
			parts = append(parts, part)
		} else if e.IsCall(Or) {
			return nil
		}
	}
	if e.IsCall(Or) {
		return Disjunction(parts...)
	}
	return Conjunction(parts...)
}
