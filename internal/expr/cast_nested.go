package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/expr/kernel"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// canCastParts reports whether two types are nested alike, and each part of one can be cast to that of the other.
func (d Dialect) canCastParts(from, to types.Type, mode CastMode) bool {
	if !from.IsNested() || from.Kind != to.Kind || len(from.Fields) != len(to.Fields) {
		return false
	}
	for i, f := range from.Fields {
		cast, err := d.Cast(PartRef(f), to.Fields[i].Type, mode)
		if err != nil {
			return false
		}
		addsNulls := mode == TryCast || d == Legacy
		if !to.Fields[i].Nullable && (f.Nullable || addsNulls && cast.Nullable) {
			return false
		}
	}
	return true
}

// anyPart reports whether two types are nested alike, and a test holds for some pair of their parts.
func anyPart(from, to types.Type, test func(from, to types.Type) bool) bool {
	return from.Kind == to.Kind && !slices.EqualFunc(from.Fields, to.Fields, func(x, y types.Field) bool {
		return !test(x.Type, y.Type)
	})
}

// partCasts returns, for a cast between nested types, the lambda that casts each part.
func partCasts(e *Expr) []*Expr {
	lambdas := make([]*Expr, len(e.Type.Fields))
	for i, f := range e.Args[0].Type.Fields {
		part := Variable(0, f)
		cast := e.Dialect.newCast(part, e.Type.Fields[i].Type, e.Mode)
		cast.Name = e.Name
		cast.Span = e.Span
		if e.Mode == KeyCast && !canChangeNumber(f.Type, cast.Type) {
			cast.Mode = ImplicitCast
		}
		lambdas[i] = Lambda(cast.InZone(e.Zone), part)
	}
	return lambdas
}

func (c *compiler) compileNestedCast(e *Expr) (Evaluator, error) {
	if e.Args[0].Type.NamedAs(e.Type).Equal(e.Type) {
		return c.apply(e, &Function{Kernel: Total1(func(value string) string { return value })})
	}
	return c.applyLambdas(e, partCasts(e), ExpectingParts(castParts))
}

func castParts(f *kernel.Frame, lambdas []*CompiledLambda) (*vector.Vector, error) {
	c, err := kernel.SpreadEntries(f, false)
	if err != nil {
		return nil, err
	}
	for i, cast := range lambdas {
		if c.Args[i], err = cast.Call(f.Arena, c.Rows, c.Args[i]); err != nil {
			return nil, err
		}
	}
	return kernel.EachList(f, func(out []string, row int) ([]string, error) {
		return c.AppendEntries(out, row, c.Args...), nil
	})
}
