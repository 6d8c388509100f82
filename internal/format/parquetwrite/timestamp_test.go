package parquetwrite

import (
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func TestTimestampTypes(t *testing.T) {
	zoned := types.Of(types.Timestamp)
	local := types.Of(types.TimestampNTZ)
	fields := []types.Field{nullable("distinct", zoned), nullable("repeated", zoned), nullable("local", local)}
	// The values lie on both sides of the epoch, and each is 7 microseconds past a millisecond.
	columns := func(excess int64) []*vector.Vector {
		const rows = 20_000
		at := func(i int) int64 { return int64(i-rows/2) * 987_654_321_000 }
		nulls := generate(rows, func(i int) bool { return i%7 == 0 })
		return []*vector.Vector{
			vector.Of(zoned, generate(rows, func(i int) int64 { return at(i) + excess }), nil),
			vector.Of(zoned, generate(rows, func(i int) int64 { return at(i%5) + excess }), nulls),
			vector.Of(local, generate(rows, func(i int) int64 { return at(i) + 7 }), nil),
		}
	}
	source := writeWith(t, fields, Options{}, inBatches(vector.BatchRows, columns(7)...))
	for _, test := range []struct {
		timestamps TimestampType
		physical   format.Type
		excess     int64
		copied     int64
	}{
		{"", format.Int64, 7, 3},
		{TimestampMillis, format.Int64, 0, 1},
		{TimestampInt96, format.Int96, 7, 1},
	} {
		file := writeWith(t, fields, Options{Timestamps: test.timestamps}, func(emit vector.Emit) error {
			return source.scan(t, emit)
		})
		file.expect(t, columns(test.excess)...)
		if got := file.firstChunk().Type; got != test.physical || file.stats.ChunksCopied != test.copied {
			t.Errorf("%q: stored as %v with %d chunks copied", test.timestamps, got, file.stats.ChunksCopied)
		}
	}
}
