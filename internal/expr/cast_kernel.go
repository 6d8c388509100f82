package expr

import (
	"errors"
	"math"
	"strconv"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func castKernel(e *Expr, env Env) (kernel.Func, error) {
	choose := converter
	if e.Dialect == Legacy {
		choose = legacyConverter
	}
	k, err := Explained(choose(e.Args[0].Type, e.Type, env), castError)(e, env)
	if e.Mode == KeyCast {
		k = guardKey(e, k)
	}
	return k, err
}

func castError(e *Expr, cause error, args []string) error {
	condition := sqlerr.CastOverflow
	problem := "it is out of range"
	switch {
	case errors.Is(cause, kernel.ErrMalformed) && e.Type.IsInterval():
		condition = sqlerr.InvalidIntervalFormatUnmatchedFormatString
		problem = "it is malformed"
	case errors.Is(cause, kernel.ErrMalformed):
		condition = sqlerr.CastInvalidInput
		problem = "it is malformed"
	case errors.Is(cause, kernel.ErrTooManyDigits):
		condition = sqlerr.NumericOutOfSupportedRange
		problem = "it has more than 38 digits"
	case e.Type.Kind == types.Decimal:
		condition = sqlerr.NumericValueOutOfRangeWithSuggestion
	}
	advice := "use TRY_CAST to get NULL instead"
	if e.Mode != ExplicitCast {
		advice = "the cast is implicit: write a CAST to another type, or a TRY_CAST to get NULL instead"
	}
	from := e.Args[0].Type.SQL()
	to := e.Type.SQL()
	err := condition.New("cannot cast the %s %s to %s: %s; %s", from, args[0], to, problem, advice)
	if condition == sqlerr.CastInvalidInput {
		return err.With("expression", args[0]).With("sourceType", `"`+from+`"`).With("targetType", `"`+to+`"`)
	}
	return err
}

// converter returns the kernel of a cast that canCast allows, between different types.
func converter(from, to types.Type, env Env) Maker {
	switch {
	case from.Kind == types.Null:
		return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
			return nullVector(f.Arena, to, f.Rows), nil
		})
	case to.IsVariableWidth():
		return toText(from, env)
	case from.Kind == types.String:
		return fromText(to, env)
	case from.IsDatetime() && to.IsDatetime():
		return betweenDatetimes(from, to, env)
	case from.Kind == types.Float:
		return fromFloating(to, func(x float32) float64 { return float64(x) })
	case from.Kind == types.Double:
		return fromFloating(to, func(x float64) float64 { return x })
	case from.Kind == types.Timestamp && !to.IsIntegral():
		return fromFloating(to, func(micros int64) float64 { return float64(micros) / datetime.MicrosPerSecond })
	}
	if loop := plainConverter(from, to); loop != nil {
		return loop
	}
	switch scale := int(from.Scale); to.Kind {
	case types.Boolean:
		return fromExact(func(x decimal.Int128) bool { return !x.IsZero() })
	case types.Float:
		return fromExact(func(x decimal.Int128) float32 { return x.ToFloat32(scale) })
	case types.Double:
		return fromExact(func(x decimal.Int128) float64 { return x.ToFloat64(scale) })
	default:
		return Exact1(kernel.Within(to, exactConverter(from, to)))
	}
}

func toText(from types.Type, env Env) Maker {
	switch {
	case from.Kind == types.String || from.Kind == types.Binary:
		return Total1(func(s string) string { return s })
	case from.Kind == types.Long:
		return Text1(appendInteger[int64])
	case from.IsIntegral():
		return Text1(appendInteger[int32])
	}
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
			if from.IsNested() {
				return appendNestedText(dst, from, kernel.OperandOf[string](f.Args[0]).At(row), env, f.Grow)
			}
			return AppendText(dst, from, f.Args[0].Value(row), env), nil
		})
	})
}

func appendInteger[T kernel.Integer](dst []byte, x T) ([]byte, error) {
	return strconv.AppendInt(dst, int64(x), 10), nil
}

