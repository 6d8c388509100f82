// Package analytic is Spark's window functions as plain data: their types, their windows and their frames.
//
// A window function is a ranking, a function that reads one other row, or any function of package aggregate.
package analytic

import (
	"fmt"
	"slices"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/aggregate"
)

// A Spec is calls over one partitioning and ordering.
type Spec struct {
	Partition []*expr.Expr
	Order     []expr.SortKey
	Calls     []Call
}

// A Call is one use of a window function. It is never Distinct, and has no Filter.
type Call struct {
	aggregate.Call
	IgnoreNulls bool // of lag, lead and nth_value
	Frame       Frame
}

// DependsOnOrder reports whether the call's result may change if rows that tie in the window's ordering change places.
func (c Call) DependsOnOrder() bool {
	if IsFunction(c.Function) {
		return !slices.Contains([]string{Rank, DenseRank, PercentRank, CumeDist}, c.Function)
	}
	cutsPeers := c.Frame.Rows && c.Frame != WholePartition()
	return cutsPeers || c.Call.DependsOnOrder()
}

// A Frame is the rows of a partition that a call reads for the current row.
type Frame struct {
	Rows       bool // offsets count rows; otherwise they are added to the ordering's key, and peers stay together
	Start, End Bound
	Dialect    expr.Dialect // of that addition
}

// A Bound is one end of a frame. The zero Bound is CURRENT ROW.
type Bound struct {
	Unbounded bool
	Offset    *expr.Expr // a literal, which is negative for rows that precede; or nil
}

// WholePartition returns the frame of all rows.
func WholePartition() Frame {
	return Frame{Rows: true, Start: Bound{Unbounded: true}, End: Bound{Unbounded: true}}
}

// UpToCurrent returns the frame from the first row to the current one or, unless it counts rows, to its last peer.
func UpToCurrent(rows bool) Frame { return Frame{Rows: rows, Start: Bound{Unbounded: true}} }

// Columns returns the input's columns and then the calls' results.
func (s Spec) Columns(input []expr.Column) []expr.Column {
	columns := slices.Clone(input)
	for _, call := range s.Calls {
		columns = append(columns, call.Result)
	}
	return columns
}

// SortKeys returns the order that the input must be in.
func (s Spec) SortKeys() []expr.SortKey {
	var keys []expr.SortKey
	for _, key := range s.Partition {
		keys = append(keys, expr.SortKey{Expr: key, NullsFirst: true})
	}
	return append(keys, s.Order...)
}

// MapExprs returns a copy of the spec with each key and argument rewritten.
func (s Spec) MapExprs(rewrite func(*expr.Expr) *expr.Expr) Spec {
	s = Spec{slices.Clone(s.Partition), slices.Clone(s.Order), slices.Clone(s.Calls)}
	for i, key := range s.Partition {
		s.Partition[i] = rewrite(key)
	}
	for i, key := range s.Order {
		s.Order[i].Expr = rewrite(key.Expr)
	}
	for i, call := range s.Calls {
		s.Calls[i].Call = call.MapExprs(rewrite)
	}
	return s
}

// String returns the arguments of Spark's Window operator: calls, partitioning and ordering.
func (s Spec) String() string {
	return fmt.Sprintf("[%s], [%s], [%s]", expr.List(s.Calls), expr.List(s.Partition), expr.List(s.Order))
}

func (c Call) String() string {
	text := c.Call.String()
	if len(c.Args) == 0 && IsFunction(c.Function) {
		text = c.Function + "()"
	}
	if c.IgnoreNulls {
		text += " IGNORE NULLS"
	}
	if c.ReadsFrame() {
		text += " " + c.Frame.String()
	}
	return fmt.Sprintf("%s AS %s", text, c.Result)
}

func (f Frame) String() string {
	unit := "RANGE"
	if f.Rows {
		unit = "ROWS"
	}
	return fmt.Sprintf("%s BETWEEN %s AND %s", unit, f.Start.text("PRECEDING"), f.End.text("FOLLOWING"))
}

func (b Bound) text(side string) string {
	switch {
	case b.Unbounded:
		return "UNBOUNDED " + side
	case b.Offset == nil:
		return "CURRENT ROW"
	}
	return b.Offset.String() + " FOLLOWING"
}
