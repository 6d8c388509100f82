package plan

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Numbered returns the input with a last column that counts the rows of each partition from 1, in the order given.
func Numbered(input Node, partition []*expr.Expr, order []expr.SortKey, ids *expr.IDs) (*Window, expr.Column) {
	number := expr.Column{ID: ids.Next(), Name: analytic.RowNumber, Type: types.Of(types.Int)}
	call := analytic.Call{
		Call:  aggregate.Call{Function: analytic.RowNumber, Result: number},
		Frame: analytic.UpToCurrent(true),
	}
	spec := analytic.Spec{Partition: partition, Order: order, Calls: []analytic.Call{call}}
	return &Window{Input: input, Spec: spec}, number
}
