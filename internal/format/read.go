package format

import "github.com/dovetail/dovetail/internal/value/types"

// A Constant is a field's value in all the rows of a file.
type Constant struct {
	Field int // its place in the table
	Value types.Value
}
