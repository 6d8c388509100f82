package command

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/value/types"
)

// analyze is ANALYZE TABLE. Statistics are the whole table's, so all of it is counted, whatever PARTITION says.
func analyze(ctx context.Context, env *Env, c *syntax.Analyze) error {
	stored, err := env.Tables.TableOfFiles(ctx, c.Name, "ANALYZE TABLE")
	if err != nil {
		return err
	}
	version := stored.Version
	t := version.Table
	if _, err := bindPartition(ctx, env, &t, c.Partition); err != nil {
		return err
	}
	t.Statistics = catalog.SizeOf(stored.Files)
	if !types.SameColumns(t.Fields(), stored.Files.Fields) {
		t.Columns = tables.Columns(stored.Files.Fields, nil) // It has a schema of its own, which has changed.
	} else if version.Statistics.HoldFor(stored.Files) {
		*t.Statistics = *version.Statistics // The columns that are not counted now keep their counts.
	}
	columns, err := analyzedColumns(&t, c)
	if err != nil {
		return err
	}
	if !c.NoScan {
		if err := count(ctx, env, stored, columns, t.Statistics); err != nil {
			return err
		}
	}
	err = env.Catalog.Amend(version.Name, func(present *catalog.Version) (catalog.Table, error) {
		if !version.Same(present) {
			return t, tables.ConcurrentWrite(version.Name)
		}
		return t, nil
	})
	if err != nil {
		return err
	}
	env.Refresher.TableAnalyzed(ctx, version.Name)
	return nil
}

// analyzedColumns returns the indexes of the columns to count, each once and in order.
func analyzedColumns(t *catalog.Table, c *syntax.Analyze) ([]int, error) {
	var indexes []int
	if c.AllColumns {
		for index := range t.Columns {
			indexes = append(indexes, index)
		}
	}
	for _, name := range c.Columns {
		index := t.IndexOf(name)
		if index < 0 {
			return nil, sqlerr.ColumnNotFound.New("the table has no column `%s`", name)
		}
		indexes = append(indexes, index)
	}
	slices.Sort(indexes)
	return slices.Compact(indexes), nil
}

// count scans a table, and fills in the statistics of its rows and of some columns.
func count(ctx context.Context, env *Env, stored *tables.Stored, columns []int, into *catalog.Statistics) error {
	scan := &plan.Scan{Name: stored.Version.Name.String(), Table: stored.Table, Fields: columns}
	for _, index := range columns {
		field := stored.Table.Schema()[index]
		column := expr.Column{ID: env.Binding.IDs.Next(), Name: field.Name, Type: field.Type, Nullable: true}
		scan.Columns = append(scan.Columns, column)
	}
	query := env.Planner.Query(scan)
	return query.Execute(ctx, scan, func(e *schedule.Execution) error {
		counts, err := e.Count(ctx, query.Fields())
		if err != nil {
			return err
		}
		into.Rows = counts.Rows
		for i, column := range counts.Columns {
			into.SetColumn(columns[i], column)
		}
		return nil
	})
}
