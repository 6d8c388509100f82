package expr

import (
	"github.com/dovetail/dovetail/internal/memory"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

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
	if v.Type.Layout() == types.BytesLayout && !v.IsNull(0) {
		return use(types.Value{Str: flatValues[string](arena, v)[0]})
	}
	return use(v.Value(0))
}
