package engine_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
)

var (
	columnID    = regexp.MustCompile(`#\d+`)
	measurement = regexp.MustCompile(`(?i)(time|peak memory): [\d.]+ \w+`)
)

// explain returns what EXPLAIN prints, without column numbers or what differs from run to run.
func (c *client) explain(mode, sql string) string {
	c.t.Helper()
	text := strings.Join(c.run("EXPLAIN "+mode+" "+sql).rows, "\n")
	return strings.TrimSpace(measurement.ReplaceAllString(columnID.ReplaceAllString(text, ""), "$1: _"))
}

func TestExplain(t *testing.T) {
	const (
		merged    = "SELECT /*+ MERGE(a), SHUFFLE_HASH(b) */ a.id FROM range(10) a LEFT JOIN range(1000) b ON a.id = b.id"
		broadcast = "SELECT * FROM range(1000) a JOIN range(10) b ON a.id = b.id WHERE a.id > 4"
	)
	for _, c := range []struct {
		name, mode, sql string
		settings        []string
		want            string
	}{
		{name: "plain", sql: merged, want: `
== Physical Plan ==
AdaptiveSparkPlan isFinalPlan=false
+- Project [id]
   +- SortMergeJoin [id], [id], LeftOuter
      : reason: the MERGE hint on the left
      : note: the SHUFFLE_HASH hint on the right is not followed: the MERGE hint on the left comes first
      :- Sort [id ASC NULLS FIRST], false, 0
      :  +- Exchange hashpartitioning(id, 4), ENSURE_REQUIREMENTS
      :     +- Range (0, 10, step=1, splits=1)
      +- Sort [id ASC NULLS FIRST], false, 0
         +- Exchange hashpartitioning(id, 4), ENSURE_REQUIREMENTS
            +- Range (0, 1000, step=1, splits=1)`},
		{name: "without adaptation", sql: merged, settings: []string{noAdaptation}, want: `
== Physical Plan ==
*(5) Project [id]
+- *(5) SortMergeJoin [id], [id], LeftOuter
   : reason: the MERGE hint on the left
   : note: the SHUFFLE_HASH hint on the right is not followed: the MERGE hint on the left comes first
   :- *(2) Sort [id ASC NULLS FIRST], false, 0
   :  +- Exchange hashpartitioning(id, 4), ENSURE_REQUIREMENTS
   :     +- *(1) Range (0, 10, step=1, splits=1)
   +- *(4) Sort [id ASC NULLS FIRST], false, 0
      +- Exchange hashpartitioning(id, 4), ENSURE_REQUIREMENTS
         +- *(3) Range (0, 1000, step=1, splits=1)`},
		{name: "extended", mode: "EXTENDED", sql: broadcast, want: `
== Parsed Logical Plan ==
SELECT * FROM range(1000) a JOIN range(10) b ON a.id = b.id WHERE a.id > 4

== Analyzed Logical Plan ==
id: bigint, id: bigint
Project [id, id]
+- Filter (id > cast(4 as bigint))
   +- Join Inner, (id = id)
      :- Range (0, 1000, step=1)
      +- Range (0, 10, step=1)

== Optimized Logical Plan ==
Join Inner, (id = id)
:- Filter (id > 4)
:  +- Range (0, 1000, step=1)
+- Filter (id > 4)
   +- Range (0, 10, step=1)

== Physical Plan ==
AdaptiveSparkPlan isFinalPlan=false
+- BroadcastHashJoin [id], [id], Inner, BuildRight
   : reason: right is 48 B (from the query's text), within the 32.0 MiB broadcast limit
   :- Filter (id > 4)
   :  +- Range (0, 1000, step=1, splits=1)
   +- BroadcastExchange
      +- Filter (id > 4)
         +- Range (0, 10, step=1, splits=1)`},
		{name: "cost", mode: "COST", sql: broadcast, want: `
== Optimized Logical Plan ==
Join Inner, (id = id), Statistics(sizeInBytes=96 B, rowCount=6) from a guess at a join
:- Filter (id > 4), Statistics(sizeInBytes=7.7 KiB, rowCount=990) from the query's text
:  +- Range (0, 1000, step=1), Statistics(sizeInBytes=7.8 KiB, rowCount=1000) from the query's text
+- Filter (id > 4), Statistics(sizeInBytes=48 B, rowCount=6) from the query's text
   +- Range (0, 10, step=1), Statistics(sizeInBytes=80 B, rowCount=10) from the query's text

== Physical Plan ==
AdaptiveSparkPlan isFinalPlan=false
+- BroadcastHashJoin [id], [id], Inner, BuildRight
   : reason: right is 48 B (from the query's text), within the 32.0 MiB broadcast limit
   :- Filter (id > 4)
   :  +- Range (0, 1000, step=1, splits=1)
   +- BroadcastExchange
      +- Filter (id > 4)
         +- Range (0, 10, step=1, splits=1)`},
		{name: "formatted", mode: "FORMATTED", sql: broadcast, settings: []string{noAdaptation}, want: `
== Physical Plan ==
* BroadcastHashJoin (6)
:- * Filter (2)
:  +- * Range (1)
+- BroadcastExchange (5)
   +- * Filter (4)
      +- * Range (3)


(1) Range [codegen id : 2]
Output [1]: [id]
Arguments: (0, 1000, step=1, splits=1)

(2) Filter [codegen id : 2]
Output [1]: [id]
Arguments: (id > 4)

(3) Range [codegen id : 1]
Output [1]: [id]
Arguments: (0, 10, step=1, splits=1)

(4) Filter [codegen id : 1]
Output [1]: [id]
Arguments: (id > 4)

(5) BroadcastExchange
Output [1]: [id]

(6) BroadcastHashJoin [codegen id : 2]
Output [2]: [id, id]
Arguments: [id], [id], Inner, BuildRight
reason: right is 48 B (from the query's text), within the 32.0 MiB broadcast limit`},
		{name: "analyze", mode: "ANALYZE", sql: "SELECT * FROM range(1000) a JOIN range(10) b ON a.id = b.id",
			settings: []string{noBroadcasts}, want: `
== Physical Plan ==
AdaptiveSparkPlan isFinalPlan=true
+- *(3) ShuffledHashJoin [id], [id], Inner, BuildRight
   : reason: broadcasts are off
   : actual: 10 rows, 160 B; estimated: 10 rows, 160 B; time: _; peak memory: _; spill: 0 B
   : direct tables: 1
   :- AQEShuffleRead coalesced
   :  : actual: 1000 rows, 7.8 KiB; estimated: 1000 rows, 7.8 KiB; time: _; peak memory: _; spill: 0 B
   :  +- Exchange hashpartitioning(id, 4), ENSURE_REQUIREMENTS
   :     : actual: 1000 rows, 7.8 KiB; estimated: 1000 rows, 7.8 KiB; time: _; peak memory: _; spill: 0 B
   :     : Statistics(sizeInBytes=7.8 KiB, rowCount=1000, isRuntime=true); partitions: 4 (rows: largest 272, median 254)
   :     +- *(1) Range (0, 1000, step=1, splits=1)
   :          actual: 1000 rows, 7.8 KiB; estimated: 1000 rows, 7.8 KiB; time: _; peak memory: _; spill: 0 B
   +- AQEShuffleRead coalesced
      : actual: 10 rows, 80 B; estimated: 10 rows, 80 B; time: _; peak memory: _; spill: 0 B
      +- Exchange hashpartitioning(id, 4), ENSURE_REQUIREMENTS
         : actual: 10 rows, 80 B; estimated: 10 rows, 80 B; time: _; peak memory: _; spill: 0 B
         : Statistics(sizeInBytes=80 B, rowCount=10, isRuntime=true); partitions: 4 (rows: largest 5, median 3)
         +- *(2) Range (0, 10, step=1, splits=1)
              actual: 10 rows, 80 B; estimated: 10 rows, 80 B; time: _; peak memory: _; spill: 0 B

== Changes While Running ==
- merged 4 partitions, of 7.9 KiB in all, into 1

== Summary ==
Time: _
Peak memory: _ of 256.0 MiB
Spilled: 0 B`},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := connect(t, engine.Options{}, append(c.settings, "spark.sql.shuffle.partitions=4")...).explain(c.mode, c.sql)
			if got != strings.TrimSpace(c.want) {
				t.Errorf("got\n%s\nwant%s", got, c.want)
			}
		})
	}
}

