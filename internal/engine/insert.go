package engine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dovetail/dovetail/internal/bind"
	"github.com/dovetail/dovetail/internal/catalog"
	"github.com/dovetail/dovetail/internal/dataset"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/output"
	"github.com/dovetail/dovetail/internal/plan"
	"github.com/dovetail/dovetail/internal/schedule"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/syntax"
	"github.com/dovetail/dovetail/internal/types"
)

// A tableWrite puts a query's rows in a table, in one commit.
type tableWrite struct {
	*statement
	name  catalog.Name
	table catalog.Table
	// allows says whether the write may follow the table's present version.
	allows func(present *catalog.Version) error
	// With replacesAll no file stays. Otherwise replaces, if not nil, picks the partitions that go, by their folders.
	replacesAll bool
	replaces    func(folders []string) bool

	change   *catalog.Change
	external output.Folder
	gone     map[string]bool // the files that replaces picked, by their path within the table

	mu      sync.Mutex
	touched map[string]bool // the folders that got a file
}

func (s *statement) fillNewTable(ctx context.Context, how creation, t catalog.Table, query *Query) error {
	a := assignment{table: &t}
	for _, field := range query.Fields() {
		a.names = append(a.names, field.Name)
	}
	query, err := a.apply(query)
	if err != nil {
		return err
	}
	w := &tableWrite{statement: s, name: how.name, table: t, replacesAll: how.replace || t.Kind == catalog.Managed}
	source := s.readings[how.name]
	w.allows = func(present *catalog.Version) error {
		if t.Kind == catalog.External && !how.replace {
			if err := s.requireEmpty(ctx, t.Location); err != nil {
				return err
			}
		}
		return cmp.Or(how.allows(present), requireUnchanged(source, present))
	}
	return w.run(ctx, query)
}

func (s *statement) requireEmpty(ctx context.Context, dir string) error {
	entries, err := s.store(ctx).List(dir)
	if len(entries) > 0 {
		return sqlerr.New("LOCATION_ALREADY_EXISTS", "%s is not empty, so CREATE TABLE AS will not write there", dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// requireUnchanged refuses to replace a table by rows that were computed from an earlier version of it, which would lose a write.
func requireUnchanged(source *reading, present *catalog.Version) error {
	if source != nil && !source.version.Same(present) {
		return concurrentWrite(source.version.Name)
	}
	return nil
}

func concurrentWrite(name catalog.Name) error {
	return sqlerr.New("CONCURRENT_WRITE", "another writer changed the table %s while this statement ran, so it changed nothing; run it again", name)
}

func (s *statement) insert(ctx context.Context, c *syntax.Insert) error {
	query, err := s.bind(ctx, c.Query)
	if err != nil {
		return err
	}
	name, err := s.nameOf(c.Name)
	if err != nil {
		return err
	}
	source := s.readings[name]
	target, err := s.readTable(ctx, c.Name, "INSERT")
	if err != nil {
		return err
	}
	w := s.writeTo(target.version)
	a := assignment{table: &w.table, names: c.Columns, byName: c.ByName}
	for i := 0; c.ByName && i < len(query.Fields()); i++ {
		a.names = append(a.names, query.Fields()[i].Name)
	}
	if a.fixed, err = s.partitionValues(ctx, &w.table, c.Partition); err != nil {
		return err
	}
	if query, err = a.apply(query); err != nil {
		return err
	}
	if c.Overwrite {
		isSameTable := w.allows
		w.allows = func(present *catalog.Version) error {
			return cmp.Or(isSameTable(present), requireUnchanged(source, present))
		}
		w.overwrite(a.fixed, c.OverwriteMode)
	}
	return w.run(ctx, query)
}

// writeTo returns a write that adds to a table.
func (s *statement) writeTo(target *catalog.Version) *tableWrite {
	return &tableWrite{statement: s, name: target.Name, table: target.Table, allows: func(present *catalog.Version) error {
		if present == nil || !present.Created.Equal(target.Created) || len(present.Columns) != len(target.Columns) {
			return concurrentWrite(target.Name)
		}
		return nil
	}}
}

func (s *statement) partitionValues(ctx context.Context, t *catalog.Table, values []syntax.PartitionValue) (map[int]types.Value, error) {
	fixed := map[int]types.Value{}
	for _, v := range values {
		place := t.Place(v.Column)
		if _, repeated := fixed[place]; repeated || place < len(t.Columns)-t.Folders {
			return nil, sqlerr.New("PARTITIONS_NOT_FOUND", "`%s` is not a partition column of the table, or is given twice", v.Column)
		}
		if v.Value == nil {
			continue
		}
		e, err := bind.Constant(ctx, v.Value, s.bindOptions())
		if err == nil {
			e, err = expr.Cast(e, t.Columns[place].Type.Type, expr.ExplicitCast)
		}
		if err == nil {
			fixed[place], err = expr.Constant(e, s.env)
		}
		if err != nil {
			return nil, err
		}
	}
	return fixed, nil
}

// overwrite replaces the partitions that have the fixed values or, in dynamic mode, those that get rows.
func (w *tableWrite) overwrite(fixed map[int]types.Value, mode string) {
	mode = cmp.Or(mode, w.table.Options["partitionoverwritemode"], w.values.OverwriteMode)
	switch {
	case len(fixed) < w.table.Folders && strings.EqualFold(mode, "dynamic"):
		w.replaces = func(folders []string) bool { return w.touched[strings.Join(folders, "")] }
	case len(fixed) == 0:
		w.replacesAll = true
	default:
		w.replaces = w.partitionTest(&w.table, fixed)
	}
}

// partitionTest returns whether a partition, given by its folders, has the fixed values.
func (s *statement) partitionTest(t *catalog.Table, fixed map[int]types.Value) func(folders []string) bool {
	fields := t.Fields()
	first := len(fields) - t.Folders
	return func(folders []string) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(fixed)), func(place int) bool {
			return folders[place-first] != schedule.FolderOf(fields[place], fixed[place], s.env)
		})
	}
}

