package schedule

import (
	"context"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A worker runs tasks of a stage through operators of its own.
type worker struct {
	*stage
	operator *meter
	task     int
	file     string // the URI of the file that a scan is reading

	clock     clock
	meters    map[*physical.Node]*meter
	sinkMeter *meter
	reads     []finishedRead // of the running task

	bytesRead int64
	recorded  profile.Task // the sum of done and recent
	done      profile.Stage
	recent    []profile.Task // not yet in done
}

func newWorker(s *stage) *worker {
	w := &worker{stage: s, meters: map[*physical.Node]*meter{}}
	w.sinkMeter = w.newMeter(s.owner, s.sink.purpose())
	return w
}

func (w *worker) run(ctx context.Context) (err error) {
	if w.operator, err = w.build(w.root); err != nil {
		return err
	}
	w.clock.start(w.sinkMeter)
	defer w.clock.switchTo(nil)
	return w.sink.drain(ctx, w, w.sinkMeter.resources)
}

// eachTask runs tasks until the stage has none left.
func (w *worker) eachTask(ctx context.Context, run func(task int) error) error {
	for {
		var ok bool
		if w.task, ok = w.queue.take(); !ok {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		err := run(w.task)
		if w.recordTask(); err != nil {
			return err
		}
		w.releaseSpent()
		w.queue.finish(w.task)
		w.place.Progress.finishTask()
	}
}

// eachPartition pushes all of the worker's rows to emit, for a stage that has a task for each partition.
func (w *worker) eachPartition(ctx context.Context, emit vector.Emit) error {
	if err := w.eachTask(ctx, func(task int) error { return w.operator.Run(ctx, task, emit) }); err != nil {
		return err
	}
	return w.operator.Flush(ctx, emit)
}

// awaitTurn returns when all tasks before the worker's have finished.
func (w *worker) awaitTurn(ctx context.Context) error {
	defer w.clock.switchTo(w.clock.switchTo(nil))
	return w.queue.awaitTurn(ctx, w.task)
}

func (w *worker) newMeter(n *physical.Node, purpose string) *meter {
	m := &meter{node: n, clock: &w.clock, resources: w.newResources(purpose, w.share), place: &w.place}
	m.resources.Env.Task = &expr.Task{File: &w.file}
	m.partitionRows = profile.NewPartitionSampler(n.Partitioning.Count, w.recordedPartitions())
	m.resources.BatchRows = w.batchRows
	return m
}

// close frees the worker's memory and books its figures. No worker of the stage may be running.
func (w *worker) close() {
	w.release(w.root)
	for n, m := range w.meters {
		w.metricsOf(n).Workers++
		w.book(m)
	}
	w.sinkMeter.resources.Spill.Close() // The writer of a file is closed only if all went well.
	w.book(w.sinkMeter)
	w.sampleRecent()
	w.ran.AddTasks(&w.done)
}

func (w *worker) book(m *meter) {
	m.addTo(w.metricsOf(m.node))
	w.settle(m.node, m.resources)
	w.peakMemory = max(w.peakMemory, m.peakInUse)
}
