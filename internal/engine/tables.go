package engine

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/warehouse"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A reading is a table of the catalog as a statement first saw it.
type reading struct {
	version *warehouse.Version
	view    *bind.View
	files   *dataset.Table // nil for a view
}

func (s *statement) catalog() *warehouse.Catalog { return s.session.catalog }

func (s *statement) nameOf(parts []string) (name warehouse.Name, err error) {
	name.Database, name.Table, err = bind.SplitName(parts, s.database)
	return name, err
}

// StoredNames implements bind.Catalog.
func (s *statement) StoredNames(database string) []string {
	names, _ := s.catalog().Tables(database) // They are only suggestions.
	return names
}

// read returns a table or a view, or nil if there is none. Its files stay until the statement releases them.
func (s *statement) read(ctx context.Context, name warehouse.Name) (*reading, error) {
	if r := s.readings[name]; r != nil {
		return r, nil
	}
	version, err := s.catalog().Load(name)
	if version == nil {
		return nil, err
	}
	r := &reading{version: version}
	if version.Kind == warehouse.View {
		r.view, err = storedView(version)
	} else if r.files, err = s.filesOf(ctx, version); err == nil {
		r.view = bind.FileView(name.String(), r.files)
	}
	if err != nil {
		version.Release()
		return nil, err
	}
	s.readings[name] = r
	return r, nil
}

// readTable is read for a statement that needs a table, and not a view.
func (s *statement) readTable(ctx context.Context, parts []string, purpose string) (*reading, error) {
	version, err := s.loadTable(parts, purpose)
	if err != nil {
		return nil, err
	}
	version.Release()
	r, err := s.read(ctx, version.Name)
	if err == nil && (r == nil || r.files == nil) {
		return nil, concurrentWrite(version.Name)
	}
	return r, err
}

// loadTable returns the present definition of a table that is not a view. The caller must release it.
func (s *statement) loadTable(parts []string, purpose string) (*warehouse.Version, error) {
	name, err := s.nameOf(parts)
	if err != nil {
		return nil, err
	}
	version, err := s.catalog().Load(name)
	switch {
	case err != nil:
		return nil, err
	case len(parts) == 1 && s.views[name.Table] != nil || version != nil && version.Kind == warehouse.View:
		version.Release()
		return nil, sqlerr.ExpectTableNotViewNoAlternative.New("%s needs a table, and `%s` is a view", purpose, name.Table)
	case version == nil:
		return nil, s.notFound(name)
	}
	return version, nil
}

func (s *statement) notFound(name warehouse.Name) error {
	return sqlerr.TableOrViewNotFound.New("no table or view `%s`%s", name, sqlerr.DidYouMean(name.Table, s.StoredNames(name.Database)))
}

// release lets go of all the versions that the statement has read.
func (s *statement) release() {
	for _, r := range s.readings {
		r.version.Release()
	}
}

// holdReadings keeps the versions that the statement read until release is called, and reports whether they are still the present ones.
func (s *statement) holdReadings() (arePresent bool, release func(), err error) {
	var held []*warehouse.Version
	release = func() {
		for _, version := range held {
			version.Release()
		}
	}
	for name, r := range s.readings {
		present, err := s.catalog().Load(name)
		if held = append(held, present); err != nil || !present.Same(r.version) {
			return false, release, err
		}
	}
	return true, release, nil
}

func storedView(v *warehouse.Version) (*bind.View, error) {
	zone, err := datetime.LoadZone(v.Query.Zone)
	if err != nil {
		return nil, err
	}
	q := bind.StoredQuery{Text: v.Query.SQL, Sources: v.Query.Columns, Database: v.Query.Database, Zone: zone, Dialect: expr.Legacy, NullHasNoSize: v.Query.NullHasNoSize}
	if v.Query.ANSI {
		q.Dialect = expr.ANSI
	}
	return bind.StoredView(v.Name.String(), v.Fields(), q)
}

func folderOf(v *warehouse.Version) string {
	if v.Kind == warehouse.Managed {
		return v.Dir
	}
	return v.Location
}

// filesOf lists a table's files, and adds what the catalog knows of them.
func (s *statement) filesOf(ctx context.Context, v *warehouse.Version) (*dataset.Table, error) {
	fields, folder := v.Fields(), folderOf(v)
	files, err := s.openFolder(ctx, &v.Table, folder)
	if err != nil {
		return nil, err
	}
	if !describesItself(v.Format) && len(files.Files) > 0 && (!types.SameColumns(files.Fields, fields) || len(files.PartitionFields) != v.Folders) {
		return nil, sqlerr.ConflictingPartitionColumnNames.New("the key=value folders in %s are not those of the table %s", folder, v.Name)
	}
	if v.Kind == warehouse.Managed {
		files.Path = storage.Join(s.catalog().Folder(v.Name.Database), v.Name.Table)
	}
	if v.Statistics.HoldFor(files) && types.SameColumns(files.Fields, fields) {
		files.Statistics = v.Statistics.ForPlanning(fields)
	}
	if v.Buckets == nil || !keepsBucketValues(&v.Table, files.Format.Info()) {
		return files, nil
	}
	files.Buckets = bucketsOf(&v.Table)
	number := regexp.MustCompile(`_(\d+)(\.[^_]*)?$`)
	for i := range files.Files {
		file := &files.Files[i]
		match := number.FindStringSubmatch(storage.Base(file.Path))
		if match != nil {
			file.Bucket, err = strconv.Atoi(match[1])
		}
		if match == nil || err != nil || file.Bucket >= v.Buckets.Count {
			return nil, sqlerr.InvalidBucketFile.New("the name of %s has none of the %d buckets of the table %s", file.Path, v.Buckets.Count, v.Name)
		}
	}
	return files, nil
}

// keepsBucketValues reports whether the values that placed each row are those that are read back.
func keepsBucketValues(t *warehouse.Table, files format.Info) bool {
	return !slices.ContainsFunc(slices.Concat(t.Buckets.Columns, t.Buckets.SortedBy), func(place int) bool {
		return !files.StoresExactly(t.Columns[place].Type.Type)
	})
}

// openFolder lists the files of a definition. As in Spark, a location that does not exist yet has none.
func (s *statement) openFolder(ctx context.Context, t *warehouse.Table, folder string) (*dataset.Table, error) {
	options, schema := maps.Clone(t.Options), t.Fields()
	if options == nil {
		options = map[string]string{}
	}
	options["path"] = folder
	if len(schema) == 0 || describesItself(t.Format) {
		return s.OpenFiles(ctx, t.Format, options, nil)
	}
	files, err := s.OpenFiles(ctx, t.Format, options, schema)
	if err != nil && t.Kind == warehouse.External {
		if _, missing := s.store(ctx).Stat(folder); errors.Is(missing, fs.ErrNotExist) && sqlerr.Is(err, sqlerr.PathNotFound) {
			return s.noFiles(t.Format, folder, schema), nil
		}
	}
	return files, err
}

// describesItself reports whether tables of a format have a schema of their own, which can change.
func describesItself(format string) bool { return format == "iceberg" || format == "delta" }

func bucketsOf(t *warehouse.Table) *table.Buckets {
	if t.Buckets == nil {
		return nil
	}
	return &table.Buckets{Hash: table.SparkHash, Count: t.Buckets.Count, Fields: t.Buckets.Columns, SortedBy: t.Buckets.SortedBy}
}