// foldersOf returns the names that a write would give a file's key=value folders.
func (s *statement) foldersOf(files *dataset.Table, file dataset.File) []string {
	folders := make([]string, len(files.PartitionFields))
	for k, field := range files.PartitionFields {
		folders[k] = schedule.FolderOf(files.Fields[field], file.Partition[k], s.env)
	}
	return folders
}

func (w *tableWrite) run(ctx context.Context, query *Query) error {
	defer w.Abort()
	defer w.release() // Before the sweep, so that what it has replaced can go.
	if err := w.checkLocation(); err != nil {
		return err
	}
	options := output.Options{Overwrite: w.replacesAll || w.replaces != nil, Durable: true}
	if !w.replacesAll {
		options.Keeps = func(path string) bool { return !w.gone[path] }
	}
	if options.Overwrite {
		options.Inputs = w.inputsApartFromItself(query.plan)
	}
	l := layout{format: w.table.Format, options: w.table.Options, folders: w.table.Folders, buckets: bucketsOf(&w.table), isTable: true}
	if w.table.Kind == catalog.Managed {
		l.discards = w.isUnread(&w.name)
	} else {
		l.discards = w.isUnread(nil)
	}
	written, err := query.writeFiles(ctx, l, func() (schedule.Folder, error) { return w, w.begin(ctx, options) })
	if err != nil {
		return err
	}
	return w.change.Commit(func(present *catalog.Version) (d catalog.Decision, err error) {
		defer output.TakeTurn(w.external)() // A table of another warehouse can have the same folder.
		if err := w.allows(present); err != nil {
			return d, err
		}
		if d.Table, err = w.follow(ctx, present, written); err != nil || w.external == nil {
			d.Keeps = options.Keeps
			return d, err
		}
		return d, errors.Join(w.external.Commit(), w.change.Owns()) // What a failed commit leaves, it leaves on purpose.
	})
}

