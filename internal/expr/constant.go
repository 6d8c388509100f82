package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// maxConstantBytes bounds the memory for working out constants, which is outside the query's budget.
const maxConstantBytes = 16 << 20

// Constant returns the value of an expression for which IsConstant holds.
func Constant(e *Expr, env Env) (types.Value, error) { return newCompiler(nil, env).constant(e) }

// ConstantWithin is Constant for a caller that has a budget. It passes the value to use,
// which must copy the text if it keeps it.
func ConstantWithin(budget *memory.Budget, e *Expr, env Env, use func(types.Value) error) error {
	account := budget.NewAccount("a constant expression")
	defer account.Close()
	arena := vector.NewArena(account)
	v, err := newCompiler(nil, env).evalConstantRun(arena, []*Expr{e})
	if err != nil {
		return err
	}
	if v.Type.IsVariableWidth() && !v.IsNull(0) {
		return use(types.Value{Str: kernel.FlatValues[string](arena, v)[0]})
	}
	return use(v.Value(0))
}

func (c *compiler) constant(e *Expr) (types.Value, error) {
	if e.Op == OpLiteral {
		return e.Value, nil
	}
	values, err := c.constants([]*Expr{e})
	if err != nil {
		return types.Value{}, err
	}
	return values[0], nil
}

// constants is Constant for a list, which may be long.
func (c *compiler) constants(list []*Expr) ([]types.Value, error) {
	budget := memory.NewBudget(maxConstantBytes)
	defer budget.Trim()
	account := budget.NewAccount("a constant expression")
	defer account.Close()
	arena := vector.NewArena(account)

	values := make([]types.Value, 0, len(list))
	for len(values) < len(list) {
		rest := list[len(values):]
		if rest[0].Op == OpLiteral {
			values = append(values, rest[0].Value)
			continue
		}
		v, err := c.evalConstantRun(arena, rest)
		if memory.IsExceeded(err) {
			return nil, sqlerr.MemoryBudgetExceeded.New("a constant that planning needs cannot take more than %s",
				memory.FormatSize(maxConstantBytes)).At(rest[0].Span)
		}
		if err != nil {
			return nil, err
		}
		for row := range v.Len {
			values = append(values, v.Value(row))
		}
	}
	return values, nil
}

// evalConstantRun evaluates the first constant of a list. If that is a cast of a literal,
// it does those like it that follow in the same batch.
func (c *compiler) evalConstantRun(a *vector.Arena, list []*Expr) (*vector.Vector, error) {
	e := list[0]
	batch := &vector.Batch{Len: 1}
	inner := compiler{env: c.env, queryZone: c.queryZone, lenient: c.lenient}
	differs := func(item *Expr) bool {
		return item.Op != OpCast || item.Args[0].Op != OpLiteral || item.Zone != e.Zone ||
			item.Mode != e.Mode || item.Dialect != e.Dialect || !item.Type.Equal(e.Type) ||
			!item.Args[0].Type.Equal(e.Args[0].Type)
	}
	if !differs(e) {
		if n := slices.IndexFunc(list, differs); n >= 0 {
			list = list[:n]
		}
		operands := make([]types.Value, len(list))
		for i, item := range list {
			operands[i] = item.Args[0].Value
		}
		inner.input = []Column{{Type: e.Args[0].Type}}
		batch = &vector.Batch{Len: len(list), Columns: []vector.Column{vector.FromValues(e.Args[0].Type, operands...)}}
		e = e.WithArgs([]*Expr{Ref(inner.input[0])})
	}
	evaluator, err := inner.compile(e)
	if err != nil {
		return nil, err
	}
	return evaluator.Eval(a, batch)
}
