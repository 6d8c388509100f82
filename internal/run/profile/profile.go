// Package profile says what happened in a query, or what would: its plan, the estimates behind it,
// and what was measured. A profile is plain data, and the package imports no part of the engine.
package profile

import (
	"slices"
	"time"
)

// A Profile is one query.
type Profile struct {
	ID          int    // within its application
	Description string // what the job called it, or the start of its SQL
	SQL         string // "" if unknown
	Start       time.Time
	State       State
	Failure     string            // the message, if it failed
	Settings    map[string]string // those on the allow-list that differ from the application's
	Stages      []*Stage
	// Hints are the join hints in the query's text. Those that the plan shows are in each Join.
	Hints []Hint
	// Abridged says that the plan and the stages were dropped, to bound memory. Plan is then its top operator alone.
	Abridged bool

	Plan *Node
	// Initial is the plan before anything was measured. It is nil unless the query has run.
	Initial *Node
	// Adaptive says that the plan could change as the query ran.
	Adaptive bool
	Changes  []string // what did change, and why

	Elapsed    time.Duration
	PeakMemory int64 // of the budget, with pages that could have been moved to disk
	Budget     int64
}

// A Hint asks for a strategy in the join of a table.
type Hint struct {
	Name  string // BROADCAST, MERGE, SHUFFLE_HASH or SHUFFLE_REPLICATE_NL
	Table string // "" if unknown
}

// A Node is an operator.
type Node struct {
	ID        int
	Name      string // in Spark's vocabulary
	Arguments string
	Columns   []string
	Types     []string // of a scan's Columns, in Spark's words; nil or "" where unknown
	// Pipeline numbers the operators that pass batches to each other within one task.
	// It is 0 for an operator between pipelines.
	Pipeline int
	Reason   string   // why this operator and not another
	Notes    []string // what the user asked for here and did not get
	Inputs   []*Node

	Role  Role
	Table string // that a scan reads: its name or, if it has none, its path
	Join  *Join  // of a join
	// Reuses is, for a node named Reused, the ID of the operator whose result it reads. It has no inputs of its own.
	Reuses int

	Estimate *Size
	Metrics  *Metrics // nil if it has not run, or the engine measures nothing of it
}

// Reused is the name of a node that stands for an exchange, a subquery or a cached plan shown elsewhere.
const Reused = "ReusedExchange"

// A Role is what an operator is for, whatever an engine calls it.
type Role string

// The roles that a diagnosis looks at. Any other operator has none.
const (
	Scanning     Role = "scan"
	Shuffling    Role = "shuffle"
	Broadcasting Role = "broadcast"
	Sorting      Role = "sort"
	Joining      Role = "join"
	Aggregating  Role = "aggregate"
	Subquerying  Role = "subquery" // it gives its parent a value, not rows
)

// A Join is what a join operator does. Its node's inputs are the left side and the right.
type Join struct {
	Strategy  string      // as plain Spark names the operator, or RangeJoin
	Type      string      // in Spark's words: Inner, LeftOuter, LeftAnti, ...
	Keys      [2][]string // of the left and the right, as the plan prints them
	Condition string      // whatever else a pair must satisfy
	Build     string      // "left", "right", or "" if neither side is built
	Hints     [2]string   // the name of the hint on each side, where the plan shows it
	SkewSplit bool        // adaptive execution split its large partitions
}

// A Size is an amount of data.
type Size struct {
	Rows  float64 // negative if unknown
	Bytes float64
}

// Metrics are what an operator did, over all its tasks.
type Metrics struct {
	Rows, Bytes int64 // -1 if not measured. In a Spark log, a scan's Bytes are the size of its files.
	// Time is the workers' time in the operator itself. A column is decoded, and so timed, where it is first used.
	Time       time.Duration
	PeakMemory int64
	Spilled    int64
	Workers    int // that ran it side by side
	// PartitionRows has the rows of each partition that ran, in no particular order but for an exchange of ours.
	// In a Spark log, an exchange has the rows that each task read from it, if any, sampled as Stage.Tasks are.
	PartitionRows []int64
	// OmittedPartitions counts those that a PartitionSampler left out of PartitionRows.
	OmittedPartitions int
	// Events counts decisions made while running, by a phrase that reads well after the count.
	Events map[string]int64
}

// Walk visits the node and then the trees of its inputs.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, input := range n.Inputs {
		input.Walk(visit)
	}
}

// AddNotes puts on the top operator those notes that no operator has.
func (p *Profile) AddNotes(notes []string) {
	notes = slices.Clone(notes)
	p.Plan.Walk(func(n *Node) {
		notes = slices.DeleteFunc(notes, func(note string) bool { return slices.Contains(n.Notes, note) })
	})
	p.Plan.Notes = slices.Concat(p.Plan.Notes, notes)
}

// Spilled returns the bytes that all operators wrote to temporary files.
func (p *Profile) Spilled() (bytes int64) {
	p.Plan.Walk(func(n *Node) {
		if n.Metrics != nil {
			bytes += n.Metrics.Spilled
		}
	})
	return bytes
}

// The events of an operator that reads a shuffle whose skewed partitions Spark has split.
const (
	SkewedPartitions = "skewed partitions"
	SkewPieces       = "pieces that they were split into"
)
