package parquetwrite

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	fileformat "github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func newAccount(tb testing.TB) *memory.Account {
	budget := memory.NewBudget(1 << 30)
	account := budget.NewAccount("the test")
	tb.Cleanup(func() {
		account.Close()
		budget.Trim()
	})
	return account
}

func nullable(name string, t types.Type) types.Field {
	return types.Field{Name: name, Type: t, Nullable: true}
}

func generate[T any](n int, value func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func coded(dict *vector.Dictionary, codes []uint32, nulls []bool) *vector.Vector {
	return &vector.Vector{Type: dict.Values.Type, Len: len(codes), Dict: dict, Codes: codes, Nulls: nulls}
}

// A written is a file that a test made.
type written struct {
	path  string
	stats fileformat.WriteStats
	peak  int64
	meta  fileMetaData
}

func writeWith(t *testing.T, fields []types.Field, options Options, feed func(vector.Emit) error) written {
	t.Helper()
	return writeWithWriter(t, fields, options, func(w *Writer) error { return feed(w.Write) })
}

func writeWithWriter(t *testing.T, fields []types.Field, options Options, feed func(*Writer) error) written {
	t.Helper()
	result := written{path: filepath.Join(t.TempDir(), "out.parquet")}
	out, err := storage.Local{}.Create(result.path)
	must(t, err)
	account := newAccount(t)
	w, err := NewWriter(out, fields, account, options)
	must(t, err)
	must(t, feed(w))
	must(t, w.Close())
	must(t, out.Close())
	if account.Used() != 0 || w.space.held != 0 || w.space.sealedBytes != 0 || w.space.dictionaryHeld != 0 {
		t.Errorf("after Close the account holds %d bytes, and the buffer counts %d", account.Used(), w.space.held)
	}
	result.stats, result.peak = w.Stats(), account.Peak()

	data, err := os.ReadFile(result.path)
	must(t, err)
	if int64(len(data)) != result.stats.Bytes {
		t.Errorf("the file has %d bytes, and fileformat.WriteStats says %d", len(data), result.stats.Bytes)
	}
	end := len(data) - 8
	must(t, thrift.Unmarshal(new(thrift.CompactProtocol), data[end-int(binary.LittleEndian.Uint32(data[end:])):end],
		&result.meta))
	return result
}

// inBatches feeds whole columns a batch at a time.
func inBatches(batchRows int, columns ...*vector.Vector) func(vector.Emit) error {
	return func(emit vector.Emit) error {
		arena := vector.NewArena(nil)
		for from := 0; from < columns[0].Len; from += batchRows {
			batch := vector.Batch{Len: min(batchRows, columns[0].Len-from)}
			for _, column := range columns {
				batch.Columns = append(batch.Columns, column.Slice(arena, from, from+batch.Len))
			}
			if err := emit(&batch); err != nil {
				return err
			}
		}
		return nil
	}
}

func writeColumn(t *testing.T, v *vector.Vector) written {
	t.Helper()
	return writeWith(t, []types.Field{nullable("c", v.Type)}, Options{Codec: format.Snappy}, inBatches(vector.BatchRows, v))
}

func (w written) open(t *testing.T) *parquet.File {
	t.Helper()
	file, err := parquet.Open(storage.Local{}, w.path, w.stats.Bytes)
	must(t, err)
	return file
}

// scan feeds the file's rows as a query's scan would.
func (w written) scan(t *testing.T, emit vector.Emit) error {
	t.Helper()
	file := w.open(t)
	var sources []parquet.Source
	for _, field := range file.Fields() {
		column, err := file.Column(field)
		must(t, err)
		sources = append(sources, parquet.Source{
			Column: column, Constant: vector.NewConstant(field.Type, types.Value{Null: true}),
		})
	}
	scanner := parquet.NewScanner(newAccount(t), parquet.Options{})
	defer scanner.Close()
	for group := range file.NumGroups() {
		if err := scanner.Scan(t.Context(), file, group, sources, emit); err != nil {
			return err
		}
	}
	return nil
}

// expect fails unless the file holds just these columns, bit for bit.
func (w written) expect(t *testing.T, columns ...*vector.Vector) {
	t.Helper()
	done := 0
	must(t, w.scan(t, func(batch *vector.Batch) error {
		loaded, err := batch.LoadAll(nil)
		for i, v := range loaded {
			if !v.Type.Equal(columns[i].Type) {
				t.Fatalf("column %d is read as %s, want %s", i, v.Type, columns[i].Type)
			}
			for row := range v.Len {
				if got, want := v.Value(row), columns[i].Value(done+row); !identical(got, want) {
					t.Fatalf("column %d (%s), row %d: got %v, want %v", i, v.Type, done+row, got, want)
				}
			}
		}
		done += batch.Len
		return err
	}))
	if done != columns[0].Len || int64(done) != w.stats.Rows {
		t.Fatalf("read %d rows, fileformat.WriteStats says %d, want %d", done, w.stats.Rows, columns[0].Len)
	}
}

func identical(a, b types.Value) bool {
	same := math.Float64bits(a.Float) == math.Float64bits(b.Float)
	a.Float, b.Float = 0, 0
	return same && a == b
}

func (w written) firstChunk() chunkMetaData { return w.meta.RowGroups[0].Columns[0].MetaData }

func (w written) groupRows() []int64 {
	return generate(len(w.meta.RowGroups), func(i int) int64 { return w.meta.RowGroups[i].Rows })
}
