package engine_test

import (
	"slices"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/types"
)

func adding(name string, n int64) expr.Function {
	return expr.Function{
		Name:   name,
		Doc:    name + "(x) is a little more than x.",
		Params: []expr.Param{expr.LongParam},
		Result: types.Long,
		Kernel: expr.Total1(func(x int64) int64 { return x + n }),
	}
}

func TestSessionsHaveTheirOwnFunctions(t *testing.T) {
	const query = "SELECT sum(bump(id)) FROM range(3)"
	first := connect(t, engine.Options{})
	second := *first
	second.session = first.engine.NewSession()

	noError(t, first.session.AddFunction(adding("bump", 1)))
	sameRows(t, first.run(query).rows, []string{"6"})
	if _, err := second.try(t.Context(), query); !sqlerr.Is(err, sqlerr.UnresolvedRoutine) {
		t.Errorf("another session calls the function with the error %v", err)
	}

	noError(t, second.session.AddFunction(adding("bump", 10)))
	sameRows(t, second.run(query).rows, []string{"33"})
	sameRows(t, first.run(query).rows, []string{"6"})

	clone := *first
	clone.session = first.session.Clone()
	noError(t, first.session.AddFunction(adding("bump", 100)))
	sameRows(t, first.run(query).rows, []string{"303"})
	sameRows(t, clone.run(query).rows, []string{"6"})
}

func TestRegistryAddsAFamilyForAllSessions(t *testing.T) {
	registry := engine.Builtins()
	registry.Functions.Add(func() []expr.Function { return []expr.Function{adding("bump", 1)} })
	c := connect(t, engine.Options{Registry: registry})
	sameRows(t, c.run("SELECT bump(41)").rows, []string{"42"})
	if !slices.Contains(c.session.Names(), "bump") {
		t.Error("an editor is not offered the function")
	}
}
