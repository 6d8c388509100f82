package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/physical"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// Tables whose sizes no estimate foresees.
const (
	allRows  = "(SELECT id, id % 5000 k FROM range(0, 20000, 1, 4))"
	fewRows  = "(SELECT id, id % 5000 k FROM range(0, 100000, 1, 4) WHERE id * id < 400)"
	noRows   = "(SELECT id, id k FROM range(0, 100000, 1, 4) WHERE id * id < 0)"
	hotRows  = "(SELECT id, if(id % 4 > 0, 7, id) k FROM range(0, 20000, 1, 4))"
	coldRows = "(SELECT id, id * 7 k FROM range(0, 3000, 1, 2))"
)

func joinOnK(hint, left, typ, right string) string {
	if hint != "" {
		hint = "/*+ " + hint + " */ "
	}
	return "SELECT " + hint + "* FROM " + left + " l " + typ + " JOIN " + right + " r ON l.k = r.k"
}

// An adaptation is a query whose plan changes as it runs.
type adaptation struct {
	name     string
	sql      string
	settings []string
	// from is in the initial plan and to in the final one; neither is in the other.
	from, to []string
	change   string // is in the list of changes
	off      string // a setting, other than that for all adaptation, under which the plan is not changed so
}

var skewAbove10KB = []string{noBroadcasts, "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes=10KB",
	"spark.sql.adaptive.advisoryPartitionSizeInBytes=30KB"}

var adaptations = []adaptation{
	{
		name: "merge small partitions", sql: joinOnK("", allRows, "", coldRows),
		settings: []string{sparkPlanner, noBroadcasts},
		to:       []string{"AQEShuffleRead coalesced"}, change: "merged 200 partitions",
		off: "spark.sql.adaptive.coalescePartitions.enabled=false",
	},
	{
		name: "merge the partitions of an aggregate", sql: "SELECT k, sum(id) FROM " + allRows + " GROUP BY k",
		to: []string{"AQEShuffleRead coalesced"}, change: "merged",
		off: "spark.sql.adaptive.coalescePartitions.enabled=false",
	},
	{
		name: "broadcast with a local read", sql: joinOnK("", allRows, "LEFT", fewRows),
		settings: []string{sparkPlanner, "spark.sql.autoBroadcastJoinThreshold=1KB"},
		from:     []string{"SortMergeJoin", "Sort ["}, to: []string{"BroadcastHashJoin", "AQEShuffleRead local"},
		change: "switched to a broadcast", off: "spark.sql.adaptive.autoBroadcastJoinThreshold=-1",
	},
	{
		name:     "broadcast before the other side is exchanged",
		sql:      joinOnK("", "(SELECT id, id k FROM range(0, 200000, 1, 4))", "", fewRows),
		settings: []string{"spark.sql.autoBroadcastJoinThreshold=1KB"},
		from:     []string{"ShuffledHashJoin", "hashpartitioning(k#2"}, to: []string{"BroadcastHashJoin"},
		change: "switched to a broadcast", off: "spark.sql.adaptive.autoBroadcastJoinThreshold=-1",
	},
	{
		name: "broadcast what a HAVING leaves", settings: []string{"spark.sql.autoBroadcastJoinThreshold=1KB"},
		sql:  joinOnK("", allRows, "SEMI", "(SELECT k FROM "+allRows+" GROUP BY k HAVING min(id) * min(id) < 100)"),
		from: []string{"ShuffledHashJoin"}, to: []string{"BroadcastHashJoin"},
		change: "switched to a broadcast", off: "spark.sql.adaptive.autoBroadcastJoinThreshold=-1",
	},
	{
		name:     "split a full outer merge whose buffered side has large groups",
		sql:      joinOnK("MERGE(r)", hotRows, "FULL", "(SELECT id, id % 500 * 2 k FROM range(0, 2000, 1, 2))"),
		settings: slices.Concat(skewAbove10KB, []string{"spark.sql.sortMergeJoinExec.buffer.in.memory.threshold=2"}),
		to:       []string{"SortMergeJoin(skew=true)"}, change: "split 1 skewed",
	},
	{
		name: "hash instead of merging", sql: joinOnK("", allRows, "FULL", coldRows),
		settings: []string{sparkPlanner, noBroadcasts, "spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold=64MB"},
		from:     []string{"SortMergeJoin", "Sort ["}, to: []string{"ShuffledHashJoin"},
		change: "switched from merging to hashing", off: "spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold=63MB",
	},
	{
		name: "split a skewed merge", sql: joinOnK("", hotRows, "LEFT", coldRows),
		settings: slices.Concat(skewAbove10KB, []string{sparkPlanner}),
		to:       []string{"SortMergeJoin(skew=true)", "AQEShuffleRead coalesced and skewed"},
		change:   "split 1 skewed of 200",
		off:      "spark.sql.adaptive.skewJoin.enabled=false",
	},
	{
		name: "split a skewed full outer join", sql: joinOnK("", hotRows, "FULL", coldRows), settings: skewAbove10KB,
		to: []string{"ShuffledHashJoin(skew=true)"}, change: "split 1 skewed", off: sparkPlanner,
	},
	{
		name:     "split at the cost of an exchange",
		sql:      "SELECT l.k, count(*) FROM " + hotRows + " l JOIN " + coldRows + " r ON l.k = r.k GROUP BY l.k",
		settings: slices.Concat(skewAbove10KB, []string{sparkPlanner, "spark.sql.adaptive.forceOptimizeSkewedJoin=true"}),
		to:       []string{"SortMergeJoin(skew=true)"}, change: "split 1 skewed",
		off: "spark.sql.adaptive.forceOptimizeSkewedJoin=false",
	},
	{
		name: "drop an inner join", sql: joinOnK("SHUFFLE_HASH(r)", allRows, "", noRows),
		from: []string{"Join"}, to: []string{"LocalTableScan <empty>"}, change: "dropped: the right is empty",
	},
	{
		name: "drop an outer join", sql: joinOnK("MERGE(l)", noRows, "FULL", coldRows),
		from: []string{"Join"}, to: []string{"null AS"}, change: "dropped: the left is empty",
	},
	{
		name: "drop an anti join", sql: joinOnK("BROADCAST(r)", allRows, "ANTI", noRows),
		from: []string{"Join", "BroadcastExchange"}, change: "dropped: the right is empty",
	},
	{
		name: "swap the build side", sql: joinOnK("", fewRows, "", allRows), settings: []string{noBroadcasts},
		from: []string{"BuildRight"}, to: []string{"BuildLeft"}, change: "swapped the build side",
	},
}