// checkLocation refuses an external table that has no folder of its own to write to.
func (w *tableWrite) checkLocation() error {
	if w.table.Kind != catalog.External {
		return nil
	}
	if r := w.readings[w.name]; r != nil && r.files != nil && r.version.Location == w.table.Location && strings.ContainsAny(w.table.Location, `*?[{\`) {
		if slices.ContainsFunc(r.files.Files, func(f dataset.File) bool { return !strings.HasPrefix(f.Path, w.table.Location) }) {
			return sqlerr.Unsupported("writing to the table %s, whose LOCATION is a pattern", w.name)
		}
	}
	return w.catalog().CheckLocation(w.table.Location)
}

// inputsApartFromItself leaves out what the query reads through the table's own name, as that is read before it is replaced.
func (w *tableWrite) inputsApartFromItself(n plan.Node) []string {
	var own *dataset.Table
	if r := w.readings[w.name]; r != nil {
		own = r.files
	}
	return inputsOf(n, own)
}

func (w *tableWrite) begin(ctx context.Context, options output.Options) (err error) {
	w.touched = map[string]bool{}
	if w.change, err = w.catalog().Begin(w.name); err != nil || w.table.Kind == catalog.Managed {
		return err
	}
	if w.external, err = w.beginFolder(ctx, w.table.Location, options); err != nil {
		return err
	}
	return w.change.Owns(output.Staging(w.external)...)
}

// Create implements schedule.Folder.
func (w *tableWrite) Create(part output.Part) (storage.Writer, error) {
	w.mu.Lock()
	w.touched[part.Folder] = true
	w.mu.Unlock()
	if w.external != nil {
		return w.external.Create(part)
	}
	return w.change.Create(part)
}

// Abort implements schedule.Folder.
func (w *tableWrite) Abort() {
	if w.external != nil {
		w.external.Abort()
	}
	if w.change != nil {
		w.change.Abort()
	}
}

// follow finds the present version's files that go, and returns the definition with the statistics of what will be left.
func (w *tableWrite) follow(ctx context.Context, present *catalog.Version, written schedule.Written) (catalog.Table, error) {
	t, before := w.table, &catalog.Statistics{}
	if present != nil && !w.replacesAll {
		files, err := w.filesOf(ctx, present)
		if err != nil {
			return t, err
		}
		w.findGone(files, folderOf(present))
		if len(w.gone) < len(files.Files) {
			if before = present.Statistics; len(w.gone) > 0 || !before.HoldFor(files) || before.Rows < 0 {
				t.Statistics = nil
				return t, nil
			}
		}
	}
	t.Statistics = &catalog.Statistics{Files: before.Files + written.Files, Bytes: before.Bytes + written.Bytes, Rows: before.Rows + written.Rows}
	for place, counts := range written.Columns {
		if earlier := before.Column(place, counts.Type); earlier != nil {
			counts.Merge(earlier)
		}
		if counts.Rows == t.Statistics.Rows {
			t.Statistics.SetColumn(place, counts)
		}
	}
	return t, nil
}

// findGone goes by the folders' values, since one value can be spelt in several ways.
func (w *tableWrite) findGone(files *dataset.Table, root string) {
	w.gone = map[string]bool{}
	for i := 0; w.replaces != nil && i < len(files.Files); i++ {
		file, folders := files.Files[i], w.foldersOf(files, files.Files[i])
		if len(folders) == w.table.Folders && w.replaces(folders) {
			steps := strings.Split(strings.TrimPrefix(file.Path, root), "/")
			w.gone[strings.Join(steps[max(len(steps)-len(folders)-1, 0):], "/")] = true
		}
	}
}

func (s *statement) insertDirectory(ctx context.Context, c *syntax.InsertDirectory) error {
	for key, value := range c.Options {
		s.session.noteSecret(key, value)
	}
	query, err := s.bind(ctx, c.Query)
	if err != nil {
		return err
	}
	_, err = query.writeFolder(ctx, c.Options["path"], layout{format: c.Format, options: c.Options}, output.Options{Overwrite: true, Inputs: inputsOf(query.plan, nil)})
	return err
}
