package expr

import (
	"math"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// GuardKeyCast returns a join key whose outermost implicit casts fail with LOSSY_JOIN_KEY_CAST if they
// change a number. That is when the result is not exact, and its shortest spelling is another number:
// 0.10 survives as a DOUBLE, and 9007199254740993 does not. The comparison names both keys in the error.
func GuardKeyCast(key *Expr, comparison string) *Expr {
	if key.IsCall(normalize) {
		return key.WithArgs([]*Expr{GuardKeyCast(key.Args[0], comparison)})
	}
	if key.Op != OpCast || key.Mode != ImplicitCast {
		return key
	}
	guarded := key.WithArgs([]*Expr{GuardKeyCast(key.Args[0], comparison)})
	if canChangeNumber(key.Args[0].Type, key.Type) || cutsFraction(key) {
		guarded.Mode = KeyCast
		guarded.Name = comparison
	}
	return guarded
}

// cutsFraction reports whether a cast reads '1.5' as 1.
func cutsFraction(cast *Expr) bool {
	return cast.Dialect == Legacy && cast.Type.IsIntegral() && cast.Args[0].Type.Kind == types.String
}

func canChangeNumber(from, to types.Type) bool {
	if to.Kind == types.Float { // Only the legacy dialect compares so.
		return from.Kind == types.Int || from.Kind == types.Long || from.Kind == types.String
	}
	if from.IsNested() {
		return anyPart(from, to, canChangeNumber)
	}
	if to.Kind == types.Double {
		return from.Kind == types.Long || from.Kind == types.String || from.Precision > maxDoubleDigits
	}
	return to.Kind == types.Decimal && to.Scale < from.Scale
}

// guardKey adds the check of a KeyCast to the kernel of the cast.
func guardKey(e *Expr, cast kernel.Func) kernel.Func {
	return func(f *kernel.Frame) (*vector.Vector, error) {
		out, err := cast(f)
		if err != nil {
			return nil, err
		}
		changed := changedRows(f.Arena, f.Args[0], out)
		for row := range f.Rows {
			if !changed(row) || f.IsNull(row) {
				continue
			}
			if !f.Lenient {
				return nil, f.Fail(row, lossyKeyError(e, f.Args[0].Value(row), out.Value(row)))
			}
			_ = f.Fail(row, kernel.ErrOutOfRange) // The row becomes NULL.
		}
		return out.WithNulls(f.Arena, f.Nulls), nil
	}
}

// changedRows returns the test of whether a cast changed the number of a row.
func changedRows(a *vector.Arena, in, out *vector.Vector) func(row int) bool {
	scale := int(in.Type.Scale)
	if out.Type.Kind == types.Decimal {
		before := kernel.ExactOperand(a, in)
		after := kernel.ExactOperand(a, out)
		return func(row int) bool {
			back, _ := after.At(row).Rescale(int(out.Type.Scale), scale)
			return back != before.At(row)
		}
	}
	if out.Type.IsIntegral() {
		texts := kernel.OperandOf[string](in)
		return func(row int) bool {
			_, fraction, _ := strings.Cut(texts.At(row), ".")
			return strings.ContainsAny(fraction, "123456789")
		}
	}
	doubles := kernel.RealOperand(a, out).Values
	bitSize := kernel.BitWidth(out.Type)
	if in.Type.Kind == types.String {
		texts := kernel.OperandOf[string](in)
		return func(row int) bool { return !survives(bareFloat(texts.At(row)), doubles[row], bitSize) }
	}
	numbers := kernel.ExactOperand(a, in)
	safe := math.Pow10(safeDigits(bitSize) - scale)
	return func(row int) bool {
		if math.Abs(doubles[row]) < safe {
			return false
		}
		var buffer [decimal.MaxDigits + 4]byte
		return !survives(string(numbers.At(row).Append(buffer[:0], scale)), doubles[row], bitSize)
	}
}

// Facts of floating numbers.
const (
	leastNormalDouble = 0x1p-1022
	leastNormalFloat  = 0x1p-126
	maxFloatDigits    = 6
	maxExactDigits    = 767 // in the exact decimal spelling of any
)

func safeDigits(bitSize int) int {
	if bitSize == 32 {
		return maxFloatDigits
	}
	return maxDoubleDigits
}

// survives reports whether d, the floating number nearest to the text, is that number or is spelt as it.
// Text that is no decimal number has nothing to lose.
func survives(text string, d float64, bitSize int) bool {
	normal := math.Abs(d) >= leastNormalDouble && !math.IsInf(d, 0) &&
		(bitSize == 64 || math.Abs(d) >= leastNormalFloat)
	if normal && len(text) <= safeDigits(bitSize) {
		return true
	}
	written, ok := decimal.Scan(text)
	if !ok || normal && written.Significant() <= safeDigits(bitSize) {
		return true
	}
	spells := func(digits int) bool {
		var buffer [32]byte
		spelling, ok := decimal.Scan(string(strconv.AppendFloat(buffer[:0], d, 'e', digits, bitSize)))
		return ok && spelling.Equal(written)
	}
	return spells(-1) || spells(maxExactDigits)
}

func lossyKeyError(e *Expr, before, after types.Value) error {
	key := e.Args[0]
	exact := key.Type
	if exact.Kind == types.String {
		written, _ := decimal.Scan(bareFloat(before.Str))
		exact = types.DecimalOf(types.MaxPrecision,
			min(max(len(written.Fraction)-written.Exponent, 0), types.MaxPrecision))
	}
	if key.Op == OpVariable {
		return sqlerr.LossyJoinKeyCast.New(
			"the join on %s compares parts of its keys as %s, which turns the %s %s into %s, "+
				"so different keys could match. "+
				"To compare them exactly, CAST each key to a type with %s for that part. "+
				"For Spark's behaviour, CAST it to one with %[2]s or set dovetail.join.allowLossyKeyCast=true",
			e.Name, e.Type.SQL(), key.Type.SQL(), ValueSQL(key.Type, before, Env{}), ValueSQL(e.Type, after, Env{}),
			exact.SQL())
	}
	return sqlerr.LossyJoinKeyCast.New(
		"the join on %s compares its keys as %s, which turns the %s %s of %s into %s, so different keys could match. "+
			"To compare them exactly, write CAST(... AS %s) around each key. "+
			"For Spark's behaviour, write CAST(%[5]s AS %[2]s) or set dovetail.join.allowLossyKeyCast=true",
		e.Name, e.Type.SQL(), key.Type.SQL(), ValueSQL(key.Type, before, Env{}), key.written(),
		ValueSQL(e.Type, after, Env{}), exact.SQL())
}
