package parquet

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/format/parquet/parquettest"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

func leaf(physical format.Type, annotation format.LogicalTypeValue) format.SchemaElement {
	return parquettest.Leaf("c", physical, annotation)
}

func converted(physical format.Type, annotation deprecated.ConvertedType) format.SchemaElement {
	e := leaf(physical, nil)
	e.ConvertedType = thrift.New(annotation)
	return e
}

func digits(precision, scale int32) *format.DecimalType {
	return &format.DecimalType{Precision: precision, Scale: scale}
}

func timestamp(utc bool, unit format.TimeUnitValue) format.SchemaElement {
	return leaf(format.Int64, &format.TimestampType{IsAdjustedToUTC: utc, Unit: format.TimeUnit{Value: unit}})
}

func int96(julianDay uint32, nanos uint64) string {
	return string(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, nanos), julianDay))
}

func withProperties(spec parquettest.File, pairs ...string) parquettest.File {
	spec.Edit = func(m *format.FileMetaData) {
		for pair := range slices.Chunk(pairs, 2) {
			m.KeyValueMetadata = append(m.KeyValueMetadata, format.KeyValue{Key: pair[0], Value: pair[1]})
		}
	}
	return spec
}

func TestValuesAreConverted(t *testing.T) {
	wide := func(n int64) types.Value { return types.Value{Wide: decimal.FromInt64(n)} }
	integer := func(n int64) types.Value { return types.Value{Int: n} }
	of, dec := types.Of, types.DecimalOf
	// Spark wrote these for 1000-01-01 in the old calendar, the timestamp in Los Angeles.
	const oldDay, newDay, oldMicros, newMicros = -354_280, -354_285, -30_609_791_578_000_000, -30_610_224_000_000_000
	legacy := []string{sparkVersionKey, "4.1.2", sparkLegacyDatesKey, "", sparkZoneKey, "America/Los_Angeles"}
	for name, c := range map[string]struct {
		element    format.SchemaElement
		stored     any
		as         types.Type
		want       types.Value
		exact      bool
		properties []string
	}{
		"tinyint":            {converted(format.Int32, deprecated.Int8), int32(-5), of(types.Byte), integer(-5), true, nil},
		"uint8":              {converted(format.Int32, deprecated.Uint8), int32(255), of(types.Short), integer(255), false, nil},
		"uint32":             {converted(format.Int32, deprecated.Uint32), int32(-1), of(types.Long), integer(math.MaxUint32), false, nil},
		"uint64":             {converted(format.Int64, deprecated.Uint64), int64(-1), dec(20, 0), types.Value{Wide: decimal.Int128{Lo: math.MaxUint64}}, false, nil},
		"millis":             {timestamp(false, &format.MilliSeconds{}), int64(-3), of(types.TimestampNTZ), integer(-3000), false, nil},
		"int96":              {leaf(format.Int96, nil), int96(julianDayOfEpoch-1, 1999), of(types.Timestamp), integer(1 - 86_400_000_000), false, nil},
		"decimal in int32":   {leaf(format.Int32, digits(9, 2)), int32(-7), dec(9, 2), integer(-7), true, nil},
		"decimal in 3 bytes": {parquettest.FixedLeaf("c", 3, digits(6, 2)), "\xff\xff\x00", dec(6, 2), integer(-256), true, nil},
		"decimal in 9 bytes": {parquettest.FixedLeaf("c", 9, digits(20, 2)), strings.Repeat("\xff", 9), dec(20, 2), wide(-1), true, nil},
		"decimal in 20":      {leaf(format.ByteArray, digits(38, 0)), strings.Repeat("\xff", 19) + "\xfe", dec(38, 0), wide(-2), true, nil},
		"int as bigint":      {leaf(format.Int32, nil), int32(-9), of(types.Long), integer(-9), false, nil},
		"int as double":      {leaf(format.Int32, nil), int32(-9), of(types.Double), types.Value{Float: -9}, false, nil},
		"int as decimal":     {leaf(format.Int32, nil), int32(-9), dec(12, 2), integer(-900), false, nil},
		"bigint as decimal":  {leaf(format.Int64, nil), int64(-9), dec(21, 1), wide(-90), false, nil},
		"float as double":    {leaf(format.Float, nil), float32(0.5), of(types.Double), types.Value{Float: 0.5}, false, nil},
		"another scale":      {leaf(format.Int32, digits(5, 2)), int32(-123), dec(30, 5), wide(-123_000), false, nil},
		"date as ntz":        {leaf(format.Int32, &format.DateType{}), int32(-1), of(types.TimestampNTZ), integer(-86_400_000_000), false, nil},
		"binary as string":   {leaf(format.ByteArray, nil), "é", of(types.String), types.Value{Str: "é"}, false, nil},
		"new calendar":       {leaf(format.Int32, &format.DateType{}), int32(oldDay), of(types.Date), integer(oldDay), true, legacy[:2]},
		"old date":           {leaf(format.Int32, &format.DateType{}), int32(oldDay), of(types.Date), integer(newDay), false, legacy},
		"date of Spark 2":    {leaf(format.Int32, &format.DateType{}), int32(oldDay), of(types.Date), integer(newDay), false, []string{sparkVersionKey, "2.4.8"}},
		"old timestamp":      {timestamp(true, &format.MicroSeconds{}), int64(oldMicros), of(types.Timestamp), integer(newMicros), false, legacy},
		"ntz is never old":   {timestamp(false, &format.MicroSeconds{}), int64(newMicros), of(types.TimestampNTZ), integer(newMicros), true, legacy},
	} {
		for _, encoding := range []format.Encoding{format.Plain, format.RLEDictionary} {
			chunk := parquettest.Chunk{Element: c.element, Values: []any{nil, c.stored}, Encodings: []format.Encoding{encoding}}
			column, err := mustOpen(t, withProperties(parquettest.Of(chunk), c.properties...)).Column(types.Field{Name: "C", Type: c.as})
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			got, err := readColumn(t, column, newBudget(t), Options{BatchRows: 7})
			_, _, exact := firstChunk(column).Stored()
			if err != nil || !slices.Equal(got, []types.Value{{Null: true}, c.want}) || exact != c.exact {
				t.Errorf("%s, %s: got %v, exact %v, %v; want %v, exact %v", name, encoding, got, exact, err, c.want, c.exact)
			}
		}
	}
}

