package mathfn

import (
	"math"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/define"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// realFunctions are those of doubles. Powers and circular ones can differ from Java's in the last digit.
// Spark calls most of them nullable whatever their arguments.
func realFunctions() []expr.Function {
	unary := func(name, meaning string, fn func(float64) float64) expr.Function {
		return expr.Function{
			Name:      name,
			Title:     realTitle(name),
			Doc:       name + "(x) is " + meaning + ".",
			Params:    []expr.Param{expr.DoubleParam},
			Result:    types.Double,
			AddsNulls: true,
			Kernel:    expr.Total1(fn),
		}
	}
	return []expr.Function{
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
		powFunction(),
		binaryFunction("hypot", "hypot(x, y) is the square root of x*x + y*y.", javaHypot),
		binaryFunction("atan2", "atan2(y, x) is the angle of the point (x, y).", javaAtan2),
		logarithm("ln", "the natural logarithm of x", 0, javaLog),
		logarithm("log10", "the logarithm of x to base 10", 0, javaLog10),
		logarithm("log2", "the logarithm of x to base 2", 0, func(x float64) float64 { return javaLog(x) / math.Ln2 }),
		logarithm("log1p", "ln(1 + x)", -1, math.Log1p),
		{
			Name: "log",
			Title: expr.Title{
				Names:    define.InCapitals("log"),
				Patterns: map[string]string{"log/1": "LOG(E(), %)"},
			},
			Doc: "log([base, ]x) is the logarithm of x to the base, by default e, " +
				"or NULL if either is not positive.",
			Params:    []expr.Param{expr.DoubleParam, expr.DoubleParam},
			Optional:  1,
			Result:    types.Double,
			AddsNulls: true,
			Expand: func(b expr.Builder, args []*expr.Expr) (*expr.Expr, error) {
				if len(args) == 2 {
					return nil, nil
				}
				return b.ANSI().Call("ln", args...)
			},
			Kernel: expr.Lift2(func(base, x float64) (float64, error) {
				if base <= 0 || x <= 0 {
					return 0, kernel.ErrNull
				}
				return javaLog(x) / javaLog(base), nil
			}),
		},
		{
			Name:      "signum",
			Title:     expr.Title{Names: define.InCapitals("signum")},
			Aliases:   []string{"sign"},
			Doc:       "signum(x) is -1.0, 0.0 or 1.0 as x is negative, zero or positive.",
			Params:    []expr.Param{realOrIntervalParam},
			Result:    types.Double,
			AddsNulls: true,
			Kernel:    expr.FixedKernel(signumKernel),
		},
		{
			Name:      "width_bucket",
			Doc:       "width_bucket(x, from, to, n) is which of n equal buckets holds x: 0 before them, n + 1 after.",
			Params:    []expr.Param{realOrIntervalParam, realOrIntervalParam, realOrIntervalParam, expr.LongParam},
			Resolve:   resolveWidthBucket,
			AddsNulls: true,
			Kernel:    expr.FixedKernel(widthBucketKernel),
		},
	}
}

var realOrIntervalParam = expr.Param{types.Double, types.YearMonthInterval, types.DayTimeInterval}

func binaryFunction(name, doc string, fn func(x, y float64) float64, aliases ...string) expr.Function {
	return expr.Function{
		Name:    name,
		Aliases: aliases,
		Doc:     doc,
		Title:   realTitle(name),
		Params:  []expr.Param{expr.DoubleParam, expr.DoubleParam},
		Result:  types.Double,
		Kernel:  expr.Total2(fn),
	}
}

// Pow returns pow(x, y).
func Pow(x, y *expr.Expr) (*expr.Expr, error) { return powFunction().Call(x, y) }

func powFunction() expr.Function {
	return binaryFunction("pow", "pow(x, y) is x to the power y.", power, "power")
}

// realTitle has the name in capitals, as Spark prints all but a few.
func realTitle(name string) expr.Title {
	switch name {
	case "rint", "ln":
		return expr.Title{}
	case "pow":
		return expr.Title{Names: define.InCapitals("power")}
	}
	return expr.Title{Names: define.InCapitals(name)}
}

func realConstant(name, doc string, value float64) expr.Function {
	return expr.Function{
		Name:  name,
		Title: realTitle(name),
		Doc:   doc,
		Expand: func(expr.Builder, []*expr.Expr) (*expr.Expr, error) {
			return expr.Literal(types.Of(types.Double), types.Value{Float: value}), nil
		},
	}
}

func logarithm(name, meaning string, asymptote float64, fn func(float64) float64) expr.Function {
	return expr.Function{
		Name:      name,
		Title:     realTitle(name),
		Doc:       name + "(x) is " + meaning + ", or NULL where there is none.",
		Params:    []expr.Param{expr.DoubleParam},
		Result:    types.Double,
		AddsNulls: true,
		Kernel: expr.Lift1(func(x float64) (float64, error) {
			if x <= asymptote {
				return 0, kernel.ErrNull
			}
			return fn(x), nil
		}),
	}
}

func signumKernel(f *kernel.Frame) (*vector.Vector, error) {
	out := kernel.Output[float64](f)
	x := kernel.RealOperand(f.Arena, f.Args[0])
	for row := range out {
		out[row] = x.At(row)
		if math.Abs(out[row]) > 0 {
			out[row] = math.Copysign(1, out[row])
		}
	}
	return kernel.Finish(f, out)
}

func resolveWidthBucket(_ expr.Dialect, args []*expr.Expr) (types.Type, error) {
	if kind := args[0].Type.Kind; args[1].Type.Kind != kind || args[2].Type.Kind != kind {
		return types.Type{}, expr.DifferentTypes("width_bucket", args[:3])
	}
	return types.Of(types.Long), nil
}

func widthBucketKernel(f *kernel.Frame) (*vector.Vector, error) {
	values := kernel.RealOperand(f.Arena, f.Args[0])
	froms := kernel.RealOperand(f.Arena, f.Args[1])
	tos := kernel.RealOperand(f.Arena, f.Args[2])
	counts := kernel.OperandOf[int64](f.Args[3])
	return kernel.EachRow(f, func(row int) (int64, error) {
		x := values.At(row)
		from := froms.At(row)
		to := tos.At(row)
		n := counts.At(row)
		if from > to {
			x = -x
			from = -from
			to = -to
		}
		switch {
		case n <= 0 || n == math.MaxInt64 || math.IsNaN(x) || !(from < to) || math.IsInf(from, 0) || math.IsInf(to, 0):
			return 0, kernel.ErrNull
		case x < from:
			return 0, nil
		case x >= to:
			return n + 1, nil
		}
		return kernel.Saturate(float64(n)*(x-from)/(to-from)) + 1, nil
	})
}
