package engine

import (
	"context"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/value/types"
)

func (s *statement) analyze(ctx context.Context, c *syntax.Analyze) error {
	r, err := s.readFiles(ctx, c.Name, "ANALYZE TABLE")
	if err != nil {
		return err
	}
	t := r.version.Table
	if _, err := s.partitionValues(ctx, &t, c.Partition); err != nil { // Statistics are the whole table's, so all of it is counted.
		return err
	}
	t.Columns, t.Statistics = slices.Clone(t.Columns), catalog.SizeOf(r.files)
	if !types.SameColumns(t.Fields(), r.files.Fields) { // The table has a schema of its own, which has changed.
		t.Columns = columnsOf(r.files.Fields)
	} else if r.version.Statistics.HoldFor(r.files) {
		*t.Statistics = *r.version.Statistics
	}
	scan := &plan.Scan{Name: r.version.Name.String(), Table: r.files}
	for place := 0; c.AllColumns && place < len(t.Columns); place++ {
		scan.Fields = append(scan.Fields, place)
	}
	for _, name := range c.Columns {
		if scan.Fields = append(scan.Fields, t.Place(name)); t.Place(name) < 0 {
			return sqlerr.ColumnNotFound.New("the table has no column `%s`", name)
		}
	}
	if !c.NoScan {
		if err := s.count(ctx, scan, t.Statistics); err != nil {
			return err
		}
	}
	return s.catalog().Amend(r.version.Name, func(present *catalog.Version) (catalog.Table, error) {
		if !r.version.Same(present) {
			return t, concurrentWrite(r.version.Name)
		}
		return t, nil
	})
}

// count fills in the rows, and the columns that are the scan's fields.
func (s *statement) count(ctx context.Context, scan *plan.Scan, into *catalog.Statistics) error {
	scan.Fields = slices.Compact(slices.Sorted(slices.Values(scan.Fields)))
	for _, place := range scan.Fields {
		field := scan.Table.Schema()[place]
		scan.Columns = append(scan.Columns, expr.Column{ID: s.ids.Next(), Name: field.Name, Type: field.Type, Nullable: true})
	}
	q := s.newQuery(scan)
	return q.execute(ctx, toFiles, func(e *schedule.Execution) error {
		counts, err := e.Count(ctx, q.Fields())
		into.Rows = counts.Rows
		for i, column := range counts.Columns {
			into.SetColumn(scan.Fields[i], column)
		}
		return err
	})
}
