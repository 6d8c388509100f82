// Package physical chooses how a logical plan runs, and chooses again as sizes are measured.
//
// A physical plan is an immutable tree of plain data, cut into stages at its exchanges. It is true:
// an operator that it names is the algorithm that runs, and every choice carries its reason.
// Users search plans for operator names, so a reason never spells one.
package physical

import (
	"slices"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/agg"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/estimate"
	"github.com/dovetail/dovetail/internal/table"
)

// A Node is an operator over its inputs, and what follows from them.
type Node struct {
	ID     int // stays the same as the plan around the node changes
	Op     Op
	Inputs []*Node

	Columns      []expr.Column
	Partitioning Partitioning
	Ordering     []Ordered // within each partition

	Estimate estimate.Size
	// Required marks an exchange, sort or coalesce that is there only because the operator above needs it.
	Required bool
}

// An Op is one of the operators of this package. What every operator must answer is a method here, so a new one
// does not compile until each question has an answer. It must be plain data, and be listed in [Ops].
type Op interface {
	// Traits returns what the planner and the scheduler may assume of the operator without knowing its kind.
	Traits() Traits
	// BuildWith calls the builder's method for the operator's kind.
	BuildWith(b Builder) (exec.Operator, error)

	// require returns the node over the exchanges and sorts that the operator needs and its inputs lack.
	require(p *Planner, n *Node) *Node
	// derive fills in the columns, partitioning and ordering of a node from its inputs.
	derive(n *Node)
	// describe returns the operator's name and arguments, as EXPLAIN shows them.
	describe(n *Node) (name, arguments string)
}

// Scan reads splits of a table: one for each partition, unless they are grouped.
type Scan struct {
	Table    table.Table
	Name     string `identity:"-"`
	Columns  []expr.Column
	Fields   []int
	Splits   []table.Split
	Skipped  int
	Grouping *Grouping
	// Ungrouped says why the table's buckets are not used, if an operator could have used them.
	Ungrouped string       `identity:"-"`
	Pushed    []*expr.Expr `identity:"-"`
}

// Values returns rows of constants.
type Values struct {
	Columns []expr.Column
	Rows    [][]*expr.Expr
	// StandsFor, if not 0, is the store of an earlier exchange, to whose columns these only give names.
	StandsFor int
}

// Range returns an arithmetic sequence.
type Range struct {
	Column           expr.Column
	Start, End, Step int64
	Count            uint64
	Slices           int
}

// Filter keeps the rows for which the condition is true.
type Filter struct{ Condition *expr.Expr }

// Project computes columns.
type Project struct{ Columns []expr.Named }

// Aggregate groups the rows of each partition.
type Aggregate struct{ Spec agg.Spec }

// Sort orders each partition.
type Sort struct {
	Keys   []expr.SortKey
	Global bool // the partitions must be in order too
}

// Top returns the first rows of each partition, in order.
type Top struct {
	Keys   []expr.SortKey
	Count  int64
	Global bool // there must be one partition
}

// A Scope says what a Limit counts.
type Scope uint8

// The scopes of a limit.
const (
	EachPartition Scope = iota
	OnlyPartition       // there must be one
	Collected           // the query's result, as it is delivered; only at the root
)

// Limit returns a span of rows.
type Limit struct {
	Span  exec.Span
	Scope Scope
}

// Union has the partitions of each input in turn.
type Union struct {
	Columns []expr.Column
	Loops   bool // its inputs are the levels of a recursion so far
}

// Coalesce merges neighbouring partitions until there are at most Count.
type Coalesce struct{ Count int }

// Exchange ends a stage: it writes its input's rows to a store, from which the stage above reads them.
type Exchange struct {
	Kind  Kind
	Count int
	Keys  []*expr.Expr   // ByHash
	Hash  table.Hash     // ByHash; 0 is our own
	Seed  uint64         // ByHash
	Order []expr.SortKey // ByRange
	// Enough, if not 0, is how many rows a Single exchange needs. It keeps them in the input's order.
	Enough int64
	// Exact means that the user asked for this many partitions, so they are read as they are.
	Exact bool
	// Repeatable means that small partitions are merged by their rows, which do not depend on what is pruned.
	Repeatable bool
	// Shared, if not 0, is the ID of the plan.Shared that this is a use of.
	Shared int

	Output *Output `identity:"-"` // nil until the stage has run
}

// An Output is what the stage of an exchange wrote.
type Output struct {
	Store    int // the ID of the exchange that wrote it: another's, if it is reused
	Sizes    shuffle.Sizes
	HasNulls []bool
}

// Total returns the size of all partitions.
func (o *Output) Total() shuffle.Size { return o.Sizes.Total }

// size returns the total as an estimate that has the given source.
func (o *Output) size(source string) estimate.Size {
	return estimate.Size{Rows: float64(o.Total().Rows), Bytes: float64(o.Total().Bytes), Source: source}
}

// A ShuffleRead reads an exchange that has run in other ranges than its partitions.
type ShuffleRead struct {
	Ranges []shuffle.Range
	How    string // Spark's word: "coalesced", "skewed", "coalesced and skewed" or "local"
	// Whole says that rows with equal keys are still in one range.
	Whole bool
}

// Written returns what the node's stage wrote, if it is an exchange that has run.
func (n *Node) Written() *Output {
	if exchange, ok := n.Op.(*Exchange); ok {
		return exchange.Output
	}
	return nil
}

// IsExchange reports whether the node ends a stage.
func (n *Node) IsExchange() bool {
	_, ok := n.Op.(*Exchange)
	return ok
}

// indexOf returns the index of a column among the node's, or -1.
func (n *Node) indexOf(column expr.ColumnID) int {
	return slices.IndexFunc(n.Columns, func(c expr.Column) bool { return c.ID == column })
}

// Walk visits the node and, if visit returns true, the trees of its inputs.
func (n *Node) Walk(visit func(*Node) bool) {
	if visit(n) {
		for _, input := range n.Inputs {
			input.Walk(visit)
		}
	}
}

// WalkStage visits the nodes that run in one task with n, and the exchanges that they read.
func (n *Node) WalkStage(visit func(*Node)) {
	n.Walk(func(n *Node) bool {
		visit(n)
		return !n.IsExchange()
	})
}

// with returns a copy of the node with another operator or other inputs.
func (n *Node) with(op Op, inputs ...*Node) *Node {
	changed := &Node{ID: n.ID, Op: op, Inputs: inputs, Estimate: n.Estimate, Required: n.Required}
	op.derive(changed)
	return changed
}

// mapInputs returns the node over what rewrite returns for each input. What has run stays as it is.
func (n *Node) mapInputs(rewrite func(*Node) *Node) *Node {
	if n.Written() != nil {
		return n
	}
	inputs := make([]*Node, len(n.Inputs))
	for i, input := range n.Inputs {
		inputs[i] = rewrite(input)
	}
	if slices.Equal(inputs, n.Inputs) {
		return n
	}
	return n.with(n.Op, inputs...)
}

// transform returns the tree with each node that is yet to run replaced by what rule returns for it, inputs first.
func (n *Node) transform(rule func(*Node) *Node) *Node {
	return rule(n.mapInputs(func(input *Node) *Node { return input.transform(rule) }))
}

// replace returns the tree with the node of the replacement's ID replaced.
func (n *Node) replace(id int, replacement *Node) *Node {
	if n.ID == id {
		return replacement
	}
	return n.mapInputs(func(input *Node) *Node { return input.replace(id, replacement) })
}

// Name returns the name of the node's operator.
func (n *Node) Name() string {
	name, _ := n.Op.describe(n)
	return name
}
