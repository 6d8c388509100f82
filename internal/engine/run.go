package engine

import (
	"context"
	"time"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/write"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A purpose is what a query is run for.
type purpose uint8

const (
	toCaller  purpose = iota // its rows go to the caller, in order
	toFiles                  // they are written or counted
	toProfile                // they are thrown away, and measured closely
)

// Run pushes the rows to emit in order, from one goroutine at a time.
func (q *Query) Run(ctx context.Context, emit vector.Emit) error {
	return q.onPresentTables(ctx, func(q *Query) error {
		return q.execute(ctx, toCaller, func(e *schedule.Execution) error { return e.Stream(ctx, emit) })
	})
}

// Discard runs the query for its profile. Every value is computed, and none is kept.
func (q *Query) Discard(ctx context.Context) error {
	purpose := toProfile
	if q.source == nil {
		purpose = toCaller // A command has its profile already.
	}
	return q.onPresentTables(ctx, func(q *Query) error {
		return q.execute(ctx, purpose, func(e *schedule.Execution) error { return e.Discard(ctx) })
	})
}

// Write puts the rows in a folder of files in the default format, which appears whole or not at all.
func (q *Query) Write(ctx context.Context, dir string, overwrite bool) (written schedule.Written, err error) {
	mode := output.Create
	if overwrite {
		mode = output.Replace
	}
	err = q.onPresentTables(ctx, func(q *Query) error {
		written, err = q.writeToPath(ctx, dir, mode)
		return err
	})
	if err != nil {
		return written, err
	}
	return written, q.statement.session.RefreshPath(dir)
}

func (q *Query) writeToPath(ctx context.Context, dir string, mode output.Mode) (schedule.Written, error) {
	q = q.copy()
	if q.asText != nil { // The writer takes the files' columns from the plan.
		cast, err := castToText(q.plan, q.asText, &q.statement.ids)
		if err != nil {
			return schedule.Written{}, err
		}
		q.plan = cast
		q.asText = nil
	}
	writer := q.statement.writer()
	node := plan.Write{Format: writer.Tables.Formats.Default()}
	return writer.ToPath(ctx, q.forWrite(), writer.Tables.AsLocal(dir), node, mode)
}

// forWrite returns the query as writers and commands take it. Whatever they build over its plan runs as this query,
// so that the doctor finds the text and the joins behind its profile.
func (q *Query) forWrite() write.Query {
	execute := func(ctx context.Context, root plan.Node, run func(*schedule.Execution) error) error {
		extended := *q
		extended.plan = root
		return extended.execute(ctx, toFiles, run)
	}
	return write.Query{Plan: q.plan, Execute: execute}
}

// onPresentTables calls run while the files of the query's tables are sure to stay. If one of those has changed since
// the query was bound, run gets it bound anew.
func (q *Query) onPresentTables(ctx context.Context, run func(*Query) error) error {
	if q.source == nil || q.statement.isPinned {
		return run(q)
	}
	arePresent, release, err := q.statement.loaded.Hold(q.statement.session.catalog)
	defer release()
	if err != nil {
		return err
	}
	if arePresent {
		return run(q)
	}
	again := *q.statement
	again.resetBindings()
	defer again.release()
	rebound, err := again.bind(ctx, q.source)
	if err != nil {
		return err
	}
	rebound.asText = q.asText
	if !types.SameColumns(rebound.Fields(), q.Fields()) {
		return sqlerr.ConcurrentWrite.New(
			"a table has changed its columns since the query was analysed; run the statement again")
	}
	return run(rebound)
}

// execute fills the query's caches, plans it, and passes its execution to run.
func (q *Query) execute(ctx context.Context, purpose purpose, run func(*schedule.Execution) error) error {
	if q.statement.params.Over != nil {
		return sqlerr.InternalError.New("a query over an outline has no rows")
	}
	return parallel.Guard(func() error {
		q, holds, err := q.withCaches(ctx, q.statement.computeCache)
		if err != nil {
			return err
		}
		defer holds.Release()
		if q.source == nil && purpose == toCaller {
			return q.deliver(ctx, run)
		}
		return q.runAndRecord(ctx, purpose, run)
	})
}

// deliver runs a query whose rows are at hand, such as those of SHOW. It waits for no turn, and leaves no profile.
func (q *Query) deliver(ctx context.Context, run func(*schedule.Execution) error) error {
	planned, err := q.planRun(ctx, toCaller)
	if err != nil {
		return err
	}
	return run(q.newExecution(ctx, planned, toCaller))
}

func (q *Query) runAndRecord(ctx context.Context, purpose purpose, run func(*schedule.Execution) error) error {
	release, err := q.statement.session.engine.admission.Admit(ctx)
	if err != nil {
		return err
	}
	defer release()
	start := time.Now()
	planned, err := q.planRun(ctx, purpose)
	if err != nil {
		return err
	}
	execution := q.newExecution(ctx, planned, purpose)
	record := q.startRecord(start, planned.planner)
	err = parallel.Guard(func() error { return run(execution) }) // A run that panics has a profile too.
	q.state.warn(planned.planner.Warnings()...)
	record.end(execution.Profile(), err)
	return err
}

func (q *Query) newExecution(ctx context.Context, planned *plans, purpose purpose) *schedule.Execution {
	e := q.statement.session.engine
	testing := e.options.Testing
	q.state.progress.Reset()
	return schedule.New(planned.planner, schedule.Host{
		Budget:   e.budget,
		Memory:   e.admission.Granted(ctx),
		Threads:  e.options.Threads,
		Disk:     e.disk,
		Tables:   planned.tables,
		Progress: &q.state.progress,
		Cluster:  planned.cluster,
		Conditions: schedule.Conditions{
			Env:          q.statement.env,
			BatchRows:    testing.BatchRows,
			ConstantHash: testing.ConstantHash,
			LargeTables:  testing.LargeTables,
			Share:        testing.Share,
			MeasureText:  purpose == toProfile,
		},
	})
}
