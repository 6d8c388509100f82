package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
)

func TestCollectionsStayWithinTheLeastBudget(t *testing.T) {
	c := connect(t, engine.Options{Memory: leastMemory(t), Scratch: t.TempDir()})
	for sql, want := range map[string]string{
		// Each makes far more than the budget holds.
		"SELECT count(*), sum(x) FROM range(4) " +
			"LATERAL VIEW explode(sequence(id, id + 249999)) v AS x": "1000000\t125001000000",
		"SELECT max(length(s || x)) FROM (SELECT rpad(string(id), 200000) s " +
			"FROM range(2)) LATERAL VIEW explode(sequence(1, 500)) v AS x": "200003",
		"SELECT sum(size(transform(sequence(0, 999 + id % 2), e -> e + id))) " +
			"FROM range(2000)": "2001000",
		"SELECT count(*) FROM range(2000) WHERE exists(sequence(id, id + 999), e -> e = 1500)":                      "1000",
		"SELECT array_max(transform(sequence(id, 1000), e -> length(repeat('x', 100000 + e)))) FROM range(1)":       "101000",
		"SELECT length(aggregate(sequence(id, 2999), '', (s, e) -> s || repeat('x', 20))) FROM range(1)":            "60000",
		"WITH t AS (SELECT sequence(id, id + 20) a FROM range(200000)) SELECT count(*) FROM t l JOIN t r USING (a)": "200000",
	} {
		sameRows(t, c.run(sql).rows, []string{want})
	}
}

// Spark gives 0 and false for the total's NULL here, since its types say that there can be none.
func TestGroupingSetsMakePartsNullable(t *testing.T) {
	c := connect(t, engine.Options{})
	const totals = " FROM range(1, 2) GROUP BY ROLLUP(id))"
	sameRows(t, c.run("SELECT DISTINCT s.k FROM (SELECT struct(id AS k) s"+totals).rows, []string{"1", "NULL"})
	sameRows(t, c.run("SELECT DISTINCT k FROM (SELECT explode(array(id)) k"+totals).rows, []string{"1", "NULL"})
	sameRows(t, c.run("SELECT DISTINCT explode(a) FROM (SELECT transform(array(id), e -> e + 1) a"+totals).rows,
		[]string{"2", "NULL"})
}

func TestFiltersPassGenerators(t *testing.T) {
	c := connect(t, engine.Options{})
	got := c.run("SELECT x FROM range(5) LATERAL VIEW explode(slice(array(id, -id), 1, id)) v AS x " +
		"WHERE x < 0 AND id < 4 AND 6 / id > 2")
	sameRows(t, got.rows, []string{"-2"})
	below := find(find(got.profile.Plan, "Generate")[0], "Filter")
	if len(below) != 1 || !strings.Contains(below[0].Arguments, "< 4") || strings.Contains(below[0].Arguments, "/") {
		t.Errorf("the filters below are %+v", below)
	}
}

// Spark has no condition of its own for these, which could be recorded.
func TestErrorsOfNestedValues(t *testing.T) {
	c := connect(t, engine.Options{})
	for sql, want := range map[string]string{
		"SELECT transform(array(1), id -> sum(id)) FROM range(2)":         "UNSUPPORTED_FEATURE",
		"SELECT transform(array(1), id -> sum(id) OVER ()) FROM range(2)": "UNSUPPORTED_FEATURE",
		"SELECT a.* FROM (SELECT array(1) a)":                             "CANNOT_RESOLVE_STAR_EXPAND",
		"SELECT array_sort(array(1, NULL), (l, r) -> l - r)":              "COMPARATOR_RETURNS_NULL",
	} {
		if _, err := c.try(t.Context(), sql); sqlerr.Class(err) != want {
			t.Errorf("%s gives %v", sql, err)
		}
	}
}

func TestLossyCastOfAKeysParts(t *testing.T) {
	c := connect(t, engine.Options{}, "dovetail.join.allowLossyKeyCast=false")
	const join = "SELECT count(*) FROM range(%d, %d) l JOIN range(%[1]d, %[2]d) r ON array(l.id) = array(double(r.id))"
	sameRows(t, c.run(fmt.Sprintf(join, 0, 3)).rows, []string{"3"})
	_, err := c.try(t.Context(), fmt.Sprintf(join, int64(1<<53), int64(1<<53+2)))
	if sqlerr.Class(err) != "LOSSY_JOIN_KEY_CAST" || !strings.Contains(err.Error(), "BIGINT 9007199254740993") {
		t.Errorf("got %v", err)
	}
}
