package engine_test

import (
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
)

// A cast that wraps cannot fail, but a scan must not take it for one that keeps its numbers.
func TestScansDoNotSkipRowsThatACastWrapsOntoAKey(t *testing.T) {
	c := connect(t, engine.Options{}, "spark.sql.ansi.enabled=false")
	large := c.write("SELECT id + 4294967296 AS k FROM range(200000)")
	small := c.write("SELECT int(id) AS j FROM range(3)")
	sameRows(t, c.run("SELECT j FROM "+large+" JOIN "+small+" ON CAST(k AS INT) = j").rows, []string{"0", "1", "2"})
	sameRows(t, c.run("SELECT k FROM "+large+" WHERE CAST(k AS INT) = 1").rows, []string{"4294967297"})
}

func TestAKeyThatLosesItsFractionIsAnError(t *testing.T) {
	c := connect(t, engine.Options{}, "spark.sql.ansi.enabled=false")
	const join = "SELECT k FROM VALUES ('1.5'), ('x') a(k) JOIN VALUES (1), (2) b(j) ON k = j"
	if _, err := c.try(t.Context(), join); sqlerr.Class(err) != "LOSSY_JOIN_KEY_CAST" {
		t.Errorf("got %v", err)
	}
	c.set("dovetail.join.allowLossyKeyCast=true")
	sameRows(t, c.run(join).rows, []string{"1.5"})
}
