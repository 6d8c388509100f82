// Package miscfn is the functions that belong to no larger family: those of the session, and of bitmaps.
package miscfn

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
)

// Functions returns the family's entries.
func Functions() []expr.Function {
	return slices.Concat(
		sessionFunctions(),
		bitmapFunctions(),
	)
}
