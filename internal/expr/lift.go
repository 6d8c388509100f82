package expr

import (
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// This file lifts functions of one row to kernels. The Go types of their parameters and results are
// those of the layouts (types.Layout): int32 for INT, int64 for BIGINT, float64 for DOUBLE, string for STRING.
// They are not called for NULL rows, and may return kernel.ErrNull. A string result may
// be a part of an argument. To depend on the call or the Env, write a maker that ends in
// `return Lift1(fn)(e, env)`.

// A Maker returns the kernel for a call. It is where a kernel is chosen by type, and constant arguments are prepared.
type Maker func(e *Expr, env Env) (kernel.Func, error)

// FixedKernel returns the maker of a kernel that has no state and needs no preparation.
func FixedKernel(k kernel.Func) Maker { return func(*Expr, Env) (kernel.Func, error) { return k, nil } }

// Total1 lifts a function that is defined for every value, those under NULLs included.
func Total1[A, R vector.Element](fn func(A) R) Maker {
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		out := kernel.Output[R](f)
		x := kernel.OperandOf[A](f.Args[0])
		for row := range out {
			out[row] = fn(x.At(row))
		}
		return kernel.Finish(f, out)
	})
}

// Total2 is Total1 for two arguments.
func Total2[A, B, R vector.Element](fn func(A, B) R) Maker {
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		out := kernel.Output[R](f)
		x := kernel.OperandOf[A](f.Args[0])
		y := kernel.OperandOf[B](f.Args[1])
		for row := range out {
			out[row] = fn(x.At(row), y.At(row))
		}
		return kernel.Finish(f, out)
	})
}

// Lift1 lifts a function that can fail, or give NULL, or that must not see the values under NULLs.
func Lift1[A, R vector.Element](fn func(A) (R, error)) Maker {
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		x := kernel.OperandOf[A](f.Args[0])
		return kernel.EachRow(f, func(row int) (R, error) { return fn(x.At(row)) })
	})
}

// Lift2 is Lift1 for two arguments.
func Lift2[A, B, R vector.Element](fn func(A, B) (R, error)) Maker {
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		x := kernel.OperandOf[A](f.Args[0])
		y := kernel.OperandOf[B](f.Args[1])
		return kernel.EachRow(f, func(row int) (R, error) { return fn(x.At(row), y.At(row)) })
	})
}

// Lift3 is Lift1 for three arguments.
func Lift3[A, B, C, R vector.Element](fn func(A, B, C) (R, error)) Maker {
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		x := kernel.OperandOf[A](f.Args[0])
		y := kernel.OperandOf[B](f.Args[1])
		z := kernel.OperandOf[C](f.Args[2])
		return kernel.EachRow(f, func(row int) (R, error) { return fn(x.At(row), y.At(row), z.At(row)) })
	})
}

// Text1 is Lift1 for a function that appends its text to dst.
func Text1[A vector.Element](fn func(dst []byte, a A) ([]byte, error)) Maker {
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		x := kernel.OperandOf[A](f.Args[0])
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) { return fn(dst, x.At(row)) })
	})
}

// Text2 is Text1 for two arguments.
func Text2[A, B vector.Element](fn func(dst []byte, a A, b B) ([]byte, error)) Maker {
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		x := kernel.OperandOf[A](f.Args[0])
		y := kernel.OperandOf[B](f.Args[1])
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) { return fn(dst, x.At(row), y.At(row)) })
	})
}

// Text3 is Text1 for three arguments.
func Text3[A, B, C vector.Element](fn func(dst []byte, a A, b B, c C) ([]byte, error)) Maker {
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		x := kernel.OperandOf[A](f.Args[0])
		y := kernel.OperandOf[B](f.Args[1])
		z := kernel.OperandOf[C](f.Args[2])
		return kernel.EachText(f, func(dst []byte, row int) ([]byte, error) {
			return fn(dst, x.At(row), y.At(row), z.At(row))
		})
	})
}

// byWidth chooses a kernel by whether the result is held in 32 or in 64 bits.
func byWidth(narrow, wide Maker) Maker {
	return func(e *Expr, env Env) (kernel.Func, error) {
		if e.Type.Layout() == types.Int32Layout {
			return narrow(e, env)
		}
		return wide(e, env)
	}
}

// Explained returns a maker whose kernel passes the error of a failing row, and its arguments as text, to explain.
func Explained(inner Maker, explain func(e *Expr, cause error, args []string) error) Maker {
	return func(e *Expr, env Env) (kernel.Func, error) {
		k, err := inner(e, env)
		return func(f *kernel.Frame) (*vector.Vector, error) {
			v, err := k(f)
			if err == nil || !f.Failed || f.Lenient {
				return v, err
			}
			args := make([]string, len(f.Args))
			for i, arg := range f.Args {
				args[i] = ValueSQL(arg.Type, arg.Value(f.FailedRow), env)
			}
			return nil, explain(e, err, args)
		}, err
	}
}

// Exact1 is Lift1 for an argument and a result of any integer layouts.
func Exact1(fn func(decimal.Int128) (decimal.Int128, error)) Maker {
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		x := kernel.ExactOperand(f.Arena, f.Args[0])
		return kernel.EachExact(f, func(row int) (decimal.Int128, error) { return fn(x.At(row)) })
	})
}

// exact2 is Exact1 for two arguments.
func exact2(fn func(x, y decimal.Int128) (decimal.Int128, error)) Maker {
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		x := kernel.ExactOperand(f.Arena, f.Args[0])
		y := kernel.ExactOperand(f.Arena, f.Args[1])
		return kernel.EachExact(f, func(row int) (decimal.Int128, error) { return fn(x.At(row), y.At(row)) })
	})
}

// fromExact is Lift1 for an argument of any integer layout.
func fromExact[R vector.Element](fn func(decimal.Int128) R) Maker {
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		out := kernel.Output[R](f)
		x := kernel.ExactOperand(f.Arena, f.Args[0])
		for row := range out {
			out[row] = fn(x.At(row))
		}
		return kernel.Finish(f, out)
	})
}

// ToExact is Lift1 for a result of any integer layout.
func ToExact[A vector.Element](fn func(A) (decimal.Int128, error)) Maker {
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		x := kernel.OperandOf[A](f.Args[0])
		return kernel.EachExact(f, func(row int) (decimal.Int128, error) { return fn(x.At(row)) })
	})
}

// OnParts is FixedKernel for a kernel that reads a kernel.PartList. Those of long values are charged first.
func OnParts(k kernel.Func) Maker {
	return FixedKernel(func(f *kernel.Frame) (*vector.Vector, error) {
		if err := f.ExpectParts(f.LongPartsOf(f.Args...)); err != nil {
			return nil, err
		}
		return k(f)
	})
}

// ExpectingParts is OnParts for a kernel with lambdas.
func ExpectingParts(k LambdaKernel) LambdaKernel {
	return func(f *kernel.Frame, lambdas []*CompiledLambda) (*vector.Vector, error) {
		if err := f.ExpectParts(f.LongPartsOf(f.Args...)); err != nil {
			return nil, err
		}
		return k(f, lambdas)
	}
}
