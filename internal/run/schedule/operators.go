package schedule

import (
	"cmp"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/run/physical"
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
	operator, err := n.Op.BuildWith(builder{worker: w, node: n, resources: m.resources, inputs: inputs})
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
