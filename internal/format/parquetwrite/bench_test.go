package parquetwrite

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

type discard struct{ storage.Writer }

func (discard) Write(p []byte) (int, error) { return len(p), nil }

// BenchmarkWrite writes row groups of one column, with snappy.
func BenchmarkWrite(b *testing.B) {
	const rows = 30 * vector.BatchRows
	r := rand.New(rand.NewPCG(1, 1))
	long, double, text := types.Of(types.Long), types.Of(types.Double), types.Of(types.String)
	names := &vector.Dictionary{Values: vector.Of(text, generate(100, func(int) string { return fmt.Sprintf("%036x", r.Uint64()) }), nil)}
	cyclic, random := generate(rows, func(i int) uint32 { return uint32(i % 100) }),
		generate(rows, func(int) uint32 { return r.Uint32N(100) })
	for _, bench := range []struct {
		name string
		v    *vector.Vector
	}{
		{"coded", coded(names, random, nil)},
		{"coded cyclic", coded(names, cyclic, nil)},
		{"coded cyclic with NULLs", coded(names, cyclic, generate(rows, func(i int) bool { return cyclic[i] == 99 }))},
		{"coded half NULL", coded(names, random, generate(rows, func(int) bool { return r.IntN(2) == 0 }))},
		{"constant", coded(names, make([]uint32, rows), nil)},
		{"ascending", vector.Of(long, generate(rows, func(i int) int64 { return int64(2*i) + r.Int64N(2) }), nil)},
		{"random integers", vector.Of(long, generate(rows, func(int) int64 { return r.Int64() }), nil)},
		{"few integers", vector.Of(long, generate(rows, func(int) int64 { return r.Int64N(1000) }), nil)},
		{"prices", vector.Of(double, generate(rows, func(int) float64 { return float64(r.IntN(1e6)) / 100 }), nil)},
		{"few strings", vector.Flatten(vector.NewArena(nil), coded(names, random, nil))},
		{"unique strings", vector.Of(text, generate(rows, func(i int) string { return fmt.Sprint("user", i, "@example.com") }), nil)},
	} {
		b.Run(bench.name, func(b *testing.B) {
			var batches []*vector.Batch
			must(b, inBatches(vector.BatchRows, bench.v)(func(batch *vector.Batch) error {
				batches = append(batches, batch)
				return nil
			}))
			w, err := NewWriter(discard{}, []types.Field{nullable("c", bench.v.Type)}, newAccount(b), Options{Codec: format.Snappy})
			must(b, err)
			for b.Loop() {
				for _, batch := range batches {
					if err := w.Write(batch); err != nil {
						b.Fatal(err)
					}
				}
				must(b, w.flush())
			}
			stats := w.Stats()
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(stats.Rows), "ns/value")
			b.ReportMetric(float64(stats.Bytes)/float64(stats.Rows), "bytes/value")
		})
	}
}