func TestOnlyExplainAnalyzeRunsTheQuery(t *testing.T) {
	c := connect(t, engine.Options{})
	for _, mode := range []string{"", "EXTENDED", "COST", "FORMATTED", "ANALYZE"} {
		_, err := c.try(t.Context(), "EXPLAIN "+mode+" SELECT 1 / id FROM range(3)")
		divided := err != nil && strings.Contains(err.Error(), "DIVIDE_BY_ZERO")
		if divided != (mode == "ANALYZE") || !divided && err != nil {
			t.Errorf("EXPLAIN %s gave the error %v", mode, err)
		}
	}
}

func TestHintThatIsNotFollowedSaysWhy(t *testing.T) {
	for _, c := range []struct {
		hint, join, planner string
		operator, why       string
	}{
		{
			"BROADCAST(a)", "LEFT JOIN range(9) b ON a.id = b.id", "spark", "BroadcastHashJoin",
			"Spark cannot build that side of a LeftOuter join",
		},
		{
			"BROADCAST(b)", "FULL JOIN range(9) b ON a.id = b.id", "spark", "SortMergeJoin",
			"Spark cannot build that side of a FullOuter join",
		},
		{
			"SHUFFLE_HASH(a)", "SEMI JOIN range(9) b ON a.id = b.id", "spark", "BroadcastHashJoin",
			"Spark cannot build that side of a LeftSemi join",
		},
		{"MERGE(a)", "JOIN range(9) b ON a.id <> b.id", "auto", "BroadcastNestedLoopJoin", "no equality"},
		{"SHUFFLE_HASH(b)", "JOIN range(9) b ON a.id < b.id", "auto", "RangeJoin", "no equality"},
		{
			"SHUFFLE_REPLICATE_NL(a)", "LEFT JOIN range(9) b ON a.id = b.id", "auto", "BroadcastHashJoin",
			"only for inner and cross joins",
		},
		{
			"MERGE(a), BROADCAST(b)", "JOIN range(9) b ON a.id = b.id", "auto", "BroadcastHashJoin",
			"the BROADCAST hint on the right comes first",
		},
		{"MERGE(a), SHUFFLE_HASH(a)", "JOIN range(9) b ON a.id = b.id", "auto", "SortMergeJoin", "MERGE comes before it"},
		{"BROADCAST(c)", "JOIN range(9) b ON a.id = b.id", "auto", "BroadcastHashJoin", "no relation"},
		{"BROADCAST(a)", "", "auto", "", "no side of a join"},
		{"MAPJOIN(a)", "LEFT JOIN range(9) b ON a.id = b.id", "auto", "BroadcastHashJoin", ""},
		{"MERGEJOIN(a, b)", "JOIN range(9) b ON a.id = b.id", "spark", "SortMergeJoin", ""},
	} {
		sql := "SELECT /*+ " + c.hint + " */ * FROM range(5) a " + c.join
		client := connect(t, engine.Options{}, "dovetail.planner="+c.planner)
		got, explained := client.run(sql), client.run("EXPLAIN "+sql)
		if len(got.warnings) != min(len(c.why), 1) || !strings.Contains(strings.Join(got.warnings, ""), c.why) ||
			!slices.Equal(explained.warnings, got.warnings) {
			t.Errorf("%s: got the warnings %q, and %q from EXPLAIN; want %q", sql, got.warnings, explained.warnings, c.why)
		}
		if c.operator != "" && joinsOf(got.profile.Plan)[0].Name != c.operator {
			t.Errorf("%s: want a %s in\n%s", sql, c.operator, got.profile.Text())
		}
		if c.why != "" && strings.Count(explained.rows[0], c.why) != 1 {
			t.Errorf("%s: the plan does not say %q once:\n%s", sql, c.why, explained.rows[0])
		}
		checkReasons(t, got.profile)
	}
}

