package mathfn

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
)

func integerFunctions() []expr.Function {
	return []expr.Function{
		{
			Name:      "factorial",
			Doc:       "factorial(n) is the factorial of n from 0 to 20, and otherwise NULL.",
			Params:    []expr.Param{expr.IntParam},
			Result:    types.Long,
			AddsNulls: true,
			Kernel:    expr.Lift1(factorial),
		},
	}
}

func factorial(n int32) (int64, error) {
	if n < 0 || n > 20 {
		return 0, kernel.ErrNull
	}
	product := int64(1)
	for ; n > 1; n-- {
		product *= int64(n)
	}
	return product, nil
}
