package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/frame"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/output"
)

// A tableWrite is the destination that is a table.
type tableWrite struct {
	*statement
	name    catalog.Name
	table   catalog.Table
	creates bool // the definition is new as well
	options output.Options
	// replaces picks the partitions that go under ReplacePartitions, by their folders. If it is nil, those that get rows go.
	replaces func(folders []string) bool
	// allows says whether the write may follow the table's present version.
	allows func(present *catalog.Version) error
	// source is the table as the query read it, or nil if it did not.
	source *reading
	// byPath is what it read of the table's folder in other ways.
	byPath selfReads

	change   catalog.Change // has the files of a managed table
	external output.Folder  // has those of any other
}

// writeTo returns a write that adds to a table.
func (s *statement) writeTo(target *catalog.Version) *tableWrite {
	return &tableWrite{
		statement: s,
		name:      target.Name,
		table:     target.Table,
		options:   output.Options{Mode: output.Append},
		allows:    func(present *catalog.Version) error { return requireSameTable(target, present) },
	}
}

// requireSameTable fails if the table has gone, or has other columns.
func requireSameTable(target, present *catalog.Version) error {
	if present == nil || !present.Created.Equal(target.Created) || len(present.Columns) != len(target.Columns) {
		return concurrentWrite(target.Name)
	}
	return nil
}

func concurrentWrite(name catalog.Name) error {
	return sqlerr.ConcurrentWrite.New(
		"another writer changed the table %s while this statement ran, so it changed nothing; run it again", name)
}

func (w *tableWrite) run(ctx context.Context, query *Query) error {
	defer w.abort()
	if err := w.checkLocation(ctx); err != nil {
		return err
	}
	var own *dataset.Table // What the query reads through the table's own name is read before it is replaced.
	if w.source != nil {
		own = w.source.files
	}
	// The guards keep an external table that is replaced whole from being read by its path.
	isGuarded := w.options.Mode == output.Replace && w.table.Kind == catalog.External
	if w.options.Mode.Removes() && !isGuarded {
		w.byPath = selfReadsOf(w.store(ctx), query.plan, w.folder(), own)
	}
	w.options = w.outputOptions(w.options.Mode, query.plan, append(slices.Clip(w.byPath.tables), own))
	if w.table.Kind == catalog.External {
		if err := output.Check(ctx, w.store(ctx), w.table.Location, w.options); err != nil {
			return err
		}
	}
	f, err := w.formatToWrite(w.table.Format)
	if err != nil {
		return err
	}
	node := plan.Write{
		Format:   f,
		Options:  w.table.Options,
		Folders:  w.table.Folders,
		Buckets:  bucketsOf(&w.table),
		ForTable: true,
	}
	_, err = query.write(ctx, node, w)
	return err
}

// folder returns where other programs read the table.
func (w *tableWrite) folder() string {
	if w.table.Kind == catalog.Managed {
		return storage.Join(w.catalog().Folder(w.name.Database), w.name.Table)
	}
	return w.table.Location
}

// runWithoutRows only removes files.
func (w *tableWrite) runWithoutRows(ctx context.Context) error {
	defer w.abort()
	if _, err := w.begin(ctx); err != nil {
		return err
	}
	return w.statement.commit(ctx, w, schedule.Written{})
}

func (w *tableWrite) abort() {
	w.release() // Before the sweep, so that what the write has replaced can go.
	if w.external != nil {
		w.external.Abort()
	}
	if w.change != nil {
		w.change.Abort()
	}
}

