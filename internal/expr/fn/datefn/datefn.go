// Package datefn is the functions of dates, timestamps and intervals, other than the operators.
package datefn

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
)

// Functions returns the family's entries.
func Functions() []expr.Function {
	return slices.Concat(
		dateFieldFunctions(),
		dateArithmeticFunctions(),
		dateTextFunctions(),
		dateMakingFunctions(),
		clockFunctions(),
		epochFunctions(),
		timeWindowFunctions(),
	)
}
