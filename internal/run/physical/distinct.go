package physical

import (
	"slices"

	"github.com/dovetail/dovetail/internal/exec/agg"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// groupDistinct groups by the keys and the DISTINCT arguments first. The aggregate that it returns
// then sees each distinct value once, and merges the states of the other calls.
//
// With several lists of DISTINCT arguments each row is copied for each list, with NULL for the others.
func (p *Planner) groupDistinct(spec agg.Spec, input *Node) (agg.Spec, *Node) {
	inner := agg.Spec{Keys: slices.Clone(spec.Keys), Output: agg.States}
	outer := agg.Spec{
		Keys:   expr.KeepAll(expr.ColumnsOf(spec.Keys)),
		Steps:  slices.Clone(spec.Steps),
		Output: spec.Output,
	}
	lists, listOf := p.distinctLists(spec.Steps)
	copyNumber := expr.Column{ID: p.ids.Next(), Name: "gid", Type: types.Of(types.Int)}
	isCopy := func(list int) *expr.Expr {
		if len(lists) == 1 {
			return nil
		}
		number := expr.Literal(copyNumber.Type, types.Value{Int: int64(list)})
		e, err := expr.Call(expr.Equal, expr.Ref(copyNumber), number)
		p.fail(err)
		return e
	}
	if len(lists) == 1 {
		inner.Keys = append(inner.Keys, lists[0]...)
	} else {
		expand := copyForEach(lists, copyNumber)
		input = p.node(expand, input)
		inner.Keys = append(inner.Keys, expr.KeepAll(expand.Columns)...)
	}
	for i := range outer.Steps {
		step := &outer.Steps[i]
		if !step.Call.Distinct {
			own := *step
			// Only the first copy of a row counts.
			conditions := slices.Concat(expr.Conjuncts(isCopy(0)), expr.Conjuncts(own.Call.Filter))
			own.Call.Filter = expr.Conjunction(conditions...)
			inner.Steps = append(inner.Steps, own)
			step.Merge = true
			continue
		}
		step.Call.Args = nil
		step.Call.Filter = isCopy(listOf[i])
		for _, arg := range lists[listOf[i]] {
			ref := expr.Ref(arg.Column())
			ref.Nullable = ref.Nullable || len(lists) > 1
			step.Call.Args = append(step.Call.Args, ref)
		}
	}
	return outer, p.node(&Aggregate{Spec: inner}, input)
}

// distinctLists returns the different lists of DISTINCT arguments, as new columns, and which is each step's.
func (p *Planner) distinctLists(steps []agg.Step) (lists [][]expr.Named, listOf []int) {
	listOf = make([]int, len(steps))
	for i, step := range steps {
		if !step.Call.Distinct {
			continue
		}
		args := p.filteredArgs(step.Call)
		isSame := func(list []expr.Named) bool { return slices.EqualFunc(keyExprs(list), args, (*expr.Expr).Equal) }
		listOf[i] = slices.IndexFunc(lists, isSame)
		if listOf[i] >= 0 {
			continue
		}
		list := make([]expr.Named, len(args))
		for j, arg := range args {
			list[j] = expr.Named{ID: p.ids.Next(), Name: "distinct", Expr: arg}
		}
		listOf[i] = len(lists)
		lists = append(lists, list)
	}
	return lists, listOf
}

func copyForEach(lists [][]expr.Named, copyNumber expr.Column) *Expand {
	expand := &Expand{Columns: []expr.Column{copyNumber}, Rows: make([][]*expr.Expr, len(lists))}
	for row := range lists {
		expand.Rows[row] = []*expr.Expr{expr.Literal(copyNumber.Type, types.Value{Int: int64(row)})}
	}
	for own, list := range lists {
		for _, arg := range list {
			column := expr.Column{ID: arg.ID, Name: arg.Name, Type: arg.Expr.Type, Nullable: true}
			expand.Columns = append(expand.Columns, column)
			null := expr.Literal(arg.Expr.Type, types.Value{Null: true})
			for row := range lists {
				value := null
				if row == own {
					value = arg.Expr
				}
				expand.Rows[row] = append(expand.Rows[row], value)
			}
		}
	}
	return expand
}
