package fn

import (
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/analytic"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func TestRegistryIsConsistent(t *testing.T) {
	all := expr.Operators()
	operators := len(all)
	for _, family := range Builtins().shared.families {
		all = append(all, family()...)
	}
	seen := map[string]bool{}
	for i, f := range all {
		for _, name := range append([]string{f.Name}, f.Aliases...) {
			if seen[name] {
				t.Errorf("%s is registered twice", name)
			}
			seen[name] = true
		}
		ways := vector.Bit(f.Kernel != nil) + vector.Bit(f.Value != nil) + vector.Bit(f.WithLambdas != nil)
		if i >= operators && (ways > 1 || ways == 0 && f.Expand == nil) {
			t.Errorf("%s needs one of Kernel, Value and WithLambdas, or an Expand", f.Name)
		}
	}
	for _, name := range slices.Concat(Builtins().AggregateNames(), analytic.Names()) {
		if seen[name] {
			t.Errorf("%s is registered twice", name)
		}
		seen[name] = true
	}
}

func adding(name string, n int64) expr.Function {
	return expr.Function{
		Name:   name,
		Params: []expr.Param{expr.LongParam},
		Result: types.Long,
		Kernel: expr.Total1(func(x int64) int64 { return x + n }),
	}
}

func TestBuiltinsCannotBeReplaced(t *testing.T) {
	for _, name := range []string{"coalesce", "UPPER", "ucase", "sum", "rank"} {
		if _, err := Builtins().With(adding(name, 1)); err == nil {
			t.Errorf("%s was replaced", name)
		}
	}
}

func TestCallsDifferByDefinition(t *testing.T) {
	base := Builtins()
	callIn := func(c *Catalog) *expr.Expr {
		e, err := expr.Builder{Functions: c}.Call("f", expr.IntLiteral(1))
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	first, err := base.With(adding("f", 1))
	if err != nil {
		t.Fatal(err)
	}
	second, err := first.With(adding("f", 2))
	if err != nil {
		t.Fatal(err)
	}
	if !callIn(first).Equal(callIn(first)) {
		t.Error("two calls of one definition differ")
	}
	if callIn(first).Equal(callIn(second)) {
		t.Error("calls of two definitions are equal")
	}
	if err := first.Link(callIn(first)); err != nil {
		t.Error(err)
	}
	if base.Link(callIn(first)) == nil || second.Link(callIn(first)) == nil {
		t.Error("a call was linked to a catalog that lacks its definition")
	}
}
