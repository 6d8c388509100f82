package aggregate

import (
	"math"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A quantile is one of the percentiles. Its Args are the value and its weight.
type quantile uint8

const (
	median quantile = iota
	weighted
	continuous
	discrete
	approximate // It is exact, which is within any accuracy.
)

const defaultAccuracy = 10_000

func (f quantile) configure(c *Call, u Use) (err error) {
	if err := c.checkArityBetween([...]int{1, 2, 1, 1, 2}[f], [...]int{1, 3, 1, 1, 3}[f]); err != nil {
		return err
	}
	if f == continuous || f == discrete {
		var key *expr.Expr
		key, err = c.onlyKey(u)
		c.Args = []*expr.Expr{key, c.Args[0]}
	} else {
		err = u.refuseOrder()
	}
	if err != nil {
		return err
	}
	c.Options.Fractions = []float64{0.5}
	if f == approximate {
		if err := c.takeAccuracy(u.Env); err != nil {
			return err
		}
	}
	if err := f.resolveValue(c); err != nil || f == median {
		return err
	}
	return c.takeFractions(u.Env)
}

func (f quantile) resolveValue(c *Call) error {
	t := c.Args[0].Type
	switch {
	case t.Kind == types.Null || t.Kind == types.String:
		c.Args[0] = c.Dialect.Coerce(c.Args[0], types.Of(types.Double))
	case !t.IsNumeric() && !t.IsInterval() && (f != approximate || !t.IsDatetime()):
		return c.wrongArgument(0, "a number or an interval")
	}
	c.Result.Type = c.Args[0].Type
	switch {
	case f == approximate:
	case t.IsInterval():
		c.Result.Type = meanType(t)
	default:
		c.Result.Type = types.Of(types.Double)
	}
	return nil
}

func (c *Call) takeAccuracy(env expr.Env) error {
	c.Options.Accuracy = defaultAccuracy
	if len(c.Args) < 3 {
		return nil
	}
	if t := c.Args[2].Type; !t.IsIntegral() && t.Kind != types.Null {
		return c.wrongArgument(2, "an integer")
	}
	accuracy, err := c.takeConstant(2, types.Of(types.Long), env)
	c.Options.Accuracy = accuracy.Int
	if err == nil && (accuracy.Int <= 0 || accuracy.Int > math.MaxInt32) {
		return sqlerr.DatatypeMismatchValueOutOfRange.New(
			"the accuracy of `%s` must be from 1 to %d", c.Function, math.MaxInt32)
	}
	return err
}

func (c *Call) takeFractions(env expr.Env) error {
	arg := c.Args[1]
	t := types.Of(types.Double)
	if arg.Type.Kind == types.Array {
		if arg.Type.Fields[0].Type.Kind == types.String { // Spark casts a string, but none within an array.
			return c.wrongArgument(1, "a number or an array of numbers")
		}
		t = types.ArrayOf(t, true)
		c.Result.Type = types.ArrayOf(c.Result.Type, false)
	}
	value, err := c.takeConstant(1, t, env)
	if err != nil {
		return err
	}
	values := []types.Value{value}
	if t.Kind == types.Array && !value.Null {
		values = nil
		for _, element := range nested.All(t, value.Str) {
			values = append(values, element)
		}
	}
	c.Options.Fractions = nil
	for _, value := range values {
		if value.Null || !(value.Float >= 0 && value.Float <= 1) {
			return sqlerr.DatatypeMismatchValueOutOfRange.New(
				"the percentages of `%s` must be from 0 to 1", c.Function).At(arg.Span)
		}
		c.Options.Fractions = append(c.Options.Fractions, value.Float)
	}
	return nil
}

func (quantile) resolve(c *Call) error {
	if len(c.Args) == 1 {
		return nil
	}
	weight, ok := c.Dialect.CoerceArgument(c.Args[1], types.Of(types.Long))
	if !ok {
		return sqlerr.DatatypeMismatchUnexpectedInputType.New(
			"the frequency of `%s` must be an integer, not %s", c.Function, c.Args[1].Type.SQL()).At(c.Args[1].Span)
	}
	c.Args[1] = weight
	return nil
}

func (quantile) states(Call) []types.Field { return listState }
