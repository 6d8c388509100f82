package engine

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/output"
)

func (s *statement) rename(c *syntax.TableCommand) error {
	from, err := s.nameOf(c.Name)
	if err != nil {
		return err
	}
	database, table, err := bind.SplitName(c.NewName, from.Database)
	switch {
	case err != nil:
		return err
	case len(c.Name) == 1 && s.views[from.Table] != nil:
		return sqlerr.Unsupported("renaming a temporary view")
	case database != from.Database:
		return sqlerr.Unsupported("renaming a table into another database")
	}
	return s.catalog().Rename(from, table, func(present, taken *catalog.Version) error {
		switch {
		case present == nil:
			return s.notFound(from)
		case taken != nil:
			return sqlerr.TableOrViewAlreadyExists.New("`%s` exists already; drop it first", taken.Name)
		}
		return nil
	})
}

// addColumns puts the columns before the partition columns. The files that lack them give NULL.
func (s *statement) addColumns(ctx context.Context, c *syntax.TableCommand) error {
	r, err := s.readTable(ctx, c.Name, string(c.Verb))
	if err != nil {
		return err
	}
	t := r.version.Table
	if f, ok := s.formats().Find(t.Format); !ok || !f.Info().ReadsByName {
		return sqlerr.Unsupported("%s for the format %s", c.Verb, t.Format)
	}
	t.Columns = slices.Clone(t.Columns)
	for _, d := range c.Columns {
		t.Columns = slices.Insert(t.Columns, len(t.Columns)-t.Folders, definedColumn(d))
	}
	if err := requireDistinctColumns(&t); err != nil {
		return err
	}
	if t.Kind == catalog.Managed {
		if err := s.checkWritable(&t); err != nil {
			return err
		}
	}
	return s.catalog().Amend(r.version.Name, func(present *catalog.Version) (catalog.Table, error) {
		if err := requireSameTable(r.version, present); err != nil {
			return t, err
		}
		t.Statistics = nil
		if old := present.Statistics; old != nil { // Those of columns go by their places, which have moved.
			t.Statistics = &catalog.Statistics{Files: old.Files, Bytes: old.Bytes, Rows: old.Rows}
		}
		return t, nil
	})
}

// partitionTests returns a partitionTest for each PARTITION (...).
func (s *statement) partitionTests(ctx context.Context, t *catalog.Table, partitions [][]syntax.PartitionValue) (tests []func([]string) bool, err error) {
	for _, values := range partitions {
		fixed, err := s.partitionValues(ctx, t, values)
		if err != nil {
			return nil, err
		}
		tests = append(tests, s.partitionTest(t, fixed))
	}
	return tests, nil
}

// removeRows is TRUNCATE TABLE and DROP PARTITION.
func (s *statement) removeRows(ctx context.Context, c *syntax.TableCommand) error {
	target, err := s.readTable(ctx, c.Name, string(c.Verb))
	if err != nil {
		return err
	}
	if target.version.Kind == catalog.External {
		return sqlerr.UnsupportedFeatureTableOperation.New("%s does not remove the files of an external table", c.Verb)
	}
	w := s.writeTo(target.version)
	tests, err := s.partitionTests(ctx, &w.table, c.Partitions)
	if err != nil {
		return err
	}
	for i, test := range tests {
		if c.Verb == syntax.DropPartition && len(c.Partitions[i]) < w.table.Folders { // What Spark then drops depends on its catalog.
			return sqlerr.Unsupported("DROP PARTITION without a value for each partition column; write TRUNCATE TABLE ... PARTITION")
		}
		isIn := func(file dataset.File) bool { return test(s.foldersOf(target.files, file)) }
		exists := slices.ContainsFunc(target.files.Files, isIn)
		if !exists && c.Verb == syntax.DropPartition && !c.IfExists {
			return sqlerr.PartitionsNotFound.New("the table %s has no such partition; write IF EXISTS to allow that", w.name)
		}
	}
	w.options.Mode = output.ReplacePartitions
	if tests == nil {
		w.options.Mode = output.Replace
	}
	w.replaces = func(folders []string) bool {
		return slices.ContainsFunc(tests, func(test func([]string) bool) bool { return test(folders) })
	}
	return w.runWithoutRows(ctx)
}
