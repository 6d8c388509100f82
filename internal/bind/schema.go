package bind

import (
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/syntax"
	"github.com/dovetail/dovetail/internal/types"
)

// fromJSON binds the call whose type its second argument spells, as a type or as a list of columns.
func (b *binder) fromJSON(span sqlerr.Span, args []*expr.Expr) (*expr.Expr, error) {
	call, err := b.apply(span, expr.FromJSON, args...)
	if err != nil {
		return nil, err
	}
	schema := types.Value{Null: true}
	if args[1].IsConstant() && args[1].Type.Kind == types.String {
		if schema, err = expr.Constant(args[1], b.Env); err != nil {
			return nil, err
		}
	}
	switch {
	case schema.Null:
		return nil, sqlerr.New("INVALID_SCHEMA.NON_STRING_LITERAL", "a schema must be a constant string").At(args[1].Span)
	case strings.HasPrefix(strings.TrimSpace(schema.Str), "{"):
		return nil, sqlerr.Unsupported("a schema in JSON; write it as 'a INT, b STRING'").At(args[1].Span)
	}
	t, err := syntax.ParseType(schema.Str)
	if err != nil {
		if t, err = syntax.ParseType("STRUCT<" + schema.Str + " >"); err != nil {
			return nil, sqlerr.New("PARSE_SYNTAX_ERROR", "the schema is neither a type nor columns such as 'a INT, b STRING'").At(args[1].Span)
		}
	}
	return call.WithSchema(t)
}
