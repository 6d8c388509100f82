package join

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
)

// Returns says which rows of one side a join returns by themselves, apart from those in pairs.
type Returns uint8

// What a join can return of one side.
const (
	NoRows    Returns = iota
	Matched           // those in some pair, once each
	Unmatched         // those in no pair
	Marked            // all, with a column that says whether they are in some pair
)

// A Side is one input of a join.
type Side struct {
	Columns []expr.Column
	Keys    []*expr.Expr // equal, one by one, to the other side's
	Bounds  []*expr.Expr // compared, one by one, with the other side's
	Returns Returns
}

// An Inequality is how a bound of the first side compares with that of the second.
type Inequality struct {
	Less    bool // or else greater
	OrEqual bool
}

// A Spec describes a join.
//
// If it returns pairs, its columns are those of both sides, with NULLs beside a row that is returned by
// itself. If not, they are those of the one side that returns rows.
type Spec struct {
	Sides [2]Side
	// Pairs says that it returns the pairs, as inner and outer joins do, and semi and anti joins do not.
	Pairs bool
	// NullSafe says, for each key, whether NULL equals NULL.
	NullSafe []bool
	// Alternatives, if not nil, cuts the keys into groups of these lengths. A pair needs only one group to be equal.
	Alternatives []int
	// Inequalities has an entry for each bound, and at most two.
	Inequalities []Inequality
	// Condition is what else a pair must satisfy, or nil.
	Condition *expr.Expr

	// NullAware makes a NULL in the only key, on either side, match every row of the other, as NOT IN needs.
	NullAware bool
	// Single makes it an error for a row of the first side to be in more than one pair, as a scalar subquery needs.
	Single bool

	// Parts, if not nil, has an entry for each partition of a shuffled or merge join.
	Parts []Part
	part  Part // of the partition being joined, in an operator's own copy of the spec
}

// enter makes the spec that of one partition.
func (s *Spec) enter(partition int) {
	if s.Parts != nil {
		s.part = s.Parts[partition]
	}
}

func (s *Spec) findsPairs() bool { return s.Pairs && !s.part.OmitPairs }

func (s *Spec) returns(side int) Returns {
	if s.part.OmitRows[side] {
		return NoRows
	}
	return s.Sides[side].Returns
}

// A Part is what one task leaves to others, when they share a partition.
type Part struct {
	OmitPairs bool
	OmitRows  [2]bool // for each side, the rows that it returns by themselves
}

// compared returns the keys and then the bounds.
func (s *Side) compared() []*expr.Expr { return slices.Concat(s.Keys, s.Bounds) }

// A passSpec is what one pass over a build table must return.
type passSpec struct {
	pairs        bool
	probe, build Returns
}

// wholePass describes a pass that sees all rows of both sides.
func (s *Spec) wholePass(buildSide int) passSpec {
	return passSpec{pairs: s.findsPairs(), probe: s.returns(1 - buildSide), build: s.returns(buildSide)}
}
