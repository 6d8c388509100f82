package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/cluster"
)

// maxTaskBytes is far more than a ticket's paths and settings.
const maxTaskBytes = 1 << 20

func workerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    cluster.WorkerCommand,
		Short:  "Run one task on an executor, for a driver that has --master",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return untilSignal(cmd.Context(), stopSignals(), runTask)
		},
	}
}

// runTask reads a task from standard input, and prints its answer.
func runTask(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func(executor int) { // Spark leaves a task's process running when its executor dies.
		for os.Getppid() == executor {
			time.Sleep(100 * time.Millisecond)
		}
		stop(errors.New("the executor has ended"))
	}(os.Getppid())
	line, err := bufio.NewReader(io.LimitReader(os.Stdin, maxTaskBytes)).ReadString('\n')
	if err != nil {
		return fmt.Errorf("reading the task: %w", err)
	}
	local, err := os.Getwd() // Spark gives each executor a folder on its local disks.
	if err != nil {
		return err
	}
	answer, err := engine.Work(ctx, line, engine.Options{Scratch: local})
	if err != nil {
		return err
	}
	_, err = fmt.Println(answer)
	return err
}
