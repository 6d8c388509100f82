package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/value/types"
)

func (s *statement) fillNewTable(ctx context.Context, how creation, t catalog.Table, query *Query) error {
	a := assignment{table: &t}
	for _, field := range query.Fields() {
		a.names = append(a.names, field.Name)
	}
	query, err := a.apply(query)
	if err != nil {
		return err
	}
	w := &tableWrite{statement: s, name: how.name, table: t, creates: true, allows: how.allows, source: s.readings[how.name]}
	switch {
	case !how.replace:
		w.options.Mode = output.Fill
	case how.keepsOtherPartitions && t.Kind == catalog.External && t.Folders > 0:
		w.options.Mode = output.ReplacePartitions
	default:
		w.options.Mode = output.Replace
	}
	return w.run(ctx, query)
}

func (s *statement) insert(ctx context.Context, c *syntax.Insert) error {
	query, err := s.bind(ctx, c.Query)
	if err != nil {
		return err
	}
	name, err := s.nameOf(c.Name)
	if err != nil {
		return err
	}
	source := s.readings[name]
	target, err := s.loadTable(c.Name, "INSERT")
	if err != nil {
		return err
	}
	target.Release() // Only its definition is needed, and an append does not list its files.
	w := s.writeTo(target)
	w.source = source
	a := assignment{table: &w.table, names: c.Columns, byName: c.ByName}
	for i := 0; c.ByName && i < len(query.Fields()); i++ {
		a.names = append(a.names, query.Fields()[i].Name)
	}
	if a.fixed, err = s.partitionValues(ctx, &w.table, c.Partition); err != nil {
		return err
	}
	if query, err = a.apply(query); err != nil {
		return err
	}
	if c.Overwrite {
		w.overwrite(a.fixed, c.OverwriteMode)
	}
	if w.options.Mode == output.ReplacePartitions {
		// Partitions are told apart by their folders, so those must be the table's.
		if _, err := s.read(ctx, name); err != nil {
			return err
		}
	}
	return w.run(ctx, query)
}

func (s *statement) partitionValues(ctx context.Context, t *catalog.Table, values []syntax.PartitionValue) (map[int]types.Value, error) {
	fixed := map[int]types.Value{}
	for _, v := range values {
		place := t.Place(v.Column)
		if _, repeated := fixed[place]; repeated || place < len(t.Columns)-t.Folders {
			return nil, sqlerr.PartitionsNotFound.New("`%s` is not a partition column of the table, or is given twice", v.Column)
		}
		if v.Value == nil {
			continue
		}
		e, err := bind.Constant(ctx, v.Value, s.bindOptions())
		if err == nil {
			e, err = expr.Cast(e, t.Columns[place].Type.Type, expr.ExplicitCast)
		}
		if err == nil {
			fixed[place], err = expr.Constant(e, s.env)
		}
		if err != nil {
			return nil, err
		}
	}
	return fixed, nil
}

// overwrite replaces the partitions that have the fixed values or, in dynamic mode, those that get rows.
func (w *tableWrite) overwrite(fixed map[int]types.Value, mode string) {
	if mode == "" && w.table.IsHive {
		mode = "dynamic"
	}
	mode = cmp.Or(mode, w.table.Options["partitionoverwritemode"], w.values.OverwriteMode)
	w.options.Mode = output.ReplacePartitions
	switch {
	case len(fixed) < w.table.Folders && strings.EqualFold(mode, "dynamic"):
	case len(fixed) == 0:
		w.options.Mode = output.Replace
	default:
		w.replaces = w.partitionTest(&w.table, fixed)
	}
}

// partitionTest returns whether a partition, given by its folders, has the fixed values.
func (s *statement) partitionTest(t *catalog.Table, fixed map[int]types.Value) func(folders []string) bool {
	fields := t.Fields()
	first := len(fields) - t.Folders
	return func(folders []string) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(fixed)), func(place int) bool {
			return folders[place-first] != schedule.FolderOf(fields[place], fixed[place], s.env)
		})
	}
}

// foldersOf returns the names that a write would give a file's key=value folders.
func (s *statement) foldersOf(files *dataset.Table, file dataset.File) []string {
	fields := make([]types.Field, len(files.PartitionFields))
	for i, field := range files.PartitionFields {
		fields[i] = files.Fields[field]
	}
	return s.folderNames(fields, file.Partition)
}

// folderNames returns the names that a write would give the key=value folders of a partition.
func (s *statement) folderNames(fields []types.Field, values []types.Value) []string {
	folders := make([]string, len(fields))
	for i, field := range fields {
		folders[i] = schedule.FolderOf(field, values[i], s.env)
	}
	return folders
}

func (s *statement) insertDirectory(ctx context.Context, c *syntax.InsertDirectory) error {
	for key, value := range c.Options {
		s.session.noteSecret(key, value)
	}
	query, err := s.bind(ctx, c.Query)
	if err != nil {
		return err
	}
	f, err := s.formatToWrite(c.Format)
	if err != nil {
		return err
	}
	_, err = query.writeToPath(ctx, c.Options["path"], plan.Write{Format: f, Options: c.Options}, output.Replace)
	return err
}
