package expr

import (
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Cast returns the cast of e to type t, or an error if the dialect has no such cast.
func (d Dialect) Cast(e *Expr, t types.Type, mode CastMode) (*Expr, error) {
	switch from := e.Type; {
	case d.canCastParts(from, t, mode):
	case d == Legacy && mode != TryCast && onlyLegacyCasts(from, t):
	case !canCast(from, t):
		return nil, sqlerr.DatatypeMismatchCastWithoutSuggestion.New("cannot cast %s to %s", from.SQL(), t.SQL())
	}
	return d.newCast(e, t, mode), nil
}

func (d Dialect) newCast(e *Expr, t types.Type, mode CastMode) *Expr {
	cast := &Expr{Op: OpCast, Type: t, Mode: mode, Args: []*Expr{e}, Span: e.Span}
	if d == Legacy && mode != TryCast && castDiffersInLegacy(e.Type, t) {
		cast.Dialect = Legacy
	}
	cast.Nullable = castIsNullable(cast)
	return cast
}

func canCast(from, to types.Type) bool {
	exact := func(t types.Type) bool { return t.IsIntegral() || t.Kind == types.Decimal }
	switch {
	case from.Kind == types.Null || to.Kind == types.String:
		return true
	case from.IsNested() || to.IsNested():
		return false
	case from.Kind == to.Kind:
		return true
	case from.Kind == types.String:
		return to.Kind != types.Null
	case from.IsNumeric():
		return to.IsNumeric() || to.Kind == types.Boolean || to.Kind == types.Timestamp ||
			to.IsInterval() && exact(from)
	case from.IsDatetime():
		return to.IsDatetime() || from.Kind == types.Timestamp && to.IsNumeric()
	}
	return from.Kind == types.Boolean && to.IsNumeric() || from.IsInterval() && exact(to)
}

// castIsNullable follows Spark, which calls most casts that can fail nullable even in ANSI mode.
func castIsNullable(e *Expr) bool {
	from := e.Args[0].Type
	to := e.Type
	switch {
	case e.Args[0].Nullable:
		return true
	case from.IsNested():
		return false
	case e.Mode == TryCast && castCanFail(from, to):
		return true
	case from.Equal(to) || to.Kind == types.String || to.Kind == types.Binary:
		return false
	case from.Kind == types.String || from.Kind == types.Date && !to.IsDatetime():
		return true
	case to.Kind == types.Decimal:
		return castCanFail(from, to)
	case to.IsIntegral():
		return from.IsNumeric() && !from.IsIntegral() || from.Kind == types.Timestamp && to.Kind != types.Long
	}
	return from.IsFloating() && to.Kind == types.Timestamp
}

// castCanFail reports whether some value of one type cannot be converted to the other.
func castCanFail(from, to types.Type) bool {
	switch {
	case from.Kind == types.Null || from.Equal(to) || to.Kind == types.String || to.Kind == types.Binary:
		return false
	case from.IsNested():
		return anyPart(from, to, castCanFail)
	case from.Kind == types.String:
		return true
	case to.Kind == types.Decimal:
		return !fitsDecimal(from, to)
	case to.IsIntegral():
		if from.Kind == types.Decimal {
			return WholeDigits(from) >= min(WholeDigits(DecimalFor(to)), 19)
		}
		return from.Kind > to.Kind
	case to.IsInterval():
		return from.Kind != to.Kind
	case to.Kind == types.Timestamp:
		return !from.IsIntegral()
	}
	return from.Kind == types.Date // It can lie beyond the years of a timestamp.
}

// fitsDecimal reports whether every value of a type is within a decimal type's range, once rounded to its scale.
func fitsDecimal(from, to types.Type) bool {
	switch {
	case from.Kind == types.Boolean:
		return WholeDigits(to) >= 1
	case from.IsIntegral() || from.Kind == types.Decimal:
		from = DecimalFor(from)
		return WholeDigits(to) > WholeDigits(from) || WholeDigits(to) == WholeDigits(from) && to.Scale >= from.Scale
	}
	return false
}

// castFunctions returns int(x), string(x) and the other casts that are spelt as functions.
func castFunctions() []Function {
	targets := []types.Type{types.DecimalOf(10, 0)}
	for kind := types.Boolean; kind <= types.Timestamp; kind++ {
		if kind != types.Decimal {
			targets = append(targets, types.Of(kind))
		}
	}
	functions := make([]Function, len(targets))
	for i, t := range targets {
		name, _, _ := strings.Cut(t.String(), "(")
		functions[i] = Function{
			Name:   name,
			Title:  Title{Patterns: map[string]string{name + "/1": "%"}},
			Doc:    name + "(x) is CAST(x AS " + t.SQL() + ").",
			Params: []Param{AnyParam},
			Expand: func(b Builder, args []*Expr) (*Expr, error) { return b.Cast(args[0], t, ExplicitCast) },
		}
	}
	return functions
}
