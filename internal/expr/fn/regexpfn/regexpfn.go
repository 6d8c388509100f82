// Package regexpfn is the functions that take one of Java's regular expressions.
package regexpfn

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
)

// Functions returns the family's entries.
func Functions() []expr.Function {
	return slices.Concat(
		regexpFunctions(),
		splitFunctions(),
	)
}
