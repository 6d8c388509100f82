package parquet

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const testPath = "some/file.parquet"

// A oneFile is a store whose every path is the same bytes. It counts what is read and what is open.
type oneFile struct {
	storage.Store
	data       []byte
	read, open int
}

func (s *oneFile) Open(string) (storage.Reader, error) { s.open++; return s, nil }
func (s *oneFile) Close() error                        { s.open--; return nil }

func (s *oneFile) ReadAt(p []byte, offset int64) (int, error) {
	s.read += len(p)
	return bytes.NewReader(s.data).ReadAt(p, offset)
}

func openBytes(data []byte) (*File, error) {
	return Open(&oneFile{data: data}, testPath, int64(len(data)))
}

func mustOpen(tb testing.TB, spec parquettest.File) *File {
	tb.Helper()
	f, err := openBytes(spec.Bytes())
	if err != nil {
		tb.Fatal(err)
	}
	return f
}

// firstColumn returns the file's first column as the type that the file gives it.
func firstColumn(tb testing.TB, f *File) *Column {
	tb.Helper()
	c, err := f.Column(f.Fields()[0])
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

// scanColumn is scanBatches for a flat column.
func scanColumn(tb testing.TB, c *Column, budget *memory.Budget, options Options, visit func(*Rows) error) error {
	tb.Helper()
	return scanBatches(tb, c, budget, options, func(_ int, b *vector.Batch) error { return visit(b.Columns[0].(*Rows)) })
}

// scanBatches passes each batch of the column, and its first row, to visit. It checks that the scan leaves nothing
// behind.
func scanBatches(
	tb testing.TB, c *Column, budget *memory.Budget, options Options, visit func(int, *vector.Batch) error,
) (err error) {
	tb.Helper()
	end := 0
	disk := new(spilltest.Disk)
	options.Spill = cmp.Or(options.Spill, spill.NewSpace(disk))
	s := NewScanner(budget.NewAccount("the scan"), options)
	for group := 0; group < c.file.NumGroups() && err == nil; group++ {
		err = s.Scan(context.Background(), c.file, group, []Source{{Column: c}}, func(b *vector.Batch) error {
			end += b.Len
			return visit(end-b.Len, b)
		})
	}
	s.Close()
	_, open, _ := disk.Files()
	if open += c.file.store.(*oneFile).open; budget.Used() != 0 || open != 0 {
		tb.Fatalf("the scan left %d bytes charged and %d files open", budget.Used(), open)
	}
	return err
}

func newBudget(tb testing.TB) *memory.Budget {
	budget := memory.NewBudget(16 << 20)
	tb.Cleanup(budget.Trim)
	return budget
}

func readColumn(tb testing.TB, c *Column, budget *memory.Budget, options Options) (values []types.Value, err error) {
	tb.Helper()
	err = scanBatches(tb, c, budget, options, func(_ int, b *vector.Batch) error {
		v, err := b.Columns[0].Load()
		if err == nil {
			values = appendValues(values, v)
		}
		return err
	})
	return values, err
}

func appendValues(values []types.Value, v *vector.Vector) []types.Value {
	for row := range v.Len {
		values = append(values, v.Value(row))
	}
	return values
}

// valuesOf returns stored values as those of a column with no annotation.
func valuesOf(stored []any) []types.Value {
	values := make([]types.Value, len(stored))
	for i, x := range stored {
		switch x := x.(type) {
		case nil:
			values[i].Null = true
		case bool:
			values[i] = types.BoolValue(x)
		case int32:
			values[i].Int = int64(x)
		case int64:
			values[i].Int = x
		case float32:
			values[i].Float = float64(x)
		case float64:
			values[i].Float = x
		case string:
			values[i].Str = x
		}
	}
	return values
}

// A sample is a physical type, random values of it, and the encodings that it has besides PLAIN and a dictionary.
type sample struct {
	element   format.SchemaElement
	value     func(*rand.Rand) any
	encodings []format.Encoding
}

func samples() []sample {
	leaf := func(t format.Type) format.SchemaElement { return parquettest.Leaf(t.String(), t, nil) }
	integers := []format.Encoding{format.DeltaBinaryPacked, format.ByteStreamSplit}
	return []sample{
		{leaf(format.Boolean), func(r *rand.Rand) any { return r.IntN(2) == 0 }, []format.Encoding{format.RLE}},
		{leaf(format.Int32), func(r *rand.Rand) any { return int32(r.Uint32()) >> r.IntN(32) }, integers},
		{leaf(format.Int64), func(r *rand.Rand) any { return int64(r.Uint64()) >> r.IntN(64) }, integers},
		{leaf(format.Float), func(r *rand.Rand) any { return r.Float32() }, integers[1:]},
		{leaf(format.Double), func(r *rand.Rand) any { return r.NormFloat64() }, integers[1:]},
		{
			leaf(format.ByteArray), func(r *rand.Rand) any { return strings.Repeat("ab", r.IntN(9)) + fmt.Sprint(r.IntN(999))[1:] },
			[]format.Encoding{format.DeltaLengthByteArray, format.DeltaByteArray},
		},
		{
			parquettest.FixedLeaf("fixed", 5, nil), func(r *rand.Rand) any { return fmt.Sprintf("%05d", r.IntN(999)) },
			[]format.Encoding{format.DeltaByteArray, format.ByteStreamSplit},
		},
	}
}

// layouts returns each encoding alone, and as what a dictionary falls back to.
func (s sample) layouts() [][]format.Encoding {
	layouts := [][]format.Encoding{{format.RLEDictionary}}
	for _, e := range append([]format.Encoding{format.Plain}, s.encodings...) {
		layouts = append(layouts, []format.Encoding{e}, []format.Encoding{format.RLEDictionary, format.RLEDictionary, e})
	}
	return layouts
}

// values returns n values in stretches: distinct, repeated, sprinkled with NULLs, and all NULL.
func (s sample) values(r *rand.Rand, n int) []any {
	var values []any
	for len(values) < n {
		kind, repeated := r.IntN(4), s.value(r)
		if s.element.RepetitionType.V == format.Required {
			kind %= 2
		}
		for range r.IntN(n/4 + 2) {
			switch {
			case kind == 1:
				values = append(values, repeated)
			case kind == 3 || kind == 2 && r.IntN(3) == 0:
				values = append(values, nil)
			default:
				values = append(values, s.value(r))
			}
		}
	}
	return values[:n]
}
