// Package worker is the worker's side of a cluster: it makes one attempt at one task.
//
// An attempt ends in one of three ways. It prints where its report is, and the report may hold an error of the query.
// It prints why it could write no report, if another attempt would fare no better. Or it fails, which asks the
// launcher for another attempt: that is for errors of a machine or a network, and for a task that is no longer wanted.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/fn"
	"github.com/dovetail/dovetail/internal/run/cluster"
	"github.com/dovetail/dovetail/internal/run/cluster/scratch"
	"github.com/dovetail/dovetail/internal/run/cluster/wire"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/storage"
)

// Options are what a worker's process lends to a task.
type Options struct {
	// Host is where the task runs. Its Conditions come from the assignment.
	Host schedule.Host
	// Store reaches the scratch folder. It must outlast a cancel, so that a cancelled attempt can clean up.
	Store storage.Store
	// Variants are the driver's, for [cluster.AssignmentCodec].
	Variants []any
	// Functions has the entries of the functions that a plan names.
	Functions *fn.Catalog
}

// Run carries out a task and returns the line to print. An error means that another attempt may do better;
// one that would only recur is in the line.
func Run(ctx context.Context, task cluster.Task, options Options) (line string, err error) {
	answer := cluster.Answer{Task: task.Number}
	answer.Report, err = run(ctx, task, options)
	if err != nil {
		if ctx.Err() != nil || isTransient(err) || isUnwanted(err) {
			return "", err
		}
		answer.Failure = failureOf(err)
	}
	text, err := json.Marshal(answer)
	return string(text), err
}

// run returns the file of the task's report.
func run(ctx context.Context, task cluster.Task, options Options) (scratch.File, error) {
	folder := scratch.At(options.Store, task.Folder)
	assignment, err := readAssignment(folder, task.Plan, options)
	if err != nil {
		return scratch.File{}, err
	}
	if assignment.Stage != nil {
		if err := enterDir(task.Dir, assignment.Stage.Work.Job.Root); err != nil {
			return scratch.File{}, err
		}
	}
	a := newAttempt(assignment, task, folder, options.Host)
	report, err := a.runWhileWanted(ctx)
	if err != nil {
		_ = folder.RemoveAll(a.prefix) // Or else the driver will.
	}
	return report, err
}

func readAssignment(folder scratch.Folder, file scratch.File, options Options) (*cluster.Assignment, error) {
	data, err := folder.Read(file)
	if err != nil {
		// A store that does not answer at all is no better for another attempt, which would take as long.
		host, _ := os.Hostname()
		return nil, sqlerr.ClusterScratchUnreachable.New(
			"the executor on %s cannot read the scratch folder %s, which it must share with the driver: %v",
			host, storage.Dir(folder.Path), err)
	}
	assignment, err := cluster.AssignmentCodec(options.Variants).Linking(options.Functions.Link).Decode(data)
	if errors.Is(err, wire.ErrShape) {
		return nil, sqlerr.ClusterWorkerMismatch.New("the executors run another version of dovetail than the driver")
	}
	if err != nil {
		return nil, fmt.Errorf("the plan %s in %s: %w", file.Name, folder.Path, err)
	}
	return assignment, nil
}
