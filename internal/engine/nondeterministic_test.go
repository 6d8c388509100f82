package engine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// wideRows has 3,000 rows and 1,000 keys in several partitions. Its text changes the plan of a query that reads it.
const wideRows = "(SELECT id, id % 1000 k, repeat(md5(string(id)), 8) s FROM range(0, 3000, 1, 6))"

// Each of these has a unique k, the wide s, and an r that is nondeterministic, or chooses its rows so.
var (
	randomRows = []string{
		"SELECT k, max(s) s, CALL r FROM " + wideRows + " GROUP BY k",
		"SELECT a.id k, b.s, CALL r FROM " + wideRows + " a LEFT JOIN " + wideRows + " b ON a.k = b.id * 2",
		"SELECT id k, s, CALL r FROM " + wideRows + " WHERE k IN (SELECT id * 2 FROM range(400))",
		"SELECT id k, s, CALL r FROM (SELECT * FROM " + wideRows + " ORDER BY k)",
		"SELECT id k, s, CALL r FROM (SELECT /*+ REPARTITION(3) */ * FROM " + wideRows + ")",
		"SELECT id k, s, CALL r FROM (SELECT /*+ REPARTITION_BY_RANGE(3, k) */ * FROM " + wideRows + ")",
		"SELECT id k, s, CALL r FROM (SELECT /*+ REPARTITION_BY_RANGE(k) */ * FROM " + wideRows + ")",
		"SELECT k, s, CALL r FROM (WITH RECURSIVE t(k, s) AS (SELECT k, max(s) FROM " + wideRows + " GROUP BY k " +
			"UNION ALL SELECT t.k + 1000, w.s FROM t JOIN " + wideRows + " w ON t.k = id WHERE id < 2000) TABLE t)",
		"SELECT id k, s, CALL r FROM (SELECT *, rank() OVER (PARTITION BY k ORDER BY s) n FROM " +
			wideRows + ") WHERE n < 3",
	}
	arbitraryRows = []string{
		"SELECT k, s, 1 r FROM (SELECT k, max(s) s FROM " + wideRows + " GROUP BY k) TABLESAMPLE (50 PERCENT)",
		"SELECT k, max(s) s, shuffle(array(1, 2, 3, 4)) r FROM " + wideRows + " GROUP BY k",
		"SELECT k, max(s) s, 1 r FROM " + wideRows + " GROUP BY k LIMIT 100",
		"SELECT k, max(s) s, first(id) r FROM " + wideRows + " GROUP BY k",
		"SELECT k % 7 k, max(s) s, sum(sqrt(id)) r FROM " + wideRows + " GROUP BY k % 7",
		"SELECT k % 7 k, max(s) s, avg(id * id * 1000000000001) r FROM " + wideRows + " GROUP BY k % 7",
		"SELECT id k, s, row_number() OVER (PARTITION BY k % 9 ORDER BY k % 2) r FROM " + wideRows,
		"WITH RECURSIVE t(k, s, r) AS (SELECT 0, '', uuid() " +
			"UNION ALL SELECT k + 1, s, uuid() FROM t WHERE k < 3) TABLE t",
	}
)

func withCall(query, call string) string { return strings.Replace(query, "CALL", call, 1) }

// inDifferentPlans runs a test in the modes that most change the order of rows.
func inDifferentPlans(t *testing.T, test func(*testing.T, *client)) {
	t.Helper()
	for _, m := range modes {
		if slices.Contains([]string{"default", "no adaptation", "broadcast left", "cluster"}, m.name) {
			t.Run(m.name, func(t *testing.T) { test(t, m.connect(t)) })
		}
	}
}

func TestUsesOfANondeterministicCTEAgree(t *testing.T) {
	definitions := slices.Clone(arbitraryRows)
	for _, call := range []string{"uuid()", "monotonically_increasing_id()"} {
		definitions = append(definitions, withCall(randomRows[0], call), withCall(randomRows[1], call))
	}
	inDifferentPlans(t, func(t *testing.T, c *client) {
		c.set("spark.sql.exchange.reuse=false")
		for _, definition := range definitions {
			query := "WITH c AS (" + definition + `)
				SELECT count(*) > 0, count_if(NOT x.r <=> y.r), max(x.s) IS NOT NULL
				FROM (SELECT * FROM c WHERE k % 3 = 0) x FULL JOIN (SELECT k, r FROM c WHERE k % 3 < 2) y USING (k)
				WHERE k % 3 = 0`
			sameRows(t, c.run(query).rows, []string{"true\t0\ttrue"})
		}
	})
}

