// Package aggregate is Spark's aggregate functions: their types, and their states for many groups at once.
package aggregate

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sqlerr"
)

// A Call is one use of an aggregate function, as plain data.
type Call struct {
	Result   expr.Column
	Function string
	Args     []*expr.Expr // count(*) has none
	Distinct bool
	Filter   *expr.Expr // FILTER (WHERE ...), or nil
	Span     sqlerr.Span
}
