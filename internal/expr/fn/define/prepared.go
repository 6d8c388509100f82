package define

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// LiftPrepared is Lift2 for a function of a value and of what prepare makes of the text at an index, 0 or 1.
func LiftPrepared[A, R vector.Element, T any](
	index int, prepare func(string) (T, error), fn func(A, T) (R, error),
) expr.Maker {
	return Stateful(func() kernel.Func {
		last := kernel.Prepared[T]{Prepare: prepare}
		return func(f *kernel.Frame) (*vector.Vector, error) {
			x := kernel.OperandOf[A](f.Args[1-index])
			text := kernel.OperandOf[string](f.Args[index])
			return kernel.EachRow(f, func(row int) (result R, err error) {
				value, err := last.Of(text.At(row))
				if err != nil {
					return result, err
				}
				return fn(x.At(row), value)
			})
		}
	})
}

// ChecksConstant is the Precheck of a function whose second argument is a time zone or a datetime pattern.
// Spark prepares a constant one before it looks at the first argument, unless it can fold the whole call.
func ChecksConstant[T any](prepare func(string) (T, error)) func(*expr.Expr, expr.Env) error {
	return func(e *expr.Expr, env expr.Env) error {
		if e.Args[0].IsConstant() || !e.Args[1].IsConstant() {
			return nil
		}
		text, err := expr.Constant(e.Args[1], env)
		if err == nil && !text.Null {
			_, err = prepare(text.Str)
		}
		return err
	}
}

// FailsUnlessPrepared is the Fails of a function that can fail only in preparing the text at an index.
func FailsUnlessPrepared[T any](index int, prepare func(string) (T, error)) func(*expr.Expr) bool {
	return func(e *expr.Expr) bool {
		if index >= len(e.Args) {
			return false
		}
		_, err := prepare(e.Args[index].Value.Str)
		return e.Args[index].Op != expr.OpLiteral || err != nil
	}
}
