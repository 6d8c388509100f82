package plan

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
)

// Shared is one use of rows that the query computes once. Each use has its own copy of the plan for
// them. Any one copy runs, and the others take its rows, whose columns match theirs by position.
type Shared struct {
	Input   Node
	ID      int           // the same for all uses of the rows, and never 0
	Columns []expr.Column // some of the input's
}

// Output implements Node.
func (n *Shared) Output() []expr.Column { return n.Columns }

// Inputs implements Node.
func (n *Shared) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Shared) WithInputs(inputs []Node) Node {
	clone := *n
	clone.Input = inputs[0]
	return &clone
}

// ReadsOuterLevel reports whether the plan reads the last level of a recursion that is not within it.
func ReadsOuterLevel(root Node) bool {
	var within []expr.ColumnID
	found := false
	Walk(root, func(n Node) {
		switch n := n.(type) {
		case *Recursion:
			within = append(within, n.ID)
		case *LastLevel:
			found = found || !slices.Contains(within, n.Of)
		}
	})
	return found
}
