// Package schedule runs a physical plan, one stage after another.
//
// A stage is the operators between exchanges, and a task is a stage and a partition's number. Each
// worker has its own tree of the stage's operators and takes tasks in order. When a stage has
// written its exchange, the planner learns the sizes and plans the rest again.
//
// With a cluster, the driver cuts a large stage's tasks into spans, and a worker process runs each span
// in just that way. It first loads the ranges of stores that its span reads from files in scratch
// storage, and afterwards writes the store that it has filled to one.
package schedule

import (
	"context"
	"errors"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// A Place is where a query runs.
type Place struct {
	Budget   *memory.Budget
	Memory   int64 // what operators are sized for
	Threads  int
	Disk     spill.Disk
	Files    *dataset.Files
	Progress *Progress
	Cluster  *Cluster // or nil
	Conditions
}

// Conditions are what is the same wherever a part of the query runs.
type Conditions struct {
	Env          expr.Env
	BatchRows    int
	ConstantHash bool
	LargeTables  bool
	Share        int64 // if not 0, replaces the share that each operator would get
	// MeasureText samples the strings that each operator returns, which may mean decoding them.
	MeasureText bool
}

// An Execution is one run of a plan.
type Execution struct {
	place   Place
	config  physical.Config
	planner *physical.Planner // nil in a worker, which has one stage
	remote  *remote           // nil without a cluster
	stores  map[int]*store    // by the ID of the exchange that wrote them

	sizesBytes int64 // what the plan holds of the sizes of those exchanges' partitions

	elapsed    time.Duration
	metrics    map[int]*profile.Metrics
	stages     []*profile.Stage
	peakMemory int64
}

// New returns an execution, which can run once.
func New(planner *physical.Planner, place Place) *Execution {
	e := newExecution(planner.Config(), place)
	if e.planner = planner; place.Cluster != nil {
		e.remote = &remote{Cluster: place.Cluster}
	}
	return e
}

// isAlone reports whether this is neither a cluster's driver nor one of its tasks.
func (e *Execution) isAlone() bool { return e.planner != nil && e.remote == nil }

func newExecution(config physical.Config, place Place) *Execution {
	return &Execution{place: place, config: config, stores: map[int]*store{}, metrics: map[int]*profile.Metrics{}}
}

// Profile returns what happened in the run.
func (e *Execution) Profile() *profile.Profile {
	p := e.planner.Profile(e.metrics)
	p.Elapsed, p.PeakMemory = e.elapsed, e.peakMemory
	p.Stages = stagesIn(p.Plan, e.stages)
	return p
}

// run runs the stages that end in exchanges, and gives the last one to finish.
func (e *Execution) run(ctx context.Context, finish func(root *physical.Node) error) error {
	start := time.Now()
	defer func() {
		e.remote.close()
		e.keepStores(nil)
		e.elapsed = time.Since(start)
	}()
	for {
		stage, final := e.planner.NextStage()
		if err := e.planner.Err(); err != nil {
			return err
		}
		e.keepStores(e.planner.Readers())
		e.place.Progress.beginStage(e.planner.PendingStages())
		var written *physical.Output
		var err error
		if final {
			err = finish(stage)
		} else {
			written, err = e.exchange(ctx, stage)
		}
		if o, ok := errors.AsType[*overflow](err); ok {
			if e.planner.Overflowed(o.join) {
				continue
			}
			err = o.cause
		}
		if err != nil || final {
			return err
		}
		e.planner.Finish(stage, written)
	}
}

// A store is the rows of an exchange.
type store struct {
	*shuffle.Store
	account *memory.Account
	space   *spill.Space
	metrics *profile.Metrics
	readers int // the exchanges in the plan that stand for it

	files    []shuffle.File // that have its rows, once a cluster has written or needed them
	prefixes []string       // of their names, and of those of other attempts
	isAway   bool           // the rows are only there
}

// newStore opens the store with the given ID for the rows of an exchange.
func (e *Execution) newStore(id int, exchange *physical.Node, partitions int) *store {
	e.closeStore(id)
	s := &store{account: e.place.Budget.NewAccount("an exchange"), space: spill.NewSpace(e.place.Disk), metrics: e.metricsOf(exchange)}
	s.Store = shuffle.NewStore(exchange.Columns, partitions, s.account, s.space)
	e.stores[id] = s
	return s
}

// keepStores closes the stores that have no readers left.
func (e *Execution) keepStores(readers map[int]int) {
	for id, s := range e.stores {
		if s.readers = readers[id]; s.readers == 0 {
			e.closeStore(id)
		}
	}
}

func (e *Execution) closeStore(id int) {
	s := e.stores[id]
	if s == nil {
		return
	}
	if s.Close(); e.remote != nil && e.remote.run != nil {
		e.remote.discard(s.prefixes)
	}
	s.metrics.PeakMemory += s.account.Peak()
	s.metrics.Spilled += s.space.Written()
	s.account.Close()
	delete(e.stores, id)
}

func (e *Execution) metricsOf(n *physical.Node) *profile.Metrics {
	if e.metrics[n.ID] == nil {
		e.metrics[n.ID] = &profile.Metrics{Events: map[string]int64{}}
	}
	return e.metrics[n.ID]
}

// newResources returns resources with an account of their own, which settle closes.
func (e *Execution) newResources(purpose string, share int64) exec.Resources {
	return exec.Resources{
		Env: e.place.Env, Account: e.place.Budget.NewAccount(purpose), Share: share, Spill: spill.NewSpace(e.place.Disk),
		Events: exec.Events{}, BatchRows: e.place.BatchRows, ConstantHash: e.place.ConstantHash, LargeTables: e.place.LargeTables,
	}
}

// settle books what was used of the resources to a node, and frees them.
func (e *Execution) settle(n *physical.Node, r exec.Resources) {
	m := e.metricsOf(n)
	m.PeakMemory += r.Account.Peak()
	m.Spilled += r.Spill.Written()
	for phrase, count := range r.Events {
		m.Events[phrase] += count
	}
	r.Account.Close()
}
