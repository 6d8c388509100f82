package physical

import (
	"slices"

	"github.com/dovetail/dovetail/internal/profile"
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
	described := &profile.Node{ID: n.ID, Estimate: &profile.Size{Rows: n.Estimate.Rows, Bytes: n.Estimate.Bytes}, Metrics: d.metrics[n.ID]}
	described.Name, described.Arguments = n.Op.describe(n)
	for _, c := range n.Columns {
		described.Columns = append(described.Columns, c.String())
	}
	if written := n.Written(); written != nil && written.Store != n.ID {
		described.Name, described.Arguments = "ReusedExchange", described.Name+" "+described.Arguments
		return described
	}
	joinsInputs := true
	switch op := n.Op.(type) {
	case *Exchange, *ShuffleRead, *Union, *Coalesce:
		members, joinsInputs = new([]*profile.Node), false
	case *Join:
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
