package engine_test

import (
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
)

func TestLossyKeyCastIsFoundInEveryKindOfJoin(t *testing.T) {
	c := connect(t, engine.Options{}, "dovetail.join.allowLossyKeyCast=false")
	c.run("CREATE TEMP VIEW l AS SELECT * FROM VALUES (9007199254740993L, 1), (9007199254740992L, 2), (NULL, 3) " +
		"AS t(k, g)")
	c.run("CREATE TEMP VIEW d AS SELECT * FROM VALUES (9007199254740992D, 1), (NULL, 7) AS t(k, g)")
	for _, sql := range []string{
		"SELECT * FROM l JOIN d USING (k)",
		"SELECT * FROM l, range(3) r, d WHERE r.id = l.g AND l.k = d.k",
		"SELECT * FROM l JOIN d ON l.k IN (d.k)",
		"SELECT * FROM l WHERE EXISTS (SELECT 1 FROM d WHERE l.k IN (d.k))",
		"SELECT * FROM l JOIN d ON l.k = d.k OR l.g = d.g",
		"SELECT * FROM l WHERE k IN (SELECT k FROM d)",
		"SELECT * FROM l WHERE (k, g) NOT IN (SELECT k, g FROM d)",
		"SELECT (SELECT count(*) FROM d WHERE d.k = l.k) FROM l",
		"SELECT (SELECT count(*) FROM l WHERE d.k = l.k) FROM d",
		"SELECT * FROM d WHERE g < (SELECT max(g) FROM l WHERE d.k = l.k)",
		"SELECT k FROM l INTERSECT SELECT k FROM d",
		"SELECT k, g FROM d EXCEPT ALL SELECT k, g FROM l",
		"SELECT * FROM d, LATERAL (SELECT g, count(*) FROM l WHERE d.k = l.k GROUP BY g)",
		"SELECT * FROM d WHERE EXISTS (SELECT 1 FROM l WHERE d.k = l.k GROUP BY g HAVING count(*) = 1)",
	} {
		_, err := c.try(t.Context(), sql)
		if sqlerr.Class(err) != "LOSSY_JOIN_KEY_CAST" || !strings.Contains(err.Error(), "BIGINT 9007199254740993 of ") {
			t.Errorf("%s gives %v", sql, err)
		}
	}
}

func TestSetOperationRefusesALossyCastWithinAnArray(t *testing.T) {
	c := connect(t, engine.Options{}, "dovetail.join.allowLossyKeyCast=false")
	_, err := c.try(t.Context(), "SELECT array(9007199254740993L + id) FROM range(1) EXCEPT SELECT array(1D)")
	if sqlerr.Class(err) != "LOSSY_JOIN_KEY_CAST" {
		t.Errorf("got %v", err)
	}
	sameRows(t, c.run("SELECT id FROM range(3) INTERSECT SELECT 2D").rows, []string{"2.0"})
}

func TestListOfOneIsAKey(t *testing.T) {
	c := connect(t, engine.Options{})
	for key, want := range map[string]string{
		"nullif(id, 1)": "3", "if(id = 1, double('NaN'), id * -0D)": "10", "array(nullif(id % 2, 1))": "8",
		"named_struct('a', nullif(id, 1))": "4",
	} {
		sql := "WITH v AS (SELECT " + key + " k FROM range(4)) SELECT count(*) FROM v a JOIN v b ON a.k IN (b.k)"
		sameRows(t, c.run(sql).rows, []string{want})
		if plan := c.run("EXPLAIN " + sql).rows[0]; !strings.Contains(plan, "HashJoin") {
			t.Errorf("%s has the plan\n%s", sql, plan)
		}
	}
}
