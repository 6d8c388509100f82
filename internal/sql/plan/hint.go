package plan

import "github.com/dovetail/dovetail/internal/expr"

// The names of the join hints, as the binder spells them whichever alias the user wrote.
const (
	BroadcastHint          = "BROADCAST"
	MergeHint              = "MERGE"
	ShuffleHashHint        = "SHUFFLE_HASH"
	ShuffleReplicateNLHint = "SHUFFLE_REPLICATE_NL"
)

// Hint returns its input's rows, and asks for a strategy in the nearest join above it.
// Where hints are stacked, the outermost wins.
type Hint struct {
	Input Node
	Name  string
	Args  []string // the relation that the hint named, if it named any
}

// Repartition returns its input's rows in other partitions.
type Repartition struct {
	Input   Node
	Count   int            // 0 leaves the number of partitions to the planner
	Keys    []*expr.Expr   // rows with equal keys share a partition
	Order   []expr.SortKey // in place of Keys: each partition has the next rows in this order
	Shuffle bool           // false only merges partitions, as COALESCE does
	// Repeatable, with Keys and no Count, asks for partitions that follow from the rows' keys alone.
	Repeatable bool
}

// Output implements Node.
func (n *Hint) Output() []expr.Column { return n.Input.Output() }

// Inputs implements Node.
func (n *Hint) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Hint) WithInputs(inputs []Node) Node {
	clone := *n
	clone.Input = inputs[0]
	return &clone
}

// Output implements Node.
func (n *Repartition) Output() []expr.Column { return n.Input.Output() }

// Inputs implements Node.
func (n *Repartition) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Repartition) WithInputs(inputs []Node) Node {
	clone := *n
	clone.Input = inputs[0]
	return &clone
}
