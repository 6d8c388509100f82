package parquetwrite

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/storagetest"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func scalarFields() (fields []types.Field) {
	all := []types.Type{
		types.IntervalOf(types.Year, types.Month), types.IntervalOf(types.Hour, types.Second),
		types.DecimalOf(9, 2), types.DecimalOf(18, 0), types.DecimalOf(19, 19), types.DecimalOf(28, 3),
		types.DecimalOf(38, 10),
	}
	for kind := types.Null; kind <= types.TimestampNTZ; kind++ {
		if kind != types.Decimal {
			all = append(all, types.Of(kind))
		}
	}
	for i, t := range all {
		fields = append(fields, nullable(fmt.Sprint("c", i), t))
	}
	return fields
}

// valueOf makes any integer a value of the type. Close integers give close values.
func valueOf(t types.Type, n int64) types.Value {
	switch t.Kind {
	case types.Null:
		return types.Value{Null: true}
	case types.Boolean:
		return types.Value{Int: n & 1}
	case types.Byte:
		return types.Value{Int: int64(int8(n))}
	case types.Short:
		return types.Value{Int: int64(int16(n))}
	case types.Decimal:
		if t.Precision > types.MaxInt64Precision {
			return types.Value{Wide: decimal.Int128{Lo: uint64(n), Hi: n >> min(63, 4*(38-t.Precision)+2)}}
		}
		return types.Value{Int: n % int64(math.Pow10(int(t.Precision)))}
	case types.Float, types.Double:
		return types.Value{Float: float64(n) / 100}
	case types.String, types.Binary:
		return types.Value{Str: strings.Repeat(fmt.Sprint("é", n), int(n&3))}
	default:
		return types.Value{Int: n}
	}
}

// randomColumn strings together stretches of different shapes, so that encodings change within a chunk.
func randomColumn(r *rand.Rand, t types.Type, rows int) *vector.Vector {
	shapes := []func(i int) int64{
		func(int) int64 { return int64(r.Uint64()) },
		func(int) int64 { return r.Int64N(40) - 20 },
		func(i int) int64 { return int64(3*i) + r.Int64N(5) },
		func(i int) int64 { return int64(i / 45) },
		func(i int) int64 { return math.MaxInt64 - 500 + int64(i) },
		func(i int) int64 { return int64(i) ^ int64(vector.Bit(i%1000 == 999))*int64(r.Uint64()) },
	}
	var values []types.Value
	for len(values) < rows {
		shape, nullShare := shapes[r.IntN(len(shapes))], []float64{0, 0, 0.01, 0.5, 1}[r.IntN(5)]
		for i := range 1 + r.IntN(rows) {
			value := valueOf(t, shape(i))
			value.Null = value.Null || r.Float64() < nullShare
			values = append(values, value)
		}
	}
	return vector.FromValues(t, values[:rows]...)
}

// randomCoded has a dictionary with repeated, unused and NULL entries.
func randomCoded(r *rand.Rand, t types.Type, rows int) *vector.Vector {
	entries := randomColumn(r, t, []int{1, 12, 300, 20_000}[r.IntN(4)])
	codes := generate(rows, func(int) uint32 { return r.Uint32N(uint32(entries.Len)) })
	nulls := generate(rows, func(i int) bool { return entries.IsNull(int(codes[i])) || i > rows/2 && r.IntN(50) == 0 })
	return coded(&vector.Dictionary{Values: entries}, codes, vector.NilIfNone(nulls))
}

func randomTable(seed uint64, fields []types.Field, rows int) []*vector.Vector {
	r := rand.New(rand.NewPCG(seed, 1))
	return generate(len(fields), func(i int) *vector.Vector {
		if r.IntN(3) == 0 {
			return randomCoded(r, fields[i].Type, rows)
		}
		return randomColumn(r, fields[i].Type, rows)
	})
}

func TestEveryTypeReadsBack(t *testing.T) {
	for seed, test := range []struct {
		rows, batchRows int
		options         Options
	}{
		{1, 1, Options{}},
		{300, 1, Options{Codec: format.Gzip}},
		{3000, 7, Options{Codec: format.Zstd}},
		{20_000, 1001, Options{Codec: format.Snappy, BufferBytes: 1}},
		{20_000, 20_000, Options{BufferBytes: 1}},
		{40_000, vector.BatchRows, Options{Codec: format.Snappy}},
	} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			fields := scalarFields()
			columns := randomTable(uint64(seed), fields, test.rows)
			writeWith(t, fields, test.options, inBatches(test.batchRows, columns...)).expect(t, columns...)
		})
	}
}

func TestNoRows(t *testing.T) {
	fields := scalarFields()
	file := writeWith(t, fields, Options{}, func(vector.Emit) error { return nil }).open(t)
	if got := types.StructOf(file.Fields()...); file.NumGroups() != 0 || !got.Equal(types.StructOf(fields...)) {
		t.Errorf("%d row groups of %s", file.NumGroups(), got)
	}
}

