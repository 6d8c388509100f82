package kernel

import (
	"errors"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An Indexing returns the place, from 0, that an index means in an array of a length.
type Indexing func(index, length int) (int, error)

// FromZero is the Indexing of array[i].
func FromZero(index, length int) (int, error) {
	if index < 0 || index >= length {
		return 0, ErrOutOfRange
	}
	return index, nil
}

// ZeroIndex returns the error for an index of 0 where elements count from 1.
func ZeroIndex() error {
	return sqlerr.InvalidIndexOfZero.New("an index cannot be 0: the first element is 1 and the last is -1")
}

// LookUp returns the kernel that takes the value of a key from a map, or an element from an array.
func LookUp(place Indexing) Func {
	return func(f *Frame) (*vector.Vector, error) {
		if f.Args[0].Type.Kind == types.Map {
			return valueOfKey(f)
		}
		lists := PartsOf(f.Args[0])
		indexes := OperandOf[int32](f.Args[1])
		return EachPart(f, func(row int) (string, error) {
			parts := lists.At(row)
			index := int(indexes.At(row))
			at, err := place(index, len(parts))
			if err == nil {
				return parts[at], nil
			}
			if errors.Is(err, ErrOutOfRange) && !f.Lenient {
				err = sqlerr.InvalidArrayIndex.New(
					"an array of %d elements has no index %d; use get to get NULL instead", len(parts), index)
			}
			return "", err
		})
	}
}

// A PartSearch looks for the second argument among the elements or keys of the first.
type PartSearch struct {
	*PartList
	Order  Ordering
	Sought Operand[string]
}

// NewPartSearch returns the search for the arguments of a frame.
func NewPartSearch(f *Frame) (PartSearch, error) {
	sought, err := AsParts(f.Arena, f.Args[1])
	return PartSearch{PartsOf(f.Args[0]), OrderingOf(f.Args[1].Type), sought}, err
}

// Find returns the place among a row's parts of the first that matches, or -1.
func (s PartSearch) Find(row int) int {
	return s.Order.index(s.At(row), len(s.fields), s.Sought.At(row))
}

func valueOfKey(f *Frame) (*vector.Vector, error) {
	s, err := NewPartSearch(f)
	if err != nil {
		return nil, err
	}
	return EachPart(f, func(row int) (string, error) {
		if at := s.Find(row); at >= 0 {
			return s.At(row)[at+1], nil
		}
		return NullPart, nil
	})
}
