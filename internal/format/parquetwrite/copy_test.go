package parquetwrite

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func TestCopying(t *testing.T) {
	const large, tiny = 80_000, 5000
	r := rand.New(rand.NewPCG(8, 8))
	id, name := types.Of(types.Long), types.Of(types.String)
	fields := []types.Field{nullable("id", id), nullable("name", name), nullable("computed", id)}
	names := &vector.Dictionary{
		Values: vector.Of(name, generate(50, func(i int) string { return valueOf(name, int64(i)).Str }), nil),
	}
	random := func() *vector.Vector {
		return vector.Of(id, generate(large, func(int) int64 { return r.Int64() }), nil)
	}
	source := []*vector.Vector{
		random(), coded(names, generate(large, func(int) uint32 { return r.Uint32N(50) }),
			generate(large, func(i int) bool { return i%9 == 0 })), random(),
	}
	arena := vector.NewArena(newAccount(t))
	inputs := map[int]written{}
	for _, rows := range []int{large, tiny} {
		part := generate(len(source), func(i int) *vector.Vector { return source[i].Slice(arena, 0, rows) })
		inputs[rows] = writeWith(t, fields, Options{Codec: format.Snappy}, inBatches(vector.BatchRows, part...))
	}
	all := func(int) bool { return true }
	snappy := Options{Codec: format.Snappy}
	for _, test := range []struct {
		name    string
		inputs  []int
		keep    func(row int) bool // by the row's place in its input
		options Options
		copied  int64
		groups  []int64
	}{
		{"whole row groups", []int{large, large}, all, snappy, 4, []int64{large, large}},
		{"one tiny row group", []int{tiny}, all, snappy, 2, []int64{tiny}},
		{"tiny row groups are merged", []int{tiny, tiny, tiny}, all, snappy, 0, []int64{3 * tiny}},
		{"copying resumes", []int{tiny, large, large, tiny}, all, snappy, 4, []int64{tiny + large, large, tiny}},
		{"another codec", []int{large, large}, all, Options{}, 0, []int64{2 * large}},
		{"only first batches", []int{large, large, large}, func(row int) bool { return row < 4096 }, snappy, 0, []int64{3 * 4096}},
		{"an early gap", []int{large}, func(row int) bool { return row != 9000 }, snappy, 0, []int64{large - 1}},
		{"a late gap", []int{large}, func(row int) bool { return row != 18*4096 }, snappy, 0, []int64{18 * 4096, large - 18*4096 - 1}},
		{"a skipped batch", []int{large}, func(row int) bool { return row/4096 != 1 }, snappy, 0, []int64{large - 4096}},
		{"a limit", []int{large}, func(row int) bool { return row < 8192 }, snappy, 0, []int64{8192}},
	} {
		t.Run(test.name, func(t *testing.T) {
			var kept []uint32
			file := writeWith(t, fields, test.options, func(emit vector.Emit) error {
				for _, rows := range test.inputs {
					must(t, inputs[rows].scan(t, filter(arena, test.keep, &kept, emit)))
				}
				return nil
			})
			file.expect(t, generate(len(source), func(i int) *vector.Vector { return vector.Take(arena, source[i], kept) })...)
			chunks := int64(len(fields) * len(test.groups))
			if file.stats.ChunksCopied != test.copied || file.stats.ChunksEncoded != chunks-test.copied ||
				!slices.Equal(file.groupRows(), test.groups) {
				t.Errorf("got %+v in row groups %v, want %d copied in %v", file.stats, file.groupRows(), test.copied, test.groups)
			}
		})
	}
}

// filter acts as an operator that keeps some rows and computes the last column. It notes the rows in kept.
func filter(arena *vector.Arena, keep func(row int) bool, kept *[]uint32, emit vector.Emit) vector.Emit {
	start := 0
	return func(b *vector.Batch) (err error) {
		var rows []uint32
		for i := range b.Len {
			if keep(start + i) {
				rows, *kept = append(rows, uint32(i)), append(*kept, uint32(start+i))
			}
		}
		if start += b.Len; len(rows) == 0 {
			return nil
		}
		out, last := vector.Batch{Len: b.Len, Columns: slices.Clone(b.Columns)}, len(b.Columns)-1
		if out.Columns[last], err = b.Columns[last].Load(); err != nil {
			return err
		}
		if len(rows) < b.Len {
			out = out.Select(arena, rows)
		}
		return emit(&out)
	}
}

