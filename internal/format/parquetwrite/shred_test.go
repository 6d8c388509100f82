package parquetwrite

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func randomType(r *rand.Rand, scalars []types.Field, depth int) types.Type {
	if depth == 0 {
		return scalars[r.IntN(len(scalars))].Type
	}
	switch r.IntN(3) {
	case 0:
		return types.ArrayOf(randomType(r, scalars, depth-1), true)
	case 1:
		return types.MapOf(randomType(r, scalars, r.IntN(depth)/2), randomType(r, scalars, depth-1), true)
	}
	return types.StructOf(generate(1+r.IntN(3), func(i int) types.Field {
		return nullable(fmt.Sprint("f", i), randomType(r, scalars, r.IntN(depth)))
	})...)
}

// randomValue returns a value that is NULL only if its type is. Numbers are below limit.
func randomValue(r *rand.Rand, t types.Type, limit int64) types.Value {
	if !t.IsNested() {
		value := valueOf(t, r.Int64N(limit)-limit/2)
		if t.Kind == types.Binary {
			value.Str += "\x00\x01"[r.IntN(3):]
		}
		return value
	}
	var parts, keys []types.Value
	count := []int{0, 1, 1, 2, 3, 8}[r.IntN(6)]
	if t.Kind == types.Struct {
		count = 1
	}
	for range count {
		entry := generate(len(t.Fields), func(i int) types.Value {
			if isKey := t.Kind == types.Map && i == 0; !isKey && r.IntN(6) == 0 {
				return types.Value{Null: true}
			}
			return randomValue(r, t.Fields[i].Type, limit)
		})
		if t.Kind != types.Map || !entry[0].Null && !slices.Contains(keys, entry[0]) {
			parts, keys = append(parts, entry...), append(keys, entry[0])
		}
	}
	return nested.Of(t, parts...)
}

// nestedColumn has few distinct numbers and then many, so that dictionaries are given up within a chunk.
func nestedColumn(r *rand.Rand, t types.Type, rows int) *vector.Vector {
	return vector.FromValues(t, generate(rows, func(row int) types.Value {
		if r.IntN(8) == 0 || row%1000 > 900 {
			return types.Value{Null: true}
		}
		return randomValue(r, t, []int64{10, 1 << 20}[vector.Bit(row > rows/3)])
	})...)
}

func TestNestedRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(21, 22))
	for range 40 {
		rows := []int{1, 9, 300, 3000}[r.IntN(4)]
		columns := generate(1+r.IntN(3), func(int) *vector.Vector {
			return nestedColumn(r, randomType(r, scalarFields(), 1+r.IntN(4)), rows)
		})
		if r.IntN(3) == 0 {
			codes := generate(rows, func(int) uint32 { return r.Uint32N(uint32(rows)) })
			columns[0] = coded(&vector.Dictionary{Values: columns[0]}, codes,
				generate(rows, func(i int) bool { return columns[0].IsNull(int(codes[i])) }))
		}
		columns = slices.Insert(columns, r.IntN(2), randomColumn(r, types.Of(types.Long), rows))
		fields := generate(len(columns), func(i int) types.Field {
			return types.Field{Name: fmt.Sprint("c", i), Type: columns[i].Type, Nullable: vector.NilIfNone(columns[i].Nulls) != nil}
		})
		options := Options{Codec: format.Snappy, BufferBytes: []int64{0, minBufferBytes}[r.IntN(2)]}
		file := writeWith(t, fields, options, inBatches([]int{7, vector.BatchRows}[r.IntN(2)], columns...))
		file.expect(t, columns...)
		for i := range fields {
			fields[i].Nullable = true
		}
		writeWith(t, fields, options, func(emit vector.Emit) error { return file.scan(t, emit) }).expect(t, columns...)
	}
}

func arraysDeep(depth int) types.Type {
	t := types.Of(types.Int)
	for range depth {
		t = types.ArrayOf(t, true)
	}
	return t
}

func TestDeepestSchemaIsReadBack(t *testing.T) {
	const depth = parquet.MaxSchemaDepth/2 - 1
	value := types.Value{Int: 7}
	for i := 1; i <= depth; i++ {
		value = nested.Of(arraysDeep(i), types.Value{Null: true}, value)
	}
	v := vector.FromValues(arraysDeep(depth), value)
	writeColumn(t, v).expect(t, v)
}

func TestRowOfManyPages(t *testing.T) {
	longs := types.ArrayOf(types.Of(types.Long), true)
	row := func(n int) types.Value {
		return nested.Of(longs, generate(n, func(i int) types.Value { return types.Value{Int: int64(i / 4)} })...)
	}
	v := vector.FromValues(longs, row(2), row(500_000), row(0), row(3))
	file := writeWith(t, []types.Field{nullable("c", longs)}, Options{BufferBytes: minBufferBytes}, inBatches(4, v))
	if file.expect(t, v); file.peak > 2*minBufferBytes {
		t.Errorf("held %d bytes", file.peak)
	}
}

func TestNestedSchemaIsTheStandardOne(t *testing.T) {
	point := types.StructOf(types.Field{Name: "x", Type: types.Of(types.Int)})
	v := vector.FromValues(types.MapOf(types.Of(types.String), types.ArrayOf(point, false), false),
		types.Value{Null: true})
	meta := writeColumn(t, v).meta
	var got []string
	for _, e := range meta.Schema[1:] {
		got = append(got, fmt.Sprint(e.RepetitionType.V, " ", e.Name, " ", e.LogicalType.Value))
	}
	for _, chunk := range meta.RowGroups[0].Columns {
		got = append(got, strings.Join(chunk.MetaData.Path, "."))
	}
	got = append(got, meta.KeyValues[1].Value)
	want := []string{
		"OPTIONAL c MAP", "REPEATED key_value <nil>", "REQUIRED key STRING", "OPTIONAL value LIST", "REPEATED list <nil>",
		"OPTIONAL element <nil>", "OPTIONAL x <nil>", "c.key_value.key", "c.key_value.value.list.element.x",
		`{"type":"struct","fields":[{"name":"c","type":{"keyType":"string","type":"map","valueContainsNull":true,"valueType":` +
			`{"containsNull":true,"elementType":{"type":"struct","fields":[{"name":"x","type":"integer","nullable":true,"metadata":{}}]},` +
			`"type":"array"}},"nullable":true,"metadata":{}}]}`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestNullKeyIsRefused(t *testing.T) {
	counts := types.MapOf(types.Of(types.Int), types.Of(types.Int), true)
	out, err := storage.Local{}.Create(filepath.Join(t.TempDir(), "out.parquet"))
	must(t, err)
	w, err := NewWriter(out, []types.Field{nullable("c", counts)}, newAccount(t), Options{})
	must(t, err)
	err = inBatches(1, vector.FromValues(counts, nested.Of(counts, types.Value{Null: true}, types.Value{})))(w.Write)
	if err == nil || !strings.Contains(err.Error(), "NULL key") {
		t.Errorf("got %v", err)
	}
	must(t, out.Close())
}
