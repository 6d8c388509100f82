package bind

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// withSchema binds a call whose type its second argument spells.
func (b *binder) withSchema(n *syntax.Call, args []*expr.Expr) (*expr.Expr, error) {
	call, err := b.apply(n.Span, n.Name, args...)
	if err != nil {
		return nil, err
	}
	schema := types.Value{Null: true}
	if args[1].IsConstant() && args[1].Type.Kind == types.String {
		if schema, err = expr.Constant(args[1], b.Env); err != nil {
			return nil, err
		}
	}
	if schema.Null {
		return nil, sqlerr.InvalidSchemaNonStringLiteral.New("a schema must be a constant string").At(args[1].Span)
	}
	t, err := syntax.ParseSchema(schema.Str)
	if sqlerr.Is(err, sqlerr.ParseSyntaxError, sqlerr.UnsupportedDatatype) {
		return nil, sqlerr.ParseSyntaxError.New(
			"the schema is neither a type nor columns such as 'a INT, b STRING'").At(args[1].Span)
	}
	if err != nil {
		return nil, sqlerr.Locate(err, args[1].Span)
	}
	return call.WithSchema(t)
}