func TestAdaptationChangesThePlanAndNotTheRows(t *testing.T) {
	for _, a := range adaptations {
		t.Run(a.name, func(t *testing.T) {
			c := connect(t, engine.Options{}, a.settings...)
			adapted := c.run(a.sql)
			a.checkPlans(t, adapted.profile)
			for _, off := range slices.DeleteFunc([]string{a.off, noAdaptation}, func(s string) bool { return s == "" }) {
				plain := connect(t, engine.Options{}, append(slices.Clip(a.settings), off)...).run(a.sql)
				if changes := strings.Join(plain.profile.Changes, "\n"); strings.Contains(changes, a.change) {
					t.Errorf("with %s the changes are still\n%s", off, changes)
				}
				sameRows(t, sorted(adapted.rows), sorted(plain.rows))
			}
		})
	}
}

func (a adaptation) checkPlans(t *testing.T, p *profile.Profile) {
	t.Helper()
	initial, final := profile.Tree(p.Initial), profile.Tree(p.Plan)
	for _, text := range slices.Concat(a.from, a.to) {
		goes := slices.Contains(a.from, text)
		if strings.Contains(initial, text) != goes || strings.Contains(final, text) == goes {
			t.Errorf("%q should be in only one of the plans (the first: %t)\n%s\n%s", text, goes, initial, final)
		}
	}
	if !strings.Contains(strings.Join(p.Changes, "\n"), a.change) {
		t.Errorf("no change says %q: %q", a.change, p.Changes)
	}
	checkReasons(t, p)
}

func TestSkewSplitSpreadsTheHotKey(t *testing.T) {
	const hotKeyRows = 15000
	for _, typ := range []string{"INNER", "LEFT", "RIGHT", "FULL", "SEMI"} {
		p := connect(t, engine.Options{}, skewAbove10KB...).run(joinOnK("", hotRows, typ, coldRows)).profile
		if m := joinsOf(p.Plan)[0].Metrics; m.Rows < hotKeyRows || slices.Max(m.PartitionRows) > hotKeyRows/3 {
			t.Errorf("the tasks of a %s join returned %v rows", typ, m.PartitionRows)
		}
	}
}

func TestBroadcastThatDoesNotFitIsGivenUp(t *testing.T) {
	small := engine.Options{Testing: engine.Testing{Plan: physical.Forced{TableMemory: 200 << 10}}}
	twoTables := "SELECT /*+ BROADCAST(a, b) */ * FROM range(5000) l JOIN " + coldRows + " a ON l.id = a.k JOIN " +
		coldRows + " b ON l.id = b.id"
	for _, a := range []adaptation{
		{
			name: "for partitions", sql: joinOnK("BROADCAST(r)", coldRows, "LEFT", allRows),
			from: []string{"BroadcastHashJoin"}, to: []string{"ShuffledHashJoin"}, change: "not broadcast after all",
		},
		{
			name: "if two fit only one at a time", sql: twoTables, to: []string{"ShuffledHashJoin"},
			change: "not broadcast after all",
		},
		{
			name: "for blocks",
			sql:  "SELECT /*+ BROADCAST(r) */ * FROM range(0, 5, 1, 2) l FULL JOIN " + allRows + " r ON l.id + r.k = 4",
			to:   []string{"Coalesce"}, change: "read block by block",
		},
	} {
		t.Run(a.name, func(t *testing.T) {
			want := sorted(connect(t, engine.Options{}).run(a.sql).rows)
			for _, enabled := range []string{"true", "false"} { // The budget comes before the setting.
				got := connect(t, small, noBroadcasts, "spark.sql.adaptive.enabled="+enabled).run(a.sql)
				a.checkPlans(t, got.profile)
				sameRows(t, sorted(got.rows), want)
				if warned := len(got.warnings) == 1; warned != (a.change == "not broadcast after all") {
					t.Errorf("got the warnings %q", got.warnings)
				}
			}
		})
	}
}

