package expr

import (
	"math"
	"slices"

	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Each operator is defined row by row, for exact and for floating operands. Common cases first try a
// loop, which covers NULL rows too and only gathers whether any row went wrong. If one did, the batch
// is done again by the definition, which finds out whether that row matters.

// A loop computes every row, and reports whether all are right. The slices are equally long.
type loop[A, R vector.Element] func(out []R, x, y []A) bool

// before returns the kernel that tries the loop, if there is one, before the definition.
func (l loop[A, R]) before(definition Maker) Maker {
	if l == nil {
		return definition
	}
	return func(e *Expr, env Env) (kernel.Func, error) {
		byRow, err := definition(e, env)
		return func(f *kernel.Frame) (*vector.Vector, error) {
			out := kernel.Output[R](f)
			if l(out, kernel.FlatValues[A](f.Arena, f.Args[0]), kernel.FlatValues[A](f.Arena, f.Args[1])) {
				return kernel.Finish(f, out)
			}
			return byRow(f)
		}, err
	}
}

func (op operator) kernel(e *Expr, env Env) (kernel.Func, error) {
	definition := exact2(op.onExact(e))
	if op == opPmod && e.Type.IsIntegral() {
		definition = byWidth(Lift2(pmodIntegers[int32]), Lift2(pmodIntegers[int64]))
	}
	wraps := e.Dialect == Legacy
	switch e.Args[0].Type.Kind {
	case types.Float:
		return floatKernel[float32](op)(e, env)
	case types.Double:
		return floatKernel[float64](op)(e, env)
	case types.Int:
		return integerLoop[int32](op, wraps).before(definition)(e, env)
	case types.Long:
		return integerLoop[int64](op, wraps).before(definition)(e, env)
	case types.Decimal:
		return op.decimalKernel(e, definition)(e, env)
	default:
		return definition(e, env)
	}
}

// onExact returns the definition for integers, decimals and intervals.
func (op operator) onExact(e *Expr) func(x, y decimal.Int128) (decimal.Int128, error) {
	s := decimal.Scales{Left: int(e.Args[0].Type.Scale), Right: int(e.Args[1].Type.Scale), Result: int(e.Type.Scale)}
	compute := s.Rem
	switch op {
	case opAdd:
		compute = s.Add
	case opSubtract:
		compute = s.Sub
	case opMultiply:
		compute = s.Mul
	case opDivide:
		compute = s.Div
	case opDiv:
		compute = s.Quo
	case opPmod:
		compute = func(x, y decimal.Int128) (decimal.Int128, bool) {
			r, ok := s.Rem(x, y)
			if r.Sign() < 0 && y.Sign() > 0 {
				return decimal.Scales{Left: s.Result, Right: s.Right, Result: s.Result}.Add(r, y)
			}
			return r, ok
		}
	case opRem:
	}
	bounds := kernel.RangeOf(e.Type)
	divides := op.divides()
	wraps := e.Dialect == Legacy && e.Type.IsIntegral()
	return func(x, y decimal.Int128) (decimal.Int128, error) {
		if divides && y.IsZero() {
			return y, kernel.ErrZeroDivisor
		}
		v, ok := compute(x, y)
		if ok && wraps {
			return kernel.LowBits(e.Type, int64(v.Lo)), nil
		}
		if !ok || !bounds.Holds(v) {
			return v, kernel.ErrOutOfRange
		}
		return v, nil
	}
}

func integerLoop[T kernel.Integer](op operator, wraps bool) loop[T, T] {
	if wraps && !op.divides() {
		checked := integerLoop[T](op, false)
		return func(out, x, y []T) bool {
			checked(out, x, y)
			return true
		}
	}
	switch op {
	case opAdd:
		return addIntegers[T]
	case opSubtract:
		return subtractIntegers[T]
	case opMultiply:
		return multiplyIntegers[T]
	case opDiv:
		return divideIntegers[T]
	default:
		return func(out, x, y []T) bool { return remainderIntegers(out, x, y, -T(vector.Bit(op == opPmod))) }
	}
}

func addIntegers[T kernel.Integer](out, x, y []T) bool {
	var wrapped T
	x = x[:len(out)]
	y = y[:len(out)]
	for i := range out {
		sum := x[i] + y[i]
		wrapped |= (x[i] ^ sum) & (y[i] ^ sum)
		out[i] = sum
	}
	return wrapped >= 0
}

func subtractIntegers[T kernel.Integer](out, x, y []T) bool {
	var wrapped T
	x = x[:len(out)]
	y = y[:len(out)]
	for i := range out {
		difference := x[i] - y[i]
		wrapped |= (x[i] ^ y[i]) & (x[i] ^ difference)
		out[i] = difference
	}
	return wrapped >= 0
}

func multiplyIntegers[T kernel.Integer](out, x, y []T) bool {
	var lost int64
	x = x[:len(out)]
	y = y[:len(out)]
	for i := range out {
		product := decimal.Mul64(int64(x[i]), int64(y[i]))
		kept := int64(T(product.Lo))
		lost |= (kept ^ int64(product.Lo)) | (kept>>63 ^ product.Hi)
		out[i] = T(kept)
	}
	return lost == 0
}

func divideIntegers[T kernel.Integer](out, x, y []T) bool {
	for i, divisor := range y {
		if divisor == 0 || divisor == -1 {
			return false
		}
		out[i] = x[i] / divisor
	}
	return true
}

// remainderIntegers gives pmod if raise is all ones, and % if it is 0.
func remainderIntegers[T kernel.Integer](out, x, y []T, raise T) bool {
	for i, divisor := range y {
		if divisor <= 0 {
			return false
		}
		r := x[i] % divisor
		out[i] = r + divisor&raise&T(int64(r)>>63)
	}
	return true
}

// pmodIntegers lets the sum of two negatives wrap, as Spark does even in ANSI mode.
func pmodIntegers[T kernel.Integer](x, y T) (T, error) {
	if y == 0 {
		return 0, kernel.ErrZeroDivisor
	}
	if r := x % y; r < 0 {
		return (r + y) % y, nil
	}
	return x % y, nil
}

// decimalKernel has loops for sums and products that need no rounding.
func (op operator) decimalKernel(e *Expr, definition Maker) Maker {
	x := e.Args[0].Type
	y := e.Args[1].Type
	if _, scale := op.decimalDigits(x, y); op.divides() || scale != int(e.Type.Scale) {
		return definition
	}
	if op == opMultiply {
		if e.Type.Layout() == types.Int64Layout {
			return loop[int64, int64](multiplyUnchecked[int64]).before(definition)
		}
		return narrowing(multiplyWidening, definition)
	}
	xShift := int(e.Type.Scale - x.Scale)
	yShift := int(e.Type.Scale - y.Scale)
	if max(xShift, yShift) > types.MaxInt64Precision {
		return definition
	}
	sum := weightedSum{kernel.Pow10(xShift), kernel.Pow10(yShift)}
	if op == opSubtract {
		sum.y = -sum.y
	}
	if e.Type.Layout() == types.Int64Layout {
		return loop[int64, int64](sum.narrow).before(definition)
	}
	return narrowing(sum.wide, definition)
}

// narrowing tries a loop if the operands' values fit 64 bits, as those of wide decimals mostly do.
// Its results are below 2^126, and so within 38 digits.
func narrowing(l func(out []decimal.Int128, x, y []int64), definition Maker) Maker {
	return func(e *Expr, env Env) (kernel.Func, error) {
		byRow, err := definition(e, env)
		return func(f *kernel.Frame) (*vector.Vector, error) {
			x := narrowed(f.Arena, f.Args[0])
			y := narrowed(f.Arena, f.Args[1])
			if x == nil || y == nil {
				return byRow(f)
			}
			out := kernel.Output[decimal.Int128](f)
			l(out, x, y)
			return kernel.Finish(f, out)
		}, err
	}
}

// narrowed returns a decimal's values as int64s, or nil if some value is too large.
func narrowed(a *vector.Arena, v *vector.Vector) []int64 {
	if v.Type.Layout() == types.Int64Layout {
		return kernel.FlatValues[int64](a, v)
	}
	out := vector.Alloc[int64](a, v.Len)
	var lost int64
	for i, wide := range kernel.FlatValues[decimal.Int128](a, v) {
		out[i] = int64(wide.Lo)
		lost |= wide.Hi ^ int64(wide.Lo)>>63
	}
	if lost != 0 {
		return nil
	}
	return out
}

// A weightedSum multiplies each operand by a factor that aligns its scale and gives its sign.
type weightedSum struct{ x, y int64 }

func (w weightedSum) narrow(out, x, y []int64) bool {
	x = x[:len(out)]
	y = y[:len(out)]
	for i := range out {
		out[i] = x[i]*w.x + y[i]*w.y
	}
	return true
}

func (w weightedSum) wide(out []decimal.Int128, x, y []int64) {
	x = x[:len(out)]
	y = y[:len(out)]
	for i := range out {
		out[i] = decimal.Mul64(x[i], w.x).Add(decimal.Mul64(y[i], w.y))
	}
}

func multiplyWidening(out []decimal.Int128, x, y []int64) {
	x = x[:len(out)]
	y = y[:len(out)]
	for i := range out {
		out[i] = decimal.Mul64(x[i], y[i])
	}
}

func multiplyUnchecked[T kernel.Number](out, x, y []T) bool {
	x = x[:len(out)]
	y = y[:len(out)]
	for i := range out {
		out[i] = x[i] * y[i]
	}
	return true
}

func floatKernel[T kernel.Floating](op operator) Maker {
	var l loop[T, T]
	switch op {
	case opAdd:
		l = addFloats[T]
	case opSubtract:
		l = subtractFloats[T]
	case opMultiply:
		l = multiplyUnchecked[T]
	case opDivide:
		l = divideFloats[T]
	default:
	}
	// Only the operators that divide get as far as the definition.
	return l.before(Lift2(func(x, y T) (T, error) {
		if y == 0 {
			return 0, kernel.ErrZeroDivisor
		}
		if op == opDivide {
			return x / y, nil
		}
		r := T(math.Mod(float64(x), float64(y)))
		if op == opPmod && r < 0 {
			r = T(math.Mod(float64(r+y), float64(y)))
		}
		return r, nil
	}))
}

func addFloats[T kernel.Floating](out, x, y []T) bool {
	x = x[:len(out)]
	y = y[:len(out)]
	for i := range out {
		out[i] = x[i] + y[i]
	}
	return true
}

func subtractFloats[T kernel.Floating](out, x, y []T) bool {
	x = x[:len(out)]
	y = y[:len(out)]
	for i := range out {
		out[i] = x[i] - y[i]
	}
	return true
}

func divideFloats[T kernel.Floating](out, x, y []T) bool {
	x = x[:len(out)]
	y = y[:len(out)]
	for i := range out {
		out[i] = x[i] / y[i]
	}
	return !slices.Contains(y, 0)
}
