package types

import (
	"slices"
	"strings"
)

// SameColumns reports whether two lists of fields have the same types and, in any case, the same names, in order.
func SameColumns(these, those []Field) bool {
	return slices.EqualFunc(these, those, func(a, b Field) bool {
		return strings.EqualFold(a.Name, b.Name) && a.Type.Equal(b.Type)
	})
}
