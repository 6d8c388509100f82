package bind

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// An Outline is the columns of a bound relation without its plan. The next step of a DataFrame can be checked over
// it in a time that does not grow with the steps before. It is immutable.
//
// A step that binds over an outline has the columns that it has over the relation. One that does not may still
// bind over the relation, as does a filter that reads a dropped column.
type Outline struct {
	visible []column
	hidden  []column
	traces  []*trace
	ids     expr.IDs
}

// IDs returns the column ids that a query over the outline must go on from. It may read the outline once.
func (o *Outline) IDs() expr.IDs { return o.ids }

// Keeping returns the outline without the DataFrames under it for which isNeeded is false.
// Each holds a list of its columns, so a long chain of them would be quadratic.
func (o *Outline) Keeping(isNeeded func(id int64) bool) *Outline {
	kept := *o
	kept.traces = tracesKeeping(o.traces, isNeeded)
	return &kept
}

// tracesKeeping keeps the top of each chain, and its end, where it may fork.
func tracesKeeping(traces []*trace, isNeeded func(id int64) bool) []*trace {
	kept := make([]*trace, len(traces))
	for i, t := range traces {
		inputs := t.inputs
		for len(inputs) == 1 && len(inputs[0].inputs) == 1 && !isNeeded(inputs[0].id) {
			inputs = inputs[0].inputs
		}
		kept[i] = &trace{id: t.id, columns: t.columns.withoutIndex(), inputs: inputs}
	}
	return kept
}

// withoutIndex returns the columns of r, with none of the state that a look-up changes.
func (r *relation) withoutIndex() *relation {
	return &relation{visible: r.visible, hidden: r.hidden}
}

func (b *binder) outlined(n *syntax.Outlined) *relation {
	o := n.Outline.(*Outline)
	values := &plan.Values{Columns: make([]expr.Column, 0, len(o.visible)+len(o.hidden))}
	for c := range eachUnique(o.visible, o.hidden) {
		values.Columns = append(values.Columns, c.Column)
	}
	b.traces = append(b.traces, o.traces...)
	return &relation{node: values, visible: slices.Clip(o.visible), hidden: slices.Clip(o.hidden), traces: o.traces}
}
