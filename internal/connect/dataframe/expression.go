package dataframe

import (
	pb "github.com/dovetail/dovetail/internal/connect/connectpb"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/syntax"
)

func (t *translator) expressions(all []*pb.Expression) (_ []syntax.Expr, err error) {
	trees := make([]syntax.Expr, len(all))
	for i, e := range all {
		if trees[i], err = t.expression(e); err != nil {
			return nil, err
		}
	}
	return trees, nil
}

// expression translates an expression.
func (t *translator) expression(e *pb.Expression) (syntax.Expr, error) {
	switch k := e.GetExprType().(type) {
	case *pb.Expression_ExpressionString_:
		return syntax.ParseExpr(k.ExpressionString.GetExpression())
	case *pb.Expression_UnresolvedAttribute_:
		return syntax.ParseExpr(k.UnresolvedAttribute.GetUnparsedIdentifier())
	}
	return nil, sqlerr.Unsupported("the expression %s", kindOf(e, "expr_type"))
}