func TestASeedGivesEachRowOneValueInEveryQuery(t *testing.T) {
	want := map[string][]string{}
	inDifferentPlans(t, func(t *testing.T, c *client) {
		for _, rows := range randomRows {
			definition := withCall(rows, "rand(7) + monotonically_increasing_id()")
			c.run("CREATE OR REPLACE TEMP VIEW v AS " + definition)
			narrow := sorted(c.run("SELECT k, r FROM v").rows)
			if want[definition] == nil {
				want[definition] = narrow
			}
			sameRows(t, narrow, want[definition])
			sameRows(t, sorted(c.run("SELECT k, r FROM v WHERE length(s) > 0 OR s IS NULL").rows), narrow)
			halves := c.run("SELECT k, r FROM v WHERE k % 2 = 0 UNION ALL SELECT k, r FROM v WHERE k % 2 = 1")
			sameRows(t, sorted(halves.rows), narrow)
		}
	})
}

func TestOnlyValuesThatMustRepeatCostASort(t *testing.T) {
	c := connect(t, engine.Options{})
	for call, sorts := range map[string]bool{
		"uuid()": false, "uniform(0, 9)": false, "monotonically_increasing_id()": false, "rand(1)": true,
	} {
		explained := c.run("EXPLAIN " + withCall(randomRows[1], call)).rows[0]
		if strings.Contains(explained, "REPEATABLE_ORDER") != sorts {
			t.Errorf("%s has the plan\n%s", call, explained)
		}
	}
}

func TestIncreasingIDsFollowASort(t *testing.T) {
	c := connect(t, engine.Options{})
	query := `SELECT count_if(n != 2999 - id)
		FROM (SELECT id, monotonically_increasing_id() n FROM (SELECT * FROM ` + wideRows + ` ORDER BY id DESC))`
	sameRows(t, c.run(query).rows, []string{"0"})
}

func TestEveryLevelOfARecursionSeesTheSameRandomCTE(t *testing.T) {
	inDifferentPlans(t, func(t *testing.T, c *client) {
		query := `WITH RECURSIVE c AS (SELECT id, uuid() u FROM range(0, 4, 1, 2)),
			t(n, u) AS (SELECT 0, u FROM c UNION ALL SELECT n + 1, c.u FROM t JOIN c USING (u) WHERE n < 3)
			SELECT count(*), count(DISTINCT u) FROM t`
		sameRows(t, c.run(query).rows, []string{"16\t4"})
	})
}

func TestLevelsOfARecursionRepeatNoUUIDOfAnotherPartition(t *testing.T) {
	c := connect(t, engine.Options{}, noAdaptation, noBroadcasts)
	query := `WITH RECURSIVE t(n, k, u) AS (
			SELECT 0, id, uuid() FROM range(50)
			UNION ALL SELECT n + 1, id, uuid() FROM t JOIN range(50) ON k = id WHERE n < 4)
		SELECT count(*), count(DISTINCT u) FROM t`
	sameRows(t, c.run(query).rows, []string{"250\t250"})
}

func TestASharedPlanIsFilteredAndPruned(t *testing.T) {
	c := connect(t, engine.Options{})
	r := c.run(`WITH c AS (SELECT k, first(id) f, first(s) s FROM ` + wideRows + ` GROUP BY k)
		SELECT f FROM c WHERE k = 1 UNION ALL SELECT k FROM c WHERE k = 2`)
	shared := find(r.profile.Plan, "Exchange")[0]
	if shared.Metrics.Rows != 2 || len(shared.Columns) != 2 {
		t.Errorf("%s kept %d rows of the columns %v", shared.Arguments, shared.Metrics.Rows, shared.Columns)
	}
}

// Such a subquery reads the outer rows a second time, for their distinct values.
func TestACorrelatedSubquerySeesTheRandomValuesOfItsRow(t *testing.T) {
	c := connect(t, engine.Options{})
	query := `SELECT count_if(n = ceil(r))
		FROM (SELECT r, (SELECT count(*) FROM range(10) WHERE id < r) n
			FROM (SELECT rand() * 10 r FROM ` + wideRows + ` GROUP BY k))`
	sameRows(t, c.run(query).rows, []string{"1000"})
}

func TestReadingADroppedColumnLeavesALimitShared(t *testing.T) {
	f := newFramer(t)
	ten := f.tree("SELECT 1 LIMIT 10").(*syntax.Limit).Count
	condition := f.tree("SELECT k >= 0").(*syntax.Select).Items[0]
	for _, items := range []string{"id, s", "id + 1 AS next, uuid() AS u"} {
		rows := &syntax.Pinned{Step: f.session.NewStep(nil), Input: f.tree("SELECT " + items + " FROM " + wideRows)}
		limited := &syntax.Limit{Input: rows, Count: ten}
		for _, use := range []syntax.Relation{
			&syntax.Filter{Input: limited, Condition: condition},
			&syntax.Sort{Input: limited, Keys: []syntax.SortKey{{Expr: condition}}},
		} {
			f.define("v", &syntax.SetOperation{Operator: syntax.Union, All: true, Left: use, Right: limited})
			f.expect("SELECT count(*), count(DISTINCT a, b) FROM v AS t(a, b)", "20\t10")
			explained := strings.Join(f.run("EXPLAIN SELECT * FROM v").rows, "\n")
			if !strings.Contains(explained, "COMPUTE_ONCE") {
				t.Errorf("the limit is computed twice:\n%s", explained)
			}
		}
	}
}
