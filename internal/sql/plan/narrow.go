package plan

import "github.com/dovetail/dovetail/internal/expr"

// Narrowed returns the type of a join under a filter that rejects NULL in some columns. It stops padding
// a side that has one of them, since the padded rows would all be dropped.
func (t JoinType) Narrowed(columns SideColumns, rejected expr.ColumnSet) JoinType {
	pads := [2]bool{t.Pads(Left), t.Pads(Right)}
	if pads == [2]bool{} || t == LeftSingle {
		return t
	}
	for id := range rejected {
		for side := range pads {
			pads[side] = pads[side] && !columns[side].Has(id)
		}
	}
	return map[[2]bool]JoinType{
		{false, false}: Inner, {false, true}: LeftOuter, {true, false}: RightOuter, {true, true}: FullOuter,
	}[pads]
}
