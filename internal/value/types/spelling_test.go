package types

import "testing"

// sample returns a type of the kind.
func sample(kind Kind) Type {
	switch kind {
	case Decimal:
		return DecimalOf(12, 2)
	case YearMonthInterval:
		return IntervalOf(Year, Month)
	case DayTimeInterval:
		return IntervalOf(Hour, Second)
	case Array:
		return ArrayOf(Of(Int), true)
	case Map:
		return MapOf(Of(Int), Of(Int), true)
	default:
		return Of(kind)
	}
}

func TestEveryKindHasItsRow(t *testing.T) {
	seen := map[string]bool{"": true}
	for kind := range Kind(numKinds) {
		typ := sample(kind)
		if seen[typ.String()] {
			t.Errorf("kind %d has no name of its own", kind)
		}
		seen[typ.String()] = true
		back, ok := FromJSONName(typ.JSONName())
		if ok == typ.IsNested() || ok && !back.Equal(typ) {
			t.Errorf("%s is read back from %q as %s, %t", typ, typ.JSONName(), back, ok)
		}
	}
	for _, name := range []string{"", "int", "decimal(39,0)", "decimal(2,3)", "interval month to day"} {
		if _, ok := FromJSONName(name); ok {
			t.Errorf("%q is taken for a type", name)
		}
	}
}

func TestDDLQuotesWhatNeedsIt(t *testing.T) {
	inner := StructOf(Field{Name: "1a", Type: Of(Int)}, Field{Name: "b`é", Type: Of(Long), Nullable: true})
	got := ColumnsDDL([]Field{{Name: "_a1", Type: ArrayOf(inner, true)}, {Type: Of(Date), Nullable: true}})
	if want := "_a1 ARRAY<STRUCT<`1a`: INT NOT NULL, `b``é`: BIGINT>> NOT NULL,`` DATE"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
