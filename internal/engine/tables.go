package engine

import (
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A reading is a table of the catalog as a statement first saw it.
type reading struct {
	version *catalog.Version
	view    *bind.View
	table   table.Table    // nil for a view
	files   *dataset.Table // the table, if it is made of files
}

func (s *statement) catalog() catalog.Writable { return s.session.catalog }

func (s *statement) nameOf(parts []string) (name catalog.Name, err error) {
	name.Database, name.Table, err = bind.SplitName(parts, s.database)
	return name, err
}

// StoredNames implements bind.Catalog.
func (s *statement) StoredNames(database string) []string {
	names, _ := s.catalog().Tables(database) // They are only suggestions.
	return names
}

// read returns a table or a view, or nil if there is none. Its files stay until the statement releases them.
func (s *statement) read(ctx context.Context, name catalog.Name) (*reading, error) {
	if r := s.readings[name]; r != nil {
		return r, nil
	}
	version, err := s.catalog().Load(name)
	if version == nil {
		return nil, err
	}
	r := &reading{version: version}
	if version.Kind == catalog.View {
		r.view, err = storedView(version)
	} else {
		r.table, err = s.tableOf(ctx, version)
	}
	if err != nil {
		version.Release()
		return nil, err
	}
	if r.table != nil {
		r.files, _ = r.table.(*dataset.Table)
		r.view = bind.TableView(name.String(), r.table)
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
	if err == nil && (r == nil || r.table == nil) {
		return nil, concurrentWrite(version.Name)
	}
	return r, err
}

// readFiles is readTable for a statement that works on a table's files.
func (s *statement) readFiles(ctx context.Context, parts []string, purpose string) (*reading, error) {
	r, err := s.readTable(ctx, parts, purpose)
	if err != nil {
		return nil, err
	}
	if r.files == nil {
		return nil, sqlerr.Unsupported("%s for the format %s", purpose, r.version.Format)
	}
	return r, nil
}

// loadTable returns the present definition of a table that is not a view. The caller must release it.
func (s *statement) loadTable(parts []string, purpose string) (*catalog.Version, error) {
	name, err := s.nameOf(parts)
	if err != nil {
		return nil, err
	}
	version, err := s.catalog().Load(name)
	switch {
	case err != nil:
		return nil, err
	case len(parts) == 1 && s.views[name.Table] != nil || version != nil && version.Kind == catalog.View:
		version.Release()
		return nil, sqlerr.ExpectTableNotViewNoAlternative.New("%s needs a table, and `%s` is a view", purpose, name.Table)
	case version == nil:
		return nil, s.notFound(name)
	}
	return version, nil
}

func (s *statement) notFound(name catalog.Name) error {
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
	var held []*catalog.Version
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

func storedView(v *catalog.Version) (*bind.View, error) {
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

// tableOf opens a table of the catalog. To a table of files it adds what the catalog knows of them.
func (s *statement) tableOf(ctx context.Context, v *catalog.Version) (table.Table, error) {
	opened, err := s.openDefinition(ctx, &v.Table, v.Folder())
	if err != nil {
		return nil, err
	}
	files, isFiles := opened.(*dataset.Table)
	if !isFiles {
		return opened, nil
	}
	fields := v.Fields()
	hasSameColumns := types.SameColumns(files.Fields, fields)
	hasSameLayout := hasSameColumns && len(files.PartitionFields) == v.Folders
	if !hasSameLayout && len(files.Files) > 0 && s.traits(v.Format).Listed {
		return nil, sqlerr.ConflictingPartitionColumnNames.New(
			"the key=value folders in %s are not those of the table %s", v.Folder(), v.Name)
	}
	if v.Kind == catalog.Managed {
		files.Path = storage.Join(s.catalog().Folder(v.Name.Database), v.Name.Table)
	}
	if hasSameColumns && v.Statistics.HoldFor(files) {
		files.Statistics = v.Statistics.ForPlanning(fields)
	}
	if v.Buckets != nil && keepsBucketValues(&v.Table, files.Format.Info()) {
		if err := assignBuckets(files, v); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// filesOf is tableOf for a table that is known to be made of files.
func (s *statement) filesOf(ctx context.Context, v *catalog.Version) (*dataset.Table, error) {
	return asFiles(s.tableOf(ctx, v))
}

// assignBuckets gives each file of a bucketed table the bucket that its name ends in.
func assignBuckets(files *dataset.Table, v *catalog.Version) error {
	files.Buckets = bucketsOf(&v.Table)
	number := regexp.MustCompile(`_(\d+)(\.[^_]*)?$`)
	for i := range files.Files {
		file := &files.Files[i]
		var digits string
		if match := number.FindStringSubmatch(storage.Base(file.Path)); match != nil {
			digits = match[1]
		}
		bucket, err := strconv.Atoi(digits)
		if err != nil || bucket >= v.Buckets.Count {
			return sqlerr.InvalidBucketFile.New(
				"the name of %s has none of the %d buckets of the table %s", file.Path, v.Buckets.Count, v.Name)
		}
		file.Bucket = bucket
	}
	return nil
}

// keepsBucketValues reports whether the values that placed each row are those that are read back.
func keepsBucketValues(t *catalog.Table, files format.Info) bool {
	return !slices.ContainsFunc(slices.Concat(t.Buckets.Columns, t.Buckets.SortedBy), func(place int) bool {
		return !files.StoresExactly(t.Columns[place].Type.Type)
	})
}

func bucketsOf(t *catalog.Table) *table.Buckets {
	if t.Buckets == nil {
		return nil
	}
	return &table.Buckets{Hash: table.SparkHash, Count: t.Buckets.Count, Fields: t.Buckets.Columns, SortedBy: t.Buckets.SortedBy}
}
