package plan

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/expr/analytic"
)

// Traits are what rules rely on where they meet a node of any kind.
type Traits struct {
	// ReadsByID says that the node needs only those columns of its inputs that its expressions read, and those that
	// it passes on under their own ids. Without it, the inputs keep all their columns, whole and in their positions.
	ReadsByID bool
	// RowByRow says that the node has one input, and that what it makes of a row depends on no other row.
	RowByRow bool
	// DependsOnOrder says that the node may return other rows for the same input in another order,
	// even if no expression of its own is volatile.
	DependsOnOrder bool
}

// Traits implements Node.
func (*Scan) Traits() Traits { return Traits{} }

// Traits implements Node.
func (*Values) Traits() Traits { return Traits{} }

// Traits implements Node.
func (*Range) Traits() Traits { return Traits{} }

// Traits implements Node.
func (*Filter) Traits() Traits { return Traits{ReadsByID: true, RowByRow: true} }

// Traits implements Node.
func (*Project) Traits() Traits { return Traits{ReadsByID: true, RowByRow: true} }

// Traits implements Node.
func (*Join) Traits() Traits { return Traits{ReadsByID: true} }

// Traits implements Node.
func (n *Aggregate) Traits() Traits {
	return Traits{ReadsByID: true, DependsOnOrder: slices.ContainsFunc(n.Calls, aggregate.Call.DependsOnOrder)}
}

// Traits implements Node.
func (n *Window) Traits() Traits {
	return Traits{ReadsByID: true, DependsOnOrder: slices.ContainsFunc(n.Spec.Calls, analytic.Call.DependsOnOrder)}
}

// Traits implements Node.
func (*Sort) Traits() Traits { return Traits{ReadsByID: true} }

// Traits implements Node.
func (n *Limit) Traits() Traits { return Traits{ReadsByID: true, DependsOnOrder: n.Count != 0} }

// Traits implements Node. It takes its inputs' columns by position.
func (*Union) Traits() Traits { return Traits{} }

// Traits implements Node.
func (*Generate) Traits() Traits { return Traits{ReadsByID: true, RowByRow: true} }

// Traits implements Node.
func (*Expand) Traits() Traits { return Traits{ReadsByID: true, RowByRow: true} }

// Traits implements Node.
func (*Repartition) Traits() Traits { return Traits{ReadsByID: true, RowByRow: true} }

// Traits implements Node.
func (*Hint) Traits() Traits { return Traits{ReadsByID: true, RowByRow: true} }

// Traits implements Node. It takes its inputs' columns by position.
func (*Recursion) Traits() Traits { return Traits{} }

// Traits implements Node.
func (*LastLevel) Traits() Traits { return Traits{} }

// Traits implements Node. Its other uses take its columns by position.
func (*Shared) Traits() Traits { return Traits{RowByRow: true} }

// Traits implements Node.
func (*Cached) Traits() Traits { return Traits{ReadsByID: true, RowByRow: true} }

// Traits implements Node. It takes its inputs' columns by position.
func (*Write) Traits() Traits { return Traits{} }
