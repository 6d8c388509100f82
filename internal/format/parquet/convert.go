package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A conversion is one step from stored values to a table's. Its input is flat and has no NULLs.
// Only the layout of its result counts, as the type is set after the last step.
type conversion func(a *vector.Arena, v *vector.Vector) (*vector.Vector, error)

const (
	microsPerMilli   = 1000
	nanosPerMicro    = 1000
	julianDayOfEpoch = 2_440_588
	int96Bytes       = 12
)

func wideDecimal() types.Type { return types.DecimalOf(types.MaxPrecision, 0) }

func cast[From int32 | uint32 | float32, To int64 | float64](kind types.Kind) conversion {
	return func(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
		out := vector.Alloc[To](a, v.Len)
		for i, x := range vector.Values[From](v) {
			out[i] = To(x)
		}
		return vector.Wrap(a, types.Of(kind), out, nil), nil
	}
}

func fromUint64(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
	out := vector.Alloc[decimal.Int128](a, v.Len)
	for i, x := range vector.Values[uint64](v) {
		out[i] = decimal.Int128{Lo: x}
	}
	return vector.Wrap(a, wideDecimal(), out, nil), nil
}

func toInt128(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
	out := vector.Alloc[decimal.Int128](a, v.Len)
	for i, x := range vector.Values[int64](v) {
		out[i] = decimal.FromInt64(x)
	}
	return vector.Wrap(a, wideDecimal(), out, nil), nil
}

// fromInt96 reads nanoseconds into the day, then a Julian day number.
func fromInt96(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
	out := vector.Alloc[int64](a, v.Len)
	for i, text := range vector.Values[string](v) {
		b := vector.AsBytes(text)[:int96Bytes]
		nanos := int64(binary.LittleEndian.Uint64(b))
		day := int32(binary.LittleEndian.Uint32(b[8:]))
		out[i] = (int64(day)-julianDayOfEpoch)*datetime.MicrosPerDay + nanos/nanosPerMicro
	}
	return vector.Wrap(a, types.Of(types.Long), out, nil), nil
}

func timesExactly(factor int64) conversion {
	limit := math.MaxInt64 / factor
	return func(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
		out := vector.Alloc[int64](a, v.Len)
		for i, x := range vector.Values[int64](v) {
			if x > limit || x < -limit {
				return nil, fmt.Errorf("the stored value %d is out of its type's range", x)
			}
			out[i] = x * factor
		}
		return vector.Wrap(a, v.Type, out, nil), nil
	}
}

// scaleUp multiplies decimals by 10^places. The target's precision has room for that.
func scaleUp(layout types.Layout, places int) conversion {
	factor := decimal.Pow10(places)
	if layout == types.Int64Layout {
		return timesExactly(int64(factor.Lo))
	}
	return func(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
		out := vector.Alloc[decimal.Int128](a, v.Len)
		for i, x := range vector.Values[decimal.Int128](v) {
			var ok bool
			if out[i], ok = x.Mul(factor); !ok {
				return nil, errDecimalRange
			}
		}
		return vector.Wrap(a, v.Type, out, nil), nil
	}
}

var errDecimalRange = errors.New("a decimal has more digits than its type")

// fromBigEndian reads decimals of type t from two's complement bytes.
func fromBigEndian(t types.Type) conversion {
	if t.Layout() == types.Int64Layout {
		return narrowFromBigEndian
	}
	return func(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) { return wideFromBigEndian(a, v, t) }
}

func wideFromBigEndian(a *vector.Arena, v *vector.Vector, t types.Type) (*vector.Vector, error) {
	out := vector.Alloc[decimal.Int128](a, v.Len)
	for i, b := range vector.Values[string](v) {
		b = trimSign(b, 16)
		switch {
		case len(b) <= 8:
			out[i] = decimal.FromInt64(bigEndian(b))
		case len(b) <= 16:
			out[i] = decimal.Int128{Lo: bigEndian64(b[len(b)-8:]), Hi: int64(bigEndian64(b)) >> (8 * (16 - len(b)) & 63)}
		default:
			return nil, errDecimalRange
		}
	}
	return vector.Wrap(a, t, out, nil), nil
}

func narrowFromBigEndian(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
	out := vector.Alloc[int64](a, v.Len)
	for i, b := range vector.Values[string](v) {
		b = trimSign(b, 8)
		if len(b) > 8 {
			return nil, errDecimalRange
		}
		out[i] = bigEndian(b)
	}
	return vector.Wrap(a, types.Of(types.Long), out, nil), nil
}

// trimSign drops leading bytes that only repeat the sign, until width are left.
func trimSign(b string, width int) string {
	for len(b) > width && int8(b[0]) == int8(b[1])>>7 {
		b = b[1:]
	}
	return b
}

// bigEndian reads a signed integer of up to 8 bytes. From 4 up it takes two loads, which may overlap.
func bigEndian(b string) (x int64) {
	if n := len(b); n >= 4 {
		return int64(int32(bigEndian32(b)))<<(8*(n-4)&63) | int64(bigEndian32(b[n-4:]))
	}
	for i := range len(b) {
		x |= int64(b[i]) << (56 - 8*i)
	}
	return x >> (64 - 8*len(b))
}

func bigEndian32(b string) uint32 { return binary.BigEndian.Uint32([]byte(b[:4])) }

func bigEndian64(b string) uint64 { return binary.BigEndian.Uint64([]byte(b[:8])) }

func rebaseDays(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
	out := vector.Alloc[int32](a, v.Len)
	for i, days := range vector.Values[int32](v) {
		out[i] = datetime.RebaseJulianDays(days)
	}
	return vector.Wrap(a, v.Type, out, nil), nil
}

func rebaseMicros(zone *time.Location) conversion {
	return func(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
		out := vector.Alloc[int64](a, v.Len)
		for i, micros := range vector.Values[int64](v) {
			out[i] = datetime.RebaseJulianMicros(micros, zone)
		}
		return vector.Wrap(a, v.Type, out, nil), nil
	}
}
