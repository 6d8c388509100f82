package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A Dialect is one of Spark's two sets of rules, which spark.sql.ansi.enabled chooses between. It decides
// how a tree is built. A node that evaluates differently for it says so itself, so one tree may mix both.
type Dialect uint8

// The dialects. The package's own Call, Cast, Coerce and CommonType are those of ANSI.
const (
	ANSI   Dialect = iota
	Legacy         // integers wrap, most other failures are NULL, and strings meet other types as strings
)

// Call returns the call of an operator. Other functions take a Builder that has them.
func (d Dialect) Call(name string, args ...*Expr) (*Expr, error) {
	return Builder{Dialect: d}.Call(name, args...)
}

// Call is ANSI.Call.
func Call(name string, args ...*Expr) (*Expr, error) { return ANSI.Call(name, args...) }

// Cast is ANSI.Cast.
func Cast(e *Expr, t types.Type, mode CastMode) (*Expr, error) { return ANSI.Cast(e, t, mode) }

// Coerce is ANSI.Coerce. A function's resolve may use it in either dialect: see adopt.
func Coerce(e *Expr, t types.Type) *Expr { return ANSI.Coerce(e, t) }

// CommonType is ANSI.CommonType.
func CommonType(ts ...types.Type) (types.Type, bool) { return ANSI.CommonType(ts...) }

// adopt returns an argument with the implicit casts that were put over the original redone in the dialect.
func (d Dialect) adopt(arg, original *Expr) *Expr {
	if d == ANSI || arg == original || arg.Op != OpCast || arg.Mode != ImplicitCast {
		return arg
	}
	return d.newCast(d.adopt(arg.Args[0], original), arg.Type, ImplicitCast)
}

// GivesNull is the Legacy of a function that is NULL where ANSI mode fails.
func GivesNull(f *Function) { f.Lenient = true }

// ReadsDialect is the Legacy of a function whose kernel reads the call's Dialect.
func ReadsDialect(*Function) {}

// RowError returns a row's error, which may be nil, or makes the row NULL if the call is of the legacy dialect.
func (e *Expr) RowError(err error) error {
	if err != nil && e.Dialect == Legacy {
		return kernel.ErrNull
	}
	return err
}

// comparedAs returns the type that an operand takes in a comparison with another, before the two
// are widened. In the legacy dialect a string takes the other's type, so '1.9' = 1.
func (d Dialect) comparedAs(name string, t, other types.Type) types.Type {
	switch {
	case d == ANSI:
	case t.Kind == types.String && other.Kind == types.Decimal:
		return types.Of(types.Double)
	case t.Kind == types.String && other.Kind != types.Null && !other.IsNested() && !other.IsInterval():
		return other
	case t.Kind == types.Boolean && other.IsNumeric() && (name == Equal || name == EqualNullSafe):
		return other
	}
	return t
}

// readNumbers makes DOUBLEs of the strings among the operands of arithmetic, as the legacy dialect does.
func (d Dialect) readNumbers(operands []*Expr) {
	for i, e := range operands {
		if d == Legacy && e.Type.Kind == types.String {
			operands[i] = d.Coerce(e, types.Of(types.Double))
		}
	}
}

// stringsFirst orders types for widening, so that two with nothing else in common can both become strings.
func (d Dialect) stringsFirst(ts []types.Type) []types.Type {
	if i := slices.IndexFunc(ts, func(t types.Type) bool { return t.Kind == types.String }); d == Legacy && i > 0 {
		return slices.Concat(ts[i:i+1], ts)
	}
	return ts
}
