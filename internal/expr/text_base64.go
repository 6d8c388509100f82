package expr

import (
	"github.com/dovetail/dovetail/internal/value/types"
)

const base64Text = "base64_text"

// TextWithBase64Parts casts e to STRING, with each BINARY inside an array, a map or a struct spelt in Base64.
func TextWithBase64Parts(e *Expr) (*Expr, error) {
	text := types.Of(types.String)
	if !e.Type.IsNested() || !e.Type.Holds(types.Binary) {
		return Cast(e, text, ExplicitCast)
	}
	return &Expr{Op: OpCall, Name: base64Text, Type: text, Nullable: e.Nullable, Args: []*Expr{e}}, nil
}

func base64TextFunctions() []function {
	return []function{{
		name: base64Text, params: []param{anyParam}, result: types.String,
		kernel: func(e *Expr, env Env) (kernel, error) {
			env.binaryInBase64 = true
			return toText(e.Args[0].Type, env)(e, env)
		},
	}}
}
