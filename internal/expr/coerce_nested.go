package expr

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/value/types"
)

// widerParts is widerType for two nested types of one kind. The result has the names of the first.
func (d Dialect) widerParts(a, b types.Type) (types.Type, bool) {
	if len(a.Fields) != len(b.Fields) {
		return types.Type{}, false
	}
	fields := slices.Clone(a.Fields)
	for i, other := range b.Fields {
		f := &fields[i]
		t, ok := d.widerType(f.Type, other.Type)
		if !ok || !strings.EqualFold(f.Name, other.Name) {
			return types.Type{}, false
		}
		f.Nullable = d.Coerce(PartRef(*f), t).Nullable || d.Coerce(PartRef(other), t).Nullable
		f.Type = t
	}
	return types.Type{Kind: a.Kind, Fields: fields}, a.Kind != types.Map || !fields[0].Nullable
}

// PartRef stands for a part of a nested value, to ask what an expression would make of it.
func PartRef(f types.Field) *Expr { return Ref(Column{Type: f.Type, Nullable: f.Nullable}) }

// A Widening says which pairs of different scalar types may meet. Spark allows fewer in some places than in others.
type Widening func(a, b types.Type) bool

// WithoutStrings lets a string meet no other type.
func WithoutStrings(a, b types.Type) bool { return a.Kind != types.String && b.Kind != types.String }

// Tightly also lets a decimal meet only the integers that it can hold.
func Tightly(a, b types.Type) bool {
	if b.Kind == types.Decimal {
		a, b = b, a
	}
	return WithoutStrings(a, b) &&
		(a.Kind != types.Decimal || b.IsIntegral() && WholeDigits(a) >= WholeDigits(DecimalFor(b)))
}

// CommonTypeBy is CommonType with a limit on what may meet, at any depth.
func (d Dialect) CommonTypeBy(w Widening, a, b types.Type) (types.Type, bool) {
	common, ok := d.CommonType(a, b)
	return common, ok && w.allows(a, b)
}

// allows takes types that have a common one.
func (w Widening) allows(a, b types.Type) bool {
	switch {
	case a.Kind == types.Null || b.Kind == types.Null || a.Equal(b):
		return true
	case !a.IsNested():
		return w(a, b)
	}
	return slices.EqualFunc(a.Fields, b.Fields, func(x, y types.Field) bool { return w.allows(x.Type, y.Type) })
}

// alignNames gives structs that differ only in their names those of the first, as comparisons ignore them.
func alignNames(args []*Expr) {
	for i, arg := range args {
		args[i] = Coerce(arg, arg.Type.NamedAs(args[0].Type))
	}
}

// resolveNestedComparison is the Resolver of a comparison of which an operand is nested.
func (d Dialect) resolveNestedComparison(name string, args []*Expr) (types.Type, error) {
	alignNames(args)
	common, ok := d.CommonTypeBy(Tightly, args[0].Type, args[1].Type)
	if !ok {
		return common, DifferentTypes(name, args)
	}
	for i, arg := range args {
		args[i] = AsKey(d.Coerce(arg, common))
	}
	return types.Of(types.Boolean), RequireOrder("`"+name+"`", common)
}