func TestAJoinsNullTestKeepsAnAggregateFromNullKeysButNotFromReuse(t *testing.T) {
	const query = "WITH g AS (SELECT k, sum(10 div d) s FROM %s GROUP BY k) SELECT k FROM g JOIN range(3) " +
		"ON k = id WHERE s = (SELECT max(s) FROM g)"
	c := connect(t, engine.Options{})
	whole := c.write("SELECT nullif(id % 3, 9) k, id % 3 + 1 d FROM range(0, 30, 1, 2)")
	if got := c.run(fmt.Sprintf(query, whole)); len(find(got.profile.Plan, "ReusedExchange")) != 1 || len(got.rows) != 1 {
		t.Errorf("got %v from\n%s", got.rows, got.profile.Text())
	}
	withNulls := c.write("SELECT nullif(id % 3, 0) k, id % 3 d FROM range(0, 30, 1, 2)")
	c.expect("SELECT sum(10 div d) FROM "+withNulls+" GROUP BY k HAVING k IS NOT NULL ORDER BY k", "100", "50")
}

func TestWideRowsAreSparedTheirExchange(t *testing.T) {
	c := connect(t, engine.Options{Memory: 8 << 30})
	for columns, want := range map[string]string{"id": "ShuffledHashJoin",
		"id, id a, id b, id c, id d, id e": "BroadcastHashJoin"} {
		side := "(SELECT " + strings.ReplaceAll(columns, " id ", " -id ") + " FROM range(%d))"
		plan := c.explain("",
			"SELECT * FROM "+fmt.Sprintf(side, 30_000_000)+" JOIN "+fmt.Sprintf(side, 20_000_000)+" USING (id)")
		if !strings.Contains(plan, want) {
			t.Errorf("no %s in\n%s", want, plan)
		}
	}
}

func TestIdenticalExchangesRunOnce(t *testing.T) {
	const grouped = "(SELECT k, sum(id) s FROM " + allRows + " GROUP BY k)"
	const regrouped = "(SELECT n k FROM (SELECT s % 7 r, count(*) n FROM " + grouped + " GROUP BY r) GROUP BY n)"
	other := func(from, to string) string { return strings.Replace(allRows, from, to, 1) }
	for _, c := range []struct {
		name, sql string
		reused    int
	}{
		{"a self join", joinOnK("MERGE(l)", allRows, "FULL", allRows), 1},
		{"an aggregate", joinOnK("SHUFFLE_HASH(l)", grouped, "", grouped), 1},
		{"several stages", joinOnK("SHUFFLE_HASH(l)", regrouped, "", regrouped), 1},
		{
			"a broadcast",
			"SELECT * FROM range(5000) l JOIN " + coldRows + " a ON l.id = a.k LEFT JOIN " + coldRows + " b ON l.id = b.id", 1,
		},
		{"with a skew split", joinOnK("SHUFFLE_HASH(l)", hotRows, "SEMI", hotRows) + " AND l.id <> r.id", 1},
		{"not another expression", joinOnK("MERGE(l)", allRows, "FULL", other("5000", "5001")), 0},
		{"not another range", joinOnK("MERGE(l)", allRows, "FULL", other("20000", "20001")), 0},
		{
			"not another filter",
			joinOnK("MERGE(l)", other("4))", "4) WHERE id > 5)"), "FULL", other("4))", "4) WHERE id > 6)")), 0,
		},
		{"not another key", "SELECT /*+ MERGE(l) */ * FROM " + allRows + " l FULL JOIN " + allRows + " r ON l.k = r.id", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			settings := append(slices.Clip(skewAbove10KB), "spark.sql.autoBroadcastJoinThreshold=1MB")
			with := connect(t, engine.Options{}, settings...).run(c.sql)
			without := connect(t, engine.Options{}, append(settings, "spark.sql.exchange.reuse=false")...).run(c.sql)
			if len(find(with.profile.Plan, "ReusedExchange")) != c.reused ||
				find(without.profile.Plan, "ReusedExchange") != nil {
				t.Errorf("want %d reused, and then none:\n%s\n%s", c.reused, with.profile.Text(), without.profile.Text())
			}
			sameRows(t, sorted(with.rows), sorted(without.rows))
		})
	}
}
