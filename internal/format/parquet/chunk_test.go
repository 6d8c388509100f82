package parquet

import (
	"bytes"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func TestChunkOutlivesItsScan(t *testing.T) {
	stored := longs(10_000, 3000)
	stored.Encodings, stored.Statistics = []format.Encoding{format.RLEDictionary},
		parquettest.Between(int64(0), int64(9999))
	spec, budget := parquettest.Of(stored), newBudget(t)
	var chunk *Chunk
	if err := scanColumn(t, firstColumn(t, mustOpen(t, spec)), budget, Options{BatchRows: 100}, func(r *Rows) error {
		chunk = r.Chunk
		return nil
	}); err != nil {
		t.Fatal(err)
	}

	var got []types.Value
	err := chunk.Decode(budget.NewAccount("the writer"), 7001, func(v *vector.Vector) error { got = appendValues(got, v); return nil })
	if err != nil || !slices.Equal(got, valuesOf(stored.Values[:7001])) || budget.Used() != 0 {
		t.Errorf("Decode gave %d rows and left %d bytes charged: %v", len(got), budget.Used(), err)
	}

	_, meta, ok := chunk.Stored()
	if !ok || !chunk.NullCountKnown() || !bytes.Equal(meta.Statistics.MaxValue, stored.Statistics.MaxValue) {
		t.Errorf("Stored gave %+v, %v", meta, ok)
	}
}
