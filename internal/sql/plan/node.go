// Package plan is the logical plan: an immutable tree that says which rows a query returns, not how.
//
// A column id is defined by one node, and stands in no two sibling subtrees: the binder binds a
// view or a CTE anew for each use.
//
// What every node must answer is a method of [Node], or of [Visitor] if the answer belongs to another package.
// So a new node does not compile until each question has an answer. A type switch over nodes is only for a rule
// that looks for some kinds, and is right to leave any other alone.
package plan

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
	"github.com/dovetail/dovetail/internal/table"
)

// A Node is an operator of a logical plan.
type Node interface {
	Output() []expr.Column
	Inputs() []Node
	// WithInputs returns a copy of the node over other inputs.
	WithInputs(inputs []Node) Node
	// Traits returns what a rule may assume of the node without knowing its kind.
	Traits() Traits
	// Describe returns the node's name and arguments, as Spark shows a logical plan.
	Describe() (name, arguments string)

	// mapExprs implements [MapExprs].
	mapExprs(rewrite exprRewrite) Node
	// accept calls the visitor's method for the node's kind.
	accept(v Visitor[any]) any
}

// Scan reads some fields of a table.
type Scan struct {
	Name    string // the table, view or path that the user wrote
	Table   table.Table
	Columns []expr.Column
	Fields  []int // for each column, its index in the table's schema
}

// Values returns rows of expressions that read no column. A SELECT without FROM reads one row of no columns.
type Values struct {
	Columns []expr.Column
	Rows    [][]*expr.Expr // each of its column's type
}

// Range returns Start, Start+Step, ... up to but not including End.
type Range struct {
	Column           expr.Column
	Start, End, Step int64
	Slices           int // 0 leaves the number of partitions to the planner
}

// Filter keeps the rows for which the condition is true.
type Filter struct {
	Input     Node
	Condition *expr.Expr
}

// Project computes its columns from each row.
type Project struct {
	Input   Node
	Columns []expr.Named
}

// Join returns the left columns and then, unless it is a semi or anti join, the right ones.
type Join struct {
	Type      JoinType
	Sides     [2]Node
	Condition *expr.Expr // nil matches every pair
	// NullAware is for an anti join whose condition is one key, with a plain column on the right:
	// a NULL on either side matches every row of the other, as in NOT IN.
	NullAware bool
	Mark      expr.Column // the last column of an Existence join
}

// Aggregate returns the keys and then the calls' results, for each group. With no keys it returns one row.
type Aggregate struct {
	Input Node
	Keys  []expr.Named
	Calls []aggregate.Call
}

// Sort orders rows.
type Sort struct {
	Input        Node
	Keys         []expr.SortKey
	PerPartition bool // SORT BY: each partition is ordered on its own
}

// NoLimit is the Count of a Limit that only skips rows.
const NoLimit = -1

// Limit skips Offset rows and returns the next Count.
type Limit struct {
	Input         Node
	Offset, Count int64
}

// Union returns the rows of each branch in turn. Their columns match Columns by position and type.
type Union struct {
	Branches []Node
	Columns  []expr.Column
}