func TestColumnsAreRefused(t *testing.T) {
	const mismatch, illegal = "FAILED_READ_FILE", "PARQUET_TYPE_ILLEGAL"
	for _, c := range []struct {
		element      format.SchemaElement
		as           types.Type
		class, cause string
	}{
		{leaf(format.Int64, nil), types.Of(types.Int), mismatch, "`c` is BIGINT in this file and INT in the table"},
		{leaf(format.Int64, nil), types.Of(types.Double), mismatch, "BIGINT"},
		{leaf(format.Int32, nil), types.Of(types.Date), mismatch, "DATE"},
		{leaf(format.Int32, nil), types.DecimalOf(9, 0), mismatch, "DECIMAL(9,0)"},
		{leaf(format.Int32, digits(5, 2)), types.DecimalOf(9, 1), mismatch, "DECIMAL(5,2)"},
		{leaf(format.Int32, digits(5, 2)), types.DecimalOf(5, 3), mismatch, "DECIMAL(5,2)"},
		{leaf(format.ByteArray, digits(5, 2)), types.Of(types.String), mismatch, "STRING"},
		{parquettest.FixedLeaf("c", 2, nil), types.Of(types.String), mismatch, "BINARY"},
		{timestamp(true, &format.NanoSeconds{}), types.Of(types.Timestamp), illegal, "NANOS"},
		{parquettest.FixedLeaf("c", 16, &format.UUIDType{}), types.Of(types.Binary), illegal, "UUID"},
		{converted(format.Int32, deprecated.TimeMillis), types.Of(types.Int), illegal, "TIME"},
		{leaf(format.Int32, digits(10, 0)), types.Of(types.Int), illegal, "DECIMAL"},
		{leaf(format.Int32, nil), types.ArrayOf(types.Of(types.Int), true), mismatch, "ARRAY<INT> in the table"},
	} {
		f := mustOpen(t, parquettest.Of(parquettest.Chunk{Element: c.element, Values: []any{nil}}, longs(1, 0)))
		_, err := f.Column(types.Field{Name: "c", Type: c.as})
		if checkFailure(t, err, c.cause); sqlerr.Class(err) != c.class {
			t.Errorf("got %v, want %s", err, c.class)
		}
		if _, err := f.Column(f.Fields()[1]); err != nil {
			t.Errorf("the other column: %v", err)
		}
	}
}

