package schedule

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/scratch"
	"github.com/dovetail/dovetail/internal/run/wire"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// An attempt is one worker's run of a task of the cluster. All that it writes has a name of its own,
// and counts only if the driver is given its answer.
type attempt struct {
	*Execution
	*assignment
	number int
	folder scratch.Folder
	prefix string
	report report
}

// Run carries out the task and returns the line to print. An error means that another attempt may do better;
// one that would only recur is in the line. The store must outlast a cancel.
func (t Task) Run(ctx context.Context, place Place, store storage.Store) (line string, err error) {
	a := &attempt{number: t.Number, folder: scratch.At(store, t.Folder)}
	reply := answer{Task: t.Number}
	if err = a.read(t); err == nil {
		place.Conditions = a.Conditions
		a.Execution = newExecution(a.Config, place)
		a.prefix = fmt.Sprintf("%s%d-%s-", a.Prefix, t.Number, strings.ToLower(rand.Text()[:12]))
		if reply.Report, err = a.runWhileWanted(ctx, t.Plan.Name); err != nil {
			_ = a.folder.RemoveAll(a.prefix) // Or else the driver will.
		}
	}
	if err != nil {
		if ctx.Err() != nil || mayPass(err) || errors.Is(err, scratch.ErrWithdrawn) || errors.Is(err, scratch.ErrExpired) {
			return "", err
		}
		reply.Failure = failureOf(err)
	}
	text, err := json.Marshal(reply)
	return string(text), err
}

func (a *attempt) read(t Task) error {
	data, err := a.folder.Read(t.Plan)
	if err != nil {
		// A store that does not answer at all is no better for another attempt, which would take as long.
		host, _ := os.Hostname()
		return sqlerr.ClusterScratchUnreachable.New("the executor on %s cannot read the scratch folder %s, which it must share with the driver: %v",
			host, storage.Dir(t.Folder), err)
	}
	if a.assignment, err = assignmentCodec().Decode(data); errors.Is(err, wire.ErrShape) {
		return sqlerr.ClusterWorkerMismatch.New("the executors run another version of dovetail than the driver")
	} else if err != nil {
		return fmt.Errorf("the plan %s in %s: %w", t.Plan.Name, t.Folder, err)
	}
	return enter(t.Dir, a.Root)
}

// enter makes the driver's working folder the worker's, if a stage has a path that starts from there.
func enter(dir string, root *physical.Node) (err error) {
	if root == nil {
		return nil
	}
	root.WalkStage(func(n *physical.Node) {
		if scan, ok := n.Op.(*physical.Scan); ok && err == nil && slices.ContainsFunc(scan.Table.Whereabouts(), isRelative) {
			if err = os.Chdir(dir); err != nil {
				err = fmt.Errorf("cannot read %s: %w", scan.Table.Path, err)
			}
		}
	})
	return err
}

func isRelative(f dataset.File) bool { return !filepath.IsAbs(f.Path) && !storage.IsURL(f.Path) }

func (a *attempt) runWhileWanted(ctx context.Context, plan string) (written scratch.File, err error) {
	working, stop := context.WithCancelCause(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		stop(a.folder.Watch(working, plan, scratch.LeaseTerm))
	}()
	defer func() {
		stop(nil)
		<-watched
	}()
	err = parallel.Guard(func() error {
		defer a.keepStores(nil)
		return a.Order.fulfil(working, a)
	})
	if working.Err() != nil || mayPass(err) {
		return written, cmp.Or(context.Cause(working), err)
	}
	if err != nil {
		a.report.Failure = failureOf(err)
	}
	for _, stage := range a.stages {
		a.report.Tasks = append(a.report.Tasks, stage.Tasks...)
	}
	a.report.Metrics, a.report.PeakMemory = a.metrics, a.peakMemory
	written, err = a.folder.Write(a.prefix+"report", reportCodec().Encode(&a.report))
	if !a.folder.Has(plan) { // The driver may have cleaned up already.
		return written, scratch.ErrWithdrawn
	}
	return written, err
}

// openShared opens a store whose rows are yet to be loaded.
func (a *attempt) openShared(id int, shared sharedStore) (*store, error) {
	s := a.newStore(id, &physical.Node{ID: id, Columns: shared.Columns}, shared.Partitions)
	s.files, s.readers = shared.Files, shared.Readers
	return s, s.Declare(0, shared.Summary)
}

// runInto loads what the task reads, and runs its span of the stage.
func (a *attempt) runInto(ctx context.Context, to sink) error {
	for id, shared := range a.Stores {
		if _, err := a.openShared(id, shared); err != nil {
			return err
		}
	}
	j, tasks := job{root: a.Root, owner: a.Owner, tasks: a.Tasks, sink: to}, a.Spans[a.number]
	for id, ranges := range a.readsOf(j, tasks) {
		if err := a.load(ctx, a.folder, a.stores[id], ranges); err != nil {
			return err
		}
	}
	return a.runHere(ctx, j, tasks)
}

// handOver writes a store that the task has filled.
func (a *attempt) handOver(ctx context.Context, s *store) (err error) {
	a.report.Summary = s.Summary()
	a.report.Rows, err = export(ctx, a.folder, a.prefix+"rows", s.Store, span{To: s.Partitions()})
	return err
}
