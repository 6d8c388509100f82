package plan

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
)

// Expand returns each row of its input once for each of Rows, with that row's values added as Columns.
type Expand struct {
	Input   Node
	Columns []expr.Column
	Rows    [][]*expr.Expr
}

// Output implements Node.
func (n *Expand) Output() []expr.Column { return slices.Concat(n.Input.Output(), n.Columns) }

// Inputs implements Node.
func (n *Expand) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Expand) WithInputs(inputs []Node) Node {
	clone := *n
	clone.Input = inputs[0]
	return &clone
}
