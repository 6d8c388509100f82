package kernel

import (
	"errors"
)

// Why a row failed. These cost nothing where the row just becomes NULL; expr.Explained gives them words where it does
// not.
var (
	ErrMalformed     = errors.New("malformed")
	ErrOutOfRange    = errors.New("out of range")
	ErrTooManyDigits = errors.New("too many digits")
	ErrZeroDivisor   = errors.New("zero divisor")
)

// FailingWith turns a function's false into an error.
func FailingWith[A, R any](err error, fn func(A) (R, bool)) func(A) (R, error) {
	return func(x A) (R, error) {
		v, ok := fn(x)
		if !ok {
			return v, err
		}
		return v, nil
	}
}
