package schedule

import (
	"context"
	"errors"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/table"
)

// A Host is where a query runs.
type Host struct {
	Budget   *memory.Budget
	Memory   int64 // what operators are sized for
	Threads  int
	Disk     spill.Disk
	Tables   *table.Query
	Progress *Progress
	Cluster  Cluster // or nil; the execution closes it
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
	host    Host
	config  physical.Config
	planner *physical.Planner // nil in a Part, which has one stage
	stores  map[int]*Store    // by the ID of the exchange that wrote them

	sizesBytes int64 // what the plan holds of the sizes of those exchanges' partitions

	elapsed    time.Duration
	metrics    map[int]*profile.Metrics // by the ID of the node
	stages     []*profile.Stage
	peakMemory int64
}

// New returns an execution, which can run once.
func New(planner *physical.Planner, host Host) *Execution {
	e := newExecution(planner.Config(), host)
	e.planner = planner
	return e
}

func newExecution(config physical.Config, host Host) *Execution {
	return &Execution{host: host, config: config, stores: map[int]*Store{}, metrics: map[int]*profile.Metrics{}}
}

// isStandalone reports whether the whole query runs in this process, so that no store is ever exported.
func (e *Execution) isStandalone() bool { return e.planner != nil && e.host.Cluster == nil }

// Profile returns what happened in the run.
func (e *Execution) Profile() *profile.Profile {
	p := e.planner.Profile(e.metrics)
	p.Elapsed = e.elapsed
	p.PeakMemory = e.peakMemory
	p.Stages = stagesIn(p.Plan, e.stages)
	return p
}

// run runs the stages that end in exchanges, and gives the last one to finish.
// After an Overflow, finish is called again with the root of another plan.
func (e *Execution) run(ctx context.Context, finish func(root *physical.Node) error) error {
	start := time.Now()
	defer func() {
		e.close()
		e.elapsed = time.Since(start)
	}()
	for {
		stage, isFinal := e.planner.NextStage()
		if err := e.planner.Err(); err != nil {
			return err
		}
		// Planning again may have dropped readers, and so has the stage that just ran.
		e.closeUnreadStores(e.planner.Readers())
		e.host.Progress.beginStage(e.planner.PendingStages())

		var err error
		if isFinal {
			err = finish(stage)
		} else {
			err = e.runExchange(ctx, stage)
		}
		if overflow, ok := errors.AsType[*Overflow](err); ok {
			replanned := e.planner.Overflowed(overflow.Join)
			if replanned {
				continue
			}
			return overflow.Cause
		}
		if err != nil || isFinal {
			return err
		}
	}
}

func (e *Execution) close() {
	if e.host.Cluster != nil {
		// It goes first, and drops all that it has at once. Each store would otherwise cost it a request.
		e.host.Cluster.Close()
	}
	for id := range e.stores {
		e.closeStore(id)
	}
}

// runJob runs a job: on the cluster if there is one and it takes the job, or else here.
func (e *Execution) runJob(ctx context.Context, job *Job, to sink) error {
	defer e.sampleLastStage()
	all := Span{To: job.Tasks}
	cluster := e.host.Cluster
	if cluster == nil {
		return e.runHere(ctx, job, all, to)
	}
	if spans := cluster.Divide(job); spans != nil {
		return e.runOnCluster(ctx, job, spans, to)
	}
	for id := range job.Reads(all) {
		if err := cluster.Fetch(ctx, e.stores[id]); err != nil {
			return err
		}
	}
	return e.runHere(ctx, job, all, to)
}

func (e *Execution) metricsOf(id int) *profile.Metrics {
	if e.metrics[id] == nil {
		e.metrics[id] = &profile.Metrics{Events: map[string]int64{}}
	}
	return e.metrics[id]
}

// newResources returns resources with an account and a spill space of their own. The caller must close them.
func (e *Execution) newResources(purpose string, share int64) exec.Resources {
	return exec.Resources{
		Env:          e.host.Env,
		Account:      e.host.Budget.NewAccount(purpose),
		Share:        share,
		Spill:        spill.NewSpace(e.host.Disk),
		Events:       exec.Events{},
		BatchRows:    e.host.BatchRows,
		ConstantHash: e.host.ConstantHash,
		LargeTables:  e.host.LargeTables,
	}
}

// closeResources adds what was used of the resources to the metrics of a node, and frees them.
func (e *Execution) closeResources(id int, r exec.Resources) {
	metrics := e.metricsOf(id)
	metrics.PeakMemory += r.Account.Peak()
	metrics.Spilled += r.Spill.Written()
	for phrase, count := range r.Events {
		metrics.Events[phrase] += count
	}
	freeResources(r)
}

// freeResources frees the memory and the spill files. The resources keep their counts, and can be used again.
func freeResources(r exec.Resources) {
	r.Spill.Close()
	r.Account.Close()
}
