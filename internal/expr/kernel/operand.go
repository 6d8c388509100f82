package kernel

import (
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An Operand reads an argument, flat or constant, without a branch.
type Operand[T any] struct {
	Values []T
	Mask   int // 0 for a constant
}

// At returns the value of a row.
func (o Operand[T]) At(row int) T { return o.Values[row&o.Mask] }

// OperandOf returns the operand of a flat or constant vector. T is the Go type of its layout.
func OperandOf[T any](v *vector.Vector) Operand[T] {
	if v.Dict != nil {
		return Operand[T]{Values: vector.Values[T](v.Dict.Values)}
	}
	return Operand[T]{Values: vector.Values[T](v), Mask: -1}
}

// FlatValues returns a value for each row of a vector, flat or constant, for loops that want plain slices.
func FlatValues[T vector.Element](a *vector.Arena, v *vector.Vector) []T {
	if v.IsConstant() {
		return vector.Fill(vector.Values[T](vector.New(a, v.Type, v.Len)), vector.Values[T](v.Dict.Values)[0])
	}
	return vector.Values[T](vector.Flatten(a, v))
}

// OperandOr reads an optional argument.
func OperandOr[T any](f *Frame, index int, fallback T) Operand[T] {
	if index < len(f.Args) {
		return OperandOf[T](f.Args[index])
	}
	return Operand[T]{Values: []T{fallback}}
}

// TextOperands returns the operands of arguments that all have the layout of strings.
func TextOperands(args []*vector.Vector) []Operand[string] {
	operands := make([]Operand[string], len(args))
	for i, arg := range args {
		operands[i] = OperandOf[string](arg)
	}
	return operands
}
