package physical

import (
	"slices"

	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// A Movement is how a join brings together the rows that may match.
type Movement uint8

// The movements.
const (
	Broadcast Movement = iota // the build side goes to every task
	Shuffle                   // both sides are partitioned by key
	Replicate                 // every partition of one side meets every partition of the other
)

// Join is every join strategy. The strategy follows from how rows move and what they are matched by.
type Join struct {
	Type      plan.JoinType
	NullAware bool
	Mark      expr.Column

	Movement Movement
	Merge    bool      // under Shuffle: sort and merge, instead of hashing
	Build    plan.Side // the side that is held; under Merge, buffered
	// Blocked is for a broadcast that cannot be held or partitioned: each task reads it block by block.
	Blocked bool

	Keys         []plan.Key
	Alternatives [][]plan.Key // instead of Keys: the keys of each branch of an OR
	Bounds       []Bound
	Condition    *expr.Expr // all but Keys

	// Parts, if a skewed partition was split, says what each task returns.
	Parts []join.Part `identity:"-"`

	Hints    [2]string `identity:"-"` // the user's, followed or not
	Hinted   bool      `identity:"-"` // the strategy is the user's
	TooLarge [2]bool   `identity:"-"` // the side was measured, and cannot be broadcast
	HotKey   string    `identity:"-"`
	Reason   string    `identity:"-"`
	Notes    []string  `identity:"-"` // hints that were not followed
}

// A Bound is an inequality between the sides of a join.
type Bound struct {
	Sides [2]*expr.Expr
	join.Inequality
	Settles *expr.Expr // the part of the condition that holds just when it does, or nil
}

// Strategy returns the name of the algorithm.
func (j *Join) Strategy() string {
	switch {
	case j.Movement == Replicate:
		return "CartesianProduct"
	case len(j.Bounds) > 0:
		return "RangeJoin"
	case j.Movement == Shuffle && j.Merge:
		return "SortMergeJoin"
	case j.Movement == Shuffle:
		return "ShuffledHashJoin"
	case len(j.Keys)+len(j.Alternatives) > 0:
		return "BroadcastHashJoin"
	}
	return "BroadcastNestedLoopJoin"
}

func (j *Join) sideKeys(side plan.Side) []*expr.Expr {
	keys := make([]*expr.Expr, len(j.Keys))
	for i, key := range j.Keys {
		keys[i] = key.Sides[side]
	}
	return keys
}

// returns says which rows of a side the join returns by themselves.
func (j *Join) returns(side plan.Side) join.Returns {
	switch {
	case j.Type == plan.LeftSemi && side == plan.Left:
		return join.Matched
	case j.Type == plan.Existence && side == plan.Left:
		return join.Marked
	case j.Type.KeepsUnmatched(side):
		return join.Unmatched
	}
	return join.NoRows
}

// Spec returns the join as its operators take it.
func (j *Join) Spec(n *Node) *join.Spec {
	spec := &join.Spec{
		Pairs:     j.Type.ReturnsPairs(),
		Condition: j.unsettled(),
		NullAware: j.NullAware,
		Single:    j.Type == plan.LeftSingle,
		Parts:     j.Parts,
	}
	for side := range spec.Sides {
		spec.Sides[side] = join.Side{Columns: n.Inputs[side].Columns, Returns: j.returns(plan.Side(side))}
	}
	for _, key := range slices.Concat(j.Keys, slices.Concat(j.Alternatives...)) {
		spec.NullSafe = append(spec.NullSafe, key.NullSafe)
		for side := range spec.Sides {
			spec.Sides[side].Keys = append(spec.Sides[side].Keys, key.Sides[side])
		}
	}
	for _, keys := range j.Alternatives {
		spec.Alternatives = append(spec.Alternatives, len(keys))
	}
	for _, bound := range j.Bounds {
		spec.Inequalities = append(spec.Inequalities, bound.Inequality)
		for side := range spec.Sides {
			spec.Sides[side].Bounds = append(spec.Sides[side].Bounds, bound.Sides[side])
		}
	}
	return spec
}

// HoldsTable reports whether the join holds all of its build side in one shared table.
func (j *Join) HoldsTable() bool { return j.Movement == Broadcast && !j.Blocked }

// HasLastPartition reports whether the join has a partition that waits for all the others.
func (j *Join) HasLastPartition() bool { return j.HoldsTable() && j.returns(j.Build) != join.NoRows }

// Rereads reports whether the join runs partitions of its inputs more than once.
func (j *Join) Rereads() bool { return j.Movement == Replicate || j.Blocked }

func (j *Join) derive(n *Node) {
	left := n.Inputs[plan.Left]
	right := n.Inputs[plan.Right]
	n.Columns = j.Type.Output(left.Columns, right.Columns, j.Mark)
	probe := n.Inputs[j.Build.Other()]
	switch {
	case j.Movement == Replicate:
		n.Partitioning = Partitioning{Count: left.Partitioning.Count * right.Partitioning.Count}
	case j.Movement == Shuffle:
		j.deriveShuffled(n)
	case j.HasLastPartition():
		n.Partitioning = Partitioning{Count: probe.Partitioning.Count + 1}
	case j.Blocked || len(j.Alternatives) > 0: // It passes over the probe side's rows several times.
		n.Partitioning = Partitioning{Count: probe.Partitioning.Count}
	default:
		n.Partitioning = probe.Partitioning
		n.Ordering = probe.Ordering
	}
}

// deriveShuffled works from the sides that are never padded, whose keys are still where they were sent.
func (j *Join) deriveShuffled(n *Node) {
	n.Partitioning = Partitioning{Count: n.Inputs[plan.Left].Partitioning.Count}
	intact := slices.DeleteFunc([]plan.Side{plan.Left, plan.Right}, func(s plan.Side) bool { return !j.keepsIntact(s) })
	if len(intact) == 0 {
		return
	}
	if j.Parts == nil { // A split puts the rows of one key in several partitions.
		n.Partitioning = n.Inputs[intact[0]].Partitioning
		if len(intact) == 2 {
			n.Partitioning = n.Partitioning.alsoBy(n.Inputs[plan.Right].Partitioning.Keys)
		}
	}
	if !j.Merge {
		return
	}
	for _, key := range j.Keys {
		ordered := Ordered{NullsFirst: true}
		for _, side := range intact {
			ordered.By = append(ordered.By, key.Sides[side])
		}
		n.Ordering = append(n.Ordering, ordered)
	}
}

// keepsIntact reports whether the join returns a side's columns, and never pads them with NULLs.
func (j *Join) keepsIntact(side plan.Side) bool {
	return !j.Type.Pads(side) && (side == plan.Left || j.Type.ReturnsPairs())
}

// alsoBy returns the partitioning with each key equivalent to the same one of others.
func (p Partitioning) alsoBy(others []Equivalents) Partitioning {
	if len(others) != len(p.Keys) { // They differ only until the exchanges are added.
		return p
	}
	p.Keys = slices.Clone(p.Keys)
	for i := range p.Keys {
		p.Keys[i] = slices.Concat(p.Keys[i], others[i])
	}
	return p
}
