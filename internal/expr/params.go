package expr

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A param is the kinds that an argument may have. An argument of another kind is cast to the first
// of them that Spark casts it to implicitly. The empty param takes anything as it is.
type param []types.Kind

var (
	anyParam      = param{}
	numericParam  = param{types.Double, types.Byte, types.Short, types.Int, types.Long, types.Decimal, types.Float}
	integralParam = param{types.Int, types.Byte, types.Short, types.Long}
)

// noCast, as the last kind of a param, marks one for which Spark casts nothing but a bare NULL.
const noCast types.Kind = math.MaxUint8

func (p param) uncast() param { return append(slices.Clip(p), noCast) }

func (p param) cast(d Dialect, e *Expr) (*Expr, bool) {
	if len(p) == 0 || slices.Contains(p, e.Type.Kind) {
		return e, true
	}
	if p[len(p)-1] == noCast && e.Type.Kind != types.Null {
		return nil, false
	}
	for _, kind := range p {
		if t, ok := d.implicitType(e.Type, kind); ok {
			return d.Coerce(e, t), true
		}
	}
	return nil, false
}

func (p param) String() string {
	if p[len(p)-1] == noCast {
		p = p[:len(p)-1]
	}
	names := make([]string, len(p))
	for i, kind := range p {
		if names[i] = map[types.Kind]string{types.Array: "ARRAY", types.Map: "MAP", types.Struct: "STRUCT"}[kind]; names[i] == "" {
			names[i], _, _ = strings.Cut(defaultType(kind).SQL(), "(")
		}
	}
	return strings.Join(names, " or ")
}

// CoerceArgument returns e as type t, if Spark casts a function's argument so without being asked.
func (d Dialect) CoerceArgument(e *Expr, t types.Type) (*Expr, bool) {
	if !d.castsImplicitly(e.Type, t) {
		return nil, false
	}
	return d.Coerce(e, t), true
}

func (d Dialect) castsImplicitly(from, to types.Type) bool {
	if from.IsNested() && from.Kind == to.Kind {
		return slices.EqualFunc(from.Fields, to.Fields, func(x, y types.Field) bool { return d.castsImplicitly(x.Type, y.Type) })
	}
	_, implicit := d.implicitType(from, to.Kind)
	return (implicit || from.Kind == to.Kind || from.Kind == types.Null) && canCast(from, to)
}

// implicitType returns the type of the wanted kind that a function's argument is cast to.
func (d Dialect) implicitType(from types.Type, wanted types.Kind) (types.Type, bool) {
	if wanted >= types.Array || wanted == types.Null || from.IsNested() || d == Legacy && from.Kind == types.String && wanted == types.Boolean {
		return from, false
	}
	to := defaultType(wanted)
	if wanted == types.Decimal && from.IsNumeric() {
		return decimalFor(from), true
	}
	return to, from.Kind == types.Null || from.Kind == types.String && !to.IsInterval() || wanted == types.String ||
		from.IsNumeric() && to.IsNumeric() || from.IsDatetime() && to.IsDatetime()
}

// defaultType returns the type that stands for a scalar kind.
func defaultType(kind types.Kind) types.Type {
	switch kind {
	case types.Decimal:
		return types.DecimalOf(types.MaxPrecision, 18)
	case types.YearMonthInterval:
		return types.IntervalOf(types.Year, types.Month)
	case types.DayTimeInterval:
		return types.IntervalOf(types.Day, types.Second)
	default:
		return types.Of(kind)
	}
}

// castArguments checks the arguments against f's params, and returns them, cast, in a new slice.
func (f *function) castArguments(d Dialect, name string, args []*Expr) ([]*Expr, error) {
	if len(args) < len(f.params)-f.optional || len(args) > len(f.params) && !f.variadic {
		return nil, sqlerr.WrongNumArgsWithoutSuggestion.New("`%s` takes %s, not %d", name, f.arity(), len(args))
	}
	out := make([]*Expr, len(args))
	for i, arg := range args {
		p := f.params[min(i, len(f.params)-1)]
		cast, ok := p.cast(d, arg)
		if !ok {
			return nil, wrongArgument(name, i, p.String(), arg)
		}
		out[i] = cast
	}
	return out, nil
}

func (f *function) arity() string {
	least := len(f.params) - f.optional
	switch {
	case f.variadic:
		return fmt.Sprintf("%d or more arguments", least)
	case f.optional > 0:
		return fmt.Sprintf("%d to %d arguments", least, len(f.params))
	case least == 1:
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", least)
}

// wrongArgument returns the error for the argument at an index, which is not of the wanted type.
func wrongArgument(name string, index int, wanted string, arg *Expr) error {
	return sqlerr.DatatypeMismatchUnexpectedInputType.New("argument %d of `%s` must be %s, not %s",
		index+1, name, wanted, arg.Type.SQL()).At(arg.Span)
}