func TestVectorsChangeFormWithinAChunk(t *testing.T) {
	r, text := rand.New(rand.NewPCG(2, 2)), types.Of(types.String)
	var all []types.Value
	file := writeWith(t, []types.Field{nullable("c", text)}, Options{}, func(emit vector.Emit) (err error) {
		for i := range 30 {
			v := randomCoded(r, text, 500)
			if i%3 == 0 {
				v = randomColumn(r, text, 500)
			}
			all = append(all, generate(v.Len, v.Value)...)
			err = errors.Join(err, inBatches(100, v)(emit))
		}
		return err
	})
	file.expect(t, vector.FromValues(text, all...))
}

func TestEncodingFollowsTheData(t *testing.T) {
	const rows = 200_000
	r := rand.New(rand.NewPCG(3, 3))
	column := func(kind types.Kind, n func(i int) int64) *vector.Vector {
		return vector.FromValues(types.Of(kind),
			generate(rows, func(i int) types.Value { return valueOf(types.Of(kind), n(i)) })...)
	}
	through := func(entries *vector.Vector, code func(i int) uint32) *vector.Vector {
		return coded(&vector.Dictionary{Values: entries}, generate(rows, code), nil)
	}
	unique := column(types.Long, func(int) int64 { return r.Int64() })
	const dictionary, delta, plain = format.RLEDictionary, format.DeltaBinaryPacked, format.Plain
	for _, test := range []struct {
		name         string
		v            *vector.Vector
		want         []format.Encoding
		maxBitsInRow float64
	}{
		{"ascending with gaps", column(types.Long, func(i int) int64 { return int64(4*i) + r.Int64N(4) }), []format.Encoding{delta}, 3.5},
		{"random integers", unique, []format.Encoding{plain}, 64.1},
		{"random doubles", column(types.Double, func(int) int64 { return r.Int64N(1e6) }), []format.Encoding{plain}, 48},
		{"few doubles", column(types.Double, func(int) int64 { return r.Int64N(100) }), []format.Encoding{dictionary}, 7.1},
		{"thousands of strings", column(types.String, func(i int) int64 { return int64(i % 5000) }), []format.Encoding{dictionary}, 14},
		{"long runs", column(types.Int, func(i int) int64 { return int64(i / 1000) }), []format.Encoding{dictionary}, 0.2},
		{"all NULL", column(types.Null, func(int) int64 { return 0 }), []format.Encoding{plain}, 0.02},
		{"few entries of many", through(unique, func(int) uint32 { return 777 * r.Uint32N(16) }), []format.Encoding{dictionary}, 4.1},
		{"every entry once", through(unique, func(i int) uint32 { return uint32(i) }), []format.Encoding{plain}, 64.1},
		{"each twice in a row", column(types.Double, func(i int) int64 { return int64(i / 3) }), []format.Encoding{dictionary, plain}, 56},
		{
			"few, then unique", column(types.Double, func(i int) int64 { return int64(vector.Bit(i > 40_000)) * r.Int64() }),
			[]format.Encoding{dictionary, plain}, 70,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			file := writeColumn(t, test.v)
			file.expect(t, test.v)
			chunk := file.firstChunk()
			var got []format.Encoding
			for _, stats := range chunk.EncodingStats {
				if stats.PageType == format.DataPage {
					got = append(got, stats.Encoding)
				}
			}
			if !slices.Equal(got, test.want) || (chunk.DictionaryOffset > 0) != (got[0] == dictionary) {
				t.Errorf("pages are %v, dictionary at %d; want %v", got, chunk.DictionaryOffset, test.want)
			}
			if bits := 8 * float64(chunk.CompressedBytes) / rows; bits > test.maxBitsInRow {
				t.Errorf("%.2f bits a row, want at most %v", bits, test.maxBitsInRow)
			}
		})
	}
}

func TestBufferBytesIsKept(t *testing.T) {
	r, text := rand.New(rand.NewPCG(4, 4)), types.Of(types.String)
	noise := func(n int) string { return string(generate(n, func(int) byte { return byte(r.Uint32N(128)) })) }
	long := &vector.Dictionary{Values: vector.Of(text, generate(100, func(int) string { return noise(20_000) }), nil)}
	for name, columns := range map[string][]*vector.Vector{
		"every type":   randomTable(5, scalarFields(), 40_000),
		"nested":       {nestedColumn(r, types.MapOf(text, types.ArrayOf(types.StructOf(scalarFields()[:6]...), true), true), 20_000)},
		"strings":      {vector.Of(text, generate(40_000, func(int) string { return noise(60) }), nil)},
		"long entries": {coded(long, generate(500, func(int) uint32 { return r.Uint32N(100) }), nil)},
		"wide":         slices.Repeat([]*vector.Vector{vector.Of(types.Of(types.Int), generate(15_000, func(int) int32 { return r.Int32() }), nil)}, 20),
		"dictionaries": generate(8, func(int) *vector.Vector {
			return vector.Of(types.Of(types.Long), generate(160_000, func(i int) int64 { return int64(i/4) * 0x1234567891 }),
				nil)
		}),
	} {
		t.Run(name, func(t *testing.T) {
			fields := generate(len(columns), func(i int) types.Field { return nullable(fmt.Sprint("c", i), columns[i].Type) })
			file := writeWith(t, fields, Options{Codec: format.Snappy, BufferBytes: minBufferBytes},
				inBatches(vector.BatchRows, columns...))
			file.expect(t, columns...)
			if file.peak > minBufferBytes || len(file.groupRows()) < 2 {
				t.Errorf("held %d bytes for row groups of %v rows", file.peak, file.groupRows())
			}
		})
	}
}

