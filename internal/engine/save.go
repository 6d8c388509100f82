package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/table/sparksource"
)

const overwriteModeOption = "partitionoverwritemode"

func (s *statement) save(ctx context.Context, c *syntax.Save) error {
	for key, value := range c.Options {
		s.session.noteSecret(key, value)
	}
	mode, isGiven := c.Options[overwriteModeOption]
	isDynamic := strings.EqualFold(cmp.Or(mode, s.values.OverwriteMode), "dynamic")
	switch {
	case isGiven && !strings.EqualFold(mode, "static") && !strings.EqualFold(mode, "dynamic"):
		return sqlerr.InvalidOptions.New("the option partitionOverwriteMode must be static or dynamic, not %q", mode)
	case c.SortedBy != nil && c.ClusteredBy == nil:
		return sqlerr.SortByWithoutBucketing.New("sortBy needs bucketBy")
	case !s.traits(c.Format).Listed:
		return sqlerr.Unsupported("writing the format %s", c.Format)
	case c.Table != nil:
		return s.saveAsTable(ctx, c, isDynamic)
	case c.ClusteredBy != nil:
		return sqlerr.LegacyError1312.New("a folder has no place to record buckets; use saveAsTable with bucketBy")
	}
	query, err := s.bind(ctx, c.Query)
	switch {
	case err != nil:
		return err
	case c.Format == sparksource.Noop:
		return query.execute(ctx, toFiles, func(e *schedule.Execution) error { return e.Discard(ctx) })
	}
	err = s.saveToPath(ctx, c, query, isDynamic)
	if !sqlerr.Is(err, sqlerr.PathAlreadyExists) || c.Mode > syntax.SkipIfExists {
		return err
	}
	if c.Mode == syntax.SkipIfExists {
		return nil
	}
	return sqlerr.PathAlreadyExists.New(`%s already exists; use mode("overwrite") to replace it`, c.Options["path"])
}

func (s *statement) saveToPath(ctx context.Context, c *syntax.Save, query *Query, isDynamic bool) error {
	query, err := query.withLast(c.PartitionedBy)
	if err != nil {
		return err
	}
	mode := output.Create
	switch {
	case c.Mode == syntax.Append:
		mode = output.Append
	case c.Mode == syntax.Overwrite && isDynamic && c.PartitionedBy != nil:
		mode = output.ReplacePartitions
	case c.Mode == syntax.Overwrite:
		mode = output.Replace
	}
	f, err := s.formatToWrite(cmp.Or(c.Format, s.formats().Default().Info().Name))
	if err != nil {
		return err
	}
	node := plan.Write{Format: f, Options: c.Options, Folders: len(c.PartitionedBy)}
	_, err = query.writeToPath(ctx, c.Options["path"], node, mode)
	return err
}

// withLast returns the query with the partition columns at its end.
func (q *Query) withLast(partitionedBy []string) (*Query, error) {
	t := &catalog.Table{Columns: columnsOf(q.Fields())}
	a := assignment{table: t}
	for _, column := range t.Columns {
		a.names = append(a.names, column.Name)
	}
	if err := requireDistinctColumns(t); err != nil || partitionedBy == nil {
		return q, err
	}
	for _, name := range partitionedBy {
		if err := partitionBy(t, name); err != nil {
			return nil, err
		}
	}
	return a.apply(q)
}

func (s *statement) saveAsTable(ctx context.Context, c *syntax.Save, isDynamic bool) error {
	name, err := s.nameOf(c.Table)
	if err != nil {
		return err
	}
	if c.Mode == syntax.Append {
		present, err := s.catalog().Load(name)
		defer present.Release()
		if err != nil {
			return err
		}
		if present != nil {
			return s.appendToTable(ctx, c, present)
		}
	}
	create := &syntax.CreateTable{
		Name: c.Table, IfNotExists: c.Mode == syntax.SkipIfExists, Replace: c.Mode == syntax.Overwrite, Format: c.Format,
		Options: maps.Clone(c.Options), ClusteredBy: c.ClusteredBy, SortedBy: c.SortedBy, Buckets: c.Buckets, Query: c.Query,
		// Spark drops the table, which leaves an external one's files, and then writes to its path.
		KeepsOtherPartitions: isDynamic,
	}
	for _, column := range c.PartitionedBy {
		create.PartitionedBy = append(create.PartitionedBy, syntax.ColumnDefinition{Name: column})
	}
	return s.createTable(ctx, create)
}

// appendToTable refuses a writer that describes another table than the one there is.
func (s *statement) appendToTable(ctx context.Context, c *syntax.Save, present *catalog.Version) error {
	t := &present.Table
	wanted, err := s.newTable(present.Name, &syntax.CreateTable{Options: c.Options})
	if err != nil {
		return err
	}
	var partitionedBy []string
	for _, column := range t.Columns[len(t.Columns)-t.Folders:] {
		partitionedBy = append(partitionedBy, column.Name)
	}
	same := func(a, b []string) bool { return slices.EqualFunc(a, b, strings.EqualFold) }
	var differs string
	switch b := t.Buckets; {
	case t.Kind == catalog.View: // The insert refuses it.
	case c.Format != "" && c.Format != t.Format:
		differs = "format"
	case wanted.Location != "" && strings.TrimSuffix(wanted.Location, "/") != strings.TrimSuffix(t.Location, "/"):
		differs = "path"
	case c.PartitionedBy != nil && !same(c.PartitionedBy, partitionedBy):
		differs = "partitioning"
	case c.ClusteredBy != nil && (b == nil || b.Count != c.Buckets || !same(c.ClusteredBy, namesAt(t, b.Columns)) || !same(c.SortedBy, namesAt(t, b.SortedBy))):
		differs = "bucketing"
	}
	for key, value := range wanted.Options {
		if value != t.Options[key] && !slices.Contains([]string{"compression", "mergeschema", overwriteModeOption}, key) {
			differs = cmp.Or(differs, "option "+key)
		}
	}
	if differs != "" {
		return sqlerr.IncompatibleDataForTable.New("the writer's %s is not that of the table %s; leave it out", differs, present.Name)
	}
	q, err := s.bind(ctx, c.Query)
	if err != nil {
		return err
	}
	if given := len(q.Fields()); given != len(t.Columns) {
		return sqlerr.LegacyError1161.New("the table %s has %d columns, and the DataFrame %d", present.Name, len(t.Columns), given)
	}
	return s.insert(ctx, &syntax.Insert{Name: []string{present.Name.Database, present.Name.Table}, ByName: true, Query: c.Query})
}
