package expr

import (
	"errors"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A kernel computes a function for the rows of a frame. It belongs to one goroutine, and may keep state.
type kernel func(f *frame) (*vector.Vector, error)

// A maker returns the kernel for a call. It is where a kernel is chosen by type, and constant arguments are prepared.
type maker func(e *Expr, env Env) (kernel, error)

// A frame is one run of a kernel. Its rows are those of a batch, or the entries of a dictionary.
type frame struct {
	arena *vector.Arena
	typ   types.Type // of the result
	rows  int
	args  []*vector.Vector // each flat or constant

	// nulls is the rows whose result is NULL, or nil. Their arguments mean nothing and must raise no error.
	nulls     []bool
	ownsNulls bool

	longParts int // of one row, if its values are long: see expectParts

	lenient   bool
	failed    bool
	failedRow int    // the last
	scratch   []byte // kept from run to run
}

// errNull is what the function of one row returns to make that row NULL.
var errNull = errors.New("the result is NULL")

// isNull reports whether the row's result is already known to be NULL.
func (f *frame) isNull(row int) bool { return f.nulls != nil && f.nulls[row] }

func (f *frame) setNull(row int) {
	if !f.ownsNulls {
		nulls := vector.Zeroed[bool](f.arena, f.rows)
		copy(nulls, f.nulls)
		f.nulls, f.ownsNulls = nulls, true
	}
	f.nulls[row] = true
}

// fail is the one way for a kernel to report a bad row. Either the row becomes NULL and the kernel
// goes on, or it returns an error for the kernel to return.
func (f *frame) fail(row int, err error) error {
	if !errors.Is(err, errNull) {
		if memory.IsExceeded(err) { // That is no fault of the row, so it never becomes NULL.
			return err
		}
		if f.failed, f.failedRow = true, row; !f.lenient {
			return err
		}
	}
	f.setNull(row)
	return nil
}

// output returns the values of the result, to be filled and handed to finish.
func output[R vector.Element](f *frame) []R {
	return vector.Values[R](vector.New(f.arena, f.typ, f.rows))
}

// finish returns the result of a kernel.
func finish[R vector.Element](f *frame, values []R) (*vector.Vector, error) {
	return vector.Wrap(f.arena, f.typ, values, f.nulls), nil
}

// An operand reads an argument, flat or constant, without a branch.
type operand[T any] struct {
	values []T
	mask   int // 0 for a constant
}

func (o operand[T]) at(row int) T { return o.values[row&o.mask] }

func operandOf[T any](v *vector.Vector) operand[T] {
	if v.Dict != nil {
		return operand[T]{values: vector.Values[T](v.Dict.Values)}
	}
	return operand[T]{values: vector.Values[T](v), mask: -1}
}

// flatValues returns a value for each row of a vector, flat or constant, for loops that want plain slices.
func flatValues[T vector.Element](a *vector.Arena, v *vector.Vector) []T {
	if v.IsConstant() {
		return vector.Fill(vector.Values[T](vector.New(a, v.Type, v.Len)), vector.Values[T](v.Dict.Values)[0])
	}
	return vector.Values[T](vector.Flatten(a, v))
}
