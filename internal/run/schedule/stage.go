package schedule

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/exec/keyset"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// A stage is one attempt at a job in this process: the state that its workers share.
type stage struct {
	execution *Execution
	job       *Job
	tasks     Span // those of the job that run here
	sink      sink
	queue     *queue

	// These are set before the workers start, and then only read.
	shared     []sharedState
	broadcasts map[*physical.Node]*join.Broadcast
	keySets    map[*physical.Node]*keyset.Set
	skipped    map[*physical.Node][]bool // the splits of each scan
	rereads    bool                      // a join reads partitions of its inputs in several tasks
	share      int64                     // of each operator whose memory grows with the data
	scanBytes  int64                     // for the pages of each scan
	batchRows  int

	reads readCounter
	// irreversible is set once the attempt has done what cannot be done again: freed input, or delivered rows.
	irreversible atomic.Bool
	record       profile.Stage // has only the tasks
}

// runHere runs tasks of a job in this process. If the budget cannot hold its workers, it tries again with
// half as many: each then has a larger share, and fewer batches and pages are in memory at once.
func (e *Execution) runHere(ctx context.Context, job *Job, tasks Span, to sink) error {
	record := e.recordStage(job)
	for workers := e.workersFor(job, tasks); ; workers /= 2 {
		s := newStage(e, job, tasks, to)
		start := time.Now()
		err := s.run(ctx, workers)
		recordAttempt(record, s.record, time.Since(start), err)
		if !memory.IsExceeded(err) || workers <= 1 || s.irreversible.Load() {
			return err
		}
		e.forgetMetrics(job)
		e.metricsOf(job.Owner.ID).Events["restarts with fewer workers"]++
	}
}

// forgetMetrics drops those of a stage that will run again. The exchanges that it reads keep theirs.
func (e *Execution) forgetMetrics(job *Job) {
	job.Root.WalkStage(func(n *physical.Node) {
		if !n.IsExchange() {
			delete(e.metrics, n.ID)
		}
	})
}

func newStage(e *Execution, job *Job, tasks Span, to sink) *stage {
	s := &stage{
		execution:  e,
		job:        job,
		tasks:      tasks,
		sink:       to,
		queue:      newQueue(tasks),
		broadcasts: map[*physical.Node]*join.Broadcast{},
		keySets:    map[*physical.Node]*keyset.Set{},
		skipped:    map[*physical.Node][]bool{},
	}
	job.Root.WalkStage(func(n *physical.Node) {
		if op, ok := n.Op.(*physical.Join); ok && op.Rereads() {
			s.rereads = true
		}
	})
	return s
}

// run runs the tasks on so many workers, and frees all that it took.
func (s *stage) run(ctx context.Context, workers int) error {
	e := s.execution
	if err := s.sink.begin(); err != nil {
		return err
	}
	e.host.Progress.beginTasks(s.job.Tasks)

	overhead := e.host.Budget.NewAccount("a stage of many columns")
	defer overhead.Close()
	if err := e.chargeOverhead(overhead, s.job.Root, workers); err != nil {
		return err
	}
	defer s.closeShared()
	sharedBytes, err := s.buildShared(ctx)
	if err != nil {
		return err
	}
	// The tables' sizes are known only now, and the workers get what they leave.
	s.divideMemory(e.host.Memory-overhead.Used()-sharedBytes, workers)
	return s.runWorkers(ctx, workers)
}

func (s *stage) divideMemory(bytes int64, workers int) {
	root := s.job.Root
	conditions := s.execution.host.Conditions
	perWorker := bytes / int64(workers)
	s.share = cmp.Or(conditions.Share, shareOf(root, perWorker))
	s.scanBytes = cmp.Or(conditions.Share, scanBytesOf(root, perWorker))
	s.batchRows = min(conditions.BatchRows, batchRowsOf(root, perWorker))
}

func (s *stage) runWorkers(ctx context.Context, count int) error {
	workers := make([]*worker, count)
	for i := range workers {
		workers[i] = newWorker(s)
	}
	err := parallel.Workers(ctx, count, func(ctx context.Context, i int) error { return workers[i].run(ctx) })
	// None is closed until all have stopped: the last partition of a join reads the match flags of every worker.
	for _, w := range workers {
		err = cmp.Or(err, w.close())
	}
	return err
}