// plainConverter returns a tight loop for a cast that is one conversion and one multiplication or division, or nil.
func plainConverter(from, to types.Type) Maker {
	switch {
	case !from.IsNumeric() || !to.IsNumeric() || castCanFail(from, to):
		return nil
	case from.Layout() == types.Int32Layout:
		return plainConverterFrom[int32](from, to)
	case from.Layout() == types.Int64Layout:
		return plainConverterFrom[int64](from, to)
	}
	return nil
}

// maxDoubleDigits is the most digits with which every decimal number survives a trip through a double.
const maxDoubleDigits = 15

func plainConverterFrom[A kernel.Integer](from, to types.Type) Maker {
	switch shift := int(to.Scale) - int(from.Scale); {
	case to.Kind == types.Double && from.Precision <= maxDoubleDigits:
		return scaling[A](1, math.Pow10(int(from.Scale)))
	case to.Kind == types.Float && from.IsIntegral():
		return scaling[A, float32](1, 1)
	case shift < 0:
		return nil
	case to.Layout() == types.Int32Layout:
		return scaling[A, int32](1, 1)
	case to.Layout() == types.Int64Layout:
		return scaling[A](kernel.Pow10(shift), 1)
	case to.Layout() == types.Int128Layout && shift <= types.MaxInt64Precision:
		factor := kernel.Pow10(shift)
		return Total1(func(x A) decimal.Int128 { return decimal.Mul64(int64(x), factor) })
	}
	return nil
}

// scaling converts each value, and then either multiplies or divides it.
func scaling[A, R kernel.Number](factor, divisor R) Maker {
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		x := kernel.FlatValues[A](f.Arena, f.Args[0])
		out := kernel.Output[R](f)[:len(x)]
		if divisor != 1 {
			for i, v := range x {
				out[i] = R(v) / divisor
			}
		} else {
			for i, v := range x {
				out[i] = R(v) * factor
			}
		}
		return kernel.Finish(f, out)
	})
}

// exactConverter converts between booleans, integers, decimals, intervals and timestamps.
func exactConverter(from, to types.Type) func(decimal.Int128) (decimal.Int128, bool) {
	scales := decimal.Scales{Left: int(from.Scale), Result: int(to.Scale)}
	switch {
	case from.IsInterval():
		return fromInterval(from, to)
	case to.IsInterval():
		unit := decimal.FromInt64(datetime.UnitSize(to.To))
		return func(x decimal.Int128) (decimal.Int128, bool) { return scales.Mul(x, unit) }
	case from.Kind == types.Timestamp:
		return func(micros decimal.Int128) (decimal.Int128, bool) {
			return decimal.FromInt64(datetime.FloorDiv(int64(micros.Lo), datetime.MicrosPerSecond)), true
		}
	case to.Kind == types.Timestamp && from.Kind != types.Decimal:
		return secondsToMicros
	case to.Kind == types.Timestamp:
		return func(x decimal.Int128) (decimal.Int128, bool) { return decimalToMicros(x, scales.Left), true }
	case to.IsIntegral():
		return func(x decimal.Int128) (decimal.Int128, bool) { return scales.Quo(x, decimal.FromInt64(1)) }
	}
	return func(x decimal.Int128) (decimal.Int128, bool) { return x.Rescale(scales.Left, scales.Result) }
}

// secondsToMicros saturates, as Spark does even in ANSI mode.
func secondsToMicros(seconds decimal.Int128) (decimal.Int128, bool) {
	micros := decimal.Mul64(int64(seconds.Lo), datetime.MicrosPerSecond)
	if !micros.IsInt64() {
		micros = decimal.FromInt64(math.MaxInt64 ^ micros.Hi>>63)
	}
	return micros, true
}

// decimalToMicros converts seconds as Spark does even in ANSI mode: it rounds them to 34 digits, drops what is
// less than a microsecond, and keeps the low 64 bits.
func decimalToMicros(seconds decimal.Int128, scale int) decimal.Int128 {
	const keptDigits, microsScale = 34, 6
	seconds = seconds.RoundToDigits(keptDigits)
	if scale <= microsScale {
		return decimal.FromInt64(int64(seconds.Lo * decimal.Pow10(microsScale-scale).Lo))
	}
	micros, _ := seconds.QuoRem(decimal.Pow10(scale - microsScale))
	return decimal.FromInt64(int64(micros.Lo))
}

