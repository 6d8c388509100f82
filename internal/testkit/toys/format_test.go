package toys_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/spark/fileoption"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// toyFormat holds BIGINT columns. A file's first line has their names, and each other line is a row:
//
//	id amount
//	1 250
//	2 null
type toyFormat struct{}

func (toyFormat) Info() format.Info {
	return format.Info{Name: "toy", Extensions: []string{".toy"}, ReadSpec: toySpec{}, ReadsByName: true}
}

func (toyFormat) Options() fileoption.Table {
	inFiles := fileoption.Classes{fileoption.Reading: fileoption.Honoured, fileoption.Writing: fileoption.Honoured}
	return fileoption.OfFiles("toy", []fileoption.Option{{Name: "nullValue", Classes: inFiles}})
}

func toyNull(options map[string]string) string {
	if null, ok := options["nullvalue"]; ok {
		return null
	}
	return "null"
}

func (toyFormat) Reading(given map[string]string, _ format.Settings) (format.Inferrer, error) {
	spec := toySpec{Null: toyNull(given)}
	return func(ctx context.Context, site *format.Site) ([]types.Field, format.ReadSpec, error) {
		if site.Declared != nil {
			return site.Declared, spec, checkToyFields(site.Declared)
		}
		files := site.FirstFiles(site.Files.Len())
		fields, err := site.MergeSchemas(ctx, files, func(file *format.File) (fields []types.Field, err error) {
			err = eachToyLine(site.Access, file, func(names []string) (more bool, err error) {
				for _, name := range names {
					fields = append(fields, types.Field{Name: name, Type: types.Of(types.Long), Nullable: true})
				}
				return false, nil
			})
			return fields, err
		})
		return fields, spec, err
	}, nil
}

func checkToyFields(fields []types.Field) error {
	for _, field := range fields {
		if field.Type.Kind != types.Long {
			return sqlerr.UnsupportedDataTypeForDatasource.New("a toy file cannot hold %s", field.Type.SQL())
		}
	}
	return nil
}

// eachToyLine visits the words of a file's lines, for as long as the visitor wants more.
func eachToyLine(access *format.Access, file *format.File, visit func(words []string) (more bool, err error)) error {
	in, err := access.Pinned(file).Open(file.Path)
	if err != nil {
		return storage.ReadError(file.Path, err)
	}
	defer func() { _ = in.Close() }() // It was only read.
	lines := bufio.NewScanner(io.NewSectionReader(in, 0, file.Size))
	for lines.Scan() {
		more, err := visit(strings.Fields(lines.Text()))
		if err != nil || !more {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return storage.ReadError(file.Path, err)
	}
	return nil
}

// A toySpec is all that a worker needs to read toy files. Like the format, it is plain data.
type toySpec struct {
	Null string
}

// Split makes one split of each file.
func (toySpec) Split(_ *format.Access, file *format.File, request *format.Request) ([]format.Split, int, error) {
	const bytesPerLine, bytesPerValue = 16, 8
	rows := file.Size/bytesPerLine + 1
	rawBytes := rows * bytesPerValue * int64(len(request.Columns))
	return []format.Split{{Rows: rows, Bytes: file.Size, RawBytes: rawBytes}}, 0, nil
}

func (s toySpec) NewReader(
	access *format.Access, columns []format.Column, _ *memory.Account, _ format.Limits,
) format.Reader {
	return &toyFileReader{toySpec: s, access: access, columns: columns}
}

// A toyFileReader emits one row at a time. A real one fills batches, in memory that it charges to its account.
type toyFileReader struct {
	toySpec
	access  *format.Access
	columns []format.Column
}

func (r *toyFileReader) Read(ctx context.Context, file *format.File, _ format.Split, emit vector.Emit) error {
	var names []string
	return eachToyLine(r.access, file, func(words []string) (more bool, err error) {
		if names == nil {
			names = words
			return true, nil
		}
		batch := &vector.Batch{Len: 1}
		for i := range r.columns {
			value, err := r.value(file, &r.columns[i], names, words)
			if err != nil {
				return false, storage.ReadError(file.Path, err)
			}
			batch.Columns = append(batch.Columns, vector.FromValues(r.columns[i].Type, value))
		}
		if err := emit(batch); err != nil {
			return false, err
		}
		return true, ctx.Err()
	})
}

func (r *toyFileReader) value(file *format.File, column *format.Column, names, words []string) (types.Value, error) {
	if value, ok := file.Constant(column); ok { // It comes from a key=value folder.
		return value, nil
	}
	at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, column.Name) })
	if at < 0 {
		return column.Default, nil
	}
	if at >= len(words) || words[at] == r.Null {
		return types.Value{Null: true}, nil
	}
	n, err := strconv.ParseInt(words[at], 10, 64)
	return types.Value{Int: n}, err
}

func (*toyFileReader) Close() {}