func TestExchangesAndSortsAreAddedOnlyWhereLacking(t *testing.T) {
	const with = `WITH a AS (SELECT id k, id % 7 v FROM range(0, 90, 1, 3)),
		b AS (SELECT id * 2 k, id % 5 v FROM range(0, 80, 1, 3)),
		c AS (SELECT id * 3 k, id % 3 v FROM range(0, 70, 1, 3)) `
	for _, c := range []struct {
		sql              string
		exchanges, sorts int
	}{
		{"SELECT * FROM a JOIN b ON a.k = b.k", 2, 2},
		{"SELECT /*+ SHUFFLE_HASH(a) */ * FROM a JOIN b ON a.k = b.k", 2, 0},
		{"SELECT /*+ BROADCAST(a) */ * FROM a JOIN b ON a.k = b.k", 0, 0},
		{"SELECT * FROM a JOIN b ON a.k = b.k JOIN c ON a.k = c.k", 3, 3},
		{"SELECT * FROM a JOIN b ON a.k = b.k JOIN c ON b.k = c.k", 3, 3},
		{"SELECT * FROM a JOIN b ON a.k = b.k JOIN c ON a.v = c.k", 4, 4},
		{"SELECT * FROM a LEFT JOIN b ON a.k = b.k LEFT JOIN c ON a.k = c.k", 3, 3},
		{"SELECT * FROM a LEFT JOIN b ON a.k = b.k LEFT JOIN c ON b.k <=> c.k", 4, 4},
		{"SELECT * FROM a FULL JOIN b ON a.k = b.k FULL JOIN c ON a.k = c.k", 4, 4},
		{"SELECT * FROM a JOIN b ON a.k = b.k AND a.v = b.v JOIN c ON a.v = c.v AND a.k = c.k", 3, 4},
		{"SELECT /*+ SHUFFLE_HASH(b) */ * FROM a JOIN b ON a.k = b.k JOIN c ON a.k = c.k", 3, 2},
		{"SELECT /*+ BROADCAST(c) */ a.k, count(*) FROM a JOIN b ON a.k = b.k JOIN c ON a.v = c.v GROUP BY a.k", 2, 2},
		{"SELECT a.k, b.v, count(*) FROM a JOIN b ON a.k = b.k GROUP BY a.k, b.v", 2, 2},
		{"SELECT b.v, count(*) FROM a JOIN b ON a.k = b.k GROUP BY b.v", 3, 2},
		{"SELECT * FROM (SELECT k renamed, count(*) FROM a GROUP BY k) JOIN b ON renamed = k", 2, 2},
		{"SELECT * FROM (SELECT /*+ REPARTITION(5, k) */ * FROM a) a JOIN b ON a.k = b.k", 2, 2},
		{"SELECT * FROM (SELECT /*+ REPARTITION(5, v) */ * FROM a) a JOIN b ON a.k = b.k", 3, 2},
		{"SELECT * FROM (SELECT * FROM a CLUSTER BY k) a JOIN b ON a.k = b.k", 2, 2},
		{"SELECT * FROM a ORDER BY v", 1, 1},
		{"SELECT * FROM a SORT BY v", 0, 1},
	} {
		want := sorted(connect(t, engine.Options{}).run(with + c.sql).rows)
		for _, planner := range []string{"auto", "spark"} {
			got := connect(t, engine.Options{}, "dovetail.planner="+planner, noBroadcasts, preferMerge).run(with + c.sql)
			for _, plan := range []*profile.Node{got.profile.Initial, got.profile.Plan} {
				sorts := len(find(plan, "Sort")) - len(find(plan, "SortMergeJoin"))
				if len(find(plan, "Exchange")) != c.exchanges || sorts != c.sorts {
					t.Errorf("%s: want %d exchanges and %d sorts under %s in\n%s", c.sql, c.exchanges, c.sorts, planner,
						profile.Tree(plan))
					break
				}
			}
			sameRows(t, sorted(got.rows), want)
		}
	}
}

func TestExplainNamesTheFormatOfATable(t *testing.T) {
	c := connect(t, engine.Options{Warehouse: t.TempDir()})
	for _, format := range []string{"parquet", "csv", "json", "text"} {
		name := format + "_table"
		c.run("CREATE TABLE " + name + " USING " + format + " AS SELECT 'a' AS value")
		text := c.explain("EXTENDED", "SELECT * FROM "+name)
		// It is in the analyzed plan and in the optimized one.
		if strings.Count(text, name+"[value] "+format+"\n") != 2 || !strings.Contains(text, "FileScan "+format+" ") {
			t.Errorf("a table of %s files is explained as\n%s", format, text)
		}
	}
}
