package agg

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A generator makes a column of one batch after another.
type generator func(rng *rand.Rand) *vector.Vector

func generate[T vector.Element](t types.Type, nullShare float64, value func(*rand.Rand) T) generator {
	return func(rng *rand.Rand) *vector.Vector {
		values, nulls := make([]T, vector.BatchRows), make([]bool, vector.BatchRows)
		for i := range values {
			values[i], nulls[i] = value(rng), rng.Float64() < nullShare
		}
		return vector.Of(t, values, vector.NilIfNone(nulls))
	}
}

func ints(kind types.Kind, n int32, nullShare float64) generator {
	return generate(types.Of(kind), nullShare, func(rng *rand.Rand) int32 { return 19000 + rng.Int32N(n) })
}

func scattered(n uint64) generator {
	return generate(types.Of(types.Long), 0, func(rng *rand.Rand) int64 { return int64(keys.Mix(rng.Uint64N(n))) })
}

func texts(n int, nullShare float64) generator {
	return generate(types.Of(types.String), nullShare, func(rng *rand.Rand) string {
		return fmt.Sprint("name", rng.IntN(n), "@example.org")
	})
}

func coded(entries ...string) generator {
	dict := &vector.Dictionary{Values: vector.Of(types.Of(types.String), entries, nil)}
	return func(rng *rand.Rand) *vector.Vector {
		codes := make([]uint32, vector.BatchRows)
		for i := range codes {
			codes[i] = uint32(rng.IntN(len(entries)))
		}
		return &vector.Vector{Type: dict.Values.Type, Len: len(codes), Dict: dict, Codes: codes}
	}
}

// BenchmarkAggregate counts rows and sums a decimal, and in some cases also takes the greatest of a string.
func BenchmarkAggregate(b *testing.B) {
	amounts := generate(types.DecimalOf(12, 2), 0, func(rng *rand.Rand) int64 { return rng.Int64N(1e6) })
	for _, c := range []struct {
		name           string
		keys           []generator
		text           generator
		output         Output
		batches, times int
		share          int64
	}{
		{"no keys", nil, nil, Partial, 8, 64, plenty},
		{"365 dates", []generator{ints(types.Date, 365, 0)}, nil, Partial, 8, 64, plenty},
		{"40 nullable ints, max of text", []generator{ints(types.Int, 40, 0.1)}, texts(1e7, 0.1), Partial, 8, 64,
			plenty},
		{"two coded texts", []generator{coded("A", "N", "R"), coded("F", "O")}, nil, Partial, 8, 64, plenty},
		{"1000 longs", []generator{scattered(1000)}, nil, Partial, 8, 64, plenty},
		{"1000 texts", []generator{texts(1000, 0)}, nil, Partial, 8, 64, plenty},
		{"long and date", []generator{scattered(100), ints(types.Date, 100, 0)}, nil, Partial, 8, 64, plenty},
		{"unique, partial", []generator{scattered(1 << 62)}, nil, Partial, 256, 4, plenty},
		{"unique, small partition", []generator{scattered(1 << 62)}, nil, Results, 4, 1, plenty},
		{"unique, large partition", []generator{scattered(1 << 62)}, nil, Results, 256, 1, plenty},
		{"unique, spilling", []generator{scattered(1 << 62)}, nil, Results, 256, 1, 1 << 20},
	} {
		b.Run(c.name, func(b *testing.B) {
			q, rng := &query{Spec: Spec{Output: c.output}}, fixedRand()
			for _, key := range c.keys {
				v := key(rng)
				q.key(v.Type, v.Nulls != nil)
			}
			q.call(b, "count")
			q.call(b, "sum", q.column(types.DecimalOf(12, 2), true))
			generators := append(c.keys, amounts)
			if c.text != nil {
				q.call(b, "max", q.column(types.Of(types.String), true))
				generators = append(generators, c.text)
			}
			batches := make([]*vector.Batch, c.batches)
			for i := range batches {
				batches[i] = &vector.Batch{Len: vector.BatchRows}
				for _, next := range generators {
					batches[i].Columns = append(batches[i].Columns, next(rng))
				}
			}
			op := build(b, resources(b, &spilltest.Disk{}, plenty, c.share, vector.BatchRows), q.Spec,
				repeated(q.columns, c.times, batches...))
			for b.Loop() {
				must(b, runAll(b.Context(), op, 1, drop))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*c.batches*c.times*vector.BatchRows), "ns/row")
		})
	}
}