func (toyFormat) Writing(options map[string]string, fields []types.Field, _ format.Settings) (format.Output, error) {
	var names []string
	for _, field := range fields {
		names = append(names, field.Name)
	}
	newWriter := func(out storage.Writer, _ format.Resources) (format.Writer, error) {
		w := &toyFileWriter{out: out, null: toyNull(options)}
		return w, w.writeLine(names)
	}
	return format.Output{Extension: ".toy", NewWriter: newWriter}, checkToyFields(fields)
}

type toyFileWriter struct {
	out   io.Writer
	null  string
	stats format.WriteStats
}

func (w *toyFileWriter) Write(b *vector.Batch) error {
	columns, err := b.LoadAll(nil)
	if err != nil {
		return err
	}
	words := make([]string, len(columns))
	for row := range b.Len {
		for i, column := range columns {
			words[i] = w.null
			if !column.IsNull(row) {
				words[i] = strconv.FormatInt(column.Value(row).Int, 10)
			}
		}
		if err := w.writeLine(words); err != nil {
			return err
		}
		w.stats.Rows++
	}
	return nil
}

func (w *toyFileWriter) writeLine(words []string) error {
	n, err := fmt.Fprintln(w.out, strings.Join(words, " "))
	w.stats.Bytes += int64(n)
	return err
}

func (*toyFileWriter) Close() error { return nil }

func (w *toyFileWriter) Stats() format.WriteStats { return w.stats }

func withToyFormat() *engine.Registry {
	registry := engine.Builtins()
	registry.Formats.Add(toyFormat{})
	return registry
}

const toyRows = "SELECT id, nullif(id * 10, 20) AS amount, id % 2 AS odd FROM range(4)"

func TestToyFilesAreWrittenAndReadByPath(t *testing.T) {
	c := connect(t, engine.Options{Registry: withToyFormat()})
	dir := filepath.Join(t.TempDir(), "rows")
	c.gives(fmt.Sprintf("INSERT OVERWRITE DIRECTORY '%s' USING toy %s", dir, toyRows), "")
	c.gives(fmt.Sprintf("SELECT * FROM toy.`%s`", dir), "0,0,0 1,10,1 2,NULL,0 3,30,1")
	c.gives(fmt.Sprintf("CREATE TEMP VIEW v USING toy OPTIONS (path '%s')", dir), "")
	c.gives("SELECT count(*), count(amount), sum(amount) FROM v", "4,3,40")
	c.profileHas("FileScan toy")
}

func TestToyFilesArePartitioned(t *testing.T) {
	c := connect(t, engine.Options{Registry: withToyFormat()})
	dir := filepath.Join(t.TempDir(), "rows")
	c.gives(fmt.Sprintf("CREATE TABLE t USING toy PARTITIONED BY (odd) LOCATION '%s' AS %s", dir, toyRows), "")
	if files, err := filepath.Glob(filepath.Join(dir, "odd=1", "*.toy")); err != nil || len(files) == 0 {
		t.Errorf("the folder odd=1 has the files %v, %v", files, err)
	}
	c.gives("SELECT * FROM t WHERE odd = 1", "1,10,1 3,30,1")
	c.gives(fmt.Sprintf("SELECT odd, sum(id) FROM toy.`%s` GROUP BY odd", dir), "0,2 1,4")
}

func TestAManagedTableOfToyFiles(t *testing.T) {
	c := connect(t, engine.Options{Registry: withToyFormat()})
	c.gives("CREATE TABLE t (id BIGINT, amount BIGINT) USING toy OPTIONS (nullValue '-')", "")
	c.gives("INSERT INTO t VALUES (1, 10), (2, NULL)", "")
	c.gives("ALTER TABLE t ADD COLUMNS (added BIGINT)", "")
	c.gives("INSERT INTO t VALUES (3, 30, 300)", "")
	c.gives("SELECT * FROM t", "1,10,NULL 2,NULL,NULL 3,30,300")
	c.refuses("CREATE TABLE u (s STRING) USING toy", "a toy file cannot hold STRING")
	c.refuses("CREATE TABLE u (n BIGINT) USING toy OPTIONS (nulValue '')", "the toy option nulvalue")
}

func TestWorkersWriteAndReadToyFiles(t *testing.T) {
	c := connectToCluster(t, withToyFormat())
	dir := filepath.Join(t.TempDir(), "rows")
	c.gives(fmt.Sprintf("INSERT OVERWRITE DIRECTORY '%s' USING toy OPTIONS (nullValue '-') %s", dir, toyRows), "")
	c.gives(fmt.Sprintf("CREATE TEMP VIEW v USING toy OPTIONS (path '%s', nullValue '-')", dir), "")
	c.gives("SELECT count(*), count(amount), sum(amount) FROM v", "4,3,40")
	c.profileHas("tasks on the cluster")
}
