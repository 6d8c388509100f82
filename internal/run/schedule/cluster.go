package schedule

import (
	"context"
	"errors"
	"time"

	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// A Cluster runs jobs in other processes. It serves one execution, which calls it from one goroutine at a time.
//
// The rows that a cluster makes stay with it. A [Store] of such rows knows their sizes, and nothing else until Fetch.
type Cluster interface {
	// Divide returns the spans of a job's tasks that are each to run as a [Part], or nil to leave the job here.
	Divide(job *Job) []Span
	// Run runs the parts of a job. It stops at the first error, and returns one of Absorb as it is.
	Run(ctx context.Context, dispatch Dispatch) error
	// Fetch brings into a store those of its rows that only the cluster has.
	Fetch(ctx context.Context, store *Store) error
	// Forget drops what the cluster has of a store that has been closed.
	Forget(store *Store)
	// Close drops all that the cluster has. Only Forget may follow.
	Close()
}

// Work is what every part of a job needs, apart from the rows that it reads. It is plain data.
type Work struct {
	Job        Job
	Sink       SinkSpec
	Config     physical.Config
	Conditions Conditions
}

// A Dispatch is a job for a cluster, and where its results go.
type Dispatch struct {
	Work  Work
	Spans []Span
	// Store is the store that the parts' rows fill, if there is one. The cluster must keep them as long as that.
	Store *Store
	// Folder is for a write. Run puts the parts' files in it once all parts have succeeded.
	Folder Folder
	// Absorb takes the result of each part, in the order of the spans. It may call Fetch and Forget.
	Absorb func(ctx context.Context, result *Result) error
}

// A Result is what came of a part.
type Result struct {
	Part int // the index of its span
	Report
	// AddRows adds the part's rows to a store, with their partitions numbered from the given one. It moves no rows.
	// It is nil if the part made no store.
	AddRows func(to *Store, firstPartition int) error
	// Err is the error that ended the part. Any rows came before it.
	Err error
}

// runOnCluster has the cluster run each span of a job's tasks.
func (e *Execution) runOnCluster(ctx context.Context, job *Job, spans []Span, to sink) error {
	dispatch := Dispatch{
		Work:  Work{Job: job.fragment(), Config: e.config, Conditions: e.host.Conditions},
		Spans: spans,
	}
	if err := to.beginOnCluster(&dispatch); err != nil {
		return err
	}
	record := e.recordStage(job)
	start := time.Now()
	defer func() { record.Elapsed = time.Since(start) }()
	e.host.Progress.beginTasks(len(spans))

	dispatch.Absorb = func(ctx context.Context, result *Result) error {
		e.addReport(record, result.Report)
		e.metricsOf(job.Owner.ID).Events["tasks on the cluster"]++
		e.host.Progress.finishTask()
		// The rows before an error may be all that a limit wants, and then the sink ends the job first.
		if result.Err == nil || result.AddRows != nil {
			if err := to.absorb(ctx, result); err != nil {
				return err
			}
		}
		if _, isOverflow := errors.AsType[*Overflow](result.Err); isOverflow {
			e.forgetMetrics(job)
		}
		return result.Err
	}
	return e.host.Cluster.Run(ctx, dispatch)
}

// addReport adds the figures of a part to the profile. Each part has a budget of its own, so memory
// is that of the largest.
func (e *Execution) addReport(record *profile.Stage, report Report) {
	record.Tasks = append(record.Tasks, report.Tasks...)
	e.peakMemory = max(e.peakMemory, report.PeakMemory)
	for id, part := range report.Metrics {
		total := e.metricsOf(id)
		total.Rows += part.Rows
		total.Bytes += part.Bytes
		total.Time += part.Time
		total.Spilled += part.Spilled
		total.Workers += part.Workers
		total.PeakMemory = max(total.PeakMemory, part.PeakMemory)
		total.PartitionRows = append(total.PartitionRows, part.PartitionRows...)
		total.OmittedPartitions += part.OmittedPartitions
		for phrase, count := range part.Events {
			total.Events[phrase] += count
		}
	}
}
