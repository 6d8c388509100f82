package physical

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/plan"
)

// Generate returns some of each row's columns once for each entry of a collection, which is a column.
type Generate struct {
	plan.Generator
	Passed []expr.Column
}

func (p *Planner) lowerGenerate(n *plan.Generate, input *Node) *Node {
	op := &Generate{Generator: n.Generator, Passed: n.Passed()}
	if n.Collection.Op != expr.OpColumn {
		collection := expr.Named{ID: p.ids.Next(), Name: "_gen_input", Expr: n.Collection}
		input = p.node(&Project{Columns: append(expr.KeepAll(op.Passed), collection)}, input)
		op.Collection = expr.Ref(collection.Column())
	}
	return p.node(op, input)
}

// derive keeps the partitioning and the order of the columns that are passed on.
func (op *Generate) derive(n *Node) {
	(&Project{Columns: expr.KeepAll(op.Passed)}).derive(n)
	n.Columns = slices.Concat(n.Columns, op.Columns)
}

func (op *Generate) describe(*Node) (name, arguments string) {
	return "Generate", op.String()
}
