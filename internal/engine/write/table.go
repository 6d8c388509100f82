package write

import (
	"context"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/output"
)

// A Target is a table to write, and what the write does to it.
type Target struct {
	Name  catalog.Name
	Table catalog.Table
	// Creates says that the definition is new as well.
	Creates bool
	Mode    output.Mode
	// Replaces picks the partitions that go under ReplacePartitions, by the names that Writer.FolderNames gives their
	// folders. If it is nil, those go that get rows.
	Replaces func(folders []string) bool
	// Allows says, within the commit, whether the write may follow the table's present version.
	Allows func(present *catalog.Version) error
	// Source is the table as the query read it, or nil if it did not.
	Source *tables.Stored
}

// AppendTo returns the target that adds rows to a table, for as long as that keeps its columns.
func AppendTo(version *catalog.Version) Target {
	return Target{
		Name:   version.Name,
		Table:  version.Table,
		Mode:   output.Append,
		Allows: func(present *catalog.Version) error { return tables.RequireSameTable(version, present) },
	}
}

// ToTable writes the query's rows, which have the table's columns. It releases the versions that the statement has
// loaded, so that what the write replaces can go.
func (w *Writer) ToTable(ctx context.Context, q Query, target Target) error {
	d := &tableDestination{Target: target, writer: w}
	defer d.close()
	if err := d.checkLocation(ctx); err != nil {
		return err
	}
	own := d.findSelfReads(ctx, q.Plan)
	d.options = w.outputOptions(d.Mode, q.Plan, own)
	if d.Table.Kind == catalog.External {
		if err := output.Check(ctx, w.Tables.Store(ctx), d.Table.Location, d.options); err != nil {
			return err
		}
	}
	f, err := w.Format(d.Table.Format)
	if err != nil {
		return err
	}
	node := plan.Write{
		Format:   f,
		Options:  d.Table.Options,
		Folders:  d.Table.Folders,
		Buckets:  tables.Buckets(&d.Table),
		ForTable: true,
	}
	_, err = w.run(ctx, q, node, d)
	return err
}

// RemoveFiles is ToTable with no rows, for a managed table.
func (w *Writer) RemoveFiles(ctx context.Context, target Target) error {
	d := &tableDestination{Target: target, writer: w}
	defer d.close()
	if _, err := d.begin(ctx); err != nil {
		return err
	}
	return w.commit(ctx, d, schedule.Written{})
}

// A tableDestination is a table of the session's catalog.
type tableDestination struct {
	Target
	writer  *Writer
	options output.Options // for an external table's folder
	// byPath is what the query read of the table's folder in other ways than by the table's name.
	byPath selfReads

	change   catalog.Change // has the files of a managed table
	external output.Folder  // has those of any other
}

// findSelfReads returns the listings of the table's own files that a plan reads, and that the commit verifies.
func (d *tableDestination) findSelfReads(ctx context.Context, rows plan.Node) []*dataset.Table {
	var byName *dataset.Table
	if d.Source != nil {
		byName = d.Source.Files
	}
	// output.Check keeps an external table that is replaced whole from being read by its path.
	isRefused := d.Mode == output.Replace && d.Table.Kind == catalog.External
	if d.Mode.Removes() && !isRefused {
		d.byPath = selfReadsOf(d.writer.Tables.Store(ctx), rows, d.folder(), byName)
	}
	return append(slices.Clip(d.byPath.listings), byName)
}

// folder returns where other programs read the table.
func (d *tableDestination) folder() string {
	if d.Table.Kind == catalog.Managed {
		return d.writer.Tables.ManagedFolder(d.Name)
	}
	return d.Table.Location
}

// checkLocation refuses an external table that has no folder of its own to write to.
func (d *tableDestination) checkLocation(ctx context.Context) error {
	if d.Table.Kind != catalog.External {
		return nil
	}
	if d.writer.Tables.Providers.Traits(d.Table.Format).NoPath {
		return sqlerr.Unsupported("writing the format %s", d.Table.Format)
	}
	if !d.Creates && strings.ContainsAny(d.Table.Location, `*?[{\`) {
		isPattern, err := d.isPattern(ctx)
		if err != nil {
			return err
		}
		if isPattern {
			return sqlerr.Unsupported("writing to the table %s, whose LOCATION is a pattern", d.Name)
		}
	}
	return d.writer.Tables.Catalog.CheckLocation(d.Table.Location)
}

// isPattern reports whether a LOCATION with a glob's characters is meant as one. A write would make a folder of
// that very name, which every later read would take in place of the matches.
func (d *tableDestination) isPattern(ctx context.Context) (bool, error) {
	location := d.Table.Location
	if _, err := d.writer.Tables.Store(ctx).Stat(location); !storage.IsAbsent(err) {
		return false, err
	}
	if strings.ContainsAny(location, "*?") { // Its matches may be yet to come.
		return true, nil
	}
	opened, err := d.writer.Tables.OpenDefinition(ctx, &d.Table, location)
	files, isFiles := opened.(*dataset.Table)
	return isFiles && files.Matches != nil, err
}

func (d *tableDestination) begin(ctx context.Context) (_ schedule.Folder, err error) {
	if d.Table.Kind == catalog.Managed {
		d.change, err = d.writer.Tables.Catalog.Begin(d.Name, d.Mode)
		return d.change, err
	}
	d.external, err = d.writer.BeginFolder(ctx, d.Table.Location, d.options)
	return d.external, err
}

func (d *tableDestination) managedTable() *catalog.Name {
	if d.Table.Kind == catalog.Managed {
		return &d.Name
	}
	return nil
}

// close removes the new files unless they were committed, and otherwise those that they replaced.
func (d *tableDestination) close() {
	d.writer.Tables.Loaded.Release() // First, or the statement itself would keep the replaced version.
	if d.external != nil {
		d.external.Abort()
	}
	if d.change != nil {
		d.change.Abort()
	}
}
