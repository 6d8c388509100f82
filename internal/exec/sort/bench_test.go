package sort

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// batches is an input that costs nothing to run.
type batches []*vector.Batch

func (all batches) Run(_ context.Context, _ int, emit vector.Emit) error {
	for _, b := range all {
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}

// benchInput returns n rows of a key and some BIGINT columns.
func benchInput[T vector.Element](n int, kind types.Kind, payloads int, key func(*rand.Rand) T) exec.Input {
	rng, long := rand.New(rand.NewPCG(1, 2)), types.Of(types.Long)
	columns := []expr.Column{{Type: types.Of(kind), Nullable: true}}
	for i := range payloads {
		columns = append(columns, expr.Column{ID: expr.ColumnID(i + 1), Type: long})
	}
	var all batches
	for payload := make([]int64, vector.BatchRows); n > 0; n -= vector.BatchRows {
		keys := make([]T, min(n, vector.BatchRows))
		for i := range keys {
			keys[i] = key(rng)
		}
		b := &vector.Batch{Len: len(keys), Columns: []vector.Column{vector.Of(columns[0].Type, keys, nil)}}
		for range payloads {
			b.Columns = append(b.Columns, vector.Of(long, payload[:b.Len], nil))
		}
		all = append(all, b)
	}
	return exec.Input{Source: all, Columns: columns}
}

func randomKey(rng *rand.Rand) int64 { return int64(rng.Uint64() >> 2) }

func byFirst(input exec.Input) []expr.SortKey {
	return []expr.SortKey{{Expr: expr.Ref(input.Columns[0])}}
}

// measure includes copying the rows in and loading every column of the result.
func measure(b *testing.B, op exec.Operator, n int) {
	var vectors []*vector.Vector
	for b.Loop() {
		must(b, op.Run(b.Context(), 0, func(batch *vector.Batch) (err error) {
			vectors, err = batch.LoadAll(vectors)
			return err
		}))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/row")
}

func benchSort[T vector.Element](
	b *testing.B, name string, n int, share int64, kind types.Kind, payloads int, key func(*rand.Rand) T,
) {
	b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
		input := benchInput(n, kind, payloads, key)
		op, err := New(resources(b, spill.Folder(b.TempDir()), plenty, share, vector.BatchRows), input, byFirst(input))
		must(b, err)
		measure(b, op, n)
	})
}

func BenchmarkSort(b *testing.B) {
	for _, n := range []int{100, 12_000, 50_000, 300_000, 3_000_000} {
		benchSort(b, "random", n, plenty, types.Long, 1, randomKey)
	}
	few := func(rng *rand.Rand) int32 { return rng.Int32N(100) }
	benchSort(b, "few", 3_000_000, plenty, types.Int, 4, few)
	benchSort(b, "few texts", 1_000_000, plenty, types.String, 4, func(rng *rand.Rand) string {
		return fmt.Sprint("category ", few(rng))
	})
	benchSort(b, "doubles", 300_000, plenty, types.Double, 1, (*rand.Rand).NormFloat64)
	benchSort(b, "texts", 300_000, plenty, types.String, 1, func(rng *rand.Rand) string {
		return fmt.Sprint("customer-", rng.Uint64())
	})
	benchSort(b, "spilled random", 2_000_000, 4<<20, types.Long, 1, randomKey)
	benchSort(b, "spilled few", 2_000_000, 4<<20, types.Int, 4, few)
}

func BenchmarkTop(b *testing.B) {
	const n = 2_000_000
	input := benchInput(n, types.Long, 3, randomKey)
	op, err := NewTop(resources(b, nil, plenty, plenty, vector.BatchRows), input, byFirst(input), 100)
	must(b, err)
	measure(b, op, n)
}
