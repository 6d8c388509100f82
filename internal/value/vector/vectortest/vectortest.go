// Package vectortest makes seeded values, vectors and batches for tests, and turns batches back into values.
package vectortest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Row is a value for each column.
type Row = []types.Value

// Types returns a type of each scalar layout.
func Types() []types.Type {
	return []types.Type{
		types.Of(types.Boolean), types.Of(types.Int), types.Of(types.Long), types.DecimalOf(38, 2),
		types.Of(types.Float), types.Of(types.Double), types.Of(types.Binary),
	}
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// Value returns a value that is not NULL: often an extreme one, and often one close to others.
func Value(rng *rand.Rand, t types.Type) types.Value {
	word := pick(rng,
		int64(rng.Uint64()), int64(rng.Uint64())>>rng.IntN(64), rng.Int64N(5)-2,
		math.MinInt64+rng.Int64N(2), math.MaxInt64-rng.Int64N(2))
	float := pick(rng,
		rng.NormFloat64(), float64(word), math.Float64frombits(uint64(word)),
		math.Inf(1), math.Inf(-1), math.NaN())
	switch t.Layout() {
	case types.BoolLayout:
		return types.Value{Int: word & 1}
	case types.Int32Layout:
		return types.Value{Int: pick(rng, word>>32, int64(int32(word)))}
	case types.Int64Layout:
		return types.Value{Int: word}
	case types.Int128Layout:
		return types.Value{Wide: decimal.Int128{Hi: pick(rng, 0, -1, int64(rng.Uint64())>>2), Lo: uint64(word)}}
	case types.Float32Layout:
		return types.Value{Float: float64(float32(float))}
	case types.Float64Layout:
		return types.Value{Float: float}
	default:
		text := []byte(strings.Repeat("p", pick(rng, 0, 0, 6, 7, 8, 14, 255, 600)))
		for range rng.IntN(10) {
			text = append(text, pick[byte](rng, 0, 0, 8, 'p', 0x80, 0xFF))
		}
		return types.Value{Str: string(text)}
	}
}

// Values returns n values with a random number of distinct ones, and perhaps NULLs if they are allowed.
func Values(rng *rand.Rand, t types.Type, n int, nullable bool) []types.Value {
	pool := make([]types.Value, pick(rng, 1, 3, 40, n+1))
	for i := range pool {
		pool[i] = Value(rng, t)
	}
	values := make([]types.Value, n)
	nullShare := pick(rng, 0, 0.01, 0.3, 0.9)
	for i := range values {
		values[i] = pick(rng, pool...)
		if nullable && rng.Float64() < nullShare {
			values[i] = types.Value{Null: true}
		}
	}
	return values
}

// Vector returns the values, flat or coded at random, with arbitrary values under the NULLs.
func Vector(rng *rand.Rand, t types.Type, values []types.Value) *vector.Vector {
	entries := slices.Clone(values)
	nulls := make([]bool, len(values))
	for i, value := range values {
		nulls[i] = value.Null
		if value.Null {
			entries[i] = Value(rng, t)
		}
	}
	nulls = vector.NilIfNone(nulls)
	if rng.IntN(2) == 0 {
		flat := vector.FromValues(t, entries...)
		flat.Nulls = nulls
		return flat
	}
	var distinct []types.Value
	codes := make([]uint32, len(values))
	known := map[exact]uint32{}
	for i, entry := range entries {
		if _, ok := known[exactOf(entry)]; !ok {
			known[exactOf(entry)] = uint32(len(distinct))
			distinct = append(distinct, entry)
		}
		codes[i] = known[exactOf(entry)]
	}
	dict := &vector.Dictionary{Values: vector.FromValues(t, distinct...)}
	return &vector.Vector{Type: t, Len: len(values), Nulls: nulls, Codes: codes, Dict: dict}
}

// Batch returns the rows as a batch of such vectors.
func Batch(rng *rand.Rand, columns []types.Type, rows []Row) *vector.Batch {
	b := &vector.Batch{Len: len(rows)}
	values := make([]types.Value, len(rows))
	for column, t := range columns {
		for i, row := range rows {
			values[i] = row[column]
		}
		b.Columns = append(b.Columns, Vector(rng, t, values))
	}
	return b
}

// Rows returns n rows whose columns come from Values.
func Rows(rng *rand.Rand, columns []types.Field, n int) []Row {
	rows := make([]Row, n)
	for _, column := range columns {
		for i, value := range Values(rng, column.Type, n, column.Nullable) {
			rows[i] = append(rows[i], value)
		}
	}
	return rows
}

// AppendRows appends a copy of each row of the batch.
func AppendRows(rows []Row, b *vector.Batch) ([]Row, error) {
	vectors, err := b.LoadAll(nil)
	if err != nil {
		return rows, err
	}
	for i := range b.Len {
		row := make(Row, len(vectors))
		for column, v := range vectors {
			row[column] = v.Value(i)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// exact is a value that compares with ==, which tells the zeros apart and finds all NaNs equal.
type exact struct {
	types.Value
	floatBits uint64
}

func exactOf(v types.Value) exact {
	bits := math.Float64bits(v.Float)
	if math.IsNaN(v.Float) {
		bits = math.MaxUint64
	}
	v.Float = 0
	return exact{v, bits}
}

// Same reports whether the rows hold the same values, down to the sign of a zero.
func Same(a, b Row) bool {
	return slices.EqualFunc(a, b, func(x, y types.Value) bool { return exactOf(x) == exactOf(y) })
}

// RequireRows ends the test unless the rows are the same and in the same order.
func RequireRows(tb testing.TB, got, want []Row) {
	tb.Helper()
	if len(got) != len(want) {
		tb.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range got {
		if !Same(got[i], want[i]) {
			tb.Fatalf("row %d of %d is\n%.2000s, want\n%.2000s", i, len(got), fmt.Sprint(got[i]), fmt.Sprint(want[i]))
		}
	}
}
