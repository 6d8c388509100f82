package schedule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/run/scratch"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// A Runner starts workers on other machines. It may run a task more than once, even at one time.
type Runner interface {
	// Slots returns how many workers can run at once.
	Slots() int
	// Run gives each of the tasks [from, to) a worker, whose input is the ticket, a space and the task's number.
	// It passes to done, one at a time, the line that one worker of each task printed.
	Run(ctx context.Context, ticket string, from, to int, done func(line string) error) error
}

// A Cluster is where the stages run that are too large for the driver.
type Cluster struct {
	Runner Runner
	// Scratch is a folder that the driver and all workers see, and Store a way to it that outlasts a cancel.
	Scratch string
	Store   storage.Store
	// Access is the settings with which a worker reaches object stores. It must hold no credential.
	Access map[string]string
	Dir    string // that relative paths start from
	// IsPrivate reports whether only the driver can read a file.
	IsPrivate func(dataset.File) bool
	// MaxFanIn, if not 0, replaces maxFanIn.
	MaxFanIn int
}

// A remote is an execution's use of a cluster.
type remote struct {
	*Cluster
	run    *scratch.Run // nil until a stage needs it
	stages int
}

func (r *remote) open() (err error) {
	if r.run == nil {
		if r.run, err = scratch.Begin(r.Store, r.Scratch, scratch.LeaseTerm); err != nil {
			return sqlerr.ClusterScratchUnreachable.New("cannot write to the scratch folder %s: %w", r.Scratch, err)
		}
	}
	return nil
}

// newPrefix returns what the names of one job's files start with.
func (r *remote) newPrefix() string {
	r.stages++
	return fmt.Sprintf("job%d-", r.stages)
}

func (r *remote) close() {
	if r != nil && r.run != nil {
		_ = r.run.End() // What is left goes with the lease.
		r.run = nil
	}
}

// transfers returns how many files are worth moving side by side.
func (e *Execution) transfers(most int) int {
	const bytesOfATransfer = 64 << 20
	return int(max(min(e.place.Memory/bytesOfATransfer, int64(most)), 1))
}

// assign has the cluster carry out an assignment, and passes each task's report to absorb in the order of the tasks.
func (e *Execution) assign(ctx context.Context, a *assignment, tasks int, absorb func(ctx context.Context, task int, r *report) error) error {
	r := e.remote
	a.Config, a.Conditions = e.config, e.place.Conditions
	plan, err := r.run.Write(a.Prefix+"plan", assignmentCodec().Encode(a))
	if err != nil {
		return err
	}
	defer func() { _ = r.run.RemoveAll(plan.Name) }() // That stops any attempt still running.
	t := Ticket{Folder: r.run.Path, Plan: plan, Dir: r.Dir, Access: r.Access, Memory: e.config.Memory, Threads: e.config.Cluster.TaskThreads}
	answers, turns, codec := make([]chan answer, tasks), newQueue(span{To: tasks}), reportCodec()
	for task := range answers {
		answers[task] = make(chan answer, 1)
	}
	take := func(ctx context.Context, _, task int) error {
		var reported *report
		var err error
		select {
		case <-ctx.Done():
		case answer := <-answers[task]:
			reported, err = answer.read(r.run.Folder, codec)
		}
		if cancelled := turns.awaitTurn(ctx, task); cancelled != nil {
			return cancelled
		}
		if err == nil {
			err = absorb(ctx, task, reported)
		}
		if err == nil {
			turns.finish(task)
		}
		return err
	}
	return parallel.Workers(ctx, 2, func(ctx context.Context, role int) error {
		if role == 0 {
			return r.collect(ctx, t, answers)
		}
		return parallel.For(ctx, r.run.Readers(), tasks, take)
	})
}

// collect runs the tasks, and puts the answer of each in its channel.
func (r *remote) collect(ctx context.Context, t Ticket, answers []chan answer) error {
	answered := map[int]bool{}
	err := r.Runner.Run(ctx, t.String(), 0, len(answers), func(line string) error {
		var a answer
		if json.Unmarshal([]byte(line), &a) != nil || a.Task < 0 || a.Task >= len(answers) || answered[a.Task] {
			return fmt.Errorf("a worker printed %.200q in place of an answer", line)
		}
		answered[a.Task] = true
		answers[a.Task] <- a
		return nil
	})
	if err == nil && len(answered) < len(answers) {
		return errors.New("the cluster ended a job before all of its tasks had answered")
	}
	return err
}
