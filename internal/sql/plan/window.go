package plan

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/analytic"
)

// Window returns its input's columns and then the results of calls over one partitioning and ordering.
type Window struct {
	Input Node
	Spec  analytic.Spec // its keys are not volatile
}

// Output implements Node.
func (n *Window) Output() []expr.Column { return n.Spec.Columns(n.Input.Output()) }

// Inputs implements Node.
func (n *Window) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Window) WithInputs(inputs []Node) Node { return &Window{Input: inputs[0], Spec: n.Spec} }
