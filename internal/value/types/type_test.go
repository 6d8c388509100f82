package types

import (
	"cmp"
	"math"
	"testing"

	"github.com/dovetail/dovetail/internal/value/decimal"
)

func TestNamesAndLayouts(t *testing.T) {
	cases := []struct {
		typ    Type
		name   string
		layout Layout
	}{
		{Of(Null), "void", BoolLayout},
		{Of(Boolean), "boolean", BoolLayout},
		{Of(Byte), "tinyint", Int32Layout},
		{Of(Short), "smallint", Int32Layout},
		{Of(Int), "int", Int32Layout},
		{Of(Long), "bigint", Int64Layout},
		{DecimalOf(18, 2), "decimal(18,2)", Int64Layout},
		{DecimalOf(19, 2), "decimal(19,2)", Int128Layout},
		{DecimalOf(19, 0), "decimal(19,0)", Int128Layout},
		{Of(Float), "float", Float32Layout},
		{Of(Double), "double", Float64Layout},
		{Of(String), "string", BytesLayout},
		{Of(Binary), "binary", BytesLayout},
		{Of(Date), "date", Int32Layout},
		{Of(Timestamp), "timestamp", Int64Layout},
		{Of(TimestampNTZ), "timestamp_ntz", Int64Layout},
		{IntervalOf(Year, Month), "interval year to month", Int32Layout},
		{IntervalOf(Month, Month), "interval month", Int32Layout},
		{IntervalOf(Day, Second), "interval day to second", Int64Layout},
		{ArrayOf(Of(Int), true), "array<int>", BytesLayout},
		{MapOf(Of(String), ArrayOf(Of(Date), true), true), "map<string,array<date>>", BytesLayout},
		{StructOf(Field{Name: "a", Type: Of(Int)}, Field{Name: "b", Type: Of(Long)}), "struct<a:int,b:bigint>", BytesLayout},
	}
	for i, tc := range cases {
		if tc.typ.String() != tc.name || tc.typ.Layout() != tc.layout || tc.typ.IsNested() != (tc.typ.Fields != nil) {
			t.Errorf("%s has layout %d; want %s and %d", tc.typ, tc.typ.Layout(), tc.name, tc.layout)
		}
		for j, other := range cases {
			if tc.typ.Equal(other.typ) != (i == j) {
				t.Errorf("%s.Equal(%s) is wrong", tc.typ, other.typ)
			}
		}
	}
}

func TestEqualIgnoresNullabilityAndCase(t *testing.T) {
	if !StructOf(Field{"a", ArrayOf(Of(Int), true), true}).Equal(StructOf(Field{"A", ArrayOf(Of(Int), false), false})) {
		t.Error("the structs differ")
	}
}

func TestCompare(t *testing.T) {
	for _, tc := range []struct {
		typ       Type
		ascending []Value
	}{
		{Of(Boolean), []Value{BoolValue(false), BoolValue(true)}},
		{Of(Long), []Value{{Int: math.MinInt64}, {}, {Int: math.MaxInt64}}},
		{Of(Double), []Value{{Float: math.Inf(-1)}, {Float: -1}, {}, {Float: math.Inf(1)}, {Float: math.NaN()}}},
		{Of(String), []Value{{}, {Str: "\x00"}, {Str: "Z"}, {Str: "a"}, {Str: "é"}}},
		{
			DecimalOf(38, 0), []Value{
				{Wide: decimal.FromInt64(-1)}, {}, {Wide: decimal.Int128{Lo: 1 << 63}}, {Wide: decimal.Int128{Hi: 1}},
			},
		},
	} {
		for i, a := range tc.ascending {
			for j, b := range tc.ascending {
				if got := Compare(tc.typ, a, b); got != cmp.Compare(i, j) {
					t.Errorf("Compare(%s, %v, %v) = %d", tc.typ, a, b, got)
				}
			}
		}
	}
	if CompareFloats(0, math.Copysign(0, -1)) != 0 {
		t.Error("the zeros differ")
	}
}
