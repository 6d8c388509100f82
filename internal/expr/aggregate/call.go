// Package aggregate is Spark's aggregate functions: their types, and their states for many groups at once.
//
// [Resolve] turns a name and arguments into a [Call]. A call's partial state is a few scalar
// columns, so it passes through exchanges and spill files as ordinary rows. An [Accumulator] holds
// that state for every group of a table.
//
// Exact sums are kept in 128 bits and checked when the result is made. So, unlike Spark's, a BIGINT
// sum that strays out of range and comes back is not an error, and does not depend on the rows' order.
package aggregate

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn/miscfn"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Call is one use of an aggregate function, as plain data.
type Call struct {
	Result   expr.Column
	Function string
	// Entry is that of the Function. It is nil for a function that exists only over a window.
	Entry    *Function    `wire:"-" identity:"-"`
	Args     []*expr.Expr // count(*) has none
	Options  Options
	Distinct bool
	Filter   *expr.Expr // FILTER (WHERE ...), or nil
	Dialect  expr.Dialect
	Span     sqlerr.Span
}

// States returns the columns of the call's partial state.
func (c Call) States() []types.Field { return c.Entry.family.states(c) }

// NeedsRanks reports whether the call would hold every distinct value of a group. It holds only a few once it is
// Ranked, which gives it other Args. For mode they are the value and how often that occurs in the group. For
// a percentile they are the value, its weight, the weight of the rows up to it in ascending order, and that of all.
func (c Call) NeedsRanks() bool {
	switch c.Entry.family.(type) {
	case quantile, voting:
		return !c.Options.Ranked
	}
	return false
}

// ReadsOrder reports whether the call's result shows the order in which its rows came.
func (c Call) ReadsOrder() bool {
	switch c.Entry.family.(type) {
	case arriving, collecting, joining:
		return true
	}
	return false
}

// DependsOnOrder reports whether the same rows in another order may give another result, if only in its last digit.
func (c Call) DependsOnOrder() bool {
	switch family := c.Entry.family.(type) {
	case ranking:
		return family.by
	case statistic, multiplying, pairAveraging:
		return true
	case summing:
		term := c.Args[0]
		if term.Op == expr.OpCast && term.Args[0].Type.IsIntegral() {
			term = term.Args[0]
		}
		// A DOUBLE adds narrower integers exactly, but not those as large as timestamps.
		isNarrow := term.Type.IsIntegral() && term.Type.Kind != types.Long
		return c.Result.Type.Kind == types.Double && !isNarrow
	}
	return c.ReadsOrder()
}

// SketchBytes returns the size of a group's state if that is large but fixed, and otherwise 0.
func (c Call) SketchBytes() int64 {
	if _, ok := c.Entry.family.(mapping); ok {
		return miscfn.BitmapBytes
	}
	return int64(1) << c.Options.Precision &^ 1
}

// MapExprs returns a copy of the call with its arguments and filter rewritten.
func (c Call) MapExprs(rewrite func(*expr.Expr) *expr.Expr) Call {
	c.Args = slices.Clone(c.Args)
	for i, arg := range c.Args {
		c.Args[i] = rewrite(arg)
	}
	if c.Filter != nil {
		c.Filter = rewrite(c.Filter)
	}
	return c
}

// String returns the call as Spark's EXPLAIN shows it: "sum(distinct amount#3) FILTER (WHERE paid#4)".
func (c Call) String() string {
	args := "1"
	if len(c.Args) > 0 {
		texts := make([]string, len(c.Args))
		for i, arg := range c.Args {
			texts[i] = arg.String()
		}
		args = strings.Join(texts, ", ")
	}
	if c.Distinct {
		args = "distinct " + args
	}
	text := c.Function + "(" + args + c.Options.String() + ")"
	if c.Filter != nil {
		text += " FILTER (WHERE " + c.Filter.String() + ")"
	}
	return text
}
