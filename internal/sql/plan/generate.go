package plan

import (
	"fmt"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
)

// Generate returns each row of its input once for each element of an array, or entry of a map.
type Generate struct {
	Input Node
	Generator
	Omitted expr.ColumnSet // the input's columns that it does not pass on
}

// A Generator makes rows of a collection.
type Generator struct {
	Collection *expr.Expr
	Outer      bool // a collection that is empty or NULL makes one row of NULLs
	Positions  bool // the first column is the place in the collection, from 0
	Inline     bool // the elements are structs, and each field is a column
	Columns    []expr.Column
}

func (g Generator) String() string {
	name := "explode"
	if g.Inline {
		name = "inline"
	}
	if g.Positions {
		name = "pos" + name
	}
	return fmt.Sprintf("%s(%s), %t, [%s]", name, g.Collection, g.Outer, expr.List(g.Columns))
}

// Passed returns the input's columns that the node passes on.
func (n *Generate) Passed() []expr.Column {
	return slices.DeleteFunc(slices.Clone(n.Input.Output()), func(c expr.Column) bool { return n.Omitted.Has(c.ID) })
}

// Output implements Node.
func (n *Generate) Output() []expr.Column { return append(n.Passed(), n.Columns...) }

// Inputs implements Node.
func (n *Generate) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Generate) WithInputs(inputs []Node) Node {
	clone := *n
	clone.Input = inputs[0]
	return &clone
}
