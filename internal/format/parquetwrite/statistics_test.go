package parquetwrite

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func TestStatistics(t *testing.T) {
	const absent = "absent"
	plain := func(value any) string {
		encoded, err := binary.Append(nil, binary.LittleEndian, value)
		must(t, err)
		return string(encoded)
	}
	doubles := func(values ...float64) *vector.Vector { return vector.Of(types.Of(types.Double), values, nil) }
	texts := func(values ...string) *vector.Vector { return vector.Of(types.Of(types.String), values, nil) }
	binaries := func(values ...string) *vector.Vector { return vector.Of(types.Of(types.Binary), values, nil) }
	minusZero, a, ff := math.Copysign(0, -1), strings.Repeat("a", 63), strings.Repeat("\xff", 70)
	for _, test := range []struct {
		name      string
		v         *vector.Vector
		low, high string
		nulls     int64
	}{
		{"values under NULLs", vector.Of(types.Of(types.Int), []int32{-9, -1, 5, 9}, []bool{true, false, false, true}), plain(int32(-1)), plain(int32(5)), 2},
		{"only NULLs", vector.Of(types.Of(types.Int), []int32{1}, []bool{true}), absent, absent, 1},
		{"unused entries", coded(&vector.Dictionary{Values: texts("a", "m", "z", "k")}, []uint32{1, 3, 1, 1, 1, 1, 0}, []bool{6: true}), "k", "m", 1},
		{"booleans", vector.Of(types.Of(types.Boolean), []bool{true, false}, nil), "\x00", "\x01", 0},
		{"narrow decimals", vector.Of(types.DecimalOf(5, 2), []int64{3, -3}, nil), plain(int32(-3)), plain(int32(3)), 0},
		{
			"wide decimals", vector.Of(types.DecimalOf(20, 0), []decimal.Int128{{Hi: 1, Lo: 2}, decimal.FromInt64(-2)}, nil),
			ff[:8] + "\xfe", "\x01\x00\x00\x00\x00\x00\x00\x00\x02", 0,
		},
		{"negative doubles", doubles(-1, -2, math.Inf(-1), -0.5), plain(math.Inf(-1)), plain(-0.5), 0},
		{"floats", vector.Of(types.Of(types.Float), []float32{2, -1, -3}, nil), plain(float32(-3)), plain(float32(2)), 0},
		{"zero", doubles(0), plain(minusZero), plain(0.0), 0},
		{"minus zero", doubles(minusZero), plain(minusZero), plain(0.0), 0},
		{"NaN", doubles(1, math.NaN()), absent, absent, 0},
		{"negative NaN", doubles(1, math.Copysign(math.NaN(), -1)), absent, absent, 0},
		{"bytes are unsigned", texts("é", "z", ""), "", "é", 0},
		{"just short enough", texts(a + "b"), a + "b", a + "b", 0},
		{"long text", texts(a + "bc"), a + "b", a + "c", 0},
		{"cut between characters", texts(a + "é"), a, a[1:] + "b", 0},
		{"last character is the greatest", texts(a[:60] + "\U0010FFFFx"), a[:60] + "\U0010FFFF", a[:59] + "b", 0},
		{"carry", binaries("a" + ff), "a" + ff[:63], "b", 0},
		{"no greater value", binaries(ff), absent, absent, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			stats := writeColumn(t, test.v).firstChunk().Statistics
			low, high := string(stats.Min), string(stats.Max)
			if !stats.MinExact.Valid && stats.Min == nil && stats.Max == nil {
				low, high = absent, absent
			}
			if low != test.low || high != test.high || !stats.NullCount.Valid || stats.NullCount.V != test.nulls {
				t.Errorf("got %q to %q and %v NULLs, want %q to %q and %d", low, high, stats.NullCount, test.low, test.high, test.nulls)
			}
		})
	}
}

func TestStatisticsSpanDictionaryAndPlainPages(t *testing.T) {
	values := generate(300_000, func(i int) int64 { return int64(max(0, i-50_000)) })
	values[0] = -7
	stats := writeColumn(t, vector.Of(types.Of(types.Long), values, nil)).firstChunk().Statistics
	low, high := int64(binary.LittleEndian.Uint64(stats.Min)), int64(binary.LittleEndian.Uint64(stats.Max))
	if low != -7 || high != 249_999 {
		t.Errorf("got %d to %d", low, high)
	}
}
