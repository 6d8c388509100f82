package cache

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/table/warehouse"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An Opener lists the files at the option "path" as a table of the schema.
type Opener func(
	ctx context.Context, format string, options map[string]string, schema []types.Field,
) (*dataset.Table, error)

// A Draft is rows that are being written: by a query, through Write and Begin, or else by WriteBatches.
// Its owner calls Finish if that has succeeded, and Abort in any case.
type Draft struct {
	store  *Store
	name   string
	fields []types.Field
	folder catalog.Change // nil before Begin, and once the rows own it
}

// NewDraft starts rows of the fields. Plans show their scan under the name.
func (s *Store) NewDraft(name string, fields []types.Field) *Draft {
	return &Draft{store: s, name: name, fields: fields}
}

// Write returns the write that keeps the rows of a plan, with a file for each partition.
func (d *Draft) Write(input plan.Node, ids *expr.IDs) plan.Write {
	project := &plan.Project{Input: input}
	columns := input.Output()
	for i, field := range d.store.storedFields(d.fields) {
		value := expr.Ref(columns[i])
		if field.Type.Kind != value.Type.Kind {
			value = expr.Reinterpret(value, field.Type)
		}
		project.Columns = append(project.Columns, expr.Named{ID: ids.Next(), Name: field.Name, Expr: value})
	}
	return plan.Write{Input: project, Format: d.store.format, Scratch: true, PerPartition: true}
}

// Begin starts the folder for one attempt at writing the files. Whoever gives an attempt up aborts its folder.
//
// The folder is an uncommitted change of a private warehouse, which removes it even if this process is killed.
func (d *Draft) Begin() (schedule.Folder, error) {
	dir := filepath.Join(d.store.scratch, "cache")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	private, err := warehouse.Open(dir, storage.Local{}, syntax.ParseType)
	if err != nil {
		return nil, err
	}
	d.folder, err = private.BeginScratch(catalog.Name{Database: catalog.DefaultDatabase, Table: "cache"})
	if err != nil {
		return nil, err
	}
	return d.folder, nil
}

// WriteBatches writes the batches that produce emits to one file. The fields must be such as CanWriteBatches accepts.
func (d *Draft) WriteBatches(
	ctx context.Context, resources format.Resources, produce func(*vector.Arena, vector.Emit) error,
) (err error) {
	files, err := d.store.batchOutput(d.fields)
	if err != nil {
		return err
	}
	folder, err := d.Begin()
	if err != nil {
		return err
	}
	file, err := folder.Create(output.Part{Bucket: -1, Extension: files.Extension})
	if err != nil {
		return err
	}
	defer func() {
		if closing := file.Close(); err == nil {
			err = closing
		}
	}()
	writer, err := files.NewWriter(file, resources)
	if err != nil {
		return err
	}
	emit := func(b *vector.Batch) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return writer.Write(b)
	}
	if err := produce(vector.NewArena(resources.Account), emit); err != nil {
		return err
	}
	return writer.Close()
}

// Finish returns the rows, with a hold for the caller. written is what their query wrote, whose order and partitions
// they keep, or nil after WriteBatches.
func (d *Draft) Finish(ctx context.Context, open Opener, written *schedule.Written) (*Rows, error) {
	stored := d.store.storedFields(d.fields)
	files, err := open(ctx, d.store.format.Info().Name, map[string]string{"path": d.folder.Dir()}, stored)
	if err != nil {
		return nil, err
	}
	files.Path = d.name
	files.Fields = slices.Clone(stored)
	if written != nil {
		files.Partitions = &table.Partitions{Count: max(written.Tasks, 1), Exact: written.Exact}
		// The listing is in the order of the tasks.
		slices.SortFunc(written.Files, func(a, b schedule.DataFile) int { return a.Part.Task - b.Part.Task })
		for i, file := range written.Files {
			files.Files[i].Bucket = file.Part.Task
		}
	}
	rows := &Rows{Table: files, Fields: d.fields, folder: d.folder}
	d.folder = nil
	d.store.add(rows)
	return rows, nil
}

// Abort removes the files, unless Finish has succeeded.
func (d *Draft) Abort() {
	if d.folder != nil {
		d.folder.Abort()
	}
}

// CanWriteBatches reports whether the files have a type for each of the fields.
func (s *Store) CanWriteBatches(fields []types.Field) bool {
	_, err := s.batchOutput(fields)
	return err == nil
}

func (s *Store) batchOutput(fields []types.Field) (format.Output, error) {
	return format.NewOutput(s.format, nil, namedByPosition(fields), format.Settings{}.ForScratch())
}

// storedFields returns the columns of the files. A value that they have no type for is stored as its bytes.
func (s *Store) storedFields(fields []types.Field) []types.Field {
	stored := namedByPosition(fields)
	for i, field := range stored {
		switch {
		case field.Type.Kind == types.CalendarInterval:
			stored[i].Type = types.DecimalOf(types.MaxPrecision, 0)
		case field.Type.IsNested() && !s.CanWriteBatches([]types.Field{field}):
			stored[i].Type = types.Of(types.Binary)
		}
	}
	return stored
}

// namedByPosition renames fields, since a file cannot have the same name twice.
func namedByPosition(fields []types.Field) []types.Field {
	named := slices.Clone(fields)
	for i := range named {
		named[i].Name = fmt.Sprint("c", i)
	}
	return named
}
