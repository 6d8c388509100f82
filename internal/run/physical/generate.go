package physical

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/collectionfn"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Generate returns some of each row's columns once for each entry of a collection, which is a column.
type Generate struct {
	plan.Generator
	Passed []expr.Column
	// Sequence is the type of the elements if the collection is from collectionfn.AsProgression, and otherwise nil.
	Sequence *types.Type
}

func (p *Planner) lowerGenerate(n *plan.Generate, input *Node) *Node {
	op := &Generate{Generator: n.Generator, Passed: n.Passed()}
	collection := n.Collection
	if bounds := collectionfn.AsProgression(collection); bounds != nil {
		op.Sequence = &collection.Type.Fields[0].Type
		collection = bounds
	}
	if collection.Op == expr.OpColumn {
		return p.node(op, p.describeSequence(op, input))
	}
	computed := expr.Named{ID: p.ids.Next(), Name: "_gen_input", Expr: collection}
	op.Collection = expr.Ref(computed.Column())
	return p.node(op, p.node(&Project{Columns: append(expr.KeepAll(op.Passed), computed)}, input))
}

// describeSequence returns the input of a generator whose collection is a column. If the input makes that
// column with sequence, and for no other use, both are changed so that the array is never built.
func (p *Planner) describeSequence(op *Generate, input *Node) *Node {
	id := op.Collection.Column
	project, ok := input.Op.(*Project)
	if !ok || slices.ContainsFunc(op.Passed, func(c expr.Column) bool { return c.ID == id }) {
		return input
	}
	columns := slices.Clone(project.Columns)
	column := &columns[slices.IndexFunc(columns, func(c expr.Named) bool { return c.ID == id })]
	bounds := collectionfn.AsProgression(column.Expr)
	if bounds == nil {
		return input
	}
	op.Sequence = &column.Expr.Type.Fields[0].Type
	column.Expr = bounds
	op.Collection = expr.Ref(column.Column())
	return p.node(&Project{Columns: columns}, input.Inputs[0])
}

// derive keeps the partitioning and the order of the columns that are passed on.
func (op *Generate) derive(n *Node) {
	(&Project{Columns: expr.KeepAll(op.Passed)}).derive(n)
	n.Columns = slices.Concat(n.Columns, op.Columns)
}

func (op *Generate) describe(*Node) (name, arguments string) {
	return "Generate", op.String()
}
