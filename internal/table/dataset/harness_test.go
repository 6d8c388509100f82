package dataset

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	fileformat "github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/format/parquetfile"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const sparkFiles = "../../../testdata/spark-files/"

// A result is a whole table, read.
type result struct {
	schema string
	fields []types.Field
	rows   [][]types.Value
}

// A reading is what a test says about how Parquet files are read.
type reading struct {
	Schema      []types.Field
	MergeSchema bool
	Zone        *time.Location
}

func (r reading) asParquet(t *testing.T) Options {
	t.Helper()
	options, err := OptionsFor(parquetfile.Format{}, nil, fileformat.Settings{Zone: r.Zone, MergeSchema: r.MergeSchema})
	if err != nil {
		t.Fatal(err)
	}
	options.Schema = r.Schema
	return options
}

func read(t *testing.T, path string, options reading, batchRows int) (r result, err error) {
	t.Helper()
	files := NewFiles(storage.Local{})
	table, err := files.Open(t.Context(), path, options.asParquet(t))
	if err != nil {
		return r, err
	}
	r.fields, r.schema = table.Fields, schemaText(table.Fields)
	fields := make([]int, len(table.Fields))
	for i := range fields {
		fields[i] = i
	}
	splits, _, err := files.Splits(t.Context(), table, fields, nil)
	budget := memory.NewBudget(64 << 20)
	defer budget.Trim()
	reader := files.NewReader(table, fields, budget.NewAccount("the scan"), fileformat.Limits{BatchRows: batchRows})
	for i := 0; i < len(splits) && err == nil; i++ {
		err = reader.Read(t.Context(), splits[i], r.add)
	}
	if reader.Close(); budget.Used() != 0 {
		t.Errorf("%d bytes are still charged", budget.Used())
	}
	return r, err
}

func (r *result) add(b *vector.Batch) error {
	vectors, err := b.LoadAll(nil)
	for i := range b.Len {
		row := make([]types.Value, len(vectors))
		for column, v := range vectors {
			row[column] = v.Value(i)
		}
		r.rows = append(r.rows, row)
	}
	return err
}

func schemaText(fields []types.Field) string {
	return strings.TrimSuffix(strings.TrimPrefix(types.StructOf(fields...).String(), "struct<"), ">")
}

func (r *result) String() string {
	lines := []string{r.schema}
	for i := range r.rows {
		lines = append(lines, r.rowText(i))
	}
	return strings.Join(lines, "; ")
}

func (r *result) rowText(row int) string {
	cells := make([]string, len(r.fields))
	for i, v := range r.rows[row] {
		cells[i] = valueText(r.fields[i].Type, v)
	}
	return strings.Join(cells, "|")
}

func valueText(t types.Type, v types.Value) string {
	switch {
	case v.Null:
		return "NULL"
	case t.Kind == types.Decimal:
		return string(v.Wide.Add(decimal.FromInt64(v.Int)).Append(nil, int(t.Scale)))
	case t.Kind == types.Date:
		return string(datetime.AppendDate(nil, int32(v.Int)))
	case t.IsDatetime():
		return string(datetime.AppendTimestamp(nil, v.Int))
	case t.IsFloating():
		return fmt.Sprint(v.Float)
	case t.IsVariableWidth():
		return v.Str
	}
	return fmt.Sprint(v.Int)
}

// tree makes a folder with the given files, each of which has one row: its place in the list, as id.
func tree(t *testing.T, paths ...string) string {
	t.Helper()
	root := t.TempDir()
	for i, path := range paths {
		chunk := parquettest.Chunk{Element: parquettest.Leaf("id", format.Int32, nil), Values: []any{int32(i)}}
		parquettest.Of(chunk).Write(t, filepath.Join(root, path))
	}
	return root
}

// checkOutcome compares a table with want, which is either its text or, in brackets, part of an error.
func checkOutcome(t *testing.T, path string, options reading, want string) {
	t.Helper()
	r, err := read(t, path, options, 2)
	if strings.HasPrefix(want, "[") {
		if err == nil || !strings.Contains(err.Error(), strings.Trim(want, "[]")) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	} else if err != nil || r.String() != want {
		t.Errorf("%s:\n got %s, %v\nwant %s", path, &r, err, want)
	}
}
