package engine_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/testkit/querygen"
)

func TestTheOptimizerChangesNoAnswer(t *testing.T) {
	plain := connect(t, engine.Options{}, "dovetail.optimizer.enabled=false", "dovetail.join.runtimeFilters=false",
		"spark.sql.exchange.reuse=false")
	optimized := []*client{
		connect(t, engine.Options{}),
		connect(t, engine.Options{Testing: engine.Testing{BatchRows: 64}}, "spark.sql.autoBroadcastJoinThreshold=-1"),
		connect(t, engine.Options{}, "dovetail.planner=spark", "spark.sql.shuffle.partitions=3"),
	}
	tables, seen := querygen.Tables(), facts{}
	for _, table := range tables {
		files := plain.write(fmt.Sprintf("SELECT * FROM (%s) WHERE a < 20 UNION ALL SELECT * FROM (%[1]s) "+
			"WHERE a >= 20 OR a IS NULL", table.SQL))
		for _, c := range append(optimized, plain) {
			c.run(fmt.Sprintf("CREATE TEMP VIEW %s AS SELECT * FROM %s", table.Name, files))
		}
	}
	queries := uint64(300)
	if testing.Short() {
		queries = 100
	}
	for seed := range queries {
		query := querygen.Query(tables, seed)
		got := optimized[seed%3].run(query)
		seen.addPlan(got.profile.Plan)
		if !slices.Equal(sorted(got.rows), sorted(plain.run(query).rows)) {
			t.Errorf("seed %d gives other rows when optimized:\n%s", seed, query)
		}
	}
	seen.expect(t, "RuntimeFilter", "row groups skipped", "BroadcastHashJoin", "ShuffledHashJoin", "RangeJoin")
}

// optimizedPlan returns the optimized logical plan without its column ids, one node to a line.
func (c *client) optimizedPlan(sql string) string {
	_, text, _ := strings.Cut(c.run("EXPLAIN EXTENDED " + sql).rows[0], "== Optimized Logical Plan ==\n")
	text, _, _ = strings.Cut(text, "\n\n")
	return regexp.MustCompile(`(?m)#\d+|^[ :+-]+`).ReplaceAllString(text, "")
}

func TestRules(t *testing.T) {
	c := connect(t, engine.Options{})
	for name, rows := range map[string]int{"a": 1_000_000, "b": 1_000_000, "c": 10} {
		c.run(fmt.Sprintf("CREATE TEMP VIEW %s AS SELECT * FROM range(%d) t(%[1]s)", name, rows))
	}
	for _, tc := range []struct{ name, sql, want string }{
		{
			"a filter crosses an equality", "SELECT * FROM range(9) t(a) LEFT JOIN b ON a = b WHERE a < 5",
			`(?s)Filter \(id < 5\).*Filter \(id < 5\)`,
		},
		{
			"but not onto a side that is kept", "SELECT * FROM a LEFT JOIN b ON a = b AND b < 5",
			`(?s)^Join LeftOuter[^\n]*\nProject[^\n]*\nRange`,
		},
		{
			"a common factor becomes a key", "SELECT * FROM a, b WHERE a = b AND a < 2 OR a = b AND b > 7",
			`^Join Inner, \(\(a = b\) AND`,
		},
		{
			"each side gets its part of an OR", "SELECT * FROM a, c WHERE a = 1 AND c = 2 OR a = 3 AND c = 4",
			`Filter \(\(id = 2\) OR \(id = 4\)\)`,
		},
		{
			"the selective join goes first", "SELECT count(*) FROM a, b, c WHERE a = b AND b = c",
			`(?s)Join Inner[^\n]*\n.*Join Inner, \([ab] = c\)`,
		},
		{"what can fail stays above the join", "SELECT * FROM a JOIN c ON a = c WHERE 1 / a > 0", `^Join Inner, .* / `},
		{"a filter stays above random values", "SELECT * FROM (SELECT a, rand(1) AS r FROM a) WHERE a < 5", `^Filter`},
	} {
		if plan := c.optimizedPlan(tc.sql); !regexp.MustCompile(tc.want).MatchString(plan) {
			t.Errorf("%s: %s has the plan\n%s", tc.name, tc.sql, plan)
		}
	}
}

func TestRuntimeFiltersSkipRowGroupsAndDropRows(t *testing.T) {
	c := connect(t, engine.Options{}, "spark.sql.autoBroadcastJoinThreshold=-1")
	fact := c.write("SELECT id AS k, CAST(id AS STRING) AS s FROM range(0, 40000, 1, 8)")
	for _, tc := range []struct {
		on               string
		skipped, scanned int64
	}{
		{"f.k = d.id", 7, 5000},
		{"f.s = d.s", 0, 40000},
	} {
		r := c.run("SELECT count(*) FROM " + fact +
			" f JOIN (SELECT id, CAST(id AS STRING) AS s FROM range(0, 3000, 10)) d ON " + tc.on)
		filter := find(r.profile.Plan, "RuntimeFilter")[0].Metrics
		scanned := find(r.profile.Plan, "FileScan")[0].Metrics.Rows
		if r.rows[0] != "300" || filter.Events["row groups skipped"] != tc.skipped || scanned != tc.scanned ||
			filter.Rows > 1000 {
			t.Errorf("%s: got %s, with %d rows scanned and the filter's metrics %+v", tc.on, r.rows, scanned, filter)
		}
	}
}

func TestGroupingSetsCopyGroupsAndNotRows(t *testing.T) {
	const query = `SELECT a, b, grouping_id(), count(*), avg(id), max(string(id)) FILTER (WHERE id % 2 = 0)
		FROM (SELECT id, nullif(id % 3, 0) a, id % 4 b FROM range(0, 6000, 1, 5)) GROUP BY CUBE (a, b) ORDER BY 1, 2, 3`
	got := connect(t, engine.Options{}).run(query)
	sameRows(t, got.rows, connect(t, engine.Options{}, sparkPlanner).run(query).rows)
	var copies int64
	got.profile.Plan.Walk(func(n *profile.Node) {
		if n.Name == "Expand" {
			copies = n.Metrics.Rows
		}
	})
	if copies != 4*3*4 {
		t.Errorf("four sets of twelve groups took %d rows", copies)
	}
}
