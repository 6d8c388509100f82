package command

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// rename is ALTER TABLE RENAME TO.
func rename(_ context.Context, env *Env, c *syntax.TableCommand) error {
	from, err := env.Tables.Name(c.Name)
	if err != nil {
		return err
	}
	database, to, err := bind.SplitName(c.NewName, from.Database)
	if err != nil {
		return err
	}
	if env.Tables.IsHidden(c.Name) {
		return sqlerr.Unsupported("renaming a temporary view")
	}
	if database != from.Database {
		return sqlerr.Unsupported("renaming a table into another database")
	}
	err = env.Catalog.Rename(from, to, func(present, taken *catalog.Version) error {
		if present == nil {
			return env.Tables.NotFound(from)
		}
		if taken != nil {
			return sqlerr.TableOrViewAlreadyExists.New("`%s` exists already; drop it first", taken.Name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	env.Refresher.TableDropped(from)
	return nil
}

// addColumns is ALTER TABLE ADD COLUMNS. They go before the partition columns, and the files that lack them give NULL.
func addColumns(ctx context.Context, env *Env, c *syntax.TableCommand) error {
	stored, err := env.Tables.Table(ctx, c.Name, string(c.Verb))
	if err != nil {
		return err
	}
	t := stored.Version.Table
	if f, ok := env.Tables.Formats.Find(t.Format); !ok || !f.Info().ReadsByName {
		return sqlerr.Unsupported("%s for the format %s", c.Verb, t.Format)
	}
	t.Columns = slices.Clone(t.Columns)
	for _, d := range c.Columns {
		t.Columns = slices.Insert(t.Columns, firstPartition(&t), definedColumn(d))
	}
	if err := requireDistinctColumns(&t); err != nil {
		return err
	}
	if t.Kind == catalog.Managed {
		if err := env.Writer.CheckWritable(&t); err != nil {
			return err
		}
	}
	err = env.Catalog.Amend(stored.Version.Name, func(present *catalog.Version) (catalog.Table, error) {
		if err := tables.RequireSameTable(stored.Version, present); err != nil {
			return t, err
		}
		t.Statistics = nil
		if old := present.Statistics; old != nil {
			// Those of columns go by their indexes, which have moved.
			t.Statistics = &catalog.Statistics{Files: old.Files, Bytes: old.Bytes, Rows: old.Rows}
		}
		return t, nil
	})
	if err != nil {
		return err
	}
	env.Refresher.TableWritten(ctx, stored.Version.Name)
	return nil
}

// addPartition is ALTER TABLE ADD PARTITION. A partition exists when it has files, so this only checks and refreshes.
func addPartition(ctx context.Context, env *Env, c *syntax.TableCommand) error {
	stored, err := env.Tables.Table(ctx, c.Name, string(c.Verb))
	if err != nil {
		return err
	}
	if _, err := bindPartitions(ctx, env, &stored.Version.Table, c.Partitions); err != nil {
		return err
	}
	env.Refresher.TableWritten(ctx, stored.Version.Name)
	return nil
}
