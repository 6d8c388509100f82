package driver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/run/cluster"
	"github.com/dovetail/dovetail/internal/run/cluster/wire"
)

// An absorber takes the report of a task. It is called in the order of the tasks, from one goroutine at a time.
type absorber func(ctx context.Context, task int, report *cluster.Report) error

// assign has the cluster carry out an assignment of so many tasks. The first error ends it.
func (d *Driver) assign(ctx context.Context, assignment *cluster.Assignment, tasks int, absorb absorber) error {
	encoded := cluster.AssignmentCodec(d.options.Variants).Encode(assignment)
	plan, err := d.run.Write(assignment.Prefix+"plan", encoded)
	if err != nil {
		return err
	}
	defer func() { _ = d.run.RemoveAll(plan.Name) }() // That stops any attempt still running.
	ticket := cluster.Ticket{
		Folder:  d.run.Path,
		Plan:    plan,
		Dir:     d.options.Dir,
		Access:  d.options.Access,
		Memory:  d.options.Settings.TaskMemory,
		Threads: d.options.Settings.TaskThreads,
	}
	answers := make([]chan cluster.Answer, tasks)
	for task := range answers {
		answers[task] = make(chan cluster.Answer, 1) // With room for its one answer, the runner never waits.
	}
	// Reports are absorbed while later tasks still run, so that a limit can end the job early.
	return parallel.Workers(ctx, 2, func(ctx context.Context, role int) error {
		if role == 0 {
			return d.launch(ctx, ticket, answers)
		}
		return d.absorbInOrder(ctx, answers, absorb)
	})
}

// launch runs the tasks, and puts the answer of each in its channel.
func (d *Driver) launch(ctx context.Context, ticket cluster.Ticket, answers []chan cluster.Answer) error {
	answered := map[int]bool{}
	err := d.options.Runner.Run(ctx, ticket.String(), 0, len(answers), func(line string) error {
		var answer cluster.Answer
		err := json.Unmarshal([]byte(line), &answer)
		if err != nil || answer.Task < 0 || answer.Task >= len(answers) || answered[answer.Task] {
			return fmt.Errorf("a worker printed %.200q in place of an answer", line)
		}
		answered[answer.Task] = true
		answers[answer.Task] <- answer
		return nil
	})
	if err != nil {
		return err
	}
	if len(answered) < len(answers) {
		return errors.New("the cluster ended a job before all of its tasks had answered")
	}
	return nil
}

// absorbInOrder reads reports side by side as their answers come, and absorbs each after the one before.
func (d *Driver) absorbInOrder(ctx context.Context, answers []chan cluster.Answer, absorb absorber) error {
	codec := cluster.ReportCodec()
	turns := make([]chan struct{}, len(answers)+1) // closed once all earlier tasks are absorbed
	for task := range turns {
		turns[task] = make(chan struct{})
	}
	close(turns[0])
	return parallel.For(ctx, d.run.Readers(), len(answers), func(ctx context.Context, _, task int) error {
		answer, err := receive(ctx, answers[task])
		if err != nil {
			return err
		}
		report, readErr := d.readReport(answer, codec)
		// An error waits for its turn too: the rows before it may be all that a limit wants.
		if _, err := receive(ctx, turns[task]); err != nil {
			return err
		}
		if readErr != nil {
			return readErr
		}
		if err := absorb(ctx, task, report); err != nil {
			return err
		}
		close(turns[task+1])
		return nil
	})
}

// receive waits for a channel. It fails if the context has ended, even if the channel is ready.
func receive[T any](ctx context.Context, from <-chan T) (value T, err error) {
	select {
	case value = <-from:
	case <-ctx.Done():
	}
	return value, ctx.Err()
}

func (d *Driver) readReport(answer cluster.Answer, codec wire.Codec[cluster.Report]) (*cluster.Report, error) {
	if answer.Failure != nil {
		return nil, answer.Failure.Err()
	}
	data, err := d.run.Read(answer.Report)
	if err != nil {
		return nil, err
	}
	report, err := codec.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("the report %s in %s: %w", answer.Report.Name, d.run.Path, err)
	}
	return report, nil
}
