package schedule

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/join"
	"github.com/dovetail/dovetail/internal/exec/keyset"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// A job is a stage to run, and where its rows go.
type job struct {
	root  *physical.Node
	owner *physical.Node // whose metrics include the sink's
	tasks int
	sink  sink
}

// A sink takes the rows of a stage.
type sink interface {
	// purpose says what its memory is for.
	purpose() string
	// begin comes before each attempt at the stage, and drops the rows of any before it.
	begin() error
	// drain runs a worker's tasks, on its goroutine.
	drain(ctx context.Context, w *worker, r exec.Resources) error

	// delegate is begin for a stage that is to run on a cluster. It returns what the workers are to do with the rows.
	delegate(a *assignment) (order, error)
	// absorb takes what one of those made. It is called in the order of their tasks.
	absorb(ctx context.Context, task int, r *report) error
}

// A stage is one attempt at a job.
type stage struct {
	*Execution
	job
	own        span // the tasks that run in this process
	queue      *queue
	share      int64
	scanBytes  int64 // for the pages of each scan
	batchRows  int
	broadcasts map[*physical.Node]*join.Broadcast
	keySets    map[*physical.Node]*keyset.Set
	skipped    map[*physical.Node][]bool // the splits of each scan
	rereads    bool
	ledger     readLedger
	ran        profile.Stage // only its tasks
	// committed is set once the attempt has done what cannot be done again: freed input, or delivered rows.
	committed atomic.Bool
}

// runHere runs tasks of a stage in this process. If the budget cannot hold its workers, it tries again with fewer.
func (e *Execution) runHere(ctx context.Context, j job, tasks span) error {
	record := e.recordStage(j)
	for workers := e.workersFor(j, tasks); ; workers /= 2 {
		s, start := &stage{Execution: e, job: j, own: tasks, queue: newQueue(tasks)}, time.Now()
		err := s.run(ctx, workers)
		recordAttempt(record, s.ran, time.Since(start), err)
		if !memory.IsExceeded(err) || workers == 1 || s.committed.Load() {
			return err
		}
		e.forgetMetrics(j)
		e.metricsOf(j.owner).Events["restarts with fewer workers"]++
	}
}

// forgetMetrics drops those of a stage that will run again.
func (e *Execution) forgetMetrics(j job) {
	j.root.WalkStage(func(n *physical.Node) {
		if !n.IsExchange() {
			delete(e.metrics, n.ID)
		}
	})
}

func (s *stage) run(ctx context.Context, count int) error {
	if err := s.sink.begin(); err != nil {
		return err
	}
	s.place.Progress.beginTasks(s.tasks)
	s.broadcasts, s.keySets, s.skipped = map[*physical.Node]*join.Broadcast{}, map[*physical.Node]*keyset.Set{}, map[*physical.Node][]bool{}
	var shared []*physical.Node // the operators with state that all workers read
	s.root.WalkStage(func(n *physical.Node) {
		switch op := n.Op.(type) {
		case *physical.RuntimeFilter:
			shared = append(shared, n)
		case *physical.Join:
			if s.rereads = s.rereads || op.Rereads(); op.HoldsTable() {
				shared = append(shared, n)
			}
		}
	})
	overhead := s.place.Budget.NewAccount("a stage of many columns")
	defer overhead.Close()
	if err := s.chargeOverhead(overhead, s.root, count); err != nil {
		return err
	}
	tables := overhead.Used()
	for _, n := range shared {
		r := s.newResources(n.Name(), 0)
		defer s.settle(n, r)
		build := s.buildBroadcast
		if _, ok := n.Op.(*physical.RuntimeFilter); ok {
			build = s.buildRuntimeFilter
		}
		if err := build(ctx, n, r); err != nil {
			return err
		}
		tables += r.Account.Used()
		if b := s.broadcasts[n]; b != nil {
			defer b.Close()
			tables += b.HeldBytes()
		}
	}
	s.share = cmp.Or(s.place.Share, s.shareOf(s.root, count, tables))
	each := (s.place.Memory - tables) / int64(count)
	s.scanBytes = cmp.Or(s.place.Share, scanBytesOf(s.root, each))
	s.batchRows = min(s.place.BatchRows, batchRowsOf(s.root, each))

	workers := make([]*worker, count)
	for i := range workers {
		workers[i] = newWorker(s)
		defer workers[i].close()
	}
	return parallel.Workers(ctx, count, func(ctx context.Context, i int) error { return workers[i].run(ctx) })
}

func (s *stage) buildBroadcast(ctx context.Context, n *physical.Node, r exec.Resources) (err error) {
	j, start := n.Op.(*physical.Join), time.Now()
	rows, probe := s.stores[n.Inputs[j.Build].Written().Store], n.Inputs[j.Build.Other()]
	s.broadcasts[n], err = join.NewBroadcast(ctx, r, j.Spec(n), int(j.Build), rows.Store, probe.Partitioning.Count, s.affordableWorkers(workerBytes))
	s.metricsOf(n).Time += time.Since(start)
	if b := s.broadcasts[n]; err == nil && b.ComputedText() > s.config.TableMemory() {
		b.Close() // It fits, but might leave the workers nothing.
		err = sqlerr.MemoryBudgetExceeded.New("the keys of a broadcast table take %s; raise --memory",
			memory.FormatSize(b.ComputedText()))
	}
	if memory.IsExceeded(err) {
		return &overflow{n.ID, err}
	}
	return err
}

// An overflow is a shared table that did not fit. Keys that are computed as it is built can be far
// larger than the rows that were measured, and other queries may hold the memory.
type overflow struct {
	join  int
	cause error
}

func (o *overflow) Error() string { return o.cause.Error() }
