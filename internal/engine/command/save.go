package command

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/engine/write"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/table/sparksource"
)

// save is a DataFrame writer's save and saveAsTable.
func save(ctx context.Context, env *Env, c *syntax.Save) error {
	env.Session.NoteSecrets(c.Options)
	mode, isGiven := c.Options[overwriteModeOption]
	isDynamic := strings.EqualFold(cmp.Or(mode, env.Values.OverwriteMode), "dynamic")
	switch {
	case isGiven && !strings.EqualFold(mode, "static") && !strings.EqualFold(mode, "dynamic"):
		return sqlerr.InvalidOptions.New("the option partitionOverwriteMode must be static or dynamic, not %q", mode)
	case c.SortedBy != nil && c.ClusteredBy == nil:
		return sqlerr.SortByWithoutBucketing.New("sortBy needs bucketBy")
	case !env.traits(c.Format).Listed:
		return sqlerr.Unsupported("writing the format %s", c.Format)
	case c.Table != nil:
		return saveAsTable(ctx, env, c, isDynamic)
	case c.ClusteredBy != nil:
		return sqlerr.LegacyError1312.New("a folder has no place to record buckets; use saveAsTable with bucketBy")
	}
	query, _, err := env.Planner.Bind(ctx, c.Query)
	if err != nil {
		return err
	}
	if c.Format == sparksource.Noop {
		return query.Execute(ctx, query.Plan, func(e *schedule.Execution) error { return e.Discard(ctx) })
	}
	return saveToPath(ctx, env, c, query, isDynamic)
}

func saveToPath(ctx context.Context, env *Env, c *syntax.Save, query write.Query, isDynamic bool) (err error) {
	if query.Plan, err = partitionsLast(query, c.PartitionedBy, env.Binding.IDs); err != nil {
		return err
	}
	f, err := env.Writer.Format(env.formatOrDefault(c.Format))
	if err != nil {
		return err
	}
	path := c.Options["path"]
	mode := outputMode(c, isDynamic)
	node := plan.Write{Format: f, Options: c.Options, Folders: len(c.PartitionedBy)}
	_, err = env.Writer.ToPath(ctx, query, path, node, mode)
	if mode == output.Create && sqlerr.Is(err, sqlerr.PathAlreadyExists) {
		if c.Mode == syntax.SkipIfExists {
			return nil
		}
		return sqlerr.PathAlreadyExists.New(`%s already exists; use mode("overwrite") to replace it`, path)
	}
	if err != nil {
		return err
	}
	// A writer that only writes what is not there yet changes nothing that was read.
	if c.Mode != syntax.SkipIfExists && path != "" {
		_ = env.Refresher.PathWritten(path) // The write has checked the path.
	}
	return nil
}

func outputMode(c *syntax.Save, isDynamic bool) output.Mode {
	switch {
	case c.Mode == syntax.Append:
		return output.Append
	case c.Mode == syntax.Overwrite && isDynamic && c.PartitionedBy != nil:
		return output.ReplacePartitions
	case c.Mode == syntax.Overwrite:
		return output.Replace
	default:
		return output.Create
	}
}

// partitionsLast returns the query's rows with the partition columns at their end. The rules are a table's.
func partitionsLast(query write.Query, partitionedBy []string, ids *expr.IDs) (plan.Node, error) {
	t := &catalog.Table{Columns: tables.Columns(query.Fields(), nil)}
	if err := requireDistinctColumns(t); err != nil {
		return nil, err
	}
	if partitionedBy == nil {
		return query.Plan, nil
	}
	for _, name := range partitionedBy {
		if err := partitionBy(t, name); err != nil {
			return nil, err
		}
	}
	return assignment{table: t, names: outputNames(query.Plan)}.apply(query.Plan, ids)
}

// saveAsTable is an INSERT if it appends to a table that exists, and otherwise a CREATE TABLE.
func saveAsTable(ctx context.Context, env *Env, c *syntax.Save, isDynamic bool) error {
	name, err := env.Tables.Name(c.Table)
	if err != nil {
		return err
	}
	if c.Mode == syntax.Append {
		present, err := env.Catalog.Load(name)
		if err != nil {
			return err
		}
		if present != nil {
			defer present.Release()
			return appendToTable(ctx, env, c, present)
		}
	}
	return createTable(ctx, env, &syntax.CreateTable{
		Name:          c.Table,
		IfNotExists:   c.Mode == syntax.SkipIfExists,
		Replace:       c.Mode == syntax.Overwrite,
		Format:        c.Format,
		Options:       maps.Clone(c.Options),
		PartitionedBy: untypedColumns(c.PartitionedBy),
		ClusteredBy:   c.ClusteredBy,
		SortedBy:      c.SortedBy,
		Buckets:       c.Buckets,
		Query:         c.Query,
		// Spark drops the table, which leaves an external one's files, and then writes to its path.
		KeepsOtherPartitions: isDynamic,
	})
}

// appendToTable refuses a writer that describes another table than the one there is.
func appendToTable(ctx context.Context, env *Env, c *syntax.Save, present *catalog.Version) error {
	wanted, err := newDefinition(ctx, env, present.Name, &syntax.CreateTable{Options: c.Options})
	if err != nil {
		return err
	}
	differs := cmp.Or(
		differingLayout(c, wanted.Location, &present.Table),
		differingOption(wanted.Options, present.Options),
	)
	if differs != "" {
		return sqlerr.IncompatibleDataForTable.New(
			"the writer's %s is not that of the table %s; leave it out", differs, present.Name)
	}
	query, _, err := env.Planner.Bind(ctx, c.Query)
	if err != nil {
		return err
	}
	if given := len(query.Plan.Output()); given != len(present.Columns) {
		return sqlerr.LegacyError1161.New(
			"the table %s has %d columns, and the DataFrame %d", present.Name, len(present.Columns), given)
	}
	name := []string{present.Name.Database, present.Name.Table}
	return insert(ctx, env, &syntax.Insert{Name: name, ByName: true, Query: c.Query})
}

// differingLayout names the first thing that a writer gives and a table has otherwise, or is empty.
func differingLayout(c *syntax.Save, location string, t *catalog.Table) string {
	switch {
	case t.Kind == catalog.View:
		return "" // The insert refuses it.
	case c.Format != "" && c.Format != t.Format:
		return "format"
	case location != "" && strings.TrimSuffix(location, "/") != strings.TrimSuffix(t.Location, "/"):
		return "path"
	case c.PartitionedBy != nil && !sameNames(c.PartitionedBy, partitionNames(t)):
		return "partitioning"
	case c.ClusteredBy != nil && !sameBuckets(c, t):
		return "bucketing"
	default:
		return ""
	}
}

// differingOption is differingLayout for options. Those that do not change how files are read may differ.
func differingOption(given, stored map[string]string) string {
	for _, key := range slices.Sorted(maps.Keys(given)) {
		mayDiffer := key == "compression" || key == "mergeschema" || key == overwriteModeOption
		if given[key] != stored[key] && !mayDiffer {
			return "option " + key
		}
	}
	return ""
}

func sameBuckets(c *syntax.Save, t *catalog.Table) bool {
	b := t.Buckets
	if b == nil || b.Count != c.Buckets {
		return false
	}
	return sameNames(c.ClusteredBy, namesAt(t, b.Columns)) && sameNames(c.SortedBy, namesAt(t, b.SortedBy))
}

func sameNames(these, those []string) bool { return slices.EqualFunc(these, those, strings.EqualFold) }
