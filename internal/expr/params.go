package expr

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Param is the kinds that an argument may have. An argument of another kind is cast to the first
// of them that Spark casts it to implicitly. The empty param takes anything as it is.
type Param []types.Kind

// The usual params.
var (
	StringParam     = Param{types.String}
	BinaryParam     = Param{types.Binary}
	TextParam       = Param{types.String, types.Binary}
	IntParam        = Param{types.Int}
	LongParam       = Param{types.Long}
	DoubleParam     = Param{types.Double}
	DateParam       = Param{types.Date}
	TimestampParam  = Param{types.Timestamp}
	IntervalParam   = Param{types.DayTimeInterval, types.YearMonthInterval}
	ArrayParam      = Param{types.Array}
	MapParam        = Param{types.Map}
	CollectionParam = Param{types.Array, types.Map}
	AnyParam        = Param{}
	NumericParam    = Param{types.Double, types.Byte, types.Short, types.Int, types.Long, types.Decimal, types.Float}
	integralParam   = Param{types.Int, types.Byte, types.Short, types.Long}
)

// NoCast is no kind. At the end of a param, it marks one for which Spark casts nothing but a bare NULL.
const NoCast types.Kind = math.MaxUint8

// Uncast returns the param that takes the same kinds, and casts nothing to them but a bare NULL.
func (p Param) Uncast() Param { return append(slices.Clip(p), NoCast) }

// Cast returns e as one of the param's kinds, if Spark casts it so without being asked.
func (p Param) Cast(d Dialect, e *Expr) (*Expr, bool) {
	if len(p) == 0 || slices.Contains(p, e.Type.Kind) {
		return e, true
	}
	if p[len(p)-1] == NoCast && e.Type.Kind != types.Null {
		return nil, false
	}
	for _, kind := range p {
		if t, ok := d.implicitType(e.Type, kind); ok {
			return d.Coerce(e, t), true
		}
	}
	return nil, false
}

func (p Param) String() string {
	if p[len(p)-1] == NoCast {
		p = p[:len(p)-1]
	}
	names := make([]string, len(p))
	for i, kind := range p {
		names[i] = map[types.Kind]string{types.Array: "ARRAY", types.Map: "MAP", types.Struct: "STRUCT"}[kind]
		if names[i] == "" {
			names[i], _, _ = strings.Cut(DefaultType(kind).SQL(), "(")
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
		return slices.EqualFunc(from.Fields, to.Fields, func(x, y types.Field) bool {
			return d.castsImplicitly(x.Type, y.Type)
		})
	}
	_, implicit := d.implicitType(from, to.Kind)
	return (implicit || from.Kind == to.Kind || from.Kind == types.Null) && canCast(from, to)
}

// implicitType returns the type of the wanted kind that a function's argument is cast to.
func (d Dialect) implicitType(from types.Type, wanted types.Kind) (types.Type, bool) {
	if wanted >= types.Array || wanted == types.Null || from.IsNested() ||
		d == Legacy && from.Kind == types.String && wanted == types.Boolean {
		return from, false
	}
	to := DefaultType(wanted)
	if wanted == types.Decimal && from.IsNumeric() {
		return DecimalFor(from), true
	}
	return to, from.Kind == types.Null || from.Kind == types.String && !to.IsInterval() || wanted == types.String ||
		from.IsNumeric() && to.IsNumeric() || from.IsDatetime() && to.IsDatetime()
}

// DefaultType returns the type that stands for a scalar kind.
func DefaultType(kind types.Kind) types.Type {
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
func (f *Function) castArguments(d Dialect, name string, args []*Expr) ([]*Expr, error) {
	if len(args) < len(f.Params)-f.Optional || len(args) > len(f.Params) && !f.Variadic {
		return nil, sqlerr.WrongNumArgsWithoutSuggestion.New("`%s` takes %s, not %d", name, f.arity(), len(args))
	}
	cast := make([]*Expr, len(args))
	copy(cast, args)
	return cast, CastArguments(d, name, f.Params, cast)
}

// CastArguments casts the arguments of the named function in place. The last param takes all that remain.
func CastArguments(d Dialect, name string, params []Param, args []*Expr) error {
	for i, arg := range args {
		p := params[min(i, len(params)-1)]
		cast, ok := p.Cast(d, arg)
		if !ok {
			return WrongArgument(name, i, p.String(), arg)
		}
		args[i] = cast
	}
	return nil
}

func (f *Function) arity() string {
	least := len(f.Params) - f.Optional
	switch {
	case f.Variadic:
		return fmt.Sprintf("%d or more arguments", least)
	case f.Optional > 0:
		return fmt.Sprintf("%d to %d arguments", least, len(f.Params))
	case least == 1:
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", least)
}

// WrongArgument returns the error for the argument at an index, which is not of the wanted type.
func WrongArgument(name string, index int, wanted string, arg *Expr) error {
	return sqlerr.DatatypeMismatchUnexpectedInputType.New("argument %d of `%s` must be %s, not %s",
		index+1, name, wanted, arg.Type.SQL()).At(arg.Span)
}
