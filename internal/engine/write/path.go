package write

import (
	"cmp"
	"context"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/value/types"
)

// ToPath writes the query's rows to a folder. Under ReplacePartitions, those partitions go that get rows.
func (w *Writer) ToPath(
	ctx context.Context, q Query, dir string, node plan.Write, mode output.Mode,
) (schedule.Written, error) {
	if err := w.Tables.Settings.CheckPath(dir); err != nil {
		return schedule.Written{}, err
	}
	store := w.Tables.Store(ctx)
	dir, err := storage.ParsePath(store, dir)
	if err != nil {
		return schedule.Written{}, err
	}
	fields := q.Fields()
	to := &pathDestination{writer: w, dir: dir, partitionFields: fields[len(fields)-node.Folders:]}
	if mode == output.ReplacePartitions {
		to.selfReads = selfReadsOf(store, q.Plan, dir, nil)
	}
	to.options = w.outputOptions(mode, q.Plan, to.selfReads.listings)
	if err := output.Check(ctx, store, dir, to.options); err != nil {
		return schedule.Written{}, err
	}
	if err := w.Tables.Catalog.CheckUnmanaged(dir); err != nil {
		return schedule.Written{}, err
	}
	return w.run(ctx, q, node, to)
}

// A pathDestination is a folder that is no table.
type pathDestination struct {
	writer          *Writer
	dir             string
	options         output.Options
	partitionFields []types.Field
	selfReads       selfReads
	folder          output.Folder // of the last attempt
}

func (d *pathDestination) begin(ctx context.Context) (_ schedule.Folder, err error) {
	d.folder, err = d.writer.BeginFolder(ctx, d.dir, d.options)
	return d.folder, err
}

func (*pathDestination) managedTable() *catalog.Name { return nil }

func (d *pathDestination) commit(ctx context.Context, written schedule.Written) (output.Outcome, error) {
	touched := written.Folders()
	// The commit shows replaces every old folder before it calls verify, which can then report what that has noticed.
	var misspelt error
	replaces := func(folder string) bool {
		partition := outerFolders(folder, len(d.partitionFields))
		if !touched[partition] && misspelt == nil {
			misspelt = d.refuseOtherSpelling(partition, touched)
		}
		return touched[partition]
	}
	verify := func() error {
		err := d.selfReads.verify(ctx, replaces)
		return cmp.Or(misspelt, err)
	}
	return d.folder.Commit(ctx, output.Change{Replaces: replaces, Verify: verify})
}

// refuseOtherSpelling fails for a partition that gets rows under another name, as month=01 does under month=1.
// Spark keeps both, and reads the old rows beside the new. Only a table's types could show that the old may go.
func (d *pathDestination) refuseOtherSpelling(partition string, touched map[string]bool) error {
	values, ok := dataset.PartitionValues(partition, d.partitionFields, d.writer.Values.Zone)
	if !ok {
		return nil
	}
	written := strings.Join(d.writer.FolderNames(d.partitionFields, values), "")
	if !touched[written] {
		return nil
	}
	return sqlerr.UnsupportedOverwritePath.New("the rows for %s would go to %s, and its old rows would stay "+
		"beside them; make the partition columns strings that are spelt as in the first, or rename that folder",
		storage.Join(d.dir, partition), written)
}

// outerFolders returns at most the first n of some folders, each with a slash after it.
func outerFolders(folders string, n int) string {
	end := 0
	for range n {
		end += strings.IndexByte(folders[end:], '/') + 1
	}
	return folders[:end]
}
