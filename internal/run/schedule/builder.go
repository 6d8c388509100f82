package schedule

import (
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/agg"
	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/exec/keyset"
	"github.com/dovetail/dovetail/internal/exec/sort"
	"github.com/dovetail/dovetail/internal/exec/window"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// A builder is the physical.Builder of one worker's operator for one node.
type builder struct {
	worker    *worker
	node      *physical.Node
	resources exec.Resources
	inputs    []exec.Input // zero for a union's branches, and for what the node reads from a store
}

func (b builder) Scan(op *physical.Scan) (exec.Operator, error) {
	return b.worker.newScan(b.node, op, b.resources), nil
}

func (b builder) Values(op *physical.Values) (exec.Operator, error) {
	return &exec.Values{Resources: b.resources, Columns: op.Columns, Rows: op.Rows}, nil
}

func (b builder) Range(op *physical.Range) (exec.Operator, error) {
	return exec.NewRange(b.resources, op.Start, op.Step, op.Count, op.Slices), nil
}

func (b builder) Filter(op *physical.Filter) (exec.Operator, error) {
	return exec.NewFilter(b.resources, b.inputs[0], op.Condition)
}

func (b builder) RuntimeFilter(op *physical.RuntimeFilter) (exec.Operator, error) {
	if op.OnlySkips {
		return passThrough{Source: b.inputs[0]}, nil
	}
	return keyset.NewFilter(b.resources, b.inputs[0], b.worker.stage.keySets[b.node], op.Key, op.WholeKeys)
}

func (b builder) Project(op *physical.Project) (exec.Operator, error) {
	return exec.NewProject(b.resources, b.inputs[0], op.Columns)
}

func (b builder) Aggregate(op *physical.Aggregate) (exec.Operator, error) {
	return agg.New(b.resources, op.Spec, b.inputs[0])
}

func (b builder) Window(op *physical.Window) (exec.Operator, error) {
	return window.New(b.resources, op.Spec, b.inputs[0])
}

func (b builder) Sort(op *physical.Sort) (exec.Operator, error) {
	return sort.New(b.resources, b.inputs[0], op.Keys)
}

func (b builder) Top(op *physical.Top) (exec.Operator, error) {
	return sort.NewTop(b.resources, b.inputs[0], op.Keys, op.Count)
}

func (b builder) Limit(op *physical.Limit) (exec.Operator, error) {
	return exec.NewLimit(b.resources, b.inputs[0], op.Span), nil
}

func (b builder) Generate(op *physical.Generate) (exec.Operator, error) {
	spec := exec.GenerateSpec{
		Collection: op.Collection.Column,
		Passed:     op.Passed,
		Sequence:   op.Sequence,
		Outer:      op.Outer,
		Positions:  op.Positions,
		Inline:     op.Inline,
	}
	return exec.NewGenerate(b.resources, b.inputs[0], spec), nil
}

func (b builder) Expand(op *physical.Expand) (exec.Operator, error) {
	return exec.NewExpand(b.resources, b.inputs[0], op.Rows)
}

func (b builder) Union(*physical.Union) (exec.Operator, error) {
	return &union{worker: b.worker, branches: b.node.Inputs}, nil
}

func (b builder) Coalesce(*physical.Coalesce) (exec.Operator, error) {
	from := b.node.Inputs[0].Partitioning.Count
	return &exec.Coalesce{Input: b.inputs[0], From: from, To: b.node.Partitioning.Count}, nil
}

func (b builder) Exchange(op *physical.Exchange) (exec.Operator, error) {
	return b.worker.newStoreRead(b.resources, op.Output, nil), nil
}

func (b builder) ShuffleRead(op *physical.ShuffleRead) (exec.Operator, error) {
	return b.worker.newStoreRead(b.resources, b.node.Inputs[0].Written(), op.Ranges), nil
}

func (b builder) Join(op *physical.Join) (exec.Operator, error) {
	w := b.worker
	inputs := [2]exec.Source{b.inputs[plan.Left].Source, b.inputs[plan.Right].Source}
	if op.HoldsTable() {
		return w.stage.broadcasts[b.node].NewProbe(b.resources, inputs[op.Build.Other()], w.awaitTurn)
	}
	config := &w.execution.config
	spec := op.Spec(b.node)
	build := int(op.Build)
	switch {
	case op.Rereads():
		rights := b.node.Inputs[plan.Right].Partitioning.Count
		return join.NewBlocked(b.resources, spec, inputs, rights, build), nil
	case op.Merge:
		limits := join.GroupLimits{InMemory: config.MergeGroupInMemory, Spill: config.MergeGroupSpill}
		return join.NewMerge(b.resources, spec, inputs, build, limits)
	default:
		swapFreely := config.Planner == settings.PlannerAuto && !op.Hinted
		return join.NewShuffled(b.resources, spec, inputs, build, swapFreely), nil
	}
}

// A passThrough returns its input's rows as they are.
type passThrough struct {
	exec.NopCloser
	exec.Source
}
