package schedule

import (
	"context"

	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/exec/sort"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// A Part runs a span of a job's tasks for an execution in another process. Its user opens the stores that
// the job reads, fills the ranges that Reads names, calls Run once, and closes it.
type Part struct {
	execution *Execution
	job       *Job
	tasks     Span
	sink      SinkSpec
	report    Report
}

// A Report is what a part has to tell, beside its rows and files. It is plain data.
type Report struct {
	Sample  []sort.Sampled // of an exchange by range
	Written Written        // by a write; a count has only its Counts

	Metrics    map[int]*profile.Metrics
	Tasks      []profile.Task
	PeakMemory int64
}

// NewPart returns the part of the work that is the given tasks. The work's conditions replace those of the place.
func NewPart(work Work, tasks Span, host Host) *Part {
	host.Conditions = work.Conditions
	e := newExecution(work.Config, host)
	work.Job.stores = e.stores
	return &Part{execution: e, job: &work.Job, tasks: tasks, sink: work.Sink}
}

// OpenStore returns an empty stand-in for a store of the other process. The part owns it.
func (p *Part) OpenStore(id int, columns []expr.Column, partitions, readers int) *Store {
	store := p.execution.newStore(id, id, columns, partitions)
	store.readers = readers
	return store
}

// Reads returns what the part reads of each store, by ID. The stores must be open.
func (p *Part) Reads() map[int][]shuffle.Range { return p.job.Reads(p.tasks) }

// Run runs the tasks. A write puts its files in the folder. Any other job that makes rows returns them in a store,
// which is valid until Close. Rows in order are returned with an error too, as far as they came before it.
func (p *Part) Run(ctx context.Context, folder Folder) (*Store, error) {
	return p.sink.runPart(ctx, p, folder)
}

func (p *Part) runInto(ctx context.Context, to sink) error {
	return p.execution.runHere(ctx, p.job, p.tasks, to)
}

// Close frees all that the part holds, and returns its report. It is safe after any error.
func (p *Part) Close() Report {
	e := p.execution
	e.close() // Stores add to the metrics as they close.
	for _, stage := range e.stages {
		p.report.Tasks = append(p.report.Tasks, stage.Tasks...)
	}
	p.report.Metrics = e.metrics
	p.report.PeakMemory = e.peakMemory
	return p.report
}
