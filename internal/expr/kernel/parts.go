package kernel

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// This file is what the functions of nested values share. They move and compare the encoded parts
// of their arguments, so each has one kernel for all types of element.

// NullPart is the part of a NULL of any type.
const NullPart = string(rune(nested.Null))

// LongPartsOf counts the parts in the longest value of each array or map among the arguments, if that is long.
func (f *Frame) LongPartsOf(args ...*vector.Vector) (parts int) {
	for _, v := range args {
		if !v.Type.IsNested() || v.Type.Kind == types.Struct {
			continue
		}
		longest := ""
		for row, value := range OperandOf[string](v).Values {
			if len(value) > len(longest) && (v.IsConstant() || !f.IsNull(row) && !v.IsNull(row)) {
				longest = value
			}
		}
		if len(longest) > MaxKeptScratch {
			parts += CountParts(v.Type.Fields, longest)
		}
	}
	return parts
}

// ExpectParts charges for n more parts of a long value, which EachList and NewPartSet then make room for.
func (f *Frame) ExpectParts(n int) error {
	f.LongParts += n
	return f.Arena.Charge(n * nested.PartOverhead)
}

// CountParts returns the number of parts in an array or a map whose type has the fields.
func CountParts(fields []types.Field, list string) int {
	return nested.Length(&types.Type{Fields: fields}, list) * len(fields)
}

// A PartList reads an argument one row at a time, as its fields, its elements, or its keys and values in turn.
type PartList struct {
	fields []types.Field
	Values Operand[string]
	Value  string
	parts  []string
}

// PartsOf returns the list that reads a nested argument.
func PartsOf(v *vector.Vector) *PartList {
	return &PartList{fields: v.Type.Fields, Values: OperandOf[string](v)}
}

// AllPartsOf is PartsOf for each argument.
func AllPartsOf(args []*vector.Vector) []*PartList {
	lists := make([]*PartList, len(args))
	for i, v := range args {
		lists[i] = PartsOf(v)
	}
	return lists
}

// At returns the parts of a row that is not NULL. They are not to be changed, and last until the next call.
func (l *PartList) At(row int) []string {
	if value := l.Values.At(row); value != l.Value {
		if len(value) > MaxKeptScratch && len(l.parts) == 0 {
			// Growing step by step would leave several times as much garbage.
			l.parts = make([]string, 0, CountParts(l.fields, value))
		}
		l.parts = nested.AppendParts(l.parts[:0], l.fields, value)
		l.Value = value
	}
	return l.parts
}

// AsParts returns each row of an argument of any type as a part.
func AsParts(a *vector.Arena, v *vector.Vector) (Operand[string], error) {
	mask := -1
	if v.IsConstant() && v.Nulls == nil {
		v = v.Dict.Values
		mask = 0
	}
	parts := a.Strings(v.Len)
	return Operand[string]{Values: parts, Mask: mask}, nested.Encode(a, v, parts)
}

// EachList is EachRow for a function that appends the parts of a nested result to out, which is empty.
func EachList(f *Frame, fn func(out []string, row int) ([]string, error)) (*vector.Vector, error) {
	values := Output[string](f)
	parts := make([]string, 0, f.LongParts+1)
	for row := range values {
		if f.IsNull(row) {
			continue
		}
		made, err := fn(parts[:0], row)
		if err != nil {
			err = f.Fail(row, err)
		} else {
			parts = made
			if f.Type.Kind != types.Struct {
				parts = append(parts, string(rune(nested.End)))
			}
			values[row], err = f.Join("", parts...)
		}
		if err != nil {
			return nil, err
		}
	}
	return Finish(f, values)
}

// EachPart is EachRow for a function that returns its result as a part.
func EachPart(f *Frame, fn func(row int) (string, error)) (*vector.Vector, error) {
	parts := f.Arena.Strings(f.Rows)
	for row := range parts {
		if f.IsNull(row) {
			continue
		}
		part, err := fn(row)
		if err == nil {
			parts[row] = part
		} else if err = f.Fail(row, err); err != nil {
			return nil, err
		}
	}
	return nested.Decode(f.Arena, f.Type, parts)
}

// MaxArrayLength is the most elements that an array of Spark's can have.
const MaxArrayLength = 1<<31 - 16

// CheckArrayLength returns an error if Spark cannot have an array that long.
func CheckArrayLength(elements uint64) error {
	if elements > MaxArrayLength {
		return sqlerr.CollectionSizeLimitExceededParameter.New(
			"an array cannot have more than %d elements", MaxArrayLength)
	}
	return nil
}

// ListRoom returns an empty buffer for an array of a number of elements that take a number of bytes.
func (f *Frame) ListRoom(elements, bytes uint64) ([]byte, error) {
	if err := CheckArrayLength(elements); err != nil {
		return nil, err
	}
	return f.TextRoom(int64(bytes) + 1)
}

// EndList finishes an array or a map whose parts were appended to a buffer from ListRoom.
func EndList(list []byte) string { return vector.AsString(append(list, nested.End)) }

// WithoutEnd returns all the parts of an array or a map as one string.
func WithoutEnd(list string) string { return list[:max(len(list)-1, 0)] }

// StructStart begins a part that is a struct.
const StructStart = string(rune(nested.Present))

// The BOOLEAN parts.
const (
	FalsePart = string(rune(nested.Present)) + "\x00"
	TruePart  = string(rune(nested.Present)) + "\x01"
)

// PackArguments makes a struct or an array of each row's arguments.
func PackArguments(f *Frame) (*vector.Vector, error) { return WithArguments(f, EachList) }

// WithArguments makes a value whose parts are each row's arguments, by EachList or EachMap.
func WithArguments(
	f *Frame, each func(*Frame, func([]string, int) ([]string, error)) (*vector.Vector, error),
) (_ *vector.Vector, err error) {
	args := make([]Operand[string], len(f.Args))
	for i, v := range f.Args {
		if args[i], err = AsParts(f.Arena, v); err != nil {
			return nil, err
		}
	}
	return each(f, func(out []string, row int) ([]string, error) {
		for _, arg := range args {
			out = append(out, arg.At(row))
		}
		return out, nil
	})
}
