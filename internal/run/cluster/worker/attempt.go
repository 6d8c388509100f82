package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/run/cluster"
	"github.com/dovetail/dovetail/internal/run/cluster/scratch"
	"github.com/dovetail/dovetail/internal/run/schedule"
)

// An attempt is one run of a task. All that it writes has a name of its own, and counts only if the driver
// is given its answer.
type attempt struct {
	assignment *cluster.Assignment
	task       cluster.Task
	host       schedule.Host
	folder     scratch.Folder
	importer   cluster.Importer
	prefix     string // of the names of its files
	report     cluster.Report
}

func newAttempt(assignment *cluster.Assignment, task cluster.Task, folder scratch.Folder, at schedule.Host) *attempt {
	unique := strings.ToLower(rand.Text()[:12])
	return &attempt{
		assignment: assignment,
		task:       task,
		host:       at,
		folder:     folder,
		importer:   cluster.Importer{Folder: folder, Memory: at.Memory},
		prefix:     fmt.Sprintf("%s%d-%s-", assignment.Prefix, task.Number, unique),
	}
}

// runWhileWanted runs the task and writes its report. It stops early if the driver removes the assignment,
// or lets its lease expire: a launcher cannot be relied on to stop a process.
func (a *attempt) runWhileWanted(ctx context.Context) (scratch.File, error) {
	ctx, stop := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop(nil)
	watcher.Go(func() { stop(a.folder.Watch(ctx, a.task.Plan.Name, scratch.LeaseTerm)) })

	err := parallel.Guard(func() error { return a.run(ctx) })
	if ctx.Err() != nil {
		return scratch.File{}, context.Cause(ctx)
	}
	if isTransient(err) {
		return scratch.File{}, err
	}
	if err != nil {
		a.report.Failure = failureOf(err)
	}
	file, err := a.folder.Write(a.prefix+"report", cluster.ReportCodec().Encode(&a.report))
	if !a.folder.Has(a.task.Plan.Name) {
		// The driver may have removed the job's files before this one was written, and will not look again.
		return file, scratch.ErrWithdrawn
	}
	return file, err
}

func (a *attempt) run(ctx context.Context) error {
	if merge := a.assignment.Merge; merge != nil {
		return a.merge(ctx, merge.Store, merge.Pieces[a.task.Number])
	}
	return a.runStage(ctx, a.assignment.Stage)
}

// runStage runs the task's span of a stage, and writes out what that made.
func (a *attempt) runStage(ctx context.Context, stage *cluster.Stage) error {
	part := schedule.NewPart(stage.Work, stage.Spans[a.task.Number], a.host)
	defer func() { a.report.Report = part.Close() }()
	if err := a.loadInputs(ctx, part, stage.Stores); err != nil {
		return err
	}
	files := &dataFiles{folder: a.folder, prefix: a.prefix}
	defer files.Abort()
	rows, err := part.Run(ctx, files)
	if err == nil {
		a.report.Files = files.list()
	}
	if rows == nil {
		return err
	}
	// Rows can come with an error, and then they may be all that a limit wants.
	a.report.Summary = rows.Summary()
	return cmp.Or(a.exportRows(ctx, rows.Store, schedule.Span{To: rows.Partitions()}), err)
}

// loadInputs opens the stores of a stage, and loads only the ranges that the part reads.
func (a *attempt) loadInputs(ctx context.Context, part *schedule.Part, shared map[int]cluster.SharedStore) error {
	stores := map[int]*schedule.Store{}
	for id, from := range shared {
		stores[id] = part.OpenStore(id, from.Columns, from.Partitions, from.Readers)
		if err := stores[id].Declare(0, from.Summary); err != nil {
			return err
		}
	}
	for id, ranges := range part.Reads() {
		if err := a.importer.Import(ctx, stores[id].Store, shared[id].Files, ranges); err != nil {
			return err
		}
	}
	return nil
}

// merge rewrites a piece of a store as one file.
func (a *attempt) merge(ctx context.Context, from cluster.SharedStore, piece cluster.MergePiece) error {
	account := a.host.Budget.NewAccount("an exchange")
	defer account.Close()
	store := shuffle.NewStore(from.Columns, from.Partitions, account, spill.NewSpace(a.host.Disk))
	defer store.Close()
	if err := store.Declare(0, from.Summary); err != nil {
		return err
	}
	files := from.Files[piece.Files.From:piece.Files.To]
	ranges := []shuffle.Range{{From: piece.Partitions.From, To: piece.Partitions.To}}
	if err := a.importer.Import(ctx, store, files, ranges); err != nil {
		return err
	}
	return a.exportRows(ctx, store, piece.Partitions)
}

func (a *attempt) exportRows(ctx context.Context, store *shuffle.Store, partitions schedule.Span) (err error) {
	a.report.Rows, err = cluster.Export(ctx, a.folder, a.prefix+"rows", store, partitions)
	return err
}
