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
		Plan:     describeTree(p.root, metrics),
		Adaptive: p.config.Adaptive.Enabled,
		Changes:  slices.Clone(p.changes),
		Budget:   p.config.Memory,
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

// node describes the tree of n, and adds those of its nodes that are in n's pipeline to members.
func (d *describer) node(n *Node, members *[]*profile.Node) *profile.Node {
	described := describeNode(n)
	described.Metrics = d.metrics[n.ID]
	if written := n.Written(); written != nil && written.Store != n.ID {
		described.Arguments = described.Name + " " + described.Arguments
		described.Name = profile.Reused
		described.Reuses = written.Store
		return described
	}
	// What makes its own partitions of other operators' rows stands between pipelines, and is in none.
	isBetween := n.Op.Traits().OwnPartitions && len(n.Inputs) > 0
	if !isBetween {
		*members = append(*members, described)
	}
	j, isJoin := n.Op.(*Join)
	startsPipeline := isBetween || isJoin && !j.HoldsTable()
	for _, input := range n.Inputs {
		if startsPipeline {
			described.Inputs = append(described.Inputs, d.pipeline(input))
		} else {
			described.Inputs = append(described.Inputs, d.node(input, members))
		}
	}
	return described
}

// describeNode describes a node without its inputs.
func describeNode(n *Node) *profile.Node {
	described := &profile.Node{
		ID:   n.ID,
		Role: n.Op.Traits().Role,
		// JSON has no infinity.
		Estimate: &profile.Size{
			Rows:  min(n.Estimate.Rows, math.MaxFloat64),
			Bytes: min(n.Estimate.Bytes, math.MaxFloat64),
		},
	}
	described.Name, described.Arguments = n.Op.describe(n)
	for _, c := range n.Columns {
		described.Columns = append(described.Columns, c.String())
	}
	switch op := n.Op.(type) {
	case *Scan:
		described.Table = op.Name
		for _, c := range n.Columns {
			described.Types = append(described.Types, c.Type.String())
		}
	case *Join:
		described.Join = op.profile()
		described.Reason = op.Reason
		described.Notes = op.Notes
		if op.HotKey != "" {
			described.Notes = append(slices.Clip(op.Notes), op.HotKey)
		}
	}
	return described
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
