package bind

import (
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/datefn"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// A timeWindow is the one call of `window` that a SELECT may have, however often it is written.
type timeWindow struct {
	call   shape
	column expr.Column
}

// timeWindow binds a call of `window`: the rows that the SELECT reads gain a column, and the call stands for that.
func (s *scope) timeWindow(n *syntax.Call) (*expr.Expr, error) {
	sel := s.selection
	if sel == nil {
		return nil, sqlerr.Unsupported("`window` outside a select list and GROUP BY")
	}
	inner := s.withinAggregate()
	inner.clause = otherClause("the arguments of `window`")
	inner.selection = nil
	inner.fallback = nil
	windows, err := inner.scalar(n)
	if err != nil {
		return nil, err
	}
	windows, err = s.finish(windows)
	if err != nil {
		return nil, err
	}
	call := sel.group.shapes.of(windows)
	if sel.timeWindow == nil {
		element := windows.Type.Fields[0]
		column := expr.Column{ID: s.IDs.Next(), Name: datefn.TimeWindow, Type: element.Type, Nullable: element.Nullable}
		sel.timeWindow = &timeWindow{call, column}
		generator := plan.Generator{Collection: windows, Columns: []expr.Column{column}}
		sel.input.node = &plan.Generate{Input: sel.input.node, Generator: generator}
		sel.group.node.Input = sel.input.node
	} else if sel.timeWindow.call != call {
		return nil, sqlerr.MultiTimeWindowsUnsupported.New(
			"a SELECT can have only one `window`, since two would multiply its rows")
	}
	return expr.Ref(sel.timeWindow.column), nil
}

// groupByTimeWindow binds a `window` in GROUP BY ahead of the select list, which can read it by that name.
func (b *binder) groupByTimeWindow(sel *selection, by *syntax.GroupBy) error {
	if by == nil {
		return nil
	}
	at := slices.IndexFunc(by.Keys, func(key syntax.Expr) bool {
		call, ok := key.(*syntax.Call)
		return ok && call.Name == datefn.TimeWindow
	})
	if at < 0 {
		return nil
	}
	s := b.scope(sel.input, groupByClause)
	s.selection = sel
	_, err := s.bind(by.Keys[at])
	return err
}

// timeWindowColumn resolves a name that starts with `window`, and is no column of the input.
func (s *scope) timeWindowColumn(ref *syntax.Column) (*expr.Expr, error) {
	if s.selection == nil || s.selection.timeWindow == nil {
		return nil, nil
	}
	return refTo((&relation{visible: []column{{Column: s.selection.timeWindow.column}}}).find(ref))
}
