// Package mathfn is the functions of numbers, other than the operators.
package mathfn

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
)

// Functions returns the family's entries.
func Functions() []expr.Function {
	return slices.Concat(
		realFunctions(),
		integerFunctions(),
		roundingFunctions(),
	)
}
