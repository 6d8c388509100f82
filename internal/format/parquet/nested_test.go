package parquet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func checkWellFormed(tb testing.TB, v *vector.Vector) {
	tb.Helper()
	for row, value := range vector.Values[string](v) {
		if !v.IsNull(row) {
			if _, rest := nested.CutPart(&v.Type, string(rune(nested.Present))+value); rest != "" {
				tb.Fatalf("%q is more than a %s", value, v.Type)
			}
		}
	}
}

// checkNestedBatches loads batches at random, and compares them with the rows that are wanted.
func checkNestedBatches(
	t *testing.T, r *rand.Rand, c *Column, budget *memory.Budget, options Options, want []types.Value,
) {
	t.Helper()
	options.BatchRows = []int{1, 7, 100, 0}[r.IntN(4)]
	oneIn, rows := []int{1, 1, 2, 20}[r.IntN(4)], 0
	err := scanBatches(t, c, budget, options, func(start int, b *vector.Batch) error {
		if rows += b.Len; r.IntN(oneIn) > 0 {
			return nil
		}
		v, err := b.Columns[0].Load()
		if err == nil && !slices.Equal(appendValues(nil, v), want[start:rows]) {
			t.Fatalf("%s read as %s with %+v: rows %d to %d differ", c.field.Type, c.target, options, start, rows)
		}
		return err
	})
	if err != nil || rows != len(want) {
		t.Fatalf("%s read as %s with %+v: %d of %d rows, %v", c.field.Type, c.target, options, rows, len(want), err)
	}
}

func TestEveryNestedLayout(t *testing.T) {
	r, budget := rand.New(rand.NewPCG(7, 8)), newBudget(t)
	for range 120 {
		column := randomLayout(r, "c", 1+r.IntN(4), true)
		spec, want := column.file(r, 1+r.IntN(200))
		c := firstColumn(t, mustOpen(t, spec))
		if c.target.String() != column.t.String() {
			t.Fatalf("the type is %s, want %s", c.target, column.t)
		}
		for _, options := range everyWay() {
			checkNestedBatches(t, r, c, budget, options, want)
		}
	}
}

// reshaped returns the type with fields dropped, added, moved and in upper case, and its numbers widened.
func reshaped(r *rand.Rand, t types.Type) types.Type {
	switch t.Kind {
	case types.Int:
		return types.Of(types.Long)
	case types.Float:
		return types.Of(types.Double)
	case types.Struct:
		var fields []types.Field
		for _, i := range r.Perm(len(t.Fields) + 1)[:r.IntN(len(t.Fields)+2)] {
			field := types.Field{Name: "absent", Type: types.ArrayOf(types.Of(types.Int), true)}
			if i < len(t.Fields) {
				field = types.Field{Name: strings.ToUpper(t.Fields[i].Name), Type: reshaped(r, t.Fields[i].Type)}
			}
			fields = append(fields, field)
		}
		return types.StructOf(fields...)
	default:
		t.Fields = slices.Clone(t.Fields)
		for i := range t.Fields {
			t.Fields[i].Type = reshaped(r, t.Fields[i].Type)
		}
		return t
	}
}

func reshape(v types.Value, from, to types.Type) types.Value {
	if v.Null || !to.IsNested() {
		return v
	}
	var parts []types.Value
	if to.Kind != types.Struct {
		for i, part := range nested.All(from, v.Str) {
			parts = append(parts, reshape(part, from.Fields[i].Type, to.Fields[i].Type))
		}
		return nested.Of(to, parts...)
	}
	for _, field := range to.Fields {
		value := types.Value{Null: true}
		for i, part := range nested.All(from, v.Str) {
			if strings.EqualFold(from.Fields[i].Name, field.Name) {
				value = reshape(part, from.Fields[i].Type, field.Type)
			}
		}
		parts = append(parts, value)
	}
	return nested.Of(to, parts...)
}

func TestNestedColumnsAreReadAsTheTablesType(t *testing.T) {
	r, budget := rand.New(rand.NewPCG(9, 10)), newBudget(t)
	for range 300 {
		column := randomLayout(r, "c", 1+r.IntN(4), true)
		spec, want := column.file(r, 1+r.IntN(60))
		target := reshaped(r, column.t)
		c, err := mustOpen(t, spec).Column(types.Field{Name: "C", Type: target})
		if err != nil {
			t.Fatal(err)
		}
		for i := range want {
			want[i] = reshape(want[i], column.t, target)
		}
		checkNestedBatches(t, r, c, budget, everyWay()[r.IntN(3)], want)
	}
}

