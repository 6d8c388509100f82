package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Every statement that writes rows goes one way: a plan.Write makes data files in a destination,
// and the destination commits them.
type destination interface {
	// begin starts the folder that takes the files. It is called again if an attempt is given up.
	begin(ctx context.Context) (schedule.Folder, error)
	// commit publishes the files of the last attempt.
	commit(ctx context.Context, written schedule.Written) (output.Outcome, error)
	// target says what is written.
	target() WriteTarget
}

// write runs a write of the query's rows, and commits it.
func (q *Query) write(ctx context.Context, node plan.Write, to destination) (schedule.Written, error) {
	written, err := q.writeFiles(ctx, node, func() (schedule.Folder, error) {
		folder, err := to.begin(ctx)
		if sandbox := q.statement.session.sandbox; sandbox != nil && err == nil {
			folder = sandbox.WriteFolder(folder, to.target())
		}
		return folder, err
	})
	if err != nil {
		return written, err
	}
	return written, q.statement.commit(ctx, to, written)
}

// commit fails only if the write has not happened. What goes wrong after that is a warning.
func (s *statement) commit(ctx context.Context, to destination, written schedule.Written) error {
	outcome, err := to.commit(ctx, written)
	if outcome.Leftover != nil {
		s.state.warn([]string{fmt.Sprint("the write is done, and the next one will tidy up: ", outcome.Leftover)})
	}
	return err
}

// writeFiles leaves the query's rows in the folder that begin returned last.
func (q *Query) writeFiles(
	ctx context.Context, node plan.Write, begin func() (schedule.Folder, error),
) (written schedule.Written, err error) {
	s := q.statement
	settings := s.fileSettings()
	if node.Scratch {
		settings = settings.ForScratch()
	}
	to := schedule.Destination{Begin: begin, FileLayout: schedule.FileLayout{
		Format:       node.Format,
		Options:      node.Options,
		Settings:     settings,
		Fields:       q.Fields(),
		Folders:      node.Folders,
		Bucketed:     node.Buckets != nil,
		Counted:      node.ForTable,
		PerPartition: node.PerPartition,
		NeverEmpty:   !node.ForTable && node.Folders == 0,
	}}
	if _, err = to.Output(); err != nil {
		return written, err
	}
	node.Input = q.plan
	arranged := *q
	if arranged.plan, err = node.ArrangedInput(&s.ids); err != nil {
		return written, err
	}
	err = arranged.execute(ctx, toFiles, func(e *schedule.Execution) (err error) {
		written, err = e.Write(ctx, to)
		return err
	})
	return written, err
}

// A pathWrite is the destination that is a folder and no table.
type pathWrite struct {
	*statement
	dir     string
	options output.Options
	fields  []types.Field // those of its key=value folders
	own     selfReads
	folder  output.Folder
}

// writeToPath writes the rows to a folder. Under ReplacePartitions, those go that get rows.
func (q *Query) writeToPath(ctx context.Context, dir string, node plan.Write, mode output.Mode) (schedule.Written, error) {
	s := q.statement
	if err := s.settings.CheckPath(dir); err != nil {
		return schedule.Written{}, err
	}
	dir, err := storage.ParsePath(s.store(ctx), dir)
	if err != nil {
		return schedule.Written{}, err
	}
	fields := q.Fields()
	to := &pathWrite{statement: s, dir: dir, fields: fields[len(fields)-node.Folders:]}
	if mode == output.ReplacePartitions {
		to.own = selfReadsOf(s.store(ctx), q.plan, dir, nil)
	}
	to.options = s.outputOptions(mode, q.plan, to.own.tables)
	if err := cmp.Or(output.Check(ctx, s.store(ctx), dir, to.options), s.catalog().CheckUnmanaged(dir)); err != nil {
		return schedule.Written{}, err
	}
	return q.write(ctx, node, to)
}

// outputOptions returns those for writing the rows of a plan, which may replace what it reads of its own tables.
func (s *statement) outputOptions(mode output.Mode, rows plan.Node, own []*dataset.Table) output.Options {
	options := output.Options{
		Mode:            mode,
		Lease:           s.session.engine.options.Testing.Lease,
		NoSuccessMarker: s.values.NoSuccessMarker,
	}
	if mode.Removes() {
		options.Inputs = inputsOf(rows, own)
	}
	return options
}

func (w *pathWrite) begin(ctx context.Context) (_ schedule.Folder, err error) {
	w.folder, err = w.beginFolder(ctx, w.dir, w.options)
	return w.folder, err
}

func (w *pathWrite) target() WriteTarget { return w.writeTarget(nil) }

func (w *pathWrite) commit(ctx context.Context, written schedule.Written) (output.Outcome, error) {
	touched := written.Folders()
	var misspelt error
	replaces := func(folder string) bool {
		partition := outerFolders(folder, len(w.fields))
		if !touched[partition] && misspelt == nil {
			misspelt = w.refuseOtherSpelling(partition, touched)
		}
		return touched[partition]
	}
	verify := func() error {
		err := w.own.verify(ctx, replaces)
		return cmp.Or(misspelt, err)
	}
	return w.folder.Commit(ctx, output.Change{Replaces: replaces, Verify: verify})
}

// refuseOtherSpelling fails for a partition that gets rows under another name, as month=01 does under month=1.
// Spark keeps both, and reads the old rows beside the new. Only a table's types could show that the old may go.
func (w *pathWrite) refuseOtherSpelling(partition string, touched map[string]bool) error {
	values, ok := dataset.PartitionValues(partition, w.fields, w.values.Zone)
	if !ok {
		return nil
	}
	written := strings.Join(w.folderNames(w.fields, values), "")
	if !touched[written] {
		return nil
	}
	return sqlerr.UnsupportedOverwritePath.New("the rows for %s would go to %s, and its old rows would stay "+
		"beside them; make the partition columns strings that are spelt as in the first, or rename that folder",
		storage.Join(w.dir, partition), written)
}

// outerFolders returns at most the first n of some folders, each with a slash after it.
func outerFolders(folders string, n int) string {
	end := 0
	for range n {
		end += strings.IndexByte(folders[end:], '/') + 1
	}
	return folders[:end]
}
