package command

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/engine/write"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/output"
)

// removeRows is TRUNCATE TABLE and ALTER TABLE DROP PARTITION.
func removeRows(ctx context.Context, env *Env, c *syntax.TableCommand) error {
	stored, err := env.Tables.Table(ctx, c.Name, string(c.Verb))
	if err != nil {
		return err
	}
	if stored.Version.Kind == catalog.External {
		return sqlerr.UnsupportedFeatureTableOperation.New("%s does not remove the files of an external table", c.Verb)
	}
	specs, err := bindPartitions(ctx, env, &stored.Version.Table, c.Partitions)
	if err != nil {
		return err
	}
	if c.Verb == syntax.DropPartition {
		if err := checkDropped(env, stored, c, specs); err != nil {
			return err
		}
	}
	target := write.AppendTo(stored.Version)
	target.Mode = output.ReplacePartitions
	if len(specs) == 0 {
		target.Mode = output.Replace
	}
	target.Replaces = func(folders []string) bool {
		return slices.ContainsFunc(specs, func(spec partitionSpec) bool { return spec.matches(folders) })
	}
	if err := env.Writer.RemoveFiles(ctx, target); err != nil {
		return err
	}
	env.Refresher.TableWritten(ctx, target.Name)
	return nil
}

// checkDropped fails unless each PARTITION of a DROP PARTITION names one, which exists.
func checkDropped(env *Env, stored *tables.Stored, c *syntax.TableCommand, specs []partitionSpec) error {
	for i, spec := range specs {
		if len(c.Partitions[i]) < stored.Version.Folders { // What Spark then drops depends on its catalog.
			return sqlerr.Unsupported(
				"DROP PARTITION without a value for each partition column; write TRUNCATE TABLE ... PARTITION")
		}
		isInPartition := func(file dataset.File) bool { return spec.matches(foldersOf(env, stored.Files, file.Partition)) }
		if !c.IfExists && !slices.ContainsFunc(stored.Files.Files, isInPartition) {
			return sqlerr.PartitionsNotFound.New(
				"the table %s has no such partition; write IF EXISTS to allow that", stored.Version.Name)
		}
	}
	return nil
}
