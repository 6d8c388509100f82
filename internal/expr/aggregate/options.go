package aggregate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Options are the constant arguments of a call, which are not among its Args.
type Options struct {
	Fractions  []float64 // of percentiles
	Accuracy   int64     // of approximate percentiles
	Descending []bool    // for each key of WITHIN GROUP
	NullsFirst []bool    // likewise
	Delimiter  string    // of listagg
	Precision  int       // of approx_count_distinct: it has 2^Precision registers
	// Ranked says that windows have put each row's place in its group among the Args. See NeedsRanks.
	Ranked bool
}

// String returns the options as further arguments, each after a comma.
func (o Options) String() string {
	var text strings.Builder
	for _, fraction := range o.Fractions {
		fmt.Fprint(&text, ", ", fraction)
	}
	if o.Delimiter != "" {
		fmt.Fprintf(&text, ", %q", o.Delimiter)
	}
	if n := o.Accuracy + int64(o.Precision); n > 0 {
		fmt.Fprint(&text, ", ", n)
	}
	for _, descending := range o.Descending {
		text.WriteString([...]string{", ASC", ", DESC"}[vector.Bit(descending)])
	}
	return text.String()
}

// A Use is a call as it was written.
type Use struct {
	Dialect     expr.Dialect
	Name        string
	Args        []*expr.Expr // count(*) has none, and IGNORE NULLS is a last argument of true
	Distinct    bool
	WithinGroup []expr.SortKey
	Env         expr.Env // for constant arguments
}

// A configured family has options, or takes WITHIN GROUP.
type configured interface {
	// configure comes before resolve. It leaves in c.Args only what is read from each row.
	configure(c *Call, u Use) error
}

func (u Use) refuseOrder() error {
	if u.WithinGroup != nil {
		return sqlerr.InvalidSQLSyntaxFunctionWithUnsupportedSyntax.New("`%s` takes no WITHIN GROUP", u.Name)
	}
	return nil
}

func (u Use) wrongOrder(condition sqlerr.Condition, rule string) error {
	return condition.New("`%s` %s", u.Name, rule)
}

// onlyKey returns what a function of one ordered value is to read, and notes its direction.
func (c *Call) onlyKey(u Use) (*expr.Expr, error) {
	switch {
	case u.Distinct:
		return nil, u.wrongOrder(sqlerr.InvalidWithinGroupExpressionDistinctUnsupported, "takes no DISTINCT")
	case len(u.WithinGroup) == 0:
		return nil, u.wrongOrder(sqlerr.InvalidWithinGroupExpressionWithinGroupMissing,
			"needs WITHIN GROUP (ORDER BY ...)")
	case len(u.WithinGroup) > 1:
		return nil, u.wrongOrder(sqlerr.InvalidWithinGroupExpressionWrongNumOrderings, "takes one key in WITHIN GROUP")
	}
	c.Options.Descending = []bool{u.WithinGroup[0].Descending}
	c.Options.NullsFirst = []bool{false}
	return u.WithinGroup[0].Expr, nil
}

func (o Options) descends() bool { return slices.Contains(o.Descending, true) }

func (c Call) checkArityBetween(least, most int) error {
	if len(c.Args) < least || len(c.Args) > most {
		return c.wrongArity(fmt.Sprintf("%d to %d arguments", least, most))
	}
	return nil
}

// takeConstant removes an argument, and returns its value as type t.
func (c *Call) takeConstant(index int, t types.Type, env expr.Env) (types.Value, error) {
	arg, ok := c.Dialect.CoerceArgument(c.Args[index], t)
	switch {
	case !ok:
		return types.Value{}, c.wrongArgument(index, t.SQL())
	case !arg.IsConstant():
		return types.Value{}, sqlerr.DatatypeMismatchNonFoldableInput.New(
			"argument %d of `%s` must be a constant", index+1, c.Function).At(c.Args[index].Span)
	}
	c.Args = slices.Delete(c.Args, index, index+1)
	return expr.Constant(arg, env)
}
