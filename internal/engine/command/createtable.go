package command

import (
	"context"
	"maps"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/engine/write"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/value/types"
)

// createTable is CREATE TABLE, with columns, a query, a LOCATION or LIKE.
func createTable(ctx context.Context, env *Env, c *syntax.CreateTable) error {
	name, err := env.Tables.Name(c.Name)
	if err != nil {
		return err
	}
	env.Session.NoteSecrets(c.Options)
	env.Session.NoteSecrets(c.Properties)
	if c.Like != nil {
		if c, err = spellOutLike(ctx, env, *c); err != nil {
			return err
		}
	}
	if err := storeTable(ctx, env, name, c); err != nil {
		return ignoreExists(err)
	}
	// A statement that only writes what is not there yet changes nothing that was read.
	if !c.IfNotExists && (c.Query != nil || c.Replace) {
		env.Refresher.TableWritten(ctx, name)
	}
	return nil
}

func storeTable(ctx context.Context, env *Env, name catalog.Name, c *syntax.CreateTable) error {
	t, err := newDefinition(ctx, env, name, c)
	if err != nil {
		return err
	}
	how := creation{name: name, kind: t.Kind, ifNotExists: c.IfNotExists, replace: c.Replace}
	if err := how.checkEarly(env); err != nil {
		return err
	}
	if t.Location != "" && c.Replace { // The table that goes would take the files with it.
		if err := env.Catalog.CheckLocation(t.Location); err != nil {
			return err
		}
	}
	if c.Query != nil {
		return storeTableAs(ctx, env, how, t, c)
	}
	if t.Columns == nil && t.Kind == catalog.Managed {
		return sqlerr.UnableToInferSchema.New("the table needs columns, a query or a LOCATION")
	}
	if err := discoverColumns(ctx, env, &t, c); err != nil {
		return err
	}
	if err := applyLayout(&t, c, env.traits(t.Format)); err != nil {
		return err
	}
	isEmpty, err := checkData(ctx, env, name, &t)
	if err != nil {
		return err
	}
	if isEmpty {
		t.Statistics = &catalog.Statistics{} // From here on, each write adds to them.
	}
	return how.commit(env, t)
}

// checkData fails unless a new managed table can be written, or an external one read. It reports whether the table is
// known to have no rows.
func checkData(ctx context.Context, env *Env, name catalog.Name, t *catalog.Table) (isEmpty bool, err error) {
	if t.Kind == catalog.Managed {
		return true, env.Writer.CheckWritable(t)
	}
	opened, err := env.Tables.OpenVersion(ctx, &catalog.Version{Table: *t, Name: name})
	if err != nil {
		return false, err
	}
	files, isFiles := opened.(table.Files)
	return isFiles && files.NumFiles() == 0, nil
}

// storeTableAs commits a definition together with the rows of the statement's query.
func storeTableAs(ctx context.Context, env *Env, how creation, t catalog.Table, c *syntax.CreateTable) error {
	query, metadata, err := env.Planner.Bind(ctx, c.Query)
	if err != nil {
		return err
	}
	if t.Columns != nil {
		return sqlerr.InvalidSQLSyntaxCreateTableAsSelect.New(
			"CREATE TABLE AS takes its columns and their types from the query")
	}
	t.Columns = tables.Columns(query.Fields(), metadata)
	if err := applyLayout(&t, c, env.traits(t.Format)); err != nil {
		return err
	}
	a := assignment{table: &t, names: outputNames(query.Plan)}
	if query.Plan, err = a.apply(query.Plan, env.Binding.IDs); err != nil {
		return err
	}
	target := write.Target{Name: how.name, Table: t, Creates: true, Allows: how.allows}
	target.Source = env.Tables.Loaded[how.name]
	switch {
	case !c.Replace:
		target.Mode = output.Fill
	case c.KeepsOtherPartitions && t.Kind == catalog.External && t.Folders > 0:
		target.Mode = output.ReplacePartitions
	default:
		target.Mode = output.Replace
	}
	return env.Writer.ToTable(ctx, query, target)
}

// spellOutLike returns the statement with the columns and the layout of the table that it is like.
func spellOutLike(ctx context.Context, env *Env, c syntax.CreateTable) (*syntax.CreateTable, error) {
	like, err := env.Tables.Table(ctx, c.Like, "CREATE TABLE LIKE")
	if err != nil {
		return nil, err
	}
	source := like.Version.Table
	if schema := like.Table.Schema(); !types.SameColumns(source.Fields(), schema) {
		source.Columns = tables.Columns(schema, nil) // It has a schema of its own, which has changed.
	}
	for _, column := range source.Columns {
		c.Columns = append(c.Columns, syntax.ColumnDefinition{
			Name:      column.Name,
			Type:      &column.Type.Type,
			MaxLength: column.MaxLength,
			Comment:   column.Comment,
		})
	}
	c.PartitionedBy = append(c.PartitionedBy, untypedColumns(partitionNames(&source))...)
	if b := source.Buckets; b != nil {
		c.Buckets = b.Count
		c.ClusteredBy = namesAt(&source, b.Columns)
		c.SortedBy = namesAt(&source, b.SortedBy)
	}
	if c.Format == "" {
		c.Format = source.Format
		c.IsHive = source.IsHive
	}
	if c.Format == source.Format {
		options := map[string]string{}
		maps.Copy(options, source.Options)
		maps.Copy(options, c.Options)
		c.Options = options
	}
	return &c, nil
}
