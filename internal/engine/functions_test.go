package engine_test

import (
	"slices"
	"strings"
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

func TestWorkersFindFunctionsInTheirOwnCatalog(t *testing.T) {
	withBump := func() engine.Options {
		registry := engine.Builtins()
		registry.Functions.Add(func() []expr.Function { return []expr.Function{adding("bump", 1)} })
		return engine.Options{Registry: registry}
	}
	runner := &standIn{options: withBump()}
	c := connect(t, onCluster(t, withBump(), runner), smallTasks...)
	const rows = " FROM range(0, 9000, 1, 9)"
	sameRows(t, c.run("SELECT max(bump(id)), regr_avgx(1, id)"+rows).rows, []string{"9000\t4499.5"})
	if runner.jobs.Load() == 0 {
		t.Fatal("nothing ran on the cluster")
	}

	// A division by zero is NULL in the legacy dialect, so a worker must find that variant of the entry.
	c.set("spark.sql.ansi.enabled=false")
	sameRows(t, c.run("SELECT count(6 div (id - 5000))"+rows).rows, []string{"8999"})

	noError(t, c.session.AddFunction(adding("own", 1)))
	if _, err := c.try(t.Context(), "SELECT max(own(id))"+rows); err == nil || !strings.Contains(err.Error(), "`own`") {
		t.Errorf("a function that the workers lack gives the error %v", err)
	}
}
