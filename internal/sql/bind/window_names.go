package bind

import (
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// windowCall writes a call with OVER, and the frame that it has whether or not that was written.
func (w *namer) windowCall(n *syntax.Call) {
	if title := analytic.Title(n.Name, len(n.Args)); title != "" {
		w.format(title, n.Args...)
	} else {
		w.function(n)
	}
	if n.Name == analytic.NthValue && n.IgnoreNulls {
		w.WriteString(" ignore nulls")
	}
	w.WriteString(" OVER (")
	window := w.windowOf(n)
	if len(window.PartitionBy) > 0 {
		w.WriteString("PARTITION BY ")
		w.list(window.PartitionBy)
		w.WriteString(" ")
	}
	if len(window.OrderBy) > 0 {
		w.orderBy(window.OrderBy)
		w.WriteString(" ")
	}
	w.frame(n, window)
	w.WriteString(")")
}

// orderedAggregate writes mode, or a call with WITHIN GROUP. Spark writes the direction of a mode reversed.
func (w *namer) orderedAggregate(n *syntax.Call) {
	plain := syntax.Call{Name: n.Name, Args: n.Args, Distinct: n.Distinct}
	switch {
	case n.Name == "listagg" || n.Name == "string_agg":
		plain.Name = "listagg"
		w.function(&plain)
		w.WriteString(" WITHIN GROUP (")
		w.orderBy(n.WithinGroup)
		w.WriteString(")")
	case n.WithinGroup != nil:
		w.format(n.Name+"("+strings.Repeat("%", len(n.Args))+")", n.Args...)
		w.withinGroup(n.WithinGroup[0].Expr, n.WithinGroup[0].Descending != (n.Name == "mode"))
	case len(n.Args) == 2 && w.isTrue(n.Args[1]):
		w.WriteString("mode()")
		w.withinGroup(n.Args[0], true)
	default:
		w.format("mode(%)", n.Args[0])
	}
	if n.Filter != nil {
		w.format(" FILTER (WHERE %)", n.Filter)
	}
}

func (w *namer) isTrue(node syntax.Expr) bool {
	value, _ := expr.Constant(w.bound[node], w.Env) // It was computed when the call was bound.
	return value.Int != 0
}

func (w *namer) withinGroup(key syntax.Expr, descending bool) {
	w.format(" WITHIN GROUP (ORDER BY %", key)
	if descending {
		w.WriteString(" DESC")
	}
	w.WriteString(")")
}

func (w *namer) orderBy(keys []syntax.SortKey) {
	w.WriteString("ORDER BY ")
	for i, key := range keys {
		direction := " ASC"
		nulls := " NULLS LAST"
		if key.Descending {
			direction = " DESC"
		}
		if key.NullsFirst {
			nulls = " NULLS FIRST"
		}
		w.separate(i)
		w.format("%"+direction+nulls, key.Expr)
	}
}

func (w *namer) frame(n *syntax.Call, window *syntax.Window) {
	switch frame := window.Frame; {
	case frame != nil:
		if frame.Rows {
			w.WriteString("ROWS BETWEEN ")
		} else {
			w.WriteString("RANGE BETWEEN ")
		}
		w.frameBound(frame.Start, window)
		w.WriteString(" AND ")
		w.frameBound(frame.End, window)
	case n.Name == analytic.Lag || n.Name == analytic.Lead:
		offset := int64(1)
		if len(n.Args) > 1 {
			value, _ := expr.Constant(w.bound[n.Args[1]], w.Env) // It was computed when the call was bound.
			offset = value.Int
		}
		if n.Name == analytic.Lag {
			offset = -offset
		}
		bound := strconv.FormatInt(offset, 10) + " FOLLOWING"
		w.WriteString("ROWS BETWEEN " + bound + " AND " + bound)
	case len(window.OrderBy) == 0:
		w.WriteString(analytic.WholePartition().String())
	default:
		countsRows := analytic.IsFunction(n.Name) && n.Name != analytic.CumeDist && n.Name != analytic.NthValue
		w.WriteString(analytic.UpToCurrent(countsRows).String())
	}
}

func (w *namer) frameBound(bound syntax.Bound, window *syntax.Window) {
	switch {
	case bound.Kind == syntax.CurrentRow:
		w.WriteString("CURRENT ROW")
	case bound.Offset == nil && bound.Kind == syntax.Preceding:
		w.WriteString("UNBOUNDED PRECEDING")
	case bound.Offset == nil:
		w.WriteString("UNBOUNDED FOLLOWING")
	case bound.Kind == syntax.Preceding && !window.Frame.Rows &&
		isCastTo(w.bound[bound.Offset].Type, w.bound[window.OrderBy[0].Expr].Type):
		w.format("(- %) FOLLOWING", bound.Offset)
	case bound.Kind == syntax.Preceding:
		w.format("% PRECEDING", bound.Offset)
	default:
		w.format("% FOLLOWING", bound.Offset)
	}
}

func isCastTo(offset, key types.Type) bool { return !key.IsDatetime() && !offset.Equal(key) }
