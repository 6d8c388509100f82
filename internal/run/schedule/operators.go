package schedule

import (
	"cmp"
	"fmt"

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

// build makes the worker's operators for the tree of a node, and returns the meter of the top one.
// After closeBranch it makes them anew, under the same meters.
func (w *worker) build(n *physical.Node) (*meter, error) {
	_, isUnion := n.Op.(*physical.Union) // It builds each branch when it comes to it.
	inputs := make([]exec.Input, len(n.Inputs))
	for i, input := range n.Inputs {
		if isUnion || readsStore(n, i) {
			continue
		}
		source, err := w.build(input)
		if err != nil {
			return nil, err
		}
		inputs[i] = exec.Input{Source: source, Columns: input.Columns}
	}
	m := w.meters[n]
	if m == nil {
		m = w.newMeter(n, n.Name())
		w.meters[n] = m
	}
	if m.operator != nil {
		return m, nil
	}
	operator, err := w.newOperator(n, m.resources, inputs)
	if err != nil {
		return nil, err
	}
	m.operator = operator
	return m, nil
}

// closeBranch closes the operators of a node's tree while the stage goes on. None of them may be running.
func (w *worker) closeBranch(branch *physical.Node) (err error) {
	branch.WalkStage(func(n *physical.Node) {
		m := w.meters[n]
		if m == nil {
			return
		}
		if op, ok := n.Op.(*physical.Join); ok && op.HasLastPartition() {
			// Another worker may yet run that partition, which needs this one's match flags.
			return
		}
		err = cmp.Or(err, m.closeOperator())
		m.resources.Env.Task = w.newTaskState()
	})
	return err
}

// readsStore reports whether the node gets an input's rows from a store, and not from an operator.
func readsStore(n *physical.Node, input int) bool {
	switch op := n.Op.(type) {
	case *physical.Exchange, *physical.ShuffleRead:
		return true
	case *physical.Join:
		return op.HoldsTable() && input == int(op.Build)
	}
	return false
}

func (w *worker) newOperator(n *physical.Node, r exec.Resources, inputs []exec.Input) (exec.Operator, error) {
	switch op := n.Op.(type) {
	case *physical.Scan:
		return w.newScan(n, op, r), nil
	case *physical.RuntimeFilter:
		if op.OnlySkips {
			return passThrough{Source: inputs[0]}, nil
		}
		return keyset.NewFilter(r, inputs[0], w.stage.keySets[n], op.Key, op.WholeKeys)
	case *physical.Values:
		return &exec.Values{Resources: r, Columns: op.Columns, Rows: op.Rows}, nil
	case *physical.Range:
		return exec.NewRange(r, op.Start, op.Step, op.Count, op.Slices), nil
	case *physical.Filter:
		return exec.NewFilter(r, inputs[0], op.Condition)
	case *physical.Project:
		return exec.NewProject(r, inputs[0], op.Columns)
	case *physical.Aggregate:
		return agg.New(r, op.Spec, inputs[0])
	case *physical.Window:
		return window.New(r, op.Spec, inputs[0])
	case *physical.Sort:
		return sort.New(r, inputs[0], op.Keys)
	case *physical.Top:
		return sort.NewTop(r, inputs[0], op.Keys, op.Count)
	case *physical.Limit:
		return exec.NewLimit(r, inputs[0], op.Span), nil
	case *physical.Generate:
		spec := exec.GenerateSpec{
			Collection: op.Collection.Column, Passed: op.Passed, Sequence: op.Sequence,
			Outer: op.Outer, Positions: op.Positions, Inline: op.Inline,
		}
		return exec.NewGenerate(r, inputs[0], spec), nil
	case *physical.Expand:
		return exec.NewExpand(r, inputs[0], op.Rows)
	case *physical.Union:
		return &union{worker: w, branches: n.Inputs}, nil
	case *physical.Coalesce:
		return &exec.Coalesce{Input: inputs[0], From: n.Inputs[0].Partitioning.Count, To: n.Partitioning.Count}, nil
	case *physical.Exchange:
		return w.newStoreRead(r, op.Output, nil), nil
	case *physical.ShuffleRead:
		return w.newStoreRead(r, n.Inputs[0].Written(), op.Ranges), nil
	case *physical.Join:
		return w.newJoin(n, op, r, [2]exec.Source{inputs[plan.Left].Source, inputs[plan.Right].Source})
	}
	return nil, fmt.Errorf("no operator runs %s", n.Name())
}

func (w *worker) newJoin(
	n *physical.Node, j *physical.Join, r exec.Resources, inputs [2]exec.Source,
) (exec.Operator, error) {
	config := &w.execution.config
	switch {
	case j.HoldsTable():
		return w.stage.broadcasts[n].NewProbe(r, inputs[j.Build.Other()], w.awaitTurn)
	case j.Rereads():
		return join.NewBlocked(r, j.Spec(n), inputs, n.Inputs[plan.Right].Partitioning.Count, int(j.Build)), nil
	case j.Merge:
		limits := join.GroupLimits{InMemory: config.MergeGroupInMemory, Spill: config.MergeGroupSpill}
		return join.NewMerge(r, j.Spec(n), inputs, int(j.Build), limits)
	default:
		swapFreely := config.Planner == settings.PlannerAuto && !j.Hinted
		return join.NewShuffled(r, j.Spec(n), inputs, int(j.Build), swapFreely), nil
	}
}

// A passThrough returns its input's rows as they are.
type passThrough struct {
	exec.NopCloser
	exec.Source
}
