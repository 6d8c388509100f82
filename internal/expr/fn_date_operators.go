package expr

import "github.com/dovetail/dovetail/internal/sqlerr"

// datetimeOperator resolves +, -, * and / where one of the two operands is a datetime or an interval.
func datetimeOperator(name string, args []*Expr) (*Expr, error) {
	return nil, sqlerr.Unsupported("%s %s %s", args[0].Type.SQL(), name, args[1].Type.SQL())
}
