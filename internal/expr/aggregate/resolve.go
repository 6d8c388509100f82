package aggregate

import (
	"cmp"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// counting is count and count_if.
type counting struct{ onlyTrue bool }

func (f counting) resolve(c *Call) error {
	c.Result = expr.Column{Type: types.Of(types.Long)}
	if f.onlyTrue {
		return c.castArgs(1, types.Boolean)
	}
	return nil
}

func (counting) states(Call) []types.Field { return []types.Field{countField} }

var countField = types.Field{Name: "count", Type: types.Of(types.Long)}

// summing is sum, avg and their try_ variants.
type summing struct{ mean, lenient bool }

// The digits that Spark adds to a decimal for its sum, and to both its precision and scale for its mean.
const (
	sumDigits  = 10
	meanDigits = 4
)

func (f summing) resolve(c *Call) error {
	if err := c.checkArity(1); err != nil {
		return err
	}
	switch t := c.Args[0].Type; {
	case t.Kind == types.Null || t.Kind == types.String || t.Kind == types.Timestamp:
		c.Args[0] = c.Dialect.Coerce(c.Args[0], types.Of(types.Double))
	case !t.IsNumeric() && !t.IsInterval():
		return c.wrongArgument(0, "a number or an interval")
	}
	c.Result.Type = sumType(c.Args[0].Type)
	if f.mean {
		c.Result.Type = meanType(c.Args[0].Type)
	}
	return nil
}

func sumType(t types.Type) types.Type {
	switch {
	case t.Kind == types.Decimal:
		return boundedDecimal(t.Precision+sumDigits, t.Scale)
	case t.IsIntegral():
		return types.Of(types.Long)
	case t.IsInterval():
		return t
	}
	return types.Of(types.Double)
}

func meanType(t types.Type) types.Type {
	switch t.Kind {
	case types.Decimal:
		return boundedDecimal(t.Precision+meanDigits, t.Scale+meanDigits)
	case types.YearMonthInterval:
		return types.IntervalOf(types.Year, types.Month)
	case types.DayTimeInterval:
		return types.IntervalOf(types.Day, types.Second)
	default:
		return types.Of(types.Double)
	}
}

func boundedDecimal(precision, scale uint8) types.Type {
	return types.DecimalOf(int(min(precision, types.MaxPrecision)), int(min(scale, types.MaxPrecision)))
}

// states has a sum that is NULL for no rows. An exact one uses all 128 bits, whatever its precision says.
func (f summing) states(c Call) []types.Field {
	sum := types.Field{Name: "sum", Type: types.Of(types.Double), Nullable: true}
	if c.Result.Type.Kind != types.Double {
		sum.Type = boundedDecimal(types.MaxPrecision, c.Args[0].Type.Scale)
	}
	if f.mean {
		return []types.Field{sum, countField}
	}
	return []types.Field{sum}
}

// ranking is the functions that take the row with the greatest or least last argument.
type ranking struct{ least, by, boolean bool }

func (f ranking) resolve(c *Call) error {
	switch {
	case f.boolean:
		c.Result.Type = types.Of(types.Boolean)
		return c.castArgs(1, types.Boolean)
	}
	ranked := vector.Bit(f.by)
	if err := c.resolveAsFirst(1 + ranked); err != nil {
		return err
	}
	return expr.RequireOrder("`"+c.Function+"`", c.Args[ranked].Type)
}

func (f ranking) states(c Call) []types.Field {
	if f.by {
		return []types.Field{c.argField(0, "value"), c.argField(1, "ordering")}
	}
	return []types.Field{c.argField(0, c.Function)}
}

// arriving is first, last and any_value. Their second argument is always there, and a literal.
type arriving struct{ last bool }

func (arriving) resolve(c *Call) error {
	if len(c.Args) == 1 {
		c.Args = append(c.Args, expr.Literal(types.Of(types.Boolean), types.BoolValue(false)))
	}
	if len(c.Args) != 2 {
		return c.wrongArity("1 or 2 arguments")
	}
	if flag := c.Args[1]; flag.Op != expr.OpLiteral || flag.Type.Kind != types.Boolean || flag.Value.Null {
		return c.wrongArgument(1, "the literal true or false")
	}
	return c.resolveAsFirst(2)
}

// states needs a marker, which is NULL for no rows, only if the value can be that of a NULL row.
func (arriving) states(c Call) []types.Field {
	if ignoresNulls := c.Args[1].Value.Int != 0; ignoresNulls {
		return []types.Field{c.argField(0, c.Function)}
	}
	return []types.Field{c.argField(0, c.Function), c.argField(1, "valueSet")}
}

// bitwise is bit_and, bit_or and bit_xor.
type bitwise uint8

const (
	bitAnd bitwise = iota
	bitOr
	bitXor
)

func (bitwise) resolve(c *Call) error {
	if err := c.checkArity(1); err != nil {
		return err
	}
	if c.Args[0].Type.Kind == types.Null {
		c.Args[0] = c.Dialect.Coerce(c.Args[0], types.Of(types.Int))
	}
	c.Result.Type = c.Args[0].Type
	if !c.Result.Type.IsIntegral() {
		return c.wrongArgument(0, "an integer")
	}
	return nil
}

func (bitwise) states(c Call) []types.Field { return []types.Field{c.argField(0, c.Function)} }

// A statistic is a function of the moments of one variable or two.
type statistic struct {
	measure measure
	sample  bool
}

type measure uint8

const (
	variance measure = iota
	deviation
	skewness
	kurtosis
	squaresX
	squaresY
	covariance // This one and those after it keep the moments of two variables.
	correlation
	products
	determination
	slope
	intercept
)

func (f statistic) isPaired() bool { return f.measure >= covariance }

func (f statistic) isHigher() bool { return f.measure == skewness || f.measure == kurtosis }

func (f statistic) resolve(c *Call) error {
	c.Result.Type = types.Of(types.Double)
	if f.measure < squaresX {
		return c.castArgs(1, types.Double)
	}
	if err := c.castArgs(2, types.Double); err != nil || f.isPaired() {
		return err
	}
	return c.keepOfPair(vector.Bit(f.measure == squaresX))
}

// keepOfPair replaces two arguments with one of them, which is NULL also where the other is.
func (c *Call) keepOfPair(index int) error {
	kept, err := expr.Call(expr.Case, expr.NotNull(c.Args[1-index]), c.Args[index])
	c.Args = []*expr.Expr{kept}
	return err
}

// castPair casts those of two arguments that are not numbers.
func (c *Call) castPair() error {
	args := slices.Clone(c.Args)
	err := c.castArgs(2, types.Double)
	for i, arg := range args {
		if arg.Type.IsNumeric() {
			c.Args[i] = arg
		}
	}
	return err
}

// pairCounting is regr_count.
type pairCounting struct{ counting }

func (f pairCounting) resolve(c *Call) error { return cmp.Or(c.castPair(), f.counting.resolve(c)) }

// pairAveraging is regr_avgx and regr_avgy, which become calls of avg.
type pairAveraging struct {
	summing
	of int
}

func (f pairAveraging) resolve(c *Call) error {
	if err := c.castPair(); err != nil {
		return err
	}
	c.Function = "avg"
	c.Entry = Builtin(c.Function)
	return cmp.Or(c.keepOfPair(f.of), summing{mean: true}.resolve(c))
}

func (f statistic) states(Call) []types.Field {
	names := []string{"n", "avg", "m2"}
	if f.isPaired() {
		names = []string{"n", "xAvg", "xMk", "yAvg", "yMk", "ck"}
	} else if f.isHigher() {
		names = append(names, "m3", "m4")
	}
	fields := make([]types.Field, len(names))
	for i, name := range names {
		fields[i] = types.Field{Name: name, Type: types.Of(types.Double)}
	}
	return fields
}

func (c Call) argField(index int, name string) types.Field {
	return types.Field{Name: name, Type: c.Args[index].Type, Nullable: true}
}

// resolveAsFirst resolves a call of n arguments whose result has the type of the first.
func (c *Call) resolveAsFirst(n int) error {
	if err := c.checkArity(n); err != nil {
		return err
	}
	c.Result.Type = c.Args[0].Type
	return nil
}

// castArgs casts n arguments to BOOLEAN or DOUBLE, as far as Spark does so implicitly.
func (c *Call) castArgs(n int, kind types.Kind) error {
	if err := c.checkArity(n); err != nil {
		return err
	}
	to := types.Of(kind)
	for i, arg := range c.Args {
		from := arg.Type
		castable := from.Kind == kind || from.Kind == types.Null || from.Kind == types.String ||
			from.IsNumeric() && to.IsNumeric()
		if !castable {
			return c.wrongArgument(i, to.SQL())
		}
		c.Args[i] = c.Dialect.Coerce(arg, to)
	}
	return nil
}

func (c Call) checkArity(n int) error {
	switch {
	case len(c.Args) == n:
		return nil
	case n == 1:
		return c.wrongArity("1 argument")
	}
	return c.wrongArity("2 arguments")
}

func (c Call) wrongArity(wanted string) error {
	return sqlerr.WrongNumArgsWithoutSuggestion.New("`%s` takes %s, not %d", c.Function, wanted, len(c.Args))
}

func (c Call) wrongArgument(index int, wanted string) error {
	arg := c.Args[index]
	return sqlerr.DatatypeMismatchUnexpectedInputType.New("argument %d of `%s` must be %s, not %s",
		index+1, c.Function, wanted, arg.Type.SQL()).At(arg.Span)
}