func scalar(name string, physical format.Type, annotation format.LogicalTypeValue) parquettest.Node {
	return parquettest.Node{Element: parquettest.Leaf(name, physical, annotation)}
}

func TestLeavesAreConvertedAsFlatColumnsAre(t *testing.T) {
	const julianDay, gregorianDay = -719164, -719162 // 0001-01-01
	millis := &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}
	column := parquettest.Group("c", nil, scalar("day", format.Int32, &format.DateType{}), scalar("at", format.Int64, millis),
		scalar("price", format.ByteArray, digits(5, 2)), scalar("months", format.Int32, nil), scalar("none", format.Boolean, nil))
	spec := parquettest.Of(parquettest.Shred(column.As(format.Repeated), []any{[]any{int32(julianDay), int64(3), "\xff", int32(14), nil}})...)
	f := mustOpen(t, withProperties(spec, sparkVersionKey, "2.4.8", sparkSchemaKey, `{"type":"struct",
		"fields":[{"name":"c","type":{"type":"array","elementType":
		{"type":"struct","fields":[{"name":"months","type":"interval month"},{"name":"none","type":"void"}]}}}]}`))
	c := firstColumn(t, f)
	if got, want := c.target.String(), "array<struct<day:date,at:timestamp,price:decimal(5,2),months:interval month,none:void>>"; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	element := nested.Of(c.target.Fields[0].Type,
		types.Value{Int: gregorianDay}, types.Value{Int: 3000}, types.Value{Int: -1}, types.Value{Int: 14},
		types.Value{Null: true})
	if got, err := readColumn(t, c, newBudget(t), Options{}); err != nil || got[0] != nested.Of(c.target, element) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestNestedRefusals(t *testing.T) {
	integer := types.Of(types.Int)
	field := func(name string, t types.Type) types.Type { return types.StructOf(types.Field{Name: name, Type: t}) }
	entry := parquettest.Group("key_value", nil, scalar("key", format.Int32, nil), scalar("value", format.Int32, nil)).As(format.Repeated)
	column := parquettest.Group("c", nil,
		scalar("long", format.Int64, nil), scalar("twin", format.Int32, nil), scalar("TWIN", format.Int32, nil),
		scalar("time", format.Int32, &format.TimeType{Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}),
		parquettest.Group("map", &format.MapType{}, entry))
	f := mustOpen(t, parquettest.Of(parquettest.Shred(column,
		[]any{nil, nil, nil, nil, []any{[]any{[]any{nil, int32(1)}}}})...))
	for cause, as := range map[string]types.Type{
		"`c.long` is BIGINT in this file and INT in the table": field("long", integer),
		"`c.map` is MAP<INT,INT> in this file and ARRAY<INT>":  field("map", types.ArrayOf(integer, true)),
		"and INT in the table":                                 integer,
		"several columns named `twin`":                         field("twin", integer),
		"INT32 (TIME":                                          field("time", integer),
		"`c.map.key` of row group 0: a map has a NULL key":     field("map", types.MapOf(integer, integer, true)),
	} {
		c, err := f.Column(types.Field{Name: "c", Type: as})
		if err == nil {
			_, err = readColumn(t, c, newBudget(t), Options{})
		}
		checkFailure(t, err, cause)
	}
}

func TestLeavesMustAgree(t *testing.T) {
	column := parquettest.Group("c", nil, scalar("a", format.Int32, nil), scalar("b", format.Int32, nil)).As(format.Repeated)
	one := []any{int32(1), int32(2)}
	first := parquettest.Shred(column, []any{one, one}, []any{}, []any{one})[0]
	for cause, others := range map[string][][]any{
		"do not fit": {
			{[]any{one}, []any{}, []any{one, one}}, {[]any{one, one}, []any{one}, []any{one}},
			{[]any{one, one}, []any{}, []any{one, one}},
		},
		"make 2 rows, not 3": {{[]any{one, one}, []any{one}}},
	} {
		for _, rows := range others {
			spec := parquettest.Of(first, parquettest.Shred(column, rows...)[1])
			checkFailure(t, readEverything(t, spec.Bytes(), newBudget(t), Options{}), cause)
		}
	}
}

