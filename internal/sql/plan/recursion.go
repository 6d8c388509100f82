package plan

import "github.com/dovetail/dovetail/internal/expr"

// Recursion returns the rows of Anchor, and then those of Step again and again until it has none.
// Their columns match Columns by position and type.
type Recursion struct {
	Anchor, Step Node
	Columns      []expr.Column
	ID           expr.ColumnID // tells it from the recursions around it
	Levels       *int          // the most that it may have, if not the session's limit
}

// LastLevel is, within a Recursion's step, the rows that the step or the anchor returned last.
type LastLevel struct {
	Of      expr.ColumnID
	Columns []expr.Column
}

// Output implements Node.
func (n *Recursion) Output() []expr.Column { return n.Columns }

// Inputs implements Node.
func (n *Recursion) Inputs() []Node { return []Node{n.Anchor, n.Step} }

// WithInputs implements Node.
func (n *Recursion) WithInputs(inputs []Node) Node {
	clone := *n
	clone.Anchor = inputs[0]
	clone.Step = inputs[1]
	return &clone
}

// Output implements Node.
func (n *LastLevel) Output() []expr.Column { return n.Columns }

// Inputs implements Node.
func (n *LastLevel) Inputs() []Node { return nil }

// WithInputs implements Node.
func (n *LastLevel) WithInputs([]Node) Node { return n }