func TestSparkSchemaRefinesTypes(t *testing.T) {
	column := func(name string, physical format.Type) parquettest.Chunk {
		return parquettest.Chunk{Element: parquettest.Leaf(name, physical, nil), Values: []any{nil}}
	}
	spec := parquettest.Of(column("a", format.Int32), column("b", format.Int64), column("c", format.Boolean), column("d", format.ByteArray))
	f := mustOpen(t, withProperties(spec, sparkSchemaKey, `{"type":"struct","fields":[
		{"name":"a","type":"interval year to month"},{"name":"b","type":"interval hour"},{"name":"c","type":"void"},
		{"name":"d","type":"string","metadata":{"__COLLATIONS":{"d":"spark.UTF8_LCASE"}}}]}`))
	if got, want := types.StructOf(f.Fields()[:3]...).String(), "struct<a:interval year to month,b:interval hour,c:void>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	_, err := f.Column(f.Fields()[3])
	checkFailure(t, err, "collation")
}

func TestStatisticsAreTrustedOnlyWhenSound(t *testing.T) {
	between := parquettest.Between
	legacy := func(lo, hi any) format.Statistics {
		return format.Statistics{Min: between(lo, hi).MinValue, Max: between(lo, hi).MaxValue}
	}
	unsigned, text := converted(format.Int32, deprecated.Uint32), leaf(format.ByteArray, &format.StringType{})
	for name, c := range map[string]struct {
		element format.SchemaElement
		stored  format.Statistics
		edit    func(*fileMeta)
		want    []any // nil for no bounds
	}{
		"signed":           {leaf(format.Int32, nil), between(int32(-1), int32(1)), nil, []any{int32(-1), int32(1)}},
		"legacy signed":    {leaf(format.Int32, nil), legacy(int32(-1), int32(1)), nil, []any{int32(-1), int32(1)}},
		"unsigned":         {unsigned, between(int32(1), int32(-1)), nil, []any{int64(1), int64(math.MaxUint32)}},
		"legacy unsigned":  {unsigned, legacy(int32(1), int32(2)), nil, nil},
		"text":             {text, between("a", "é"), nil, []any{"a", "é"}},
		"legacy text":      {text, legacy("a", "b"), nil, nil},
		"text in no order": {text, between("a", "b"), func(m *fileMeta) { m.Orders = nil }, nil},
		"unknown order":    {leaf(format.Double, nil), between(1.0, 2.0), func(m *fileMeta) { m.Orders[0].Value = nil }, nil},
		"NaN":              {leaf(format.Double, nil), between(1.0, math.NaN()), nil, nil},
		"reversed":         {leaf(format.Int32, nil), between(int32(2), int32(1)), nil, nil},
		"wrong width":      {leaf(format.Int64, nil), between(int32(1), int32(2)), nil, nil},
		"int96":            {leaf(format.Int96, nil), between(int96(1, 0), int96(2, 0)), nil, nil},
		"millis":           {timestamp(true, &format.MilliSeconds{}), between(int64(1), int64(2)), nil, []any{int64(1000), int64(2000)}},
		"decimal":          {parquettest.FixedLeaf("c", 1, digits(2, 0)), between("\xff", "\x01"), nil, []any{int64(-1), int64(1)}},
		"old Arrow decimal": {
			parquettest.FixedLeaf("c", 1, digits(2, 0)), between("\x01", "\x02"),
			func(m *fileMeta) { m.CreatedBy = "parquet-cpp version 1.5.1-SNAPSHOT" }, nil,
		},
	} {
		f := mustOpen(t, parquettest.Of(parquettest.Chunk{Element: c.element, Values: []any{nil}, Statistics: c.stored}))
		if c.edit != nil {
			c.edit(&f.meta)
		}
		column := firstColumn(t, f)
		s := column.Statistics(firstChunk(column).group)
		if s.Bounded != (c.want != nil) || s.Bounded && !slices.Equal([]types.Value{s.Min, s.Max}, valuesOf(c.want)) {
			t.Errorf("%s: got %+v, want %v", name, s, c.want)
		}
		_, meta, _ := firstChunk(column).Stored()
		if !s.Bounded && (meta.Statistics.MinValue != nil || meta.Statistics.Min != nil) {
			t.Errorf("%s: a copy would carry %+v", name, meta.Statistics)
		}
	}
}

func TestAbsentNullCountIsNotZero(t *testing.T) {
	column := firstColumn(t, mustOpen(t, parquettest.Of(longs(3, 0))))
	if !column.Statistics(firstChunk(column).group).NoNulls {
		t.Error("a count of 0 was not believed")
	}
	firstChunk(column).meta().Statistics.Nulls.Reset()
	if column.Statistics(firstChunk(column).group).NoNulls || firstChunk(column).NullCountKnown() {
		t.Error("an absent count passed for 0")
	}
}
