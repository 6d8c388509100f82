package parquet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// BenchmarkScan reads chunks of one page, as DuckDB writes them.
func BenchmarkScan(b *testing.B) {
	const rows = 122_880
	r := rand.New(rand.NewPCG(5, 6))
	long := func(limit int64) func(int) any { return func(int) any { return r.Int64N(limit) } }
	withNulls := func(value func(int) any) func(int) any {
		return func(i int) any { return []any{nil, value(i)}[min(r.IntN(10), 1)] }
	}
	text := func(int) any { return fmt.Sprintf("user%d@example.com", r.IntN(1e7)) }
	longs, strings := leaf(format.Int64, nil), leaf(format.ByteArray, nil)
	for _, c := range []struct {
		name     string
		element  format.SchemaElement
		encoding format.Encoding
		codec    format.CompressionCodec
		value    func(int) any
	}{
		{"plain", longs, format.Plain, format.Uncompressed, long(1e5)},
		{"plain snappy", longs, format.Plain, format.Snappy, long(1e5)},
		{"plain random snappy", longs, format.Plain, format.Snappy, long(1 << 62)},
		{"plain nulls", longs, format.Plain, format.Uncompressed, withNulls(long(1e5))},
		{"codes", longs, format.RLEDictionary, format.Snappy, long(100)},
		{"codes nulls", longs, format.RLEDictionary, format.Snappy, withNulls(long(100))},
		{"delta", longs, format.DeltaBinaryPacked, format.Uncompressed, long(1e5)},
		{"byte streams", longs, format.ByteStreamSplit, format.Uncompressed, long(1e5)},
		{"text", strings, format.Plain, format.Uncompressed, text},
		{"text prefixes", strings, format.DeltaByteArray, format.Uncompressed, text},
		{"decimal bytes", parquettest.FixedLeaf("c", 6, digits(14, 2)), format.Plain, format.Uncompressed, func(i int) any { return fmt.Sprintf("%06d", i) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			spec := parquettest.Of(parquettest.Chunk{
				Element: c.element, Values: sequence(rows, c.value), Encodings: []format.Encoding{c.encoding},
			})
			spec.Codec = c.codec
			f := mustOpen(b, spec)
			s, sources := NewScanner(memory.NewBudget(1<<30).NewAccount("the scan"), Options{}), []Source{{Column: firstColumn(b, f)}}
			defer s.Close()
			load := func(batch *vector.Batch) error { _, err := batch.Columns[0].Load(); return err }
			b.ReportAllocs()
			for b.Loop() {
				if err := s.Scan(b.Context(), f, 0, sources, load); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/rows, "ns/row")
		})
	}
}

func BenchmarkOpen(b *testing.B) {
	chunk := longs(1, 0)
	chunk.Statistics = parquettest.Between(int64(0), int64(1))
	data := parquettest.File{Groups: slices.Repeat([][]parquettest.Chunk{{chunk, chunk, chunk, chunk}}, 1000)}.Bytes()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := openBytes(data); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkScanNested(b *testing.B) {
	const rows, elements = 20_000, 5
	r := rand.New(rand.NewPCG(5, 6))
	item := parquettest.Group("c", nil, scalar("id", format.Int64, nil), scalar("tag", format.ByteArray, nil)).As(format.Repeated)
	chunks := parquettest.Shred(item, sequence(rows, func(int) any {
		return sequence(elements, func(int) any { return []any{r.Int64N(1e5), fmt.Sprint("tag", r.IntN(100))} })
	})...)
	chunks[1].Encodings = []format.Encoding{format.RLEDictionary}
	spec := parquettest.Of(chunks...)
	spec.Codec = format.Snappy
	f := mustOpen(b, spec)
	s, sources := NewScanner(memory.NewBudget(1<<30).NewAccount("the scan"), Options{}), []Source{{Column: firstColumn(b, f)}}
	defer s.Close()
	load := func(batch *vector.Batch) error { _, err := batch.Columns[0].Load(); return err }
	b.ReportAllocs()
	for b.Loop() {
		if err := s.Scan(b.Context(), f, 0, sources, load); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/(rows*elements*2), "ns/value")
}
