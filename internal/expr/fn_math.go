package expr

import (
	"math"

	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// realFunctions are those of doubles. Powers and circular ones can differ from Java's in the last digit.
// Spark calls most of them nullable whatever their arguments.
func realFunctions() []function {
	unary := func(name, meaning string, fn func(float64) float64) function {
		return function{
			name: name, doc: name + "(x) is " + meaning + ".",
			params: []param{doubleParam}, result: types.Double, addsNulls: true, kernel: total1(fn),
		}
	}
	binary := func(name, doc string, fn func(x, y float64) float64, aliases ...string) function {
		return function{name: name, aliases: aliases, doc: doc, params: []param{doubleParam, doubleParam}, result: types.Double, kernel: total2(fn)}
	}
	return []function{
		realConstant("pi", "pi() is the ratio of a circle's circumference to its diameter.", math.Pi),
		realConstant("e", "e() is Euler's number.", math.E),
		unary("sqrt", "the square root of x", math.Sqrt),
		unary("cbrt", "the cube root of x", javaCbrt),
		unary("exp", "e to the power x", javaExp),
		unary("expm1", "exp(x) - 1", math.Expm1),
		unary("rint", "x rounded to a whole number, half to even", math.RoundToEven),
		unary("sin", "the sine of x", javaSin),
		unary("cos", "the cosine of x", javaCos),
		unary("tan", "the tangent of x", javaTan),
		unary("cot", "the cotangent of x", func(x float64) float64 { return 1 / javaTan(x) }),
		unary("sec", "the secant of x", func(x float64) float64 { return 1 / javaCos(x) }),
		unary("csc", "the cosecant of x", func(x float64) float64 { return 1 / javaSin(x) }),
		unary("asin", "the inverse sine of x", javaAsin),
		unary("acos", "the inverse cosine of x", javaAcos),
		unary("atan", "the inverse tangent of x", javaAtan),
		unary("sinh", "the hyperbolic sine of x", javaSinh),
		unary("cosh", "the hyperbolic cosine of x", javaCosh),
		unary("tanh", "the hyperbolic tangent of x", javaTanh),
		unary("asinh", "the inverse hyperbolic sine of x", sparkAsinh),
		unary("acosh", "the inverse hyperbolic cosine of x", sparkAcosh),
		unary("atanh", "the inverse hyperbolic tangent of x", sparkAtanh),
		unary("degrees", "x radians in degrees", func(x float64) float64 { return x * (180 / math.Pi) }),
		unary("radians", "x degrees in radians", func(x float64) float64 { return x * (math.Pi / 180) }),
		binary("pow", "pow(x, y) is x to the power y.", power, "power"),
		binary("hypot", "hypot(x, y) is the square root of x*x + y*y.", javaHypot),
		binary("atan2", "atan2(y, x) is the angle of the point (x, y).", javaAtan2),
		logarithm("ln", "the natural logarithm of x", 0, javaLog),
		logarithm("log10", "the logarithm of x to base 10", 0, javaLog10),
		logarithm("log2", "the logarithm of x to base 2", 0, func(x float64) float64 { return javaLog(x) / math.Ln2 }),
		logarithm("log1p", "ln(1 + x)", -1, math.Log1p),
		{
			name: "log", doc: "log([base, ]x) is the logarithm of x to the base, by default e, or NULL if either is not positive.",
			params: []param{doubleParam, doubleParam}, optional: 1, result: types.Double, addsNulls: true,
			expand: func(args []*Expr) (*Expr, error) {
				if len(args) == 2 {
					return nil, nil
				}
				return Call("ln", args...)
			},
			kernel: lift2(func(base, x float64) (float64, error) {
				if base <= 0 || x <= 0 {
					return 0, errNull
				}
				return javaLog(x) / javaLog(base), nil
			}),
		},
		{
			name: "signum", aliases: []string{"sign"}, doc: "signum(x) is -1.0, 0.0 or 1.0 as x is negative, zero or positive.",
			params: []param{realOrIntervalParam}, result: types.Double, addsNulls: true, kernel: fixed(signumKernel),
		},
		{
			name: "width_bucket", doc: "width_bucket(x, from, to, n) is which of n equal buckets holds x: 0 before them, n + 1 after.",
			params:  []param{realOrIntervalParam, realOrIntervalParam, realOrIntervalParam, longParam},
			resolve: resolveWidthBucket, addsNulls: true, kernel: fixed(widthBucketKernel),
		},
	}
}

var realOrIntervalParam = param{types.Double, types.YearMonthInterval, types.DayTimeInterval}

func realConstant(name, doc string, value float64) function {
	return function{name: name, doc: doc, expand: func([]*Expr) (*Expr, error) {
		return Literal(types.Of(types.Double), types.Value{Float: value}), nil
	}}
}

func logarithm(name, meaning string, asymptote float64, fn func(float64) float64) function {
	return function{
		name: name, doc: name + "(x) is " + meaning + ", or NULL where there is none.",
		params: []param{doubleParam}, result: types.Double, addsNulls: true,
		kernel: lift1(func(x float64) (float64, error) {
			if x <= asymptote {
				return 0, errNull
			}
			return fn(x), nil
		}),
	}
}

// realOperand reads a float, a double or an interval as doubles.
func realOperand(a *vector.Arena, v *vector.Vector) operand[float64] {
	switch v.Type.Layout() {
	case types.Int32Layout:
		return asDoubles(a, operandOf[int32](v))
	case types.Int64Layout:
		return asDoubles(a, operandOf[int64](v))
	case types.Float32Layout:
		return asDoubles(a, operandOf[float32](v))
	default:
		return operandOf[float64](v)
	}
}

func asDoubles[T number](a *vector.Arena, o operand[T]) operand[float64] {
	doubles := vector.Alloc[float64](a, len(o.values))
	for i, value := range o.values {
		doubles[i] = float64(value)
	}
	return operand[float64]{values: doubles, mask: o.mask}
}

func signumKernel(f *frame) (*vector.Vector, error) {
	out, x := output[float64](f), realOperand(f.arena, f.args[0])
	for row := range out {
		if out[row] = x.at(row); math.Abs(out[row]) > 0 {
			out[row] = math.Copysign(1, out[row])
		}
	}
	return finish(f, out)
}

func resolveWidthBucket(args []*Expr) (types.Type, error) {
	if kind := args[0].Type.Kind; args[1].Type.Kind != kind || args[2].Type.Kind != kind {
		return types.Type{}, differentTypes("width_bucket", args[:3])
	}
	return types.Of(types.Long), nil
}

func widthBucketKernel(f *frame) (*vector.Vector, error) {
	values, froms, tos := realOperand(f.arena, f.args[0]), realOperand(f.arena, f.args[1]), realOperand(f.arena, f.args[2])
	counts := operandOf[int64](f.args[3])
	return eachRow(f, func(row int) (int64, error) {
		x, from, to, n := values.at(row), froms.at(row), tos.at(row), counts.at(row)
		if from > to {
			x, from, to = -x, -from, -to
		}
		switch {
		case n <= 0 || n == math.MaxInt64 || math.IsNaN(x) || !(from < to) || math.IsInf(from, 0) || math.IsInf(to, 0):
			return 0, errNull
		case x < from:
			return 0, nil
		case x >= to:
			return n + 1, nil
		}
		return saturate(float64(n)*(x-from)/(to-from)) + 1, nil
	})
}

// saturate converts as Java does: NaN is 0, and what is out of range is the nearest limit.
func saturate(x float64) int64 {
	switch {
	case math.IsNaN(x):
		return 0
	case x >= math.MaxInt64:
		return math.MaxInt64
	}
	return int64(max(x, math.MinInt64))
}
