// Package driver is the driver's side of a cluster. A [Driver] serves one execution as its schedule.Cluster.
//
// It owns the run's folder in scratch storage, which it makes for the first job that needs it. The rows that workers
// write to a store stay there: the driver knows their sizes, which is all that the planner needs, and fetches them only
// for a stage that runs in its own process. A store's files go when the store does, and all others with the folder.
package driver

import (
	"context"
	"fmt"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/run/cluster"
	"github.com/dovetail/dovetail/internal/run/cluster/scratch"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/storage"
)

// A Runner starts workers on other machines. It may run a task more than once, even at one time.
type Runner interface {
	// Slots returns how many workers can run at once.
	Slots() int
	// Run gives each of the tasks [from, to) a worker, whose input is the ticket, a space and the task's number.
	// It passes to done, one at a time, the line that one worker of each task printed.
	Run(ctx context.Context, ticket string, from, to int, done func(line string) error) error
}

// Options describe a cluster, and one query's use of it.
type Options struct {
	Runner Runner
	// Settings size the cluster's tasks, and Slots is how many of them the plan expects to run at once.
	Settings settings.Cluster
	Slots    int
	// Memory is the query's in this process.
	Memory int64

	// Scratch is a folder that the driver and all workers see, and Store a way to it that outlasts a cancel.
	Scratch string
	Store   storage.Store
	// Access is the settings with which a worker reaches object stores. It must hold no credential.
	Access map[string]string
	// Dir is the folder that relative paths start from.
	Dir string
	// IsPrivate reports whether only the driver can read a file.
	IsPrivate func(path string) bool
	// Variants are for [cluster.AssignmentCodec].
	Variants []any

	// MaxFanIn, if not 0, replaces defaultMaxFanIn.
	MaxFanIn int
}

// A Driver implements schedule.Cluster.
type Driver struct {
	options Options
	run     *scratch.Run // nil until a job needs it
	jobs    int          // how many prefixes have been given out
	stores  map[*schedule.Store]*storeFiles
}

// New returns the driver of one execution. It holds nothing until a job runs.
func New(options Options) *Driver {
	return &Driver{options: options, stores: map[*schedule.Store]*storeFiles{}}
}

// Run implements schedule.Cluster.
func (d *Driver) Run(ctx context.Context, dispatch schedule.Dispatch) error {
	if err := d.beginRun(); err != nil {
		return err
	}
	prefix := d.newPrefix()
	if dispatch.Store != nil {
		d.filesOf(dispatch.Store).prefixes = []string{prefix}
	}
	stores, err := d.share(ctx, &dispatch.Work.Job, dispatch.Spans)
	if err != nil {
		return err
	}
	stage := &cluster.Stage{Work: dispatch.Work, Spans: dispatch.Spans, Stores: stores}

	var files []cluster.DataFile
	absorb := func(ctx context.Context, task int, report *cluster.Report) error {
		files = append(files, report.Files...)
		return dispatch.Absorb(ctx, d.resultOf(task, report))
	}
	if err := d.assign(ctx, &cluster.Assignment{Prefix: prefix, Stage: stage}, len(stage.Spans), absorb); err != nil {
		return err
	}
	return d.adopt(ctx, files, dispatch.Folder)
}

func (d *Driver) resultOf(task int, report *cluster.Report) *schedule.Result {
	result := &schedule.Result{Part: task, Report: report.Report, Err: report.Failure.Err()}
	if report.Rows.Name != "" {
		result.AddRows = func(to *schedule.Store, firstPartition int) error {
			return d.addRows(to, firstPartition, report.Rows, report.Summary)
		}
	}
	return result
}

// beginRun makes the run's folder and takes the lease on it, unless an earlier job has.
func (d *Driver) beginRun() error {
	if d.run != nil {
		return nil
	}
	run, err := scratch.Begin(d.options.Store, d.options.Scratch, scratch.LeaseTerm)
	if err != nil {
		return sqlerr.ClusterScratchUnreachable.New("cannot write to the scratch folder %s: %w", d.options.Scratch, err)
	}
	d.run = run
	return nil
}

// newPrefix returns what the names of one job's files start with.
func (d *Driver) newPrefix() string {
	d.jobs++
	return fmt.Sprintf("job%d-", d.jobs)
}

// Close implements schedule.Cluster.
func (d *Driver) Close() {
	if d.run == nil {
		return
	}
	_ = d.run.End() // What is left goes when a later run finds the lease expired.
	d.run = nil
	clear(d.stores)
}
