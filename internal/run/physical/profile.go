package physical

import (
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// Profile returns the plan as it now stands. Metrics has those of the nodes that have run, by ID,
// and is nil before the query starts.
func (p *Planner) Profile(metrics map[int]*profile.Metrics) *profile.Profile {
	result := &profile.Profile{
		Plan: describeTree(p.root, metrics), Adaptive: p.config.Adaptive.Enabled, Changes: slices.Clone(p.changes), Budget: p.config.Memory,
	}
	if metrics != nil {
		result.Initial = describeTree(p.initial, nil)
	}
	return result
}

func describeTree(root *Node, metrics map[int]*profile.Metrics) *profile.Node {
	d := describer{metrics: metrics}
	return d.pipeline(root)
}

type describer struct {
	metrics   map[int]*profile.Metrics
	pipelines int
}

// pipeline describes the tree of a node that is the top of its pipeline. As in Spark, a pipeline
// is numbered after those that it reads.
func (d *describer) pipeline(top *Node) *profile.Node {
	var members []*profile.Node
	described := d.node(top, &members)
	if len(members) > 0 {
		d.pipelines++
	}
	for _, member := range members {
		member.Pipeline = d.pipelines
	}
	return described
}

func (d *describer) node(n *Node, members *[]*profile.Node) *profile.Node {
	described := &profile.Node{ID: n.ID, Estimate: &profile.Size{Rows: min(n.Estimate.Rows, math.MaxFloat64), Bytes: min(n.Estimate.Bytes, math.MaxFloat64)}, Metrics: d.metrics[n.ID]}
	described.Name, described.Arguments = n.Op.describe(n)
	described.Role = roleOf(n.Op)
	for _, c := range n.Columns {
		described.Columns = append(described.Columns, c.String())
	}
	if written := n.Written(); written != nil && written.Store != n.ID {
		described.Name, described.Arguments, described.Reuses = profile.Reused, described.Name+" "+described.Arguments, written.Store
		return described
	}
	joinsInputs := true
	switch op := n.Op.(type) {
	case *Exchange, *ShuffleRead, *Union, *Coalesce:
		members, joinsInputs = new([]*profile.Node), false
	case *Scan:
		described.Table = op.Name
		for _, c := range n.Columns {
			described.Types = append(described.Types, c.Type.String())
		}
	case *Join:
		described.Join = op.profile()
		described.Reason, described.Notes, joinsInputs = op.Reason, op.Notes, op.HoldsTable()
		if op.HotKey != "" {
			described.Notes = append(slices.Clip(op.Notes), op.HotKey)
		}
	}
	*members = append(*members, described)
	for _, input := range n.Inputs {
		if joinsInputs {
			described.Inputs = append(described.Inputs, d.node(input, members))
		} else {
			described.Inputs = append(described.Inputs, d.pipeline(input))
		}
	}
	return described
}

func roleOf(op Op) profile.Role {
	switch op := op.(type) {
	case *Scan, *Range, *Values:
		return profile.Scanning
	case *Exchange:
		if op.Kind == Everywhere {
			return profile.Broadcasting
		}
		return profile.Shuffling
	case *Sort:
		return profile.Sorting
	case *Join:
		return profile.Joining
	case *Aggregate:
		return profile.Aggregating
	}
	return ""
}

func (j *Join) profile() *profile.Join {
	described := &profile.Join{Strategy: j.Strategy(), Type: j.Type.String(), Hints: j.Hints, SkewSplit: j.Parts != nil}
	for _, key := range j.Keys {
		for side, e := range key.Sides {
			described.Keys[side] = append(described.Keys[side], e.String())
		}
	}
	if j.Condition != nil {
		described.Condition = j.Condition.String()
	}
	if !j.Merge && j.Movement != Replicate {
		described.Build = [...]string{plan.Left: "left", plan.Right: "right"}[j.Build]
	}
	return described
}
