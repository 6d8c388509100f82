package kernel

import (
	"github.com/dovetail/dovetail/internal/value/vector"
)

// zeroCodes is the codes of every constant. Nothing writes it.
var zeroCodes [vector.BatchRows]uint32

// Repeat returns n rows of a constant.
func Repeat(a *vector.Arena, dict *vector.Dictionary, n int) *vector.Vector {
	if n > len(zeroCodes) || dict.Values.IsNull(0) {
		return vector.Repeat(a, dict, n)
	}
	return vector.Coded(a, dict, zeroCodes[:n], nil)
}

// A Sibling is an arena with a life of its own, on the account of another.
type Sibling struct{ Arena, parent *vector.Arena }

// Of returns the arena, which is a new one if the parent has changed.
func (s *Sibling) Of(parent *vector.Arena) *vector.Arena {
	if s.parent != parent {
		s.Arena = parent.Sibling()
		s.parent = parent
	}
	return s.Arena
}

// AllRows returns the selection of all of n rows.
func AllRows(a *vector.Arena, n int) []uint32 { return vector.Sequence(vector.Alloc[uint32](a, n), 0) }
