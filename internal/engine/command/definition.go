package command

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/value/types"
)

// newDefinition returns what a statement itself says of a table, but for its partitions and buckets.
func newDefinition(ctx context.Context, env *Env, name catalog.Name, c *syntax.CreateTable) (catalog.Table, error) {
	t := catalog.Table{
		Kind:       catalog.Managed,
		Created:    time.Now().UTC(),
		Comment:    c.Comment,
		Properties: c.Properties,
		Format:     env.formatOrDefault(c.Format),
		Options:    maps.Clone(c.Options),
		IsHive:     c.IsHive,
	}
	for _, d := range slices.Concat(c.Columns, c.PartitionedBy) {
		if d.Type != nil {
			t.Columns = append(t.Columns, definedColumn(d))
		}
	}
	location, hasLocation := t.Options["path"]
	delete(t.Options, "path")
	var err error
	switch {
	case hasLocation:
		t.Kind = catalog.External
		t.Location, err = absoluteLocation(ctx, env, name.Database, location)
	case env.traits(t.Format).NoPath:
		t.Kind = catalog.External // Its rows are elsewhere, and stay when it is dropped.
	case c.External:
		err = sqlerr.InvalidEmptyLocation.New("an EXTERNAL table needs a LOCATION")
	}
	return t, err
}

// absoluteLocation returns a LOCATION as the catalog keeps it. A relative one is in the database's folder.
func absoluteLocation(ctx context.Context, env *Env, database, location string) (string, error) {
	if location == "" {
		return "", sqlerr.InvalidEmptyLocation.New("the table's LOCATION is empty")
	}
	if err := env.Settings.CheckPath(location); err != nil {
		return "", err
	}
	location, err := storage.ParsePath(env.Tables.Store(ctx), location)
	if err != nil {
		return "", err
	}
	if storage.IsURL(location) || filepath.IsAbs(location) {
		return location, nil
	}
	return filepath.Join(env.Catalog.Folder(database), location), nil
}

func definedColumn(d syntax.ColumnDefinition) catalog.Column {
	return catalog.Column{Name: d.Name, Type: catalog.Type{Type: *d.Type}, MaxLength: d.MaxLength, Comment: d.Comment}
}

// untypedColumns returns a PARTITIONED BY that only names columns.
func untypedColumns(names []string) []syntax.ColumnDefinition {
	var columns []syntax.ColumnDefinition
	for _, name := range names {
		columns = append(columns, syntax.ColumnDefinition{Name: name})
	}
	return columns
}

// discoverColumns adds to an external table the columns that its definition leaves to the data: all of them if it
// lists none, and those of key=value folders unless it has PARTITIONED BY.
func discoverColumns(ctx context.Context, env *Env, t *catalog.Table, c *syntax.CreateTable) error {
	findsFolders := t.Kind == catalog.External && c.PartitionedBy == nil && env.traits(t.Format).Listed
	if t.Columns != nil && !findsFolders {
		return nil
	}
	opened, err := env.Tables.OpenDefinition(ctx, t, t.Location)
	if err != nil {
		return err
	}
	fields := opened.Schema()
	for _, column := range tables.Columns(fields, nil) {
		if t.IndexOf(column.Name) < 0 {
			t.Columns = append(t.Columns, column)
		}
	}
	if !findsFolders {
		return nil
	}
	for _, field := range opened.Layout().PartitionFields {
		if err := partitionBy(t, fields[field].Name); err != nil {
			return err
		}
	}
	return nil
}

// applyLayout gives a table that has all its columns the statement's PARTITIONED BY and CLUSTERED BY.
func applyLayout(t *catalog.Table, c *syntax.CreateTable, traits table.Traits) error {
	for _, d := range c.PartitionedBy {
		if err := partitionBy(t, d.Name); err != nil {
			return err
		}
	}
	if err := requireDistinctColumns(t); err != nil {
		return err
	}
	if c.ClusteredBy == nil {
		return nil
	}
	if !traits.Listed {
		return sqlerr.Unsupported("CLUSTERED BY for the format %s, which says itself how it is laid out", t.Format)
	}
	return clusterBy(t, c)
}

// partitionBy makes a column the last partition column, which moves it to the table's end.
func partitionBy(t *catalog.Table, name string) error {
	index := t.IndexOf(name)
	if index < 0 {
		return undefinedColumn("PARTITIONED BY", name)
	}
	column := t.Columns[index]
	switch {
	case index >= firstPartition(t):
		return sqlerr.ColumnAlreadyExists.New("PARTITIONED BY has `%s` twice", name)
	case name == "":
		return sqlerr.InvalidPartitionValue.New("a partition column needs a name, for its key=value folders")
	case firstPartition(t) == 1:
		return sqlerr.AllPartitionColumnsNotAllowed.New("PARTITIONED BY must leave a column for the files")
	case column.Type.IsNested() || column.Type.Kind == types.Null || column.Type.Kind == types.Binary:
		return sqlerr.InvalidPartitionColumnDataType.New(
			"a table cannot be partitioned by `%s`, which is %s", name, column.Type.SQL())
	}
	t.Columns = append(slices.Delete(t.Columns, index, index+1), column)
	t.Folders++
	return nil
}

func clusterBy(t *catalog.Table, c *syntax.CreateTable) error {
	if c.Buckets < 1 || c.Buckets > catalog.MaxBuckets {
		return sqlerr.InvalidBucketCount.New("a table can have 1 to %d buckets", catalog.MaxBuckets)
	}
	var indexes []int
	for _, name := range slices.Concat(c.ClusteredBy, c.SortedBy) {
		index := t.IndexOf(name)
		if index < 0 {
			return undefinedColumn("CLUSTERED BY or SORTED BY", name)
		}
		if index >= firstPartition(t) || t.Columns[index].Type.Kind == types.Map {
			return sqlerr.InvalidBucketColumnDataType.New(
				"a partition column or a map cannot be in CLUSTERED BY or SORTED BY, and `%s` is one", name)
		}
		indexes = append(indexes, index)
	}
	keys := len(c.ClusteredBy)
	t.Buckets = &catalog.Buckets{Count: c.Buckets, Columns: indexes[:keys], SortedBy: indexes[keys:]}
	return nil
}

func undefinedColumn(clause, name string) error {
	return sqlerr.ColumnNotDefinedInTable.New("%s has `%s`, which is no column of the table", clause, name)
}

func requireDistinctColumns(t *catalog.Table) error {
	for i, column := range t.Columns {
		if t.IndexOf(column.Name) != i {
			return sqlerr.ColumnAlreadyExists.New("the table would have two columns named `%s`; rename one", column.Name)
		}
	}
	return nil
}

// firstPartition returns the index at which a table's partition columns start.
func firstPartition(t *catalog.Table) int { return len(t.Columns) - t.Folders }

func partitionNames(t *catalog.Table) []string {
	var names []string
	for _, column := range t.Columns[firstPartition(t):] {
		names = append(names, column.Name)
	}
	return names
}

func namesAt(t *catalog.Table, indexes []int) []string {
	var names []string
	for _, index := range indexes {
		names = append(names, t.Columns[index].Name)
	}
	return names
}