func TestValueLargerThanTheBuffer(t *testing.T) {
	v := vector.Of(types.Of(types.Binary), []string{"a", "a", strings.Repeat("xyz", minBufferBytes), "", "a"}, nil)
	writeWith(t, []types.Field{{Name: "c", Type: v.Type}}, Options{BufferBytes: minBufferBytes}, inBatches(5, v)).expect(t, v)
}

func TestRefusedFields(t *testing.T) {
	integer := types.Of(types.Int)
	for _, test := range []struct {
		fields             []types.Field
		condition, mention string
	}{
		{nil, "EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", "column"},
		{[]types.Field{nullable("id", integer), nullable("ID", integer)}, "COLUMN_ALREADY_EXISTS", "`ID`"},
		{[]types.Field{nullable("c", types.ArrayOf(types.StructOf(), true))}, "EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", "struct"},
		{[]types.Field{nullable("c", types.StructOf(nullable("a", integer), nullable("A", integer)))}, "COLUMN_ALREADY_EXISTS", "`A`"},
		{[]types.Field{nullable("c", arraysDeep(parquet.MaxSchemaDepth/2))}, "UNSUPPORTED_FEATURE", "deeper"},
	} {
		_, err := NewWriter(nil, test.fields, newAccount(t), Options{})
		if sqlerr.Class(err) != test.condition || !strings.Contains(err.Error(), test.mention) {
			t.Errorf("%v: got %v, want %s about %s", test.fields, err, test.condition, test.mention)
		}
	}
}

// writeAll returns the first error of writing a file.
func writeAll(
	store storage.Store, path string, fields []types.Field, account *memory.Account, feed func(vector.Emit) error,
) error {
	out, err := store.Create(path)
	if err != nil {
		return err
	}
	w, err := NewWriter(out, fields, account, Options{Codec: format.Snappy})
	if err == nil {
		_ = feed(w.Write) // Close must repeat the error.
		err = w.Close()
	}
	return errors.Join(err, out.Close())
}

func TestNullInARequiredColumn(t *testing.T) {
	v := vector.Of(types.Of(types.Int), []int32{1, 2}, []bool{false, true})
	err := writeAll(storage.Local{}, filepath.Join(t.TempDir(), "f"), []types.Field{{Name: "k", Type: v.Type}}, newAccount(t), inBatches(2, v))
	if err == nil || !strings.Contains(err.Error(), "`k`") {
		t.Errorf("got %v", err)
	}
}

func TestEveryFailedCallIsReported(t *testing.T) {
	fields := scalarFields()
	input := writeWith(t, fields, Options{Codec: format.Snappy}, inBatches(1000, randomTable(6, fields, 3000)...))
	fields[1].Type = types.Of(types.Long) // It is encoded, and the others are copied.
	for n := 1; ; n++ {
		store := storagetest.FailNth(storage.Local{}, n)
		err := writeAll(store, filepath.Join(t.TempDir(), "f"), fields, newAccount(t), func(emit vector.Emit) error {
			return input.scan(t, func(b *vector.Batch) error {
				columns := slices.Clone(b.Columns)
				columns[1] = vector.Of(fields[1].Type, make([]int64, b.Len), nil)
				return emit(&vector.Batch{Len: b.Len, Columns: columns})
			})
		})
		if store.Failed() != errors.Is(err, storagetest.ErrInjected) {
			t.Fatalf("call %d of %v: got %v", n, store.Calls(), err)
		}
		if !store.Failed() {
			must(t, err)
			return
		}
	}
}

func TestSmallBudgetIsAnError(t *testing.T) {
	fields := scalarFields()
	columns := randomTable(7, fields, 5000)
	for limit := int64(1 << 10); ; limit += limit / 3 {
		budget := memory.NewBudget(limit)
		account := budget.NewAccount("the writer")
		err := writeAll(storage.Local{}, filepath.Join(t.TempDir(), "f"), fields, account, inBatches(1000, columns...))
		account.Close()
		budget.Trim()
		if err == nil {
			return
		}
		if sqlerr.Class(err) != sqlerr.MemoryBudgetExceeded.Name {
			t.Fatalf("with %d bytes: %v", limit, err)
		}
	}
}

func TestLocalTimestampsHaveBothAnnotations(t *testing.T) {
	e := writeColumn(t, vector.Of(types.Of(types.TimestampNTZ), []int64{1}, nil)).meta.Schema[1]
	logical, ok := e.LogicalType.Value.(*format.TimestampType)
	if !ok || logical.IsAdjustedToUTC || e.ConvertedType.V != deprecated.TimestampMicros {
		t.Errorf("got %v and %v", e.LogicalType, e.ConvertedType)
	}
}
