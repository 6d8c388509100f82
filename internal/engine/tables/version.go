package tables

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

func (r *Reader) openStored(ctx context.Context, version *catalog.Version) (*Stored, error) {
	if version.Kind == catalog.View {
		view, err := viewOf(version)
		return &Stored{Version: version, View: view}, err
	}
	opened, err := r.OpenVersion(ctx, version)
	if err != nil {
		return nil, err
	}
	files, _ := opened.(*dataset.Table)
	view := bind.TableView(version.Name.String(), opened)
	return &Stored{Version: version, View: view, Table: opened, Files: files}, nil
}

// viewOf returns a view of the catalog, which means what it did in the session that defined it.
func viewOf(v *catalog.Version) (*bind.View, error) {
	zone, err := datetime.LoadZone(v.Query.Zone)
	if err != nil {
		return nil, err
	}
	query := bind.StoredQuery{
		Text:          v.Query.SQL,
		Sources:       v.Query.Columns,
		Database:      v.Query.Database,
		Zone:          zone,
		Dialect:       expr.Legacy,
		NullHasNoSize: v.Query.NullHasNoSize,
	}
	if v.Query.ANSI {
		query.Dialect = expr.ANSI
	}
	return bind.StoredView(v.Name.String(), v.Fields(), query)
}

// OpenVersion opens a table of the catalog anew. To a table of files it adds what the catalog knows of them.
func (r *Reader) OpenVersion(ctx context.Context, v *catalog.Version) (table.Table, error) {
	opened, err := r.OpenDefinition(ctx, &v.Table, v.Folder())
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
	if !hasSameLayout && len(files.Files) > 0 && r.Providers.Traits(v.Format).Listed {
		return nil, sqlerr.ConflictingPartitionColumnNames.New(
			"the key=value folders in %s are not those of the table %s", v.Folder(), v.Name)
	}
	if v.Kind == catalog.Managed {
		files.Path = r.ManagedFolder(v.Name)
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

// ManagedFolder returns where other programs read a managed table.
func (r *Reader) ManagedFolder(name catalog.Name) string {
	return storage.Join(r.Catalog.Folder(name.Database), name.Table)
}

// assignBuckets gives each file of a bucketed table the bucket that its name ends in.
func assignBuckets(files *dataset.Table, v *catalog.Version) error {
	files.Buckets = Buckets(&v.Table)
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
	for _, index := range slices.Concat(t.Buckets.Columns, t.Buckets.SortedBy) {
		if !files.StoresExactly(t.Columns[index].Type.Type) {
			return false
		}
	}
	return true
}

// Buckets returns those of a definition as plans have them, or nil if it has none.
func Buckets(t *catalog.Table) *table.Buckets {
	if t.Buckets == nil {
		return nil
	}
	return &table.Buckets{
		Hash:     table.SparkHash,
		Count:    t.Buckets.Count,
		Fields:   t.Buckets.Columns,
		SortedBy: t.Buckets.SortedBy,
	}
}

// Columns returns fields as a definition has them. They get the comments in their metadata, which may be nil.
func Columns(fields []types.Field, metadata []string) []catalog.Column {
	var columns []catalog.Column
	for _, field := range fields {
		columns = append(columns, catalog.Column{Name: field.Name, Type: catalog.Type{Type: field.Type}})
	}
	for i, text := range metadata {
		columns[i].Comment = bind.CommentIn(text)
	}
	return columns
}

// LocationURL spells the location of a table or a database as Spark shows it.
func LocationURL(path string) string {
	if storage.IsURL(path) {
		return path
	}
	return "file:" + path
}
