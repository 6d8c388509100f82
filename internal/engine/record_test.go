package engine_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
)

func (c *client) observed() *[]*profile.Profile {
	var seen []*profile.Profile
	c.session.Observe(func(p *profile.Profile) { seen = append(seen, p) })
	return &seen
}

func TestProfileDescribesJoinAndTasks(t *testing.T) {
	c := connect(t, engine.Options{Testing: engine.Testing{Share: 64 << 10}}, sparkPlanner, noBroadcasts, noAdaptation,
		"spark.sql.shuffle.partitions=8")
	c.run("CREATE TEMP VIEW facts AS SELECT * FROM " +
		c.write("SELECT CAST(if(id < 9000, 0, id) AS INT) AS k FROM range(10000)"))
	noError(t, c.session.AddTable(t.Context(), "dims", strings.Split(c.write("SELECT id AS k FROM range(100)"), "`")[1]))
	p := c.run("SELECT /*+ BROADCAST(facts) */ * FROM facts LEFT JOIN dims ON facts.k = dims.k").profile
	var join *profile.Node
	var tables []string
	p.Plan.Walk(func(n *profile.Node) {
		switch n.Role {
		case profile.Joining:
			join = n
		case profile.Scanning:
			tables = append(tables, n.Table)
		default:
		}
	})
	j := join.Join
	if j.Strategy != "SortMergeJoin" || j.Type != "LeftOuter" || !strings.HasPrefix(j.Keys[0][0], "cast(k#") ||
		!strings.HasSuffix(j.Keys[0][0], " as bigint)") {
		t.Errorf("the join is %+v", j)
	}
	if tables[1] != "dims" || len(join.Notes) == 0 || j.Hints[0] != "BROADCAST" || p.State != profile.Succeeded ||
		p.Settings["spark.sql.shuffle.partitions"] != "8" {
		t.Errorf("tables %q, notes %q, state %s, settings %v", tables, join.Notes, p.State, p.Settings)
	}
	stage := p.Stages[slices.IndexFunc(p.Stages, func(s *profile.Stage) bool { return slices.Contains(s.Nodes, join.ID) })]
	var rows int64
	for _, task := range stage.Tasks {
		rows += task.Rows
	}
	hot := slices.MaxFunc(stage.Tasks, func(a, b profile.Task) int { return int(a.Rows - b.Rows) })
	if len(stage.Tasks) != 8 || rows != 10100 || hot.Rows < 9001 || hot.Bytes < 4*9000 || hot.Time <= 0 ||
		hot.Spilled == 0 {
		t.Errorf("%d rows in %+v", rows, stage.Tasks)
	}
}

func TestObserverSeesEveryQueryStartAndEnd(t *testing.T) {
	c := connect(t, engine.Options{Warehouse: t.TempDir(), Scratch: t.TempDir()})
	defer c.session.Close()
	seen := c.observed()
	var want []string
	for id, sql := range []string{
		"CREATE TABLE t AS SELECT 1 AS a", "INSERT INTO t VALUES (0)", "CACHE TABLE v AS SELECT a + 1 AS b FROM t",
		"EXPLAIN ANALYZE SELECT * FROM t", "SELECT 1 DIV a FROM t",
	} {
		c.run("EXPLAIN SELECT 1")
		state := profile.Succeeded
		if _, err := c.try(t.Context(), sql); err != nil {
			state = profile.Failed
		}
		want = append(want, fmt.Sprint(id, profile.Unfinished, sql), fmt.Sprint(id, state, sql))
	}
	var got []string
	for _, p := range *seen {
		got = append(got, fmt.Sprint(p.ID, p.State, p.SQL))
	}
	if last := (*seen)[len(*seen)-1]; !slices.Equal(got, want) || !strings.Contains(last.Failure, "DIVIDE_BY_ZERO") {
		t.Errorf("got %q, ending in %q; want %q", got, last.Failure, want)
	}
}

func TestProfilesHoldNoSecret(t *testing.T) {
	t.Setenv("API_TOKEN", "hunter2-env")
	c := connect(t, engine.Options{Warehouse: t.TempDir()}, "spark.hadoop.fs.s3a.secret.key=hunter2-setting")
	seen := c.observed()
	c.run("CREATE TEMP VIEW v AS SELECT concat(CAST(id AS STRING), '${env:API_TOKEN}') AS s FROM range(3)")
	c.run("SELECT * FROM v a JOIN v b ON concat(a.s, '${spark.hadoop.fs.s3a.secret.key}') = b.s " +
		"WHERE a.s <> 'https://me:hunter2-url@host/'")
	c.run("CREATE TABLE t TBLPROPERTIES ('db.password' = 'hunter2-property') AS SELECT 1 AS a")
	if _, err := c.try(t.Context(), "SELECT CAST(s AS INT) FROM v"); err == nil {
		t.Error("the cast did not fail")
	}
	text, err := json.Marshal(*seen)
	noError(t, err)
	if len(*seen) != 6 || strings.Contains(string(text), "hunter2") {
		t.Errorf("%d profiles: %s", len(*seen), text)
	}
}
