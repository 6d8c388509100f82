package optimize

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/estimate"
	"github.com/dovetail/dovetail/internal/sql/plan"
)

// pushSemiJoin moves a semi or anti join below the joins whose one side it alone reads. It is a
// filter on that side, and is safe where a filter is. Spark moves it all the way; with a model it
// goes to where the fewest rows pass.
func pushSemiJoin(n plan.Node, model *estimate.Footers) plan.Node {
	semi, ok := n.(*plan.Join)
	if !ok || semi.Type != plan.LeftSemi && semi.Type != plan.LeftAnti {
		return n
	}
	if semi.Condition == nil || !canMove(semi.Condition) || isHinted(semi) {
		return n
	}
	reads := expr.ColumnSet{}.AddReads(semi.Condition)
	for _, c := range semi.Sides[plan.Right].Output() {
		delete(reads, c.ID)
	}
	// The path leads down as far as the filter can go. It goes to the best of the places that are just below a join.
	path := []plan.Node{semi.Sides[plan.Left]}
	best := 0
	for input := filterableInput(path[0], reads); input != nil; input = filterableInput(input, reads) {
		_, wasJoin := path[len(path)-1].(*plan.Join)
		path = append(path, input)
		if wasJoin && (model == nil || model.Size(input).Rows <= worthRatio*model.Size(path[best]).Rows) {
			best = len(path) - 1
		}
	}
	// The nodes above that place are rebuilt over the semi join.
	n = semi.WithInputs([]plan.Node{path[best], semi.Sides[plan.Right]})
	for i := best; i > 0; i-- {
		n = plan.MapInputs(path[i-1], func(input plan.Node) plan.Node {
			if input == path[i] {
				return n
			}
			return input
		})
	}
	return n
}

// filterableInput returns the input of n to which a filter on the columns could go, or nil.
func filterableInput(n plan.Node, reads expr.ColumnSet) plan.Node {
	switch n := n.(type) {
	case *plan.Project:
		if onlyKeeps(n) {
			return n.Input
		}
	case *plan.Join:
		for i, columns := range n.Columns() {
			covers := len(reads) > 0 && !isHinted(n) && !hasVolatileCondition(n)
			for id := range reads {
				covers = covers && columns.Has(id)
			}
			if side := plan.Side(i); covers && !n.Type.Pads(side) && n.Type.ReturnsPairs() {
				return n.Sides[side]
			}
		}
	}
	return nil
}
