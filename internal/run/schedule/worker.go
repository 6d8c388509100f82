package schedule

import (
	"cmp"
	"context"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// A worker runs tasks of a stage through operators of its own, on one goroutine.
type worker struct {
	execution *Execution
	stage     *stage

	root      *meter // the top of its tree of operators
	meters    map[*physical.Node]*meter
	sinkMeter *meter
	clock     clock

	task      int             // the one that is running
	file      string          // the URI of the file that a scan is reading, for input_file_name
	reads     []partitionRead // those of the running task after which their rows may be freed
	bytesRead int64
	log       taskLog
}

func newWorker(s *stage) *worker {
	w := &worker{execution: s.execution, stage: s, meters: map[*physical.Node]*meter{}}
	w.sinkMeter = w.newMeter(s.job.Owner, s.sink.purpose())
	return w
}

func (w *worker) newMeter(n *physical.Node, purpose string) *meter {
	e := w.execution
	resources := e.newResources(purpose, w.stage.share)
	resources.Env.Task = w.newTaskState()
	resources.BatchRows = w.stage.batchRows
	return &meter{
		node:          n,
		resources:     resources,
		host:          &e.host,
		clock:         &w.clock,
		partitionRows: profile.NewPartitionSampler(n.Partitioning.Count, e.recordedPartitions()),
	}
}

// newTaskState returns what one operator's expressions know of the running task.
func (w *worker) newTaskState() *expr.Task { return &expr.Task{File: &w.file} }

// run builds the worker's operators, and runs tasks until the stage has none left.
func (w *worker) run(ctx context.Context) (err error) {
	w.root, err = w.build(w.stage.job.Root)
	if err != nil {
		return err
	}
	w.clock.start(w.sinkMeter)
	defer w.clock.switchTo(nil)

	sink, err := w.stage.sink.open(w, w.sinkMeter.resources)
	if err != nil {
		return err
	}
	// The sink is closed before other workers stop, so that they can have the memory of its open pages.
	defer func() { err = cmp.Or(err, sink.Close()) }()
	for {
		task, ok := w.stage.queue.take()
		if !ok {
			return sink.finish(ctx)
		}
		if err := w.runTask(ctx, task, sink); err != nil {
			return err
		}
	}
}

func (w *worker) runTask(ctx context.Context, task int, sink localSink) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w.task = task
	err := sink.runTask(ctx, task)
	w.recordTask()
	if err != nil {
		// The task never finishes, so no later one gets a turn to emit.
		return err
	}
	w.freeFinishedReads()
	w.stage.queue.finish(task)
	w.execution.host.Progress.finishTask()
	return nil
}

// awaitTurn returns when all tasks before the worker's have finished. The wait is no operator's time.
func (w *worker) awaitTurn(ctx context.Context) error {
	running := w.clock.switchTo(nil)
	defer w.clock.switchTo(running)
	return w.stage.queue.awaitTurn(ctx, w.task)
}

// close closes the worker's operators, and adds its figures to the profile. No worker of the stage may be running.
func (w *worker) close() (err error) {
	w.stage.job.Root.WalkStage(func(n *physical.Node) {
		if m := w.meters[n]; m != nil {
			err = cmp.Or(err, m.closeOperator())
		}
	})
	for n, m := range w.meters {
		w.execution.metricsOf(n.ID).Workers++
		w.closeMeter(m)
	}
	w.closeMeter(w.sinkMeter)
	w.sampleRecentTasks()
	w.stage.record.AddTasks(&w.log.sampled)
	return err
}

func (w *worker) closeMeter(m *meter) {
	e := w.execution
	m.addTo(e.metricsOf(m.node.ID))
	e.closeResources(m.node.ID, m.resources)
	e.peakMemory = max(e.peakMemory, m.peakInUse)
}
