// Package parallel runs numbered jobs on several goroutines.
package parallel

import (
	"context"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// Workers runs work on count goroutines, one of them the caller's, and returns when all have ended.
// The first error cancels the others' context and is the one returned. A panic becomes an error,
// so that a bug fails one query and not the process.
func Workers(ctx context.Context, count int, work func(ctx context.Context, worker int) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var (
		group sync.WaitGroup
		once  sync.Once
		first error
	)
	run := func(worker int) {
		if err := Guard(func() error { return work(ctx, worker) }); err != nil {
			once.Do(func() { first = err })
			cancel()
		}
	}
	for worker := 1; worker < count; worker++ {
		group.Go(func() { run(worker) })
	}
	run(0)
	group.Wait()
	return first
}

// For runs the jobs 0 to jobs-1, started in that order, on at most the given number of Workers.
func For(ctx context.Context, workers, jobs int, do func(ctx context.Context, worker, job int) error) error {
	var next atomic.Int64
	work := func(ctx context.Context, worker int) error {
		for job := int(next.Add(1) - 1); job < jobs; job = int(next.Add(1) - 1) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := do(ctx, worker, job); err != nil {
				return err
			}
		}
		return nil
	}
	if min(workers, jobs) <= 1 {
		return work(ctx, 0)
	}
	return Workers(ctx, min(workers, jobs), work)
}

// Guard runs work, and returns a panic in it as an INTERNAL_ERROR.
func Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = sqlerr.InternalError.New(
				"%v; this is a bug in dovetail, please report it with this trace:\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
