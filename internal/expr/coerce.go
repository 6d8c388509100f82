package expr

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Coerce returns e as type t, through an implicit cast if it has another type. The cast must be
// one that exists, as it is to a type from CommonType.
func (d Dialect) Coerce(e *Expr, t types.Type) *Expr {
	if e.Type.Equal(t) {
		return e
	}
	if e.Op == OpLiteral && e.Type.Kind == types.Null {
		null := Literal(t, e.Value)
		null.Span = e.Span
		return null
	}
	return d.newCast(e, t, ImplicitCast)
}

// CommonType returns the type that Spark widens all of the types to, if there is one.
func (d Dialect) CommonType(ts ...types.Type) (types.Type, bool) {
	common := types.Of(types.Null)
	for _, t := range d.stringsFirst(ts) {
		var ok bool
		if common, ok = d.widerType(common, t); !ok {
			return types.Type{}, false
		}
	}
	return common, true
}

func (d Dialect) widerType(a, b types.Type) (types.Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.IsNested() && a.Kind == b.Kind:
		return d.widerParts(a, b)
	case a.Kind == types.Null || a.Equal(b):
		return b, true
	case d == Legacy && a.IsIntegral() && b.Kind == types.Float:
		return b, true
	case a.IsNumeric() && b.IsNumeric():
		return widerNumber(a, b), true
	case a.IsDatetime() && b.IsDatetime():
		if a.Kind == types.Timestamp {
			return a, true
		}
		return b, true
	case a.IsInterval() && a.Kind == b.Kind:
		return types.IntervalOf(min(a.From, b.From), max(a.To, b.To)), true
	case a.Kind == types.String:
		return d.promoteString(b)
	case b.Kind == types.String:
		return d.promoteString(a)
	}
	return types.Type{}, false
}

// widerNumber takes its types in order of kind.
func widerNumber(a, b types.Type) types.Type {
	switch {
	case b.IsFloating():
		return types.Of(types.Double) // FLOAT cannot hold an INT.
	case b.Kind == types.Decimal:
		a = DecimalFor(a)
		whole := max(WholeDigits(a), WholeDigits(b))
		scale := min(int(max(a.Scale, b.Scale)), types.MaxPrecision-whole) // The fraction gives way.
		return types.DecimalOf(whole+scale, scale)
	}
	return b
}

// promoteString returns the type in which a string meets a value of another type.
func (d Dialect) promoteString(other types.Type) (types.Type, bool) {
	switch {
	case d == Legacy:
		return types.Of(types.String), other.Kind != types.Boolean && other.Kind != types.Binary && !other.IsNested()
	case other.IsIntegral():
		return types.Of(types.Long), true
	case other.IsNumeric():
		return types.Of(types.Double), true
	}
	return other, !other.IsInterval() && !other.IsNested()
}

// DecimalFor returns the decimal type that Spark gives to the values of a numeric type.
func DecimalFor(t types.Type) types.Type {
	switch t.Kind {
	case types.Byte:
		return types.DecimalOf(3, 0)
	case types.Short:
		return types.DecimalOf(5, 0)
	case types.Int:
		return types.DecimalOf(10, 0)
	case types.Long:
		return types.DecimalOf(20, 0)
	case types.Float:
		return types.DecimalOf(14, 7)
	case types.Double:
		return types.DecimalOf(30, 15)
	default:
		return t
	}
}

// WholeDigits returns how many digits a decimal type has before the point.
func WholeDigits(t types.Type) int { return int(t.Precision) - int(t.Scale) }

// Unify casts the arguments, in place, to their common type.
func (d Dialect) Unify(name string, args []*Expr) (types.Type, error) {
	common, ok := d.CommonType(TypesOf(args)...)
	if !ok {
		return common, DifferentTypes(name, args)
	}
	for i, arg := range args {
		args[i] = d.Coerce(arg, common)
	}
	return common, nil
}

// TypesOf returns the type of each argument.
func TypesOf(args []*Expr) []types.Type {
	ts := make([]types.Type, len(args))
	for i, arg := range args {
		ts[i] = arg.Type
	}
	return ts
}

// DifferentTypes returns the error for arguments of the named function that have no common type.
func DifferentTypes(name string, args []*Expr) error {
	var names []string
	for _, arg := range args {
		if t := arg.Type.SQL(); !slices.Contains(names, t) {
			names = append(names, t)
		}
	}
	return sqlerr.DatatypeMismatchDataDiffTypes.New(
		"`%s` cannot mix %s; add a CAST", name, strings.Join(names, " and "))
}