// checkLocation refuses an external table that has no folder of its own to write to.
func (w *tableWrite) checkLocation(ctx context.Context) error {
	if w.table.Kind != catalog.External {
		return nil
	}
	if w.traits(w.table.Format).NoPath {
		return sqlerr.Unsupported("writing the format %s", w.table.Format)
	}
	if !w.creates && strings.ContainsAny(w.table.Location, `*?[{\`) {
		isPattern, err := w.isPattern(ctx)
		if err != nil {
			return err
		}
		if isPattern {
			return sqlerr.Unsupported("writing to the table %s, whose LOCATION is a pattern", w.name)
		}
	}
	return w.catalog().CheckLocation(w.table.Location)
}

// isPattern reports whether a LOCATION with a glob's characters is meant as one. A write would make a folder of
// that very name, which every later read would take in place of the matches.
func (w *tableWrite) isPattern(ctx context.Context) (bool, error) {
	location := w.table.Location
	if _, err := w.store(ctx).Stat(location); !storage.IsAbsent(err) {
		return false, err
	}
	if strings.ContainsAny(location, "*?") { // Its matches may be yet to come.
		return true, nil
	}
	opened, err := w.openDefinition(ctx, &w.table, location)
	files, isFiles := opened.(*dataset.Table)
	return isFiles && files.Matches != nil, err
}

func (w *tableWrite) begin(ctx context.Context) (_ schedule.Folder, err error) {
	if w.table.Kind == catalog.Managed {
		w.change, err = w.catalog().Begin(w.name, w.options.Mode)
		return w.change, err
	}
	w.external, err = w.beginFolder(ctx, w.table.Location, w.options)
	return w.external, err
}

func (w *tableWrite) target() WriteTarget {
	if w.table.Kind == catalog.Managed {
		return w.writeTarget(&w.name)
	}
	return w.writeTarget(nil)
}

func (w *tableWrite) commit(ctx context.Context, written schedule.Written) (output.Outcome, error) {
	if err := w.requireListed(written); err != nil {
		return output.Outcome{}, err
	}
	change := output.Change{Replaces: w.partitionPicker(written)}
	if w.options.Mode.Removes() {
		change.Verify = func() error { return w.verify(ctx, change.Replaces) }
	}
	if w.creates || w.change != nil && w.options.Mode == output.Replace {
		return w.commitAsVersion(ctx, written, change)
	}
	return w.commitInPlace(ctx, written, change)
}

// requireListed refuses files that the table's own reads would pass over.
func (w *tableWrite) requireListed(written schedule.Written) error {
	listing := dataset.Listing{Names: w.table.Options["pathglobfilter"]}
	for _, file := range written.Files {
		name := file.Part.Name("ID")
		isListed, err := listing.Admits(name)
		if err != nil {
			return err
		}
		if !isListed {
			return sqlerr.Unsupported("writing to the table %s, whose pathGlobFilter %q would leave out the new file %s",
				w.name, listing.Names, name)
		}
	}
	return nil
}

// verify fails if an overwrite would lose a write that its query has not seen.
func (w *tableWrite) verify(ctx context.Context, replaces func(folder string) bool) error {
	if w.source != nil {
		if err := w.requireSameFiles(ctx); err != nil {
			return err
		}
	}
	return w.byPath.verify(ctx, func(folder string) bool { return w.options.Mode == output.Replace || replaces(folder) })
}

// commitAsVersion replaces the definition, and with it a managed table's files.
func (w *tableWrite) commitAsVersion(
	ctx context.Context, written schedule.Written, change output.Change,
) (outcome output.Outcome, err error) {
	d := catalog.Decision{Table: w.table, Before: change.Verify}
	if w.options.Mode != output.ReplacePartitions { // Nothing is known of the partitions that stay.
		d.Table.Statistics = statisticsAfter(&catalog.Statistics{}, written)
	}
	hasLanded := false
	if w.external != nil {
		if w.change, err = w.catalog().Begin(w.name, w.options.Mode); err != nil {
			return outcome, err
		}
		d.Before = func() (err error) {
			outcome, err = w.external.Commit(ctx, change)
			hasLanded = err == nil
			return err
		}
	}
	err = w.change.Commit(func(present *catalog.Version) (catalog.Decision, error) { return d, w.allows(present) })
	if err != nil && hasLanded {
		err = sqlerr.CommitStateUnknown.New("the rows are in %s, but the table %s may lack its definition: %w",
			w.table.Location, w.name, err)
	}
	return outcome, err
}

// commitInPlace adds and removes files, and then notes that in the statistics.
func (w *tableWrite) commitInPlace(
	ctx context.Context, written schedule.Written, change output.Change,
) (outcome output.Outcome, err error) {
	if w.change != nil {
		if err := w.change.Sync(); err != nil {
			return outcome, err
		}
	}
	hasLanded := false
	err = w.catalog().Amend(w.name, func(present *catalog.Version) (t catalog.Table, err error) {
		if err := w.allows(present); err != nil {
			return t, err
		}
		if w.change != nil {
			outcome, err = w.change.AddTo(ctx, present, w.options.Mode, change)
		} else {
			outcome, err = w.external.Commit(ctx, change)
		}
		hasLanded = err == nil
		t = present.Table
		t.Statistics = statisticsAfter(w.statisticsKept(t.Statistics, outcome.Removed), written)
		return t, err
	})
	if hasLanded { // Statistics that miss a write are not used, as they count other files than there are.
		outcome.Leftover = cmp.Or(outcome.Leftover, err)
		return outcome, nil
	}
	return outcome, err
}

// requireSameFiles refuses to replace files by rows that were computed from others, which would lose a write.
func (w *tableWrite) requireSameFiles(ctx context.Context) error {
	present, err := w.catalog().Load(w.name)
	defer present.Release()
	if err != nil {
		return err
	}
	if !w.source.version.Same(present) {
		return concurrentWrite(w.name)
	}
	files, err := w.filesOf(ctx, present) // A folder can also be written by its path, or through another warehouse.
	if err != nil {
		return err
	}
	if !frame.SameFiles(files, w.source.files) {
		return concurrentWrite(w.name)
	}
	return nil
}

// partitionPicker returns whether the files in some key=value folders go.
// It goes by the folders' values, since one value can be spelt in several ways.
func (w *tableWrite) partitionPicker(written schedule.Written) func(folder string) bool {
	replaces := w.replaces
	if replaces == nil {
		touched := written.Folders()
		replaces = func(folders []string) bool { return touched[strings.Join(folders, "")] }
	}
	fields := w.table.PartitionFields()
	return func(folder string) bool {
		values, ok := dataset.PartitionValues(folder, fields, w.values.Zone)
		return ok && replaces(w.folderNames(fields, values))
	}
}

// statisticsKept returns those of the files that a write leaves, or nil if they are not known.
func (w *tableWrite) statisticsKept(before *catalog.Statistics, removedFiles int) *catalog.Statistics {
	switch {
	case w.options.Mode == output.Replace || before != nil && before.Files == removedFiles:
		return &catalog.Statistics{}
	case before == nil || before.Rows < 0 || removedFiles > 0:
		return nil
	}
	return before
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
	for place, counts := range written.Columns {
		if earlier := before.Column(place, counts.Type); earlier != nil {
			counts.Merge(earlier)
		}
		if counts.Rows == after.Rows {
			after.SetColumn(place, counts)
		}
	}
	return after
}