func TestOnlyWantedLeavesAndPagesAreRead(t *testing.T) {
	const rows = 20_000
	column := parquettest.Group("c", nil, scalar("small", format.Int32, nil), scalar("large", format.ByteArray, nil))
	chunks := parquettest.Shred(column, sequence(rows, func(i int) any { return []any{int32(i), fmt.Sprintf("%0200d", i)} })...)
	chunks[0].PageRows, chunks[1].PageRows = 1000, 1000
	f := mustOpen(t, parquettest.Of(chunks...))
	store, whole := f.store.(*oneFile), f.Fields()[0].Type
	for name, c := range map[string]struct {
		as   types.Type
		from int
	}{"one leaf": {types.StructOf(whole.Fields[0]), 0}, "no leaf": {types.StructOf(), 0}, "the last page": {whole, rows - 1000}} {
		column, err := f.Column(types.Field{Name: "c", Type: c.as})
		if store.read = 0; err == nil {
			err = scanBatches(t, column, newBudget(t), Options{BatchRows: 1000}, func(start int, b *vector.Batch) (err error) {
				if start >= c.from {
					_, err = b.Columns[0].Load()
				}
				return err
			})
		}
		if err != nil || store.read > len(store.data)/10 {
			t.Errorf("%s: read %d of %d bytes, %v", name, store.read, len(store.data), err)
		}
	}
}

// Each column is larger than the budget once it is assembled, and has all its bytes in a few rows.
func TestNestedBatchesAreBoundedInBytes(t *testing.T) {
	const rows, largeRows, rowBytes = 3000, 100, 200_000
	texts, numbers := scalar("c", format.ByteArray, nil).As(format.Repeated), scalar("c", format.Int64, nil).As(format.Repeated)
	long := strings.Repeat("x", rowBytes)
	for name, c := range map[string]struct {
		column   parquettest.Node
		encoding format.Encoding
		large    []any
	}{
		"one huge page":   {texts, format.Plain, []any{long}},
		"a long entry":    {texts, format.RLEDictionary, []any{long}},
		"shared prefixes": {texts, format.DeltaByteArray, []any{long}},
		"in a struct":     {parquettest.Group("c", nil, texts.As(format.Optional)), format.RLEDictionary, []any{long}},
		"many elements":   {numbers, format.DeltaBinaryPacked, slices.Repeat([]any{int64(1)}, rowBytes/10)},
	} {
		chunks := parquettest.Shred(c.column, sequence(rows, func(i int) any {
			switch {
			case i >= rows-largeRows:
				return c.large
			case c.column.Element.Type.V == format.Int64:
				return []any{int64(i)}
			}
			return []any{fmt.Sprint(i)}
		})...)
		chunks[0].Encodings = []format.Encoding{c.encoding}
		spec := parquettest.Of(chunks...)
		spec.Codec = format.Snappy
		var total int64
		err := scanBatches(t, firstColumn(t, mustOpen(t, spec)), newBudget(t), Options{HoldBytes: minHoldBytes},
			func(_ int, b *vector.Batch) error {
				v, err := b.Columns[0].Load()
				if err != nil {
					return err
				}
				if total += v.TextBytes(); v.TextBytes() > vector.BatchBytes*3/2 {
					t.Errorf("%s: a batch has %d bytes", name, v.TextBytes())
				}
				return nil
			})
		if err != nil || total < largeRows*rowBytes*9/10 {
			t.Errorf("%s: read %d bytes, %v", name, total, err)
		}
	}
}

func TestEveryChargeOfANestedScanMayFail(t *testing.T) {
	r, budget := rand.New(rand.NewPCG(11, 12)), newBudget(t)
	spec, want := randomStruct(r, "c", 2, 3).file(r, 12)
	c := firstColumn(t, mustOpen(t, spec))
	var charges, refused int
	budget.SetGate(func() error {
		if charges++; charges == refused {
			return sqlerr.MemoryBudgetExceeded.New("refused")
		}
		return nil
	})
	for _, options := range everyWay() {
		for refused = 1; ; refused++ {
			charges = 0
			got, err := readColumn(t, c, budget, options)
			if charges < refused && slices.Equal(got, want) {
				break
			}
			if charges < refused || !memory.IsExceeded(err) {
				t.Fatalf("with charge %d of %d refused: %v", refused, charges, err)
			}
		}
	}
}
