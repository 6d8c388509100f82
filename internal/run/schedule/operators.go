package schedule

import (
	"context"
	"fmt"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/agg"
	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/exec/keyset"
	"github.com/dovetail/dovetail/internal/exec/sort"
	"github.com/dovetail/dovetail/internal/exec/window"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// build returns the worker's operator for a node of its stage. After release, it makes it anew under the same meter.
func (w *worker) build(n *physical.Node) (m *meter, err error) {
	inputs := make([]exec.Input, len(n.Inputs))
	for i, input := range n.Inputs {
		if _, isUnion := n.Op.(*physical.Union); isUnion || readsStore(n, i) {
			continue
		}
		inputs[i].Columns = input.Columns
		if inputs[i].Source, err = w.build(input); err != nil {
			return nil, err
		}
	}
	if m = w.meters[n]; m == nil {
		m = w.newMeter(n, n.Name())
		w.meters[n] = m
	}
	if m.operator == nil {
		m.operator, err = w.newOperator(n, m.resources, inputs)
	}
	return m, err
}

// release frees the memory and files of the operators of a node's tree. None of them may be running.
func (w *worker) release(n *physical.Node) {
	n.WalkStage(func(n *physical.Node) {
		m := w.meters[n]
		if j, ok := n.Op.(*physical.Join); m == nil || ok && j.HasLastPartition() { // That partition needs each worker's match flags.
			return
		}
		if m.operator != nil {
			_ = m.operator.Close()
		}
		m.operator, m.resources.Env.Task = nil, &expr.Task{File: &w.file}
		m.resources.Account.Close()
	})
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
		reader := w.place.Files.NewReader(op.Table, op.Fields, r.Account, parquet.Options{
			BatchRows:     r.BatchRows,
			HoldBytes:     parquet.HoldBytes(r.Share, op.Table.Leaves(op.Fields)),
			ScanBytes:     w.scanBytes,
			PrefetchBytes: RemoteBufferBytes(w.place.Budget.Limit(), w.place.Threads),
			Spill:         r.Spill,
		})
		reader.Share = r.Share
		return &scan{reader: reader, op: op, reading: &w.file, bytesRead: &w.bytesRead, skipped: w.skipped[n]}, nil
	case *physical.RuntimeFilter:
		if op.OnlySkips {
			return passThrough{Source: inputs[0]}, nil
		}
		return keyset.NewFilter(r, inputs[0], w.keySets[n], op.Key, op.WholeKeys)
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

func (w *worker) newJoin(n *physical.Node, j *physical.Join, r exec.Resources, inputs [2]exec.Source) (exec.Operator, error) {
	config := w.config
	switch {
	case j.HoldsTable():
		return w.broadcasts[n].NewProbe(r, inputs[j.Build.Other()], w.awaitTurn)
	case j.Rereads():
		return join.NewBlocked(r, j.Spec(n), inputs, n.Inputs[plan.Right].Partitioning.Count, int(j.Build)), nil
	case j.Merge:
		return join.NewMerge(r, j.Spec(n), inputs, int(j.Build), join.GroupLimits{InMemory: config.MergeGroupInMemory, Spill: config.MergeGroupSpill})
	}
	return join.NewShuffled(r, j.Spec(n), inputs, int(j.Build), config.Planner == settings.PlannerAuto && !j.Hinted), nil
}

// A passThrough returns its input's rows as they are.
type passThrough struct {
	exec.NopCloser
	exec.Source
}

// A scan is the operator that reads files.
type scan struct {
	reader    *dataset.Reader
	op        *physical.Scan
	skipped   []bool  // by a runtime filter; may be nil
	reading   *string // the worker's file
	bytesRead *int64  // and its count
}

func (s *scan) Run(ctx context.Context, partition int, emit vector.Emit) error {
	defer func() { *s.reading = "" }()
	for i, end := s.op.SplitsOf(partition); i < end; i++ {
		if s.skipped != nil && s.skipped[i] {
			continue
		}
		file, err := s.op.Table.File(s.op.Splits[i].File)
		if err != nil {
			return err
		}
		*s.reading = file.URI()
		*s.bytesRead += s.op.Splits[i].Bytes
		if err := s.reader.Read(ctx, s.op.Splits[i], emit); err != nil {
			return err
		}
	}
	return nil
}

// Close implements exec.Operator.
func (s *scan) Close() error {
	s.reader.Close()
	return nil
}
