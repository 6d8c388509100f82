package plan

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
)

// Output implements Node.
func (n *Scan) Output() []expr.Column { return n.Columns }

// Inputs implements Node.
func (n *Scan) Inputs() []Node { return nil }

// WithInputs implements Node.
func (n *Scan) WithInputs([]Node) Node { return n }

// Output implements Node.
func (n *Values) Output() []expr.Column { return n.Columns }

// Inputs implements Node.
func (n *Values) Inputs() []Node { return nil }

// WithInputs implements Node.
func (n *Values) WithInputs([]Node) Node { return n }

// Output implements Node.
func (n *Range) Output() []expr.Column { return []expr.Column{n.Column} }

// Inputs implements Node.
func (n *Range) Inputs() []Node { return nil }

// WithInputs implements Node.
func (n *Range) WithInputs([]Node) Node { return n }

// Output implements Node.
func (n *Filter) Output() []expr.Column { return n.Input.Output() }

// Inputs implements Node.
func (n *Filter) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Filter) WithInputs(inputs []Node) Node {
	clone := *n
	clone.Input = inputs[0]
	return &clone
}

// Output implements Node.
func (n *Project) Output() []expr.Column { return expr.ColumnsOf(n.Columns) }

// Inputs implements Node.
func (n *Project) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Project) WithInputs(inputs []Node) Node {
	clone := *n
	clone.Input = inputs[0]
	return &clone
}

// Output implements Node.
func (n *Join) Output() []expr.Column {
	return n.Type.Output(n.Sides[Left].Output(), n.Sides[Right].Output(), n.Mark)
}

// Inputs implements Node.
func (n *Join) Inputs() []Node { return n.Sides[:] }

// WithInputs implements Node.
func (n *Join) WithInputs(inputs []Node) Node {
	clone := *n
	clone.Sides = [2]Node(inputs)
	return &clone
}

// Output implements Node.
func (n *Aggregate) Output() []expr.Column {
	columns := expr.ColumnsOf(n.Keys)
	for _, call := range n.Calls {
		columns = append(columns, call.Result)
	}
	return columns
}

// Inputs implements Node.
func (n *Aggregate) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Aggregate) WithInputs(inputs []Node) Node {
	clone := *n
	clone.Input = inputs[0]
	return &clone
}

// Output implements Node.
func (n *Sort) Output() []expr.Column { return n.Input.Output() }

// Inputs implements Node.
func (n *Sort) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Sort) WithInputs(inputs []Node) Node {
	clone := *n
	clone.Input = inputs[0]
	return &clone
}

// Output implements Node.
func (n *Limit) Output() []expr.Column { return n.Input.Output() }

// Inputs implements Node.
func (n *Limit) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Limit) WithInputs(inputs []Node) Node {
	clone := *n
	clone.Input = inputs[0]
	return &clone
}

// Output implements Node.
func (n *Union) Output() []expr.Column { return n.Columns }

// Inputs implements Node.
func (n *Union) Inputs() []Node { return n.Branches }

// WithInputs implements Node.
func (n *Union) WithInputs(inputs []Node) Node {
	clone := *n
	clone.Branches = inputs
	return &clone
}

// Output returns the columns of a join of this type over sides with the given columns.
func (t JoinType) Output(left, right []expr.Column, mark expr.Column) []expr.Column {
	if t == Existence {
		return append(slices.Clip(left), mark)
	}
	if !t.ReturnsPairs() {
		return left
	}
	columns := slices.Concat(left, right)
	for i := range columns {
		side := Left
		if i >= len(left) {
			side = Right
		}
		columns[i].Nullable = columns[i].Nullable || t.Pads(side)
	}
	return columns
}

// Len returns the number of rows, which can pass the largest int64.
func (n *Range) Len() uint64 {
	span := uint64(n.End - n.Start)
	step := uint64(n.Step)
	if n.Step < 0 {
		span = -span
		step = -step
	}
	if n.Start == n.End || (n.Start < n.End) != (n.Step > 0) {
		return 0
	}
	return (span-1)/step + 1
}
