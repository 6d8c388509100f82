package expr

import (
	"math"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

// NumberLiteral returns the literal with a spelling such as -12, 1.50, 1e3, 7L or 2.5BD.
func NumberLiteral(text string) (*Expr, error) {
	upper := strings.ToUpper(text)
	digits := strings.TrimRight(upper, "YSLFDB")
	suffix := upper[len(digits):]
	spelling, ok := decimal.Scan(digits)
	whole := !strings.ContainsAny(digits, ".E")
	integral := map[string]types.Kind{"Y": types.Byte, "S": types.Short, "L": types.Long}
	switch {
	case !ok:
	case suffix == "F":
		return floatLiteral(digits, types.Of(types.Float))
	case suffix == "D" || suffix == "" && strings.Contains(digits, "E"):
		return floatLiteral(digits, types.Of(types.Double))
	case suffix == "BD" || suffix == "" && !whole:
		return decimalLiteral(text, spelling)
	case suffix == "":
		v, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return decimalLiteral(text, spelling)
		}
		if int64(int32(v)) == v {
			return Literal(types.Of(types.Int), types.Value{Int: v}), nil
		}
		return Literal(types.Of(types.Long), types.Value{Int: v}), nil
	case whole && integral[suffix] != types.Null:
		t := types.Of(integral[suffix])
		v, err := strconv.ParseInt(digits, 10, kernel.BitWidth(t))
		if err != nil {
			return nil, literalOutOfRange(digits, t)
		}
		return Literal(t, types.Value{Int: v}), nil
	}
	return nil, sqlerr.ParseSyntaxError.New("%s is not a number", text)
}

func floatLiteral(digits string, t types.Type) (*Expr, error) {
	v, err := strconv.ParseFloat(digits, kernel.BitWidth(t))
	if err == nil && t.Kind == types.Float {
		// Spark refuses what is above the greatest FLOAT even if it rounds to it.
		if wide, _ := strconv.ParseFloat(digits, 64); math.Abs(wide) > math.MaxFloat32 {
			err = strconv.ErrRange
		}
	}
	if err != nil {
		return nil, literalOutOfRange(digits, t)
	}
	return Literal(t, types.Value{Float: v}), nil
}

func decimalLiteral(text string, spelling decimal.Spelling) (*Expr, error) {
	scale := max(len(spelling.Fraction)-spelling.Exponent, 0)
	v, ok := spelling.Unscaled(scale)
	precision := max(v.Digits(), scale, 1+spelling.Exponent-len(spelling.Fraction))
	if !ok || precision > types.MaxPrecision {
		return nil, sqlerr.DecimalPrecisionExceedsMaxPrecision.New(
			"%s has more digits than the %d of a DECIMAL; end it with D for a DOUBLE", text, types.MaxPrecision)
	}
	t := types.DecimalOf(precision, scale)
	return Literal(t, kernel.ExactValue(t, v)), nil
}

func literalOutOfRange(digits string, t types.Type) error {
	return sqlerr.InvalidNumericLiteralRange.New("%s is out of the range of %s", digits, t.SQL())
}

// ParseLiteral returns the literal of a datetime or interval type with the text, as in DATE'2024-02-29'.
func ParseLiteral(t types.Type, text string, env Env) (*Expr, error) {
	cast, err := Cast(StringLiteral(text), t, TryCast)
	if err != nil {
		return nil, err
	}
	v, err := Constant(cast, env)
	if err != nil {
		return nil, err
	}
	if v.Null {
		condition := sqlerr.InvalidTypedLiteral
		if t.IsInterval() {
			condition = sqlerr.InvalidIntervalFormatUnmatchedFormatString
		}
		return nil, condition.New("%s is not a valid %s", ValueSQL(cast.Args[0].Type, cast.Args[0].Value, env), t.SQL())
	}
	return Literal(t, v), nil
}

// StringLiteral returns a constant STRING.
func StringLiteral(s string) *Expr { return Literal(types.Of(types.String), types.Value{Str: s}) }

// IntLiteral returns a constant INT.
func IntLiteral(n int) *Expr { return Literal(types.Of(types.Int), types.Value{Int: int64(n)}) }
