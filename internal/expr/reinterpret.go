package expr

import (
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

const reinterpret = "reinterpret"

// Reinterpret returns the bytes of e's values as those of another type. Both types must have the layout
// of strings, or both that of 128-bit integers.
func Reinterpret(e *Expr, as types.Type) *Expr {
	return &Expr{Op: OpCall, Name: reinterpret, Type: as, Nullable: e.Nullable, Args: []*Expr{e}}
}

func reinterpretFunctions() []function {
	return []function{{
		name: reinterpret, params: []param{{types.Binary}}, result: types.Binary,
		kernel: func(e *Expr, env Env) (kernel, error) {
			if e.Type.Layout() == types.Int128Layout {
				return total1(func(value decimal.Int128) decimal.Int128 { return value })(e, env)
			}
			return total1(func(value string) string { return value })(e, env)
		},
	}}
}
