package plan

// A Side is one input of a join.
type Side uint8

// The sides of a join.
const (
	Left Side = iota
	Right
)

// Other returns the opposite side.
func (s Side) Other() Side { return 1 - s }

func (s Side) String() string { return [...]string{"Left", "Right"}[s] }

// A JoinType says which rows a join returns.
type JoinType uint8

// The join types.
const (
	Inner JoinType = iota
	Cross
	LeftOuter
	RightOuter
	FullOuter
	LeftSemi
	LeftAnti
	Existence  // each left row, and whether it has a match
	LeftSingle // a left outer join in which a second match is an error
)

func (t JoinType) String() string {
	return [...]string{
		"Inner", "Cross", "LeftOuter", "RightOuter", "FullOuter",
		"LeftSemi", "LeftAnti", "ExistenceJoin", "LeftSingle",
	}[t]
}

// KeepsUnmatched reports whether rows of the side that match nothing are in the result.
func (t JoinType) KeepsUnmatched(side Side) bool {
	if side == Left {
		return t == LeftOuter || t == FullOuter || t == LeftAnti || t == Existence || t == LeftSingle
	}
	return t == RightOuter || t == FullOuter
}

// ReturnsPairs reports whether the result has the columns of both sides, rather than the left's alone.
func (t JoinType) ReturnsPairs() bool { return t != LeftSemi && t != LeftAnti && t != Existence }

// Pads reports whether the side's columns are filled with NULLs beside unmatched rows of the other.
func (t JoinType) Pads(side Side) bool { return t.ReturnsPairs() && t.KeepsUnmatched(side.Other()) }
