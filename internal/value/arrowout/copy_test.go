package arrowout

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func copyAll(v *vector.Vector) (columns []arrow.Array, err error) {
	schema := Schema([]types.Field{{Name: "c", Type: v.Type, Nullable: true}})
	err = Copy(schema, &vector.Batch{Len: v.Len, Columns: []vector.Column{v}}, func(b arrow.RecordBatch) error {
		columns = append(columns, b.Column(0))
		return nil
	})
	return columns, err
}

func coded(v *vector.Vector, codes []uint32, nulls []bool) *vector.Vector {
	return &vector.Vector{Type: v.Type, Len: len(codes), Codes: codes, Dict: &vector.Dictionary{Values: v}, Nulls: nulls}
}

func TestCopy(t *testing.T) {
	of, second := types.Of, []bool{false, true, false}
	texts := vector.Of(of(types.String), []string{"a", "b", ""}, nil)
	null, a, b := types.Value{Null: true}, texts.Value(0), texts.Value(1)
	list, table := types.ArrayOf(of(types.Int), true), types.MapOf(texts.Type, of(types.Int), true)
	lists := vector.FromValues(list, nested.Of(list, null, types.Value{Int: 3}), null, nested.Of(list))
	pair := types.StructOf(types.Field{Name: "l", Type: lists.Type, Nullable: true}, types.Field{Name: "s", Type: texts.Type})
	for _, c := range []struct {
		v    *vector.Vector
		want string
	}{
		{vector.Of(of(types.Null), []bool{false}, []bool{true}), `[null]`},
		{vector.Of(of(types.Boolean), []bool{true, true, false}, second), `[true,null,false]`},
		{vector.Of(of(types.Byte), []int32{-128, 127}, nil), `[-128,127]`},
		{vector.Of(of(types.Short), []int32{-32768, 5}, nil), `[-32768,5]`},
		{vector.Of(of(types.Long), []int64{-1 << 40}, nil), `[-1099511627776]`},
		{vector.Of(of(types.Float), []float32{1.5}, nil), `[1.5]`},
		{vector.Of(of(types.Double), []float64{-2.25}, nil), `[-2.25]`},
		{vector.Of(types.DecimalOf(5, 2), []int64{-125}, nil), `["-1.25"]`},
		{vector.Of(types.DecimalOf(38, 0), []decimal.Int128{{Hi: 1}}, nil), `["18446744073709551616"]`},
		{
			vector.Of(of(types.CalendarInterval),
				[]decimal.Int128{datetime.CalendarInterval{Months: -1, Days: -2, Micros: 3}.Pack()}, nil),
			`[{"months":-1,"days":-2,"nanoseconds":3000}]`,
		},
		{vector.Of(of(types.Binary), []string{"\xff"}, nil), `["/w=="]`},
		{vector.Of(of(types.Date), []int32{1}, nil), `["1970-01-02"]`},
		{vector.Of(of(types.Timestamp), []int64{1e6}, nil), `["1970-01-01T00:00:01Z"]`},
		{vector.Of(types.IntervalOf(types.Year, types.Month), []int32{14}, nil), `[{"months":14}]`},
		{vector.Of(types.IntervalOf(types.Day, types.Second), []int64{7}, nil), `["7us"]`},
		{coded(texts, []uint32{1, 0, 2}, second), `["b",null,""]`},
		{lists, `[[null,3],null,[]]`},
		{coded(lists, []uint32{0, 0, 0}, second), `[[null,3],null,[null,3]]`},
		{vector.FromValues(pair, nested.Of(pair, lists.Value(0), a), null, nested.Of(pair, lists.Value(2), types.Value{})), `[{"l":[null,3],"s":"a"},null,{"l":[],"s":""}]`},
		{vector.FromValues(table, nested.Of(table, a, types.Value{Int: 1}, b, null)),
			`[[{"key":"a","value":1},{"key":"b","value":null}]]`},
	} {
		got, err := copyAll(c.v)
		if err != nil {
			t.Fatal(err)
		}
		want, _, err := array.FromJSON(memory.DefaultAllocator, got[0].DataType(), strings.NewReader(c.want))
		if err != nil || !array.Equal(got[0], want) {
			t.Errorf("%s: got %v, want %s (%v)", c.v.Type, got[0], c.want, err)
		}
	}
}

func TestLongValues(t *testing.T) {
	long := vector.Of(types.Of(types.String), []string{strings.Repeat("x", targetBytes/2)}, nil)
	got, err := copyAll(coded(long, make([]uint32, 5), nil))
	if err != nil || len(got) != 3 || got[0].Len() != 2 || got[2].Len() != 1 {
		t.Errorf("got %d batches, %v", len(got), err)
	}
}
