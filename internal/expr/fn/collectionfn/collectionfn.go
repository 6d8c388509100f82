// Package collectionfn is the functions of arrays and maps, with those that take lambdas.
package collectionfn

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
)

// Functions returns the family's entries.
func Functions() []expr.Function {
	return slices.Concat(
		elementFunctions(),
		arrayFunctions(),
		arraySetFunctions(),
		sequenceFunctions(),
		mapFunctions(),
		lambdaFunctions(),
	)
}
