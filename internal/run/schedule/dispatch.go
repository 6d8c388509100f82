package schedule

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// runJob runs a stage: on the cluster if there is one and the stage is worth it, or else here.
func (e *Execution) runJob(ctx context.Context, j job) error {
	defer e.sampleLastStage()
	all := span{To: j.tasks}
	if e.remote == nil {
		return e.runHere(ctx, j, all)
	}
	if spans := e.cut(j); spans != nil {
		return e.dispatch(ctx, j, spans)
	}
	for id := range e.readsOf(j, all) {
		if err := e.fetch(ctx, e.stores[id]); err != nil {
			return err
		}
	}
	return e.runHere(ctx, j, all)
}

func (e *Execution) taskBytes() float64 {
	return float64(e.config.Cluster.TaskBytes.Or(e.config.Memory / 4))
}

// cut returns the spans of a job's tasks that each become a task of the cluster, or nil if the job is the driver's.
// Starting a task takes tens of milliseconds, so there are only as many as fill the slots evenly.
func (e *Execution) cut(j job) []span {
	weights, total := make([]float64, j.tasks), 0.0
	for task := range weights {
		weights[task] = e.bytesOf(j, task) + 1
		total += weights[task]
	}
	work, isPrivate, isOneTask := total, false, false
	for _, id := range j.wholeStores() {
		work += float64(e.stores[id].Total().Bytes)
	}
	j.root.WalkStage(func(n *physical.Node) {
		switch op := n.Op.(type) {
		case *physical.Scan:
			isPrivate = isPrivate || slices.ContainsFunc(op.Table.Whereabouts(), e.remote.IsPrivate)
		case *physical.Join:
			isOneTask = isOneTask || op.HasLastPartition() // That partition needs the match flags of all others.
			if len(op.Keys) == 0 {
				work += max(n.Inputs[0].Estimate.Rows, 0) * max(n.Inputs[1].Estimate.Rows, 0) / pairsPerByte
			}
		}
	})
	switch slots := float64(e.config.Threads); {
	case isPrivate || j.tasks == 0 || work <= float64(e.config.Cluster.DriverBytes):
		return nil
	case isOneTask:
		return []span{{To: j.tasks}}
	default:
		return cutEvenly(weights, math.Ceil(total/e.taskBytes()/slots)*slots)
	}
}

// pairsPerByte is about how many pairs a nested loop tests in the time that a scan takes over a byte.
const pairsPerByte = 16

// cutEvenly returns at most that many spans, of like weight. A weight belongs to the span that its middle falls in.
func cutEvenly(weights []float64, count float64) (spans []span) {
	var total, before, last float64
	for _, weight := range weights {
		total += weight
	}
	for i, weight := range weights {
		if place := math.Floor((before + weight/2) / total * count); i == 0 || place > last {
			spans, last = append(spans, span{From: i}), place
		}
		spans[len(spans)-1].To, before = i+1, before+weight
	}
	return spans
}

func (e *Execution) dispatch(ctx context.Context, j job, spans []span) (err error) {
	if err := e.remote.open(); err != nil {
		return err
	}
	a := &assignment{Prefix: e.remote.newPrefix(), Root: j.root.Fragment(), Tasks: j.tasks, Spans: spans}
	if a.Owner = a.Root; j.owner != j.root {
		a.Owner = &physical.Node{ID: j.owner.ID, Columns: j.owner.Columns}
	}
	if a.Stores, err = e.share(ctx, j, spans); err != nil {
		return err
	}
	if a.Order, err = j.sink.delegate(a); err != nil {
		return err
	}
	record, start := e.recordStage(j), time.Now()
	defer func() { record.Elapsed = time.Since(start) }()
	e.place.Progress.beginTasks(len(spans))
	return e.assign(ctx, a, len(spans), func(ctx context.Context, task int, r *report) error {
		record.Tasks, e.peakMemory = append(record.Tasks, r.Tasks...), max(e.peakMemory, r.PeakMemory)
		for id, m := range r.Metrics {
			addMetrics(e.metricsOf(&physical.Node{ID: id}), m)
		}
		e.metricsOf(j.owner).Events["tasks on the cluster"]++
		e.place.Progress.finishTask()
		if r.Rows.Name != "" || r.Failure == nil {
			if err := j.sink.absorb(ctx, task, r); err != nil {
				return err
			}
		}
		if r.Failure == nil {
			return nil
		}
		if r.Failure.Overflowed != 0 {
			e.forgetMetrics(j)
		}
		return r.Failure.err()
	})
}

// addMetrics adds those of a task of the cluster. Each has its own budget, so memory is that of the largest.
func addMetrics(sum, m *profile.Metrics) {
	sum.Rows, sum.Bytes, sum.Time, sum.Spilled = sum.Rows+m.Rows, sum.Bytes+m.Bytes, sum.Time+m.Time, sum.Spilled+m.Spilled
	sum.Workers, sum.PeakMemory = sum.Workers+m.Workers, max(sum.PeakMemory, m.PeakMemory)
	sum.PartitionRows = append(sum.PartitionRows, m.PartitionRows...)
	sum.OmittedPartitions += m.OmittedPartitions
	for phrase, count := range m.Events {
		sum.Events[phrase] += count
	}
}
