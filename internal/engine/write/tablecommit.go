package write

import (
	"cmp"
	"context"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/output"
)

func (d *tableDestination) commit(ctx context.Context, written schedule.Written) (output.Outcome, error) {
	if err := d.requireListed(written); err != nil {
		return output.Outcome{}, err
	}
	change := output.Change{Replaces: d.replacedFolders(written)}
	if d.Mode.Removes() {
		change.Verify = func() error { return d.verify(ctx, change.Replaces) }
	}
	replacesManagedTable := d.change != nil && d.Mode == output.Replace
	if d.Creates || replacesManagedTable {
		return d.commitAsVersion(ctx, written, change)
	}
	return d.commitInPlace(ctx, written, change)
}

// requireListed refuses files that the table's own reads would pass over.
func (d *tableDestination) requireListed(written schedule.Written) error {
	listing := dataset.Listing{Names: d.Table.Options["pathglobfilter"]}
	for _, file := range written.Files {
		name := file.Part.Name("ID")
		isListed, err := listing.Admits(name)
		if err != nil {
			return err
		}
		if !isListed {
			return sqlerr.Unsupported("writing to the table %s, whose pathGlobFilter %q would leave out the new file %s",
				d.Name, listing.Names, name)
		}
	}
	return nil
}

// replacedFolders returns the test for whether the files in some key=value folders go.
// It goes by the folders' values, since one value can be spelt in several ways.
func (d *tableDestination) replacedFolders(written schedule.Written) func(folder string) bool {
	replaces := d.Replaces
	if replaces == nil {
		touched := written.Folders()
		replaces = func(folders []string) bool { return touched[strings.Join(folders, "")] }
	}
	fields := d.Table.PartitionFields()
	return func(folder string) bool {
		values, ok := dataset.PartitionValues(folder, fields, d.writer.Values.Zone)
		return ok && replaces(d.writer.FolderNames(fields, values))
	}
}

// verify fails if an overwrite would lose a write that its query has not seen.
func (d *tableDestination) verify(ctx context.Context, replaces func(folder string) bool) error {
	if d.Source != nil {
		if err := d.requireSameFiles(ctx); err != nil {
			return err
		}
	}
	return d.byPath.verify(ctx, func(folder string) bool { return d.Mode == output.Replace || replaces(folder) })
}

// requireSameFiles refuses to replace files by rows that were computed from others.
func (d *tableDestination) requireSameFiles(ctx context.Context) error {
	present, err := d.writer.Tables.Catalog.Load(d.Name)
	if err != nil {
		return err
	}
	defer present.Release()
	if !d.Source.Version.Same(present) {
		return tables.ConcurrentWrite(d.Name)
	}
	// A folder can also be written by its path, or through another warehouse.
	opened, err := d.writer.Tables.OpenVersion(ctx, present)
	if err != nil {
		return err
	}
	if files, isFiles := opened.(*dataset.Table); isFiles && !tables.SameFiles(files, d.Source.Files) {
		return tables.ConcurrentWrite(d.Name)
	}
	return nil
}

// commitAsVersion replaces the definition, and with it a managed table's files.
func (d *tableDestination) commitAsVersion(
	ctx context.Context, written schedule.Written, change output.Change,
) (outcome output.Outcome, err error) {
	decision := catalog.Decision{Table: d.Table, Before: change.Verify}
	if d.Mode != output.ReplacePartitions { // Otherwise nothing is known of the partitions that stay.
		decision.Table.Statistics = statisticsAfter(&catalog.Statistics{}, written)
	}
	areFilesCommitted := false
	if d.external != nil {
		// There are two commits. That of the files is made inside the catalog's, as late as can be.
		if d.change, err = d.writer.Tables.Catalog.Begin(d.Name, d.Mode); err != nil {
			return outcome, err
		}
		decision.Before = func() (err error) {
			outcome, err = d.external.Commit(ctx, change)
			areFilesCommitted = err == nil
			return err
		}
	}
	err = d.change.Commit(func(present *catalog.Version) (catalog.Decision, error) {
		return decision, d.Allows(present)
	})
	if err != nil && areFilesCommitted {
		err = sqlerr.CommitStateUnknown.New("the rows are in %s, but the table %s may lack its definition: %w",
			d.Table.Location, d.Name, err)
	}
	return outcome, err
}

// commitInPlace adds and removes files, and then notes that in the statistics.
func (d *tableDestination) commitInPlace(
	ctx context.Context, written schedule.Written, change output.Change,
) (outcome output.Outcome, err error) {
	if d.change != nil {
		if err := d.change.Sync(); err != nil {
			return outcome, err
		}
	}
	areFilesCommitted := false
	err = d.writer.Tables.Catalog.Amend(d.Name, func(present *catalog.Version) (amended catalog.Table, err error) {
		if err := d.Allows(present); err != nil {
			return amended, err
		}
		if d.change != nil {
			outcome, err = d.change.AddTo(ctx, present, d.Mode, change)
		} else {
			outcome, err = d.external.Commit(ctx, change)
		}
		if err != nil {
			return amended, err
		}
		areFilesCommitted = true
		amended = present.Table
		amended.Statistics = statisticsAfter(statisticsKept(present.Statistics, d.Mode, outcome.Removed), written)
		return amended, nil
	})
	if !areFilesCommitted {
		return outcome, err
	}
	// Statistics that miss a write are not used, as they count other files than there are.
	outcome.Leftover = cmp.Or(outcome.Leftover, err)
	return outcome, nil
}

// statisticsKept returns those of the files that a write leaves, or nil if they are not known.
func statisticsKept(before *catalog.Statistics, mode output.Mode, removedFiles int) *catalog.Statistics {
	switch {
	case mode == output.Replace:
		return &catalog.Statistics{}
	case before == nil:
		return nil
	case before.Files == removedFiles:
		return &catalog.Statistics{}
	case before.Rows < 0 || removedFiles > 0:
		return nil
	default:
		return before
	}
}

// statisticsAfter adds a write to the statistics of the other files, unless those are nil.
func statisticsAfter(before *catalog.Statistics, written schedule.Written) *catalog.Statistics {
	if before == nil {
		return nil
	}
	after := &catalog.Statistics{
		Files: before.Files + len(written.Files),
		Bytes: before.Bytes + written.Bytes(),
		Rows:  before.Rows + written.Rows,
	}
	for index, counts := range written.Columns {
		if earlier := before.Column(index, counts.Type); earlier != nil {
			counts.Merge(earlier)
		}
		if counts.Rows == after.Rows { // Otherwise the column was never counted in the earlier files.
			after.SetColumn(index, counts)
		}
	}
	return after
}
