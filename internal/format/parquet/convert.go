package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/dovetail/dovetail/internal/datetime"
	"github.com/dovetail/dovetail/internal/decimal"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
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
		nanos, day := int64(binary.LittleEndian.Uint64(b)), int32(binary.LittleEndian.Uint32(b[8:]))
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
	return func(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
		wide := vector.Alloc[decimal.Int128](a, v.Len)
		for i, text := range vector.Values[string](v) {
			var ok bool
			if wide[i], ok = bigEndian(vector.AsBytes(text)); !ok {
				return nil, errDecimalRange
			}
		}
		if t.Layout() == types.Int128Layout {
			return vector.Wrap(a, t, wide, nil), nil
		}
		narrow := vector.Alloc[int64](a, v.Len)
		for i, x := range wide {
			if !x.IsInt64() {
				return nil, errDecimalRange
			}
			narrow[i] = int64(x.Lo)
		}
		return vector.Wrap(a, t, narrow, nil), nil
	}
}

func bigEndian(b []byte) (x decimal.Int128, ok bool) {
	for ; len(b) > 16; b = b[1:] {
		if int8(b[0]) != int8(b[1])>>7 { // Only copies of the sign may be dropped.
			return x, false
		}
	}
	if len(b) > 8 {
		hi := int64(binary.BigEndian.Uint64(b)) >> (8 * (16 - len(b)))
		return decimal.Int128{Lo: binary.BigEndian.Uint64(b[len(b)-8:]), Hi: hi}, true
	}
	if len(b) == 0 {
		return x, true
	}
	small := int64(int8(b[0]))
	for _, digit := range b[1:] {
		small = small<<8 | int64(digit)
	}
	return decimal.FromInt64(small), true
}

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
