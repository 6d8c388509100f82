package engine_test

import (
	"fmt"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
)

func TestVariablesThatMultiplyAreRefused(t *testing.T) {
	c := connect(t, engine.Options{}, "v0=a", "own=${own}")
	for i := range 16 {
		c.set(fmt.Sprintf("v%d=${v%d}${v%[2]d}", i+1, i))
	}
	sameRows(t, c.run("SELECT length('${v10}')").rows, []string{"1024"})
	for _, name := range []string{"v16", "own"} {
		if _, err := c.try(t.Context(), "SELECT '${"+name+"}'"); sqlerr.Class(err) != "INVALID_VARIABLE_REFERENCE" {
			t.Errorf("%s gave %v", name, err)
		}
	}
}
