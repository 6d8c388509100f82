// Package hashfn is hashes, checksums and ciphers.
package hashfn

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
)

// Functions returns the family's entries.
func Functions() []expr.Function {
	return slices.Concat(
		hashFunctions(),
		cipherFunctions(),
	)
}
