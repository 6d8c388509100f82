package engine_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
)

func TestWindowsAndAggregatesOfOneLargeGroupRunInTheLeastBudget(t *testing.T) {
	// Both tables hold each number below their size once, out of order. The texts order as the numbers do.
	const rows, numbers = 200_000, 2_000_000
	with := fmt.Sprintf(`WITH many AS (SELECT id * 7919 %% %[1]d id,
			rpad(string(%[1]d * 10 + id * 7919 %% %[1]d), 200, 'x') s FROM range(0, %[1]d, 1, 8)),
		numbers AS (SELECT id * 7919 %% %[2]d id FROM range(0, %[2]d, 1, 8)) `, rows, numbers)
	holds := func(condition string) string {
		return "SELECT count_if(holds) FROM (SELECT " + condition + " holds FROM many)"
	}
	for _, q := range []struct{ name, sql, want string }{
		{"lead", holds("lead(s, 70000) OVER (ORDER BY id) = rpad(string(id + 2070000), 200, 'x')"), fmt.Sprint(rows - 70000)},
		{
			"wide frame",
			holds("min(s) OVER (ORDER BY id RANGE BETWEEN 90000 PRECEDING AND 9 FOLLOWING) = rpad(string(greatest(id - " +
				"90000, 0) + 2000000), 200, 'x')"), fmt.Sprint(rows),
		},
		{
			"mode of a partition",
			holds("mode(CASE WHEN id = 5 THEN rpad('2000009', 200, 'x') ELSE s END) OVER () LIKE '2000009x%'"), fmt.Sprint(rows),
		},
		{
			"percentiles",
			"SELECT median(id), percentile_disc(0.25) WITHIN GROUP (ORDER BY id DESC), percentile_approx(id, 0.5) FROM numbers",
			"999999.5\t1500000.0\t999999",
		},
		{
			"many lists", "SELECT count(*), sum(length(l)) FROM (SELECT listagg(s) l FROM many GROUP BY id % 1000)",
			fmt.Sprint("1000\t", 200*rows),
		},
	} {
		t.Run(q.name, func(t *testing.T) {
			t.Parallel()
			got := connect(t, engine.Options{Memory: leastMemory(t), Scratch: t.TempDir()}).run(with + q.sql)
			sameRows(t, got.rows, []string{q.want})
			if got.profile.Spilled() == 0 {
				t.Error("nothing was spilled")
			}
		})
	}
	_, err := connect(t, engine.Options{Memory: leastMemory(t), Scratch: t.TempDir()}).try(t.Context(),
		with+"SELECT listagg(s) FROM many")
	if sqlerr.Class(err) != sqlerr.MemoryBudgetExceeded.Name || !strings.Contains(err.Error(), "must fit in memory") {
		t.Errorf("a list that is larger than the budget gives the error %v", err)
	}
}

// Over a frame that moves, a percentile or a mode holds the values. The last frame must give what ranking a group does.
func TestRankedCallsAgreeWithThoseThatHoldValues(t *testing.T) {
	const with = `WITH t AS (SELECT id, id % 37 k, nullif(pmod(hash(id), id % 37 + 2), 0) / 4 x, pmod(hash(id, 1), 3) w
		FROM range(0, 3000, 1, 4)) `
	c := connect(t, engine.Options{})
	for _, call := range []string{
		"percentile(x, 0.37)", "percentile(x, 1, w)", "percentile(x, 0.6, w)", "percentile_approx(x, 0.9)", "mode(x, true)",
		"mode() WITHIN GROUP (ORDER BY x DESC)",
	} {
		want := c.run(with + "SELECT k, v FROM (SELECT *, " + call +
			" OVER (PARTITION BY k ORDER BY id DESC) v FROM t) WHERE id = k").rows
		sameRows(t, sorted(c.run(with+"SELECT k, "+call+" FROM t GROUP BY k").rows), sorted(want))
		sameRows(t, sorted(c.run(with+"SELECT DISTINCT k, "+call+" OVER (PARTITION BY k) FROM t").rows), sorted(want))
	}
}

func TestWindowsShareSortsAndLetFiltersOnTheirKeysPass(t *testing.T) {
	const sql = `EXPLAIN SELECT * FROM (SELECT id, k, rank() OVER (PARTITION BY k ORDER BY id) r,
		lag(id) OVER (PARTITION BY k ORDER BY id) l,
		sum(id) OVER (PARTITION BY k) s FROM (SELECT id, id % 7 k FROM range(0, 100, 1, 4))) WHERE k = 3 AND id > 5`
	plan := strings.Join(connect(t, engine.Options{}).run(sql).rows, "\n")
	got := regexp.MustCompile(`\b(Filter|Window|Sort|Exchange)\b`).FindAllString(plan, -1)
	sameRows(t, got, []string{"Filter", "Window", "Window", "Sort", "Exchange", "Filter"})
}
