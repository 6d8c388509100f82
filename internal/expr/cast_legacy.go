package expr

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// onlyLegacyCasts reports whether a cast is one of those that ANSI mode took away.
func onlyLegacyCasts(from, to types.Type) bool {
	switch from.Kind {
	case types.Date:
		return to.IsNumeric() || to.Kind == types.Boolean
	case types.Timestamp:
		return to.Kind == types.Boolean
	case types.Boolean:
		return to.Kind == types.Timestamp
	default:
		return from.IsIntegral() && to.Kind == types.Binary
	}
}

// castDiffersInLegacy reports whether the dialect matters to a cast. If so, the legacy one never fails.
func castDiffersInLegacy(from, to types.Type) bool {
	if to.Kind == types.String {
		return holdsTinyDecimals(from)
	}
	if from.IsNested() {
		return anyPart(from, to, castDiffersInLegacy)
	}
	alwaysStrict := from.IsInterval() || to.IsInterval() || from.IsDatetime() && to.IsDatetime()
	return onlyLegacyCasts(from, to) || castCanFail(from, to) && !alwaysStrict
}

// holdsTinyDecimals reports whether t, or a part of it, has decimals that the legacy dialect spells with an exponent.
func holdsTinyDecimals(t types.Type) bool {
	return t.Any(func(part types.Type) bool { return part.Kind == types.Decimal && part.Scale > maxPlainScale })
}

// legacyConverter is converter for the casts of castDiffersInLegacy.
func legacyConverter(from, to types.Type, env Env) Maker {
	switch {
	case to.Kind == types.String:
		env.javaDecimals = true
		return toText(from, env)
	case from.Kind == types.Date:
		return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
			return nullVector(f.Arena, to, f.Rows), nil
		})
	case from.Kind == types.Boolean && to.Kind == types.Timestamp:
		return fromExact(func(x decimal.Int128) int64 { return int64(x.Lo) })
	case to.Kind == types.Binary:
		return bigEndian(kernel.BitWidth(from) / 8)
	case from.Kind == types.String && to.IsIntegral():
		return nulling(byWidth(Lift1(truncatingText[int32](kernel.BitWidth(to))), Lift1(truncatingText[int64](64))))
	case from.IsNumeric() && to.IsIntegral(), from.IsFloating() && to.Kind == types.Timestamp:
		return narrowingConverter(from, to)
	}
	return nulling(converter(from, to, env))
}

// nulling returns a maker whose kernel gives NULL for a row that fails, and leaves no sign of it in the frame.
func nulling(inner Maker) Maker {
	return func(e *Expr, env Env) (kernel.Func, error) {
		k, err := inner(e, env)
		return func(f *kernel.Frame) (*vector.Vector, error) {
			lenient := f.Lenient
			f.Lenient = true
			v, err := k(f)
			f.Lenient = lenient
			f.Failed = false
			return v, err
		}, err
	}
}

func bigEndian(size int) Maker {
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		x := kernel.ExactOperand(f.Arena, f.Args[0])
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
			return binary.BigEndian.AppendUint64(dst, x.At(row).Lo<<(64-8*size))[:size], nil
		})
	})
}

// truncatingText reads an integer that may have a fraction, but no exponent.
func truncatingText[T kernel.Integer](bitSize int) func(string) (T, error) {
	parse := textToInteger[T](bitSize)
	return func(s string) (T, error) {
		whole, fraction, hasPoint := strings.Cut(trimControls(s), ".")
		switch {
		case !hasPoint:
			return parse(whole)
		case strings.Trim(fraction, "0123456789") != "" || whole != trimControls(whole):
			return 0, kernel.ErrMalformed
		case whole == "" || whole == "+" || whole == "-":
			return 0, nil
		}
		return parse(whole)
	}
}

// narrowingConverter takes a number to an integer, or a floating one to a timestamp, as Java does: an exact one
// keeps its low bits, and a floating one first stops at the limits of an INT or a BIGINT.
func narrowingConverter(from, to types.Type) Maker {
	if !from.IsFloating() {
		one := decimal.Pow10(int(from.Scale))
		return Exact1(func(x decimal.Int128) (decimal.Int128, error) {
			if from.Scale > 0 {
				x, _ = x.QuoRem(one)
			}
			return kernel.LowBits(to, int64(x.Lo)), nil
		})
	}
	unit := int64(1)
	if to.Kind == types.Timestamp {
		unit = datetime.MicrosPerSecond
	}
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		x := kernel.RealOperand(f.Arena, f.Args[0])
		return kernel.EachExact(f, func(row int) (decimal.Int128, error) {
			if to.Kind == types.Timestamp && (math.IsNaN(x.At(row)) || math.IsInf(x.At(row), 0)) {
				return decimal.Int128{}, kernel.ErrNull
			}
			n := kernel.Saturate(x.At(row) * float64(unit))
			if to.Layout() == types.Int32Layout {
				n = kernel.SaturateInt(x.At(row))
			}
			return kernel.LowBits(to, n), nil
		})
	})
}