// fromInterval counts an interval in its last unit, or drops the units that the new interval type lacks.
func fromInterval(from, to types.Type) func(decimal.Int128) (decimal.Int128, bool) {
	unit := datetime.UnitSize(from.To)
	scale := 0
	switch {
	case to.IsInterval():
		unit = datetime.UnitSize(to.To)
		if to.To == types.Second {
			unit = 1
		}
		return func(x decimal.Int128) (decimal.Int128, bool) { return decimal.Mul64(int64(x.Lo)/unit, unit), true }
	case to.Kind == types.Decimal && from.To == types.Second:
		unit = 1
		scale = 6
	}
	return func(x decimal.Int128) (decimal.Int128, bool) {
		return decimal.FromInt64(int64(x.Lo)/unit).Rescale(scale, int(to.Scale))
	}
}

// fromFloating converts values that read gives as doubles.
func fromFloating[A kernel.Number](to types.Type, read func(A) float64) Maker {
	var convert func(float64) (decimal.Int128, error)
	switch to.Kind {
	case types.Boolean:
		return Total1(func(x A) bool { return x != 0 })
	case types.Float:
		return Total1(func(x A) float32 { return float32(read(x)) })
	case types.Double:
		return Total1(read)
	case types.Decimal:
		convert = finiteOr(kernel.ErrNull, kernel.Within(to, func(x float64) (decimal.Int128, bool) {
			return doubleToDecimal(x, int(to.Scale))
		}))
	case types.Timestamp:
		convert = finiteOr(kernel.ErrMalformed, kernel.Within(to, func(x float64) (decimal.Int128, bool) {
			return wholePart(x * datetime.MicrosPerSecond)
		}))
	default:
		convert = kernel.Within(to, wholePart)
	}
	return ToExact(func(x A) (decimal.Int128, error) { return convert(read(x)) })
}

// doubleToDecimal goes by the double's text, as Spark does.
func doubleToDecimal(x float64, scale int) (decimal.Int128, bool) {
	if whole, ok := longDigits(x, 64); ok {
		return decimal.FromInt64(whole).Rescale(0, scale)
	}
	return decimal.FromFloat64(x, scale)
}

func finiteOr(err error, convert func(float64) (decimal.Int128, error)) func(float64) (decimal.Int128, error) {
	return func(x float64) (decimal.Int128, error) {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return decimal.Int128{}, err
		}
		return convert(x)
	}
}

// wholePart takes 2^63 for the greatest BIGINT, which rounds to it, as Spark does.
func wholePart(x float64) (decimal.Int128, bool) {
	if x == 1<<63 {
		return decimal.FromInt64(math.MaxInt64), true
	}
	return decimal.FromInt64(int64(x)), math.Abs(x) <= 1<<63
}

func betweenDatetimes(from, to types.Type, env Env) Maker {
	toWall := func(x int64) int64 { return x }
	fromWall := func(wall int64) (int64, bool) { return wall, true }
	if from.Kind == types.Timestamp {
		toWall = func(micros int64) int64 { return datetime.ToWall(micros, env.Zone) }
	}
	if to.Kind == types.Timestamp {
		fromWall = func(wall int64) (int64, bool) { return datetime.Instant(wall, env.Zone) }
	}
	switch {
	case to.Kind == types.Date && from.Kind == types.Timestamp:
		return Lift1(func(x int64) (int32, error) { return datetime.DateAt(x, env.Zone), nil })
	case to.Kind == types.Date:
		return Lift1(func(x int64) (int32, error) { return datetime.DateOf(x), nil })
	case from.Kind == types.Date:
		return Lift1(kernel.FailingWith(kernel.ErrOutOfRange, func(days int32) (int64, bool) {
			if wall, ok := datetime.At(days, 0); ok {
				return fromWall(wall)
			}
			return 0, false
		}))
	}
	return Lift1(kernel.FailingWith(kernel.ErrOutOfRange, func(x int64) (int64, bool) { return fromWall(toWall(x)) }))
}
