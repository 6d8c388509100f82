package analytic

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// ResolveFrame checks a frame whose offsets are any constants, and returns it with literals of the type that the
// ordering needs.
func ResolveFrame(f Frame, order []expr.SortKey, env expr.Env) (_ Frame, err error) {
	if !f.Rows && len(order) == 0 && (!f.Start.Unbounded || !f.End.Unbounded) {
		return f, sqlerr.DatatypeMismatchRangeFrameWithoutOrder.New("a RANGE frame needs ORDER BY")
	}
	for _, bound := range []*Bound{&f.Start, &f.End} {
		if bound.Offset == nil {
			continue
		}
		if !f.Rows {
			bound.Offset, err = rangeOffset(f.Dialect, bound.Offset, order)
		} else if t := bound.Offset.Type; t.Kind != types.Int {
			err = sqlerr.DatatypeMismatchSpecifiedWindowFrameUnacceptedType.New(
				"a ROWS frame counts in INT, not %s", t.SQL())
		}
		if err != nil {
			return f, err
		}
		value, err := expr.Constant(bound.Offset, env)
		if err != nil {
			return f, err
		}
		bound.Offset = expr.Literal(bound.Offset.Type, value)
	}
	return f, checkOffsets(f.Start.Offset, f.End.Offset)
}

func rangeOffset(d expr.Dialect, offset *expr.Expr, order []expr.SortKey) (*expr.Expr, error) {
	if len(order) > 1 {
		return nil, sqlerr.DatatypeMismatchRangeFrameMultiOrder.New(
			"a RANGE frame with an offset needs exactly one ORDER BY key")
	}
	key := order[0].Expr.Type
	t := offset.Type
	switch {
	case key.IsNumeric() || key.IsInterval():
		if cast, err := d.Cast(offset, key, expr.ExplicitCast); err == nil {
			return cast, nil
		}
	case key.Kind == types.Date:
		if t.Kind == types.Int || t.Kind == types.YearMonthInterval || t.Equal(types.IntervalOf(types.Day, types.Day)) {
			return offset, nil
		}
	case key.IsDatetime() && t.IsInterval():
		return offset, nil
	}
	return nil, sqlerr.DatatypeMismatchRangeFrameInvalidType.New(
		"a RANGE frame cannot add %s to an ORDER BY key of %s", t.SQL(), key.SQL())
}

func checkOffsets(start, end *expr.Expr) error {
	switch {
	case start == nil || end == nil:
	case !start.Type.Equal(end.Type):
		return sqlerr.DatatypeMismatchSpecifiedWindowFrameDiffTypes.New(
			"the frame's offsets must have one type, not %s and %s", start.Type.SQL(), end.Type.SQL())
	case !start.Value.Null && !end.Value.Null && types.Compare(start.Type, start.Value, end.Value) > 0:
		return sqlerr.DatatypeMismatchSpecifiedWindowFrameWrongComparison.New("the frame starts after it ends")
	}
	return nil
}