func TestBacklogLargerThanTheBuffer(t *testing.T) {
	const rows = 60_000
	r, wide, text := rand.New(rand.NewPCG(9, 9)), types.DecimalOf(38, 0), types.Of(types.String)
	fields := []types.Field{nullable("a", text), nullable("b", wide), nullable("c", wide), nullable("d", text)}
	source := generate(len(fields), func(i int) *vector.Vector {
		return vector.FromValues(fields[i].Type, generate(rows, func(row int) types.Value {
			value := valueOf(fields[i].Type, r.Int64()>>(58*vector.Bit(row < 10_000)))
			value.Str = strings.Repeat(value.Str, 1+4*vector.Bit(i == 0))
			return value
		})...)
	})
	input := writeWith(t, fields, Options{}, inBatches(vector.BatchRows, source...))
	decoding := newAccount(t)
	must(t, input.scan(t, func(b *vector.Batch) (err error) {
		for _, column := range b.Columns {
			if rows, ok := column.(*parquet.Rows); ok && rows.Start == 0 && err == nil {
				err = rows.Chunk.Decode(decoding, rows.Chunk.NumRows(), func(*vector.Vector) error { return nil })
			}
		}
		return err
	}))
	for name, keep := range map[string]func(int) bool{
		"a gap":                        func(row int) bool { return row != 20_000 },
		"the last column ends a group": func(int) bool { return true },
	} {
		t.Run(name, func(t *testing.T) {
			arena := vector.NewArena(newAccount(t))
			var kept []uint32
			file := writeWith(t, fields, Options{BufferBytes: minBufferBytes}, func(emit vector.Emit) error {
				return input.scan(t, filter(arena, keep, &kept, emit))
			})
			file.expect(t, generate(len(source), func(i int) *vector.Vector { return vector.Take(arena, source[i], kept) })...)
			if file.peak > minBufferBytes+decoding.Peak() {
				t.Errorf("held %d bytes, of which decoding takes %d", file.peak, decoding.Peak())
			}
		})
	}
}

func TestCopiedStatistics(t *testing.T) {
	v := vector.Of(types.Of(types.Int), []int32{4, 0, 7}, []bool{false, true, false})
	for _, countKnown := range []bool{true, false} {
		input := writeColumn(t, v)
		if !countKnown {
			input.meta.RowGroups[0].Columns[0].MetaData.Statistics.NullCount.Reset()
			input.rewriteFooter(t)
		}
		file := writeWith(t, []types.Field{nullable("renamed", v.Type)}, Options{Codec: format.Snappy}, func(emit vector.Emit) error {
			return input.scan(t, emit)
		})
		file.expect(t, v)
		got, want := file.firstChunk().Statistics, input.firstChunk().Statistics
		if file.stats.ChunksCopied != 1 || got.NullCount != want.NullCount || !bytes.Equal(got.Min, want.Min) ||
			!bytes.Equal(got.Max, want.Max) {
			t.Errorf("%+v: got %+v, want %+v", file.stats, got, want)
		}
	}
}

func (w *written) rewriteFooter(t *testing.T) {
	t.Helper()
	data, err := os.ReadFile(w.path)
	must(t, err)
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &w.meta)
	must(t, err)
	last := w.meta.RowGroups[len(w.meta.RowGroups)-1]
	data = slices.Concat(data[:last.Offset+last.CompressedBytes], encoded, trailer(len(encoded)))
	w.stats.Bytes = int64(len(data))
	must(t, os.WriteFile(w.path, data, 0o600))
}

func TestStoredAlike(t *testing.T) {
	element := func(t types.Type) format.SchemaElement { return schemaElement(nullable("c", t), "") }
	legacy := func(t types.Type, converted deprecated.ConvertedType) format.SchemaElement {
		e := element(t)
		e.LogicalType, e.ConvertedType = format.LogicalType{}, thrift.New(converted)
		return e
	}
	long, text, timestamp := types.Of(types.Long), types.Of(types.String), types.Of(types.Timestamp)
	padded := element(types.DecimalOf(20, 0))
	padded.TypeLength.Set(16)
	for i, test := range []struct {
		theirs format.SchemaElement
		ours   types.Type
		want   bool
	}{
		{legacy(long, deprecated.Int64), long, true},
		{legacy(text, deprecated.UTF8), text, true},
		{legacy(types.DecimalOf(12, 2), deprecated.Decimal), types.DecimalOf(12, 2), true},
		{legacy(types.DecimalOf(12, 3), deprecated.Decimal), types.DecimalOf(12, 2), false},
		{legacy(long, deprecated.Uint64), long, false},
		{legacy(long, deprecated.TimestampMillis), timestamp, false},
		{element(long), timestamp, false},
		{element(types.Of(types.TimestampNTZ)), timestamp, false},
		{element(types.Of(types.Int)), long, false},
		{schemaElement(types.Field{Type: long}, ""), long, false},
		{padded, types.DecimalOf(20, 0), false},
	} {
		if got := storedAlike(test.theirs, element(test.ours)); got != test.want {
			t.Errorf("case %d, as %s: got %v", i, test.ours, got)
		}
	}
}
