package expr

import (
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

const reinterpret = "reinterpret"

// Reinterpret returns the bytes of e's values as those of another type. Both types must have the layout
// of strings, or both that of 128-bit integers.
func Reinterpret(e *Expr, as types.Type) *Expr {
	return operatorCall(reinterpret, as, e.Nullable, e)
}

func reinterpretFunctions() []Function {
	return []Function{{
		Name:   reinterpret,
		Params: []Param{{types.Binary}},
		Result: types.Binary,
		Kernel: func(e *Expr, env Env) (kernel.Func, error) {
			if e.Type.Layout() == types.Int128Layout {
				return Total1(func(value decimal.Int128) decimal.Int128 { return value })(e, env)
			}
			return Total1(func(value string) string { return value })(e, env)
		},
	}}
}
