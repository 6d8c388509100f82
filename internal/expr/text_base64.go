package expr

import (
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
)

const base64Text = "base64_text"

// TextWithBase64Parts casts e to STRING, with each BINARY inside an array, a map or a struct spelt in Base64.
func TextWithBase64Parts(e *Expr) (*Expr, error) {
	text := types.Of(types.String)
	if !e.Type.IsNested() || !e.Type.Holds(types.Binary) {
		return Cast(e, text, ExplicitCast)
	}
	return operatorCall(base64Text, text, e.Nullable, e), nil
}

func base64TextFunctions() []Function {
	return []Function{{
		Name:   base64Text,
		Params: []Param{AnyParam},
		Result: types.String,
		Kernel: func(e *Expr, env Env) (kernel.Func, error) {
			env.binaryInBase64 = true
			return toText(e.Args[0].Type, env)(e, env)
		},
	}}
}
