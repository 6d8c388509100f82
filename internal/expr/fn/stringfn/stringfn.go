// Package stringfn is the functions of strings and binary values.
package stringfn

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
)

// Functions returns the family's entries.
func Functions() []expr.Function {
	return slices.Concat(
		substringFunctions(),
		stringSearchFunctions(),
		stringBuildingFunctions(),
		letterCaseFunctions(),
		likeFunctions(),
		codecFunctions(),
		radixFunctions(),
		formatFunctions(),
		conversionFunctions(),
		checkingFunctions(),
	)
}
