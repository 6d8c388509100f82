package doctor_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// diagnoseRun runs statements in a new session, and diagnoses the last.
func diagnoseRun(t *testing.T, e *engine.Engine, statements ...string) []*doctor.Finding {
	t.Helper()
	session, app := e.NewSession(), &profile.Application{Engine: profile.Dovetail, Cores: 4}
	defer session.Close()
	session.Observe(func(p *profile.Profile) { app.Queries = []*profile.Profile{p} })
	for _, sql := range statements {
		query, err := session.Prepare(t.Context(), sqlerr.Span{Text: sql, End: len(sql)}, engine.Params{})
		if err == nil {
			err = query.Discard(t.Context())
		}
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
	}
	return findingsOf(app)
}

func TestOwnRuns(t *testing.T) {
	e, err := engine.New(engine.Options{Warehouse: t.TempDir(), Scratch: t.TempDir(), Memory: 512 << 20, Threads: 4})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = e.Close() }()
	diagnoseRun(t, e,
		"CREATE TABLE facts AS SELECT id, id % 60000 AS k, if(id % 10 < 7, 0, id % 60000) AS hot, id % 30 AS few, CAST(id AS INT) AS narrow FROM range(240000)",
		"CREATE TABLE dims AS SELECT id AS k, concat('name of the thing with number ', id) AS name FROM range(60000)",
		"CREATE TABLE tiny AS SELECT id AS few, id * 8000 AS low, id * 8000 + 8000 AS high FROM range(30)",
		"CREATE TABLE buckets CLUSTERED BY (narrow) INTO 4 BUCKETS AS SELECT narrow FROM facts")
	const (
		auto, spark = "SET dovetail.planner=auto", "SET dovetail.planner=spark"
		off, fixed  = "SET spark.sql.autoBroadcastJoinThreshold=-1", "SET spark.sql.adaptive.enabled=false"
		low         = "SET spark.sql.autoBroadcastJoinThreshold=1k"
		skewed      = "SELECT * FROM facts f JOIN dims d ON f.hot = d.k"
		ranged      = "SELECT id FROM facts JOIN tiny ON id >= low AND id < high"
	)
	for _, planner := range []string{auto, spark} {
		for _, sql := range []string{
			"SELECT * FROM facts JOIN dims USING (k) LEFT JOIN tiny USING (few)",
			"SELECT * FROM tiny LEFT JOIN facts USING (few)",
			"SELECT * FROM facts a FULL JOIN facts b ON a.id = b.narrow",
			"SELECT * FROM dims WHERE k NOT IN (SELECT hot FROM facts)",
			"SELECT /*+ BROADCAST(tiny) */ * FROM facts JOIN tiny USING (few) CROSS JOIN (SELECT max(k) FROM dims)",
			"SELECT /*+ MERGE(a) */ * FROM facts a JOIN facts b USING (id)",
		} {
			if findings := diagnoseRun(t, e, planner, sql); len(findings) > 0 {
				t.Errorf("%s; %s is healthy, but gives:\n%s", planner, sql, wording(findings))
			}
		}
	}
	for _, c := range []struct {
		statements []string
		causes     string
		says       string
	}{
		{[]string{spark, low, skewed}, "[skew]", "under the threshold of 256.0 MiB"},
		{[]string{spark, low, fixed, skewed}, "[skew]", "a hot key on the left side (facts)"},
		{[]string{auto, low, skewed}, "[skew-handled]", "split"},
		{[]string{spark, off, "SELECT * FROM facts JOIN tiny USING (few)"}, "[missed-broadcast]", "JOIN `default`.`tiny` r ON l.`few` = r.`few`"},
		{[]string{spark, ranged}, "[no-equi-key]", "7,200,000 pairs"},
		{[]string{auto, ranged}, "[]", ""},
		{[]string{auto, "SELECT * FROM facts a JOIN facts b USING (k)"}, "[row-explosion]", "4.0 times"},
		{[]string{spark, "SELECT /*+ BROADCAST(t) */ * FROM tiny t LEFT JOIN facts f ON t.low = f.id"}, "[hint-ignored]", "LeftOuter"},
		{[]string{auto, "SELECT /*+ BROADCAST(tiny) */ * FROM tiny t JOIN facts USING (few)"}, "[hint-ignored]", "no relation"},
		{[]string{spark, low, "SELECT * FROM buckets b JOIN facts f ON b.narrow = f.id"}, "[key-cast]", "Store narrow as bigint"},
	} {
		findings := diagnoseRun(t, e, c.statements...)
		if text := wording(findings); fmt.Sprint(causesOf(findings)) != c.causes || !strings.Contains(text, c.says) || strings.Contains(text, "garbage") {
			t.Errorf("%q gives %v:\n%s", c.statements, causesOf(findings), text)
		}
	}
}

func TestHotKeyAmongMergedPartitions(t *testing.T) {
	e, err := engine.New(engine.Options{Scratch: t.TempDir(), Memory: 512 << 20, Threads: 2})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = e.Close() }()
	for hot, want := range map[int]string{300_000: "[skew]", 120_000: "[]"} { // A merged task has up to 150,000 rows.
		findings := diagnoseRun(t, e, "SET dovetail.planner=spark", "SET spark.sql.autoBroadcastJoinThreshold=1k", "SET spark.sql.adaptive.advisoryPartitionSizeInBytes=1200k",
			fmt.Sprintf("SELECT count(*) FROM (SELECT if(id < %d, 0, id %% 400000) k FROM range(1500000)) JOIN range(400000) ON k = id", hot))
		if text := wording(findings); fmt.Sprint(causesOf(findings)) != want || len(findings) > 0 && !strings.Contains(text, "the median partition had") {
			t.Errorf("a key of %d rows gives %v:\n%s", hot, causesOf(findings), text)
		}
		if len(findings) > 0 && findings[0].Join.Sides[1].Name() != "range(0, 400000)" {
			t.Errorf("the right side is %s", findings[0].Join.Sides[1].Name())
		}
	}
}

func TestOwnSpillAsksForMemory(t *testing.T) {
	e, err := engine.New(engine.Options{Scratch: t.TempDir(), Memory: 64 << 20, Threads: 2})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = e.Close() }()
	findings := diagnoseRun(t, e, "CREATE TEMP VIEW v AS SELECT id, repeat(CAST(id AS STRING), 100) AS s FROM range(200000)",
		"SELECT * FROM v a JOIN (SELECT id + 1 AS id, s FROM v) b USING (id)")
	if text := wording(findings); !slices.Equal(causesOf(findings), []doctor.Cause{doctor.Spill}) || !strings.Contains(text, "--memory") || strings.Contains(text, "executor") {
		t.Errorf("got:\n%s", text)
	}
}
