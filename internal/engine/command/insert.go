package command

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/engine/write"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/output"
)

// overwriteModeOption is a table's or a writer's own spark.sql.sources.partitionOverwriteMode.
const overwriteModeOption = "partitionoverwritemode"

// insert is INSERT INTO and INSERT OVERWRITE of a table.
func insert(ctx context.Context, env *Env, c *syntax.Insert) error {
	query, _, err := env.Planner.Bind(ctx, c.Query)
	if err != nil {
		return err
	}
	version, err := env.Tables.Definition(c.Name, "INSERT") // An append does not list the table's files.
	if err != nil {
		return err
	}
	target := write.AppendTo(version)
	target.Source = env.Tables.Loaded[target.Name]
	spec, err := bindPartition(ctx, env, &target.Table, c.Partition)
	if err != nil {
		return err
	}
	a := assignment{table: &target.Table, fixed: spec.values, names: c.Columns, byName: c.ByName}
	if c.ByName {
		a.names = slices.Concat(c.Columns, outputNames(query.Plan))
	}
	if query.Plan, err = a.apply(query.Plan, env.Binding.IDs); err != nil {
		return err
	}
	if c.Overwrite {
		overwrite(&target, spec, isDynamicOverwrite(env, &target.Table, c.OverwriteMode))
	}
	if target.Mode == output.ReplacePartitions {
		// Partitions are told apart by their folders, and listing them checks that those are the table's.
		if _, err := env.Tables.Find(ctx, target.Name); err != nil {
			return err
		}
	}
	if err := env.Writer.ToTable(ctx, query, target); err != nil {
		return err
	}
	env.Refresher.TableWritten(ctx, target.Name)
	return nil
}

// isDynamicOverwrite reports whether an overwrite of a table replaces only the partitions that get rows.
// The statement's own mode comes first, if it has one.
func isDynamicOverwrite(env *Env, t *catalog.Table, mode string) bool {
	if mode == "" && t.IsHive {
		return true
	}
	return strings.EqualFold(cmp.Or(mode, t.Options[overwriteModeOption], env.Values.OverwriteMode), "dynamic")
}

// overwrite has a target replace the partitions that have the fixed values or, if it is dynamic, those that get rows.
func overwrite(target *write.Target, spec partitionSpec, isDynamic bool) {
	switch {
	case isDynamic && len(spec.values) < target.Table.Folders:
		target.Mode = output.ReplacePartitions
	case len(spec.values) == 0:
		target.Mode = output.Replace
	default:
		target.Mode = output.ReplacePartitions
		target.Replaces = spec.matches
	}
}

// insertDirectory is INSERT OVERWRITE DIRECTORY.
func insertDirectory(ctx context.Context, env *Env, c *syntax.InsertDirectory) error {
	env.Session.NoteSecrets(c.Options)
	query, _, err := env.Planner.Bind(ctx, c.Query)
	if err != nil {
		return err
	}
	f, err := env.Writer.Format(c.Format)
	if err != nil {
		return err
	}
	path := c.Options["path"]
	node := plan.Write{Format: f, Options: c.Options}
	if _, err := env.Writer.ToPath(ctx, query, path, node, output.Replace); err != nil {
		return err
	}
	_ = env.Refresher.PathWritten(path) // The write has checked the path.
	return nil
}
