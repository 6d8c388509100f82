// Package kernel is what the inner loop of a function works with. It knows vectors, and nothing of expressions.
//
// A [Func] computes one function for the rows of a [Frame]. It reads each argument through an [Operand], and
// returns through one of the loops: [EachRow], [EachText], [EachExact], [EachList] or [EachPart]. These skip the
// NULL rows, and turn the error of a row into NULL where the call asks for that. A function that is defined for
// every value fills [Output] itself, and passes it to [Finish].
//
// Whatever a kernel makes is in the frame's arena, which charges it to the query's budget.
package kernel

import (
	"errors"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Func computes a function for the rows of a frame. It belongs to one goroutine, and may keep state.
type Func func(f *Frame) (*vector.Vector, error)

// A Frame is one run of a kernel. Its rows are those of a batch, or the entries of a dictionary.
type Frame struct {
	Arena *vector.Arena
	Type  types.Type // of the result
	Rows  int
	Args  []*vector.Vector // each flat or constant

	// Nulls is the rows whose result is NULL, or nil. Their arguments mean nothing and must raise no error.
	Nulls     []bool
	ownsNulls bool

	LongParts int // of one row, if its values are long: see ExpectParts

	Lenient   bool   // a row that fails becomes NULL
	Failed    bool   // some row has failed
	FailedRow int    // the last that did
	Scratch   []byte // kept from run to run
}

// ErrNull is what the function of one row returns to make that row NULL.
var ErrNull = errors.New("the result is NULL")

// IsNull reports whether the row's result is already known to be NULL.
func (f *Frame) IsNull(row int) bool { return f.Nulls != nil && f.Nulls[row] }

func (f *Frame) setNull(row int) {
	if !f.ownsNulls {
		nulls := vector.Zeroed[bool](f.Arena, f.Rows)
		copy(nulls, f.Nulls)
		f.Nulls = nulls
		f.ownsNulls = true
	}
	f.Nulls[row] = true
}

// Fail is the one way for a kernel to report a bad row. Either the row becomes NULL and the kernel
// goes on, or it returns an error for the kernel to return.
func (f *Frame) Fail(row int, err error) error {
	if !errors.Is(err, ErrNull) {
		if memory.IsExceeded(err) { // That is no fault of the row, so it never becomes NULL.
			return err
		}
		f.Failed = true
		f.FailedRow = row
		if !f.Lenient {
			return err
		}
	}
	f.setNull(row)
	return nil
}

// Output returns the values of the result, to be filled and handed to Finish.
func Output[R vector.Element](f *Frame) []R {
	return vector.Values[R](vector.New(f.Arena, f.Type, f.Rows))
}

// Finish returns the result of a kernel.
func Finish[R vector.Element](f *Frame, values []R) (*vector.Vector, error) {
	return vector.Wrap(f.Arena, f.Type, values, f.Nulls), nil
}

// KeepNulls makes the result NULL where one of the arguments is, for a function that is not strict in all.
func (f *Frame) KeepNulls(args ...*vector.Vector) {
	for _, v := range args {
		f.Nulls = vector.Either(f.Arena, f.Nulls, v.Nulls)
	}
}
