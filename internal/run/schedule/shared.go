package schedule

import (
	"context"
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/exec/keyset"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/physical"
)

// An Overflow is the error of a broadcast table that did not fit. Keys that are computed as it is built can be
// far larger than the rows that were measured, and other queries may hold the memory.
//
// It does not unwrap to its cause, since fewer workers would not help: another plan is needed.
type Overflow struct {
	Join  int // the ID of the node
	Cause error
}

func (o *Overflow) Error() string { return o.Cause.Error() }

// A sharedState is the resources of something that all workers of a stage read.
type sharedState struct {
	node      *physical.Node
	resources exec.Resources
}

// buildShared builds the stage's broadcast tables and key sets, and returns the memory that they hold.
// closeShared must follow, also after an error.
func (s *stage) buildShared(ctx context.Context) (bytes int64, err error) {
	var nodes []*physical.Node
	s.job.Root.WalkStage(func(n *physical.Node) {
		if _, ok := sharedStoreOf(n); ok {
			nodes = append(nodes, n)
		}
	})
	for _, n := range nodes {
		held, err := s.buildSharedFor(ctx, n)
		if err != nil {
			return 0, err
		}
		bytes += held
	}
	return bytes, nil
}

// sharedStoreOf returns the ID of the store from which a node's broadcast table or key set is built, if it has one.
func sharedStoreOf(n *physical.Node) (id int, ok bool) {
	switch op := n.Op.(type) {
	case *physical.RuntimeFilter:
		return op.Store, true
	case *physical.Join:
		if op.HoldsTable() {
			return n.Inputs[op.Build].Written().Store, true
		}
	}
	return 0, false
}

func (s *stage) buildSharedFor(ctx context.Context, n *physical.Node) (bytes int64, err error) {
	e := s.execution
	r := e.newResources(n.Name(), 0)
	s.shared = append(s.shared, sharedState{n, r})
	start := time.Now()
	defer func() { e.metricsOf(n.ID).Time += time.Since(start) }()

	id, _ := sharedStoreOf(n)
	if filter, ok := n.Op.(*physical.RuntimeFilter); ok {
		err := s.buildRuntimeFilter(ctx, n, filter, e.stores[id], r)
		return r.Account.Used(), err
	}
	table, err := s.buildBroadcast(ctx, n, e.stores[id], r)
	if memory.IsExceeded(err) {
		return 0, &Overflow{Join: n.ID, Cause: err}
	}
	if err != nil {
		return 0, err
	}
	s.broadcasts[n] = table
	return r.Account.Used() + table.HeldBytes(), nil
}

func (s *stage) buildBroadcast(
	ctx context.Context, n *physical.Node, rows *Store, r exec.Resources,
) (*join.Broadcast, error) {
	op := n.Op.(*physical.Join)
	probePartitions := n.Inputs[op.Build.Other()].Partitioning.Count
	builders := s.execution.affordableWorkers(workerBytes)
	table, err := join.NewBroadcast(ctx, r, op.Spec(n), int(op.Build), rows.Store, probePartitions, builders)
	if err != nil {
		return nil, err
	}
	if text := table.ComputedText(); text > s.execution.config.TableMemory() {
		table.Close() // It fits, but might leave the workers nothing.
		return nil, sqlerr.MemoryBudgetExceeded.New(
			"the keys of a broadcast table take %s; raise --memory", memory.FormatSize(text))
	}
	return table, nil
}

// buildRuntimeFilter collects the filter's keys, and marks the splits of its scan that can have none of them.
func (s *stage) buildRuntimeFilter(
	ctx context.Context, n *physical.Node, filter *physical.RuntimeFilter, rows *Store, r exec.Resources,
) error {
	keys, err := keyset.Build(ctx, r, rows.Store, expr.Ref(rows.Columns()[filter.Index]))
	if err != nil {
		return err
	}
	s.keySets[n] = keys
	if filter.WholeKeys && !keys.Exact {
		// The filter passes some keys that are not in the set, and skipping could drop only some of their rows.
		return nil
	}
	return s.skipSplits(ctx, physical.ScanUnder(n), filter.Key, keys, r.Events)
}

// closeShared frees what buildShared made, the last first. No worker may be running.
func (s *stage) closeShared() {
	for _, state := range slices.Backward(s.shared) {
		if table := s.broadcasts[state.node]; table != nil {
			table.Close()
		}
		s.execution.closeResources(state.node.ID, state.resources)
	}
}
