package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// bindStep binds a tree as the step with an id.
func (f framer) bindStep(id int64, tree syntax.Relation) error {
	step, _, err := f.session.Step(id, nil)
	if err != nil {
		return err
	}
	_, err = f.do(&syntax.Query{Relation: &syntax.Pinned{Step: step, Input: tree}})
	return err
}

// defineCheckpoint makes a view of a new checkpoint.
func (f framer) defineCheckpoint(t *testing.T, name string) *syntax.Kept {
	q, err := f.do(&syntax.Query{Relation: f.tree("SELECT id FROM range(3)")})
	noError(t, err)
	kept, err := q.Checkpoint(t.Context())
	noError(t, err)
	f.define(name, kept)
	return kept
}

func TestLargeUnusedStepsExpireWithAnError(t *testing.T) {
	f := newFramer(t)
	f.session.LimitSteps(100 << 10)
	dir := t.TempDir()
	for i := range 50 {
		noError(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".txt")), []byte("a\n"), 0o600))
	}
	small := f.tree("SELECT 1")
	large := &syntax.Files{Format: "text", Paths: []string{dir}}
	noError(t, f.bindStep(0, small))
	for id := range int64(40) {
		noError(t, f.bindStep(id+1, large))
	}
	noError(t, f.bindStep(0, small))
	noError(t, f.bindStep(40, large))
	if err := f.bindStep(1, large); sqlerr.Class(err) != "DATAFRAME_EXPIRED" {
		t.Errorf("the oldest listing gave %v", err)
	}
}

func TestAStepKeepsTheCheckpointOfADroppedView(t *testing.T) {
	f := newFramer(t)
	kept := f.defineCheckpoint(t, "v")
	noError(t, f.bindStep(1, f.tree("TABLE v")))
	f.session.Release(kept)
	f.run("DROP VIEW v")
	noError(t, f.bindStep(1, f.tree("TABLE v")))
	f.expectKept(true)
	f.session.ReleaseSteps(1)
	f.expectKept(false)
}

func TestADataFrameSeesOneWriteOfItsTable(t *testing.T) {
	const two, four = "INSERT INTO t VALUES (2, 2)", "INSERT INTO t VALUES (4, 4)"
	for name, test := range map[string]struct {
		clause string
		writes []string
		want   string
	}{
		"managed":     {"", []string{two, four}, "3"},
		"external":    {"LOCATION 'outside'", []string{two, four}, "3"},
		"refreshed":   {"", []string{two, four, "REFRESH TABLE v"}, "7"},
		"cached":      {"", []string{"CACHE TABLE v", two, four}, "7"},
		"analyzed":    {"", []string{"ANALYZE TABLE t COMPUTE STATISTICS", two}, "1"},
		"partitioned": {"PARTITIONED BY (p)", []string{two, four}, "7"},
		"overwritten": {"", []string{two, "INSERT OVERWRITE t VALUES (8, 8)", "TABLE v", two, four}, "14"},
		"replaced":    {"", []string{"CREATE OR REPLACE TABLE t AS SELECT 8 a, 8 p", two, four}, "14"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFramer(t)
			f.run("CREATE TABLE t (a INT, p INT) USING parquet " + test.clause)
			f.run("INSERT INTO t VALUES (1, 1)")
			f.define("v", &syntax.Pinned{Step: f.session.NewStep(nil), Input: f.tree("TABLE t")})
			for _, write := range test.writes {
				f.run(write)
			}
			f.expect("SELECT sum(a) FROM v", test.want)
		})
	}
}

func TestChangesOfAFilesStatusDoNotShowInADataFrame(t *testing.T) {
	for _, format := range []string{"parquet", "csv"} {
		f := newFramer(t)
		dir := t.TempDir()
		// Each file ends as it was, but for its ctime. The pause lets the system's coarse clock move.
		linkAndUnlink := func() {
			time.Sleep(20 * time.Millisecond)
			link := filepath.Join(t.TempDir(), "link")
			for _, path := range filesUnder(t, dir) {
				noError(t, os.Link(path, link))
				noError(t, os.Remove(link))
			}
		}
		f.run("CREATE TABLE t (a INT) USING " + format + " LOCATION '" + dir + "'")
		f.run("INSERT INTO t VALUES (1)")
		f.define("v", &syntax.Pinned{Step: f.session.NewStep(nil), Input: f.tree("TABLE t")})
		linkAndUnlink()
		f.expect("SELECT sum(a) FROM v", "1")

		f.run("INSERT INTO t VALUES (2)")
		f.run("INSERT INTO t VALUES (4)")
		linkAndUnlink()
		f.expect("SELECT sum(a) FROM v", "3")

		f.define("whole", &syntax.Pinned{Step: f.session.NewStep(nil), Input: f.tree("TABLE t")})
		linkAndUnlink()
		f.run("INSERT OVERWRITE t SELECT a * 10 FROM whole")
		f.expect("SELECT sum(a) FROM t", "70")
	}
}

func TestADataFrameStaysCachedWhenItsViewIsReplaced(t *testing.T) {
	f := newFramer(t)
	f.defineCached("c", "SELECT id FROM range(3)")
	f.run("TABLE c")
	f.define("c", f.tree("SELECT 1"))
	f.expectKept(true)
}

func TestCacheTableIsASnapshotUntilItIsRefreshed(t *testing.T) {
	for name, definition := range map[string]string{
		"table":      "CREATE TABLE c (a INT) USING csv LOCATION '%s'",
		"files":      "CREATE TEMP VIEW c (a INT) USING csv OPTIONS (path '%s')",
		"query":      "CREATE TEMP VIEW c AS SELECT int(_c0) AS a FROM csv.`%s`",
		"stored one": "CREATE VIEW c AS SELECT int(_c0) AS a FROM csv.`%s`",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFramer(t)
			dir := t.TempDir()
			const total = "SELECT sum(a) FROM c"
			noError(t, os.WriteFile(filepath.Join(dir, "1.csv"), []byte("1\n"), 0o600))
			f.run(fmt.Sprintf(definition, dir))
			f.run("CACHE TABLE c")
			noError(t, os.WriteFile(filepath.Join(dir, "2.csv"), []byte("2\n"), 0o600))
			f.expect(total, "1")
			f.run("REFRESH TABLE c")
			f.expect(total, "3")
			noError(t, os.RemoveAll(dir))
			f.expect(total, "3")
			f.run("INSERT OVERWRITE DIRECTORY '" + dir + "' USING csv SELECT 7")
			f.expect(total, "7")
			f.run("UNCACHE TABLE c")
			f.expectKept(false)
		})
	}
}

func TestAPathCanBeCached(t *testing.T) {
	f := newFramer(t)
	dir := t.TempDir()
	path := "csv.`" + dir + "`"
	noError(t, os.WriteFile(filepath.Join(dir, "1.csv"), []byte("1\n"), 0o600))
	f.run("CACHE TABLE " + path)
	noError(t, os.WriteFile(filepath.Join(dir, "2.csv"), []byte("2\n"), 0o600))
	f.expect("SELECT count(*) FROM "+path, "1")
	f.run("UNCACHE TABLE " + path)
	f.expect("SELECT count(*) FROM "+path, "2")
}

func TestACacheHoldsWhatParquetHasNoTypeFor(t *testing.T) {
	f := newFramer(t)
	f.run("SET spark.sql.parquet.outputTimestampType = TIMESTAMP_MILLIS")
	const values = `make_interval(-id, 0, 0, -id, 0, 0, -id - 0.5) AS i, array(make_interval(id)) AS l,
		named_struct('a', id, 'a', 'x') AS s, if(id = 1, NULL, struct()) AS e, timestamp_micros(id) AS t`
	f.run("CREATE TEMP VIEW ids AS SELECT int(id) AS id FROM range(3)")
	f.run("CACHE TABLE c AS SELECT " + values + ", uuid() AS u FROM ids")
	f.expect("SELECT i, l, s, e, t FROM c", f.run("SELECT "+values+" FROM ids").rows...)
	f.expect("SELECT u FROM c", f.run("SELECT u FROM c").rows...)
}

func TestAViewComputesInTheZoneOfItsDefinition(t *testing.T) {
	f := newFramer(t)
	f.run("SET TIME ZONE 'America/Los_Angeles'")
	f.run("CREATE TEMP VIEW instants AS SELECT timestamp_seconds(id * 20000) AS t FROM range(6)")
	queries := []string{
		"SELECT hour(t), string(t), string(array(t)), to_json(struct(t)), from_unixtime(bigint(t)) FROM instants",
		"SELECT date(t), count(*), max(hour(t)) FROM instants GROUP BY date(t) ORDER BY date(t)",
		"SELECT bigint(t) FROM (SELECT DATE'1970-01-01' AS t UNION ALL SELECT t FROM instants) ORDER BY 1",
		"SELECT bigint(t) FROM instants WHERE t > date(timestamp_seconds(bigint(t))) + INTERVAL 12 HOURS",
		"SELECT transform(array(t), x -> day(x)), bigint(date_trunc('day', t)) FROM instants",
		"SELECT unix_timestamp(string(t)) FROM instants",
		"SELECT count(*) FROM instants WHERE date(t) IN (SELECT date_trunc('day', t) FROM instants)",
		"SELECT count(*) FROM (SELECT date(t) t FROM instants) " +
			"JOIN (SELECT date_trunc('day', t) t FROM instants) USING (t)",
	}
	var before [][]string
	for i, query := range queries {
		f.run(fmt.Sprintf("CREATE TEMP VIEW v%d AS %s", i, query))
		before = append(before, f.run(query).rows)
	}
	f.run("CREATE VIEW stored AS SELECT hour(timestamp_seconds(id)) AS h, timestamp_seconds(id) AS t FROM range(1)")
	f.run("SET TIME ZONE 'Asia/Tokyo'")
	for i := range queries {
		f.expect(fmt.Sprint("TABLE v", i), before[i]...)
	}
	f.expect("SELECT h, hour(t) FROM stored", "16\t9")
}

func TestOnlyAHiveTableAndItsLikeOverwriteDynamically(t *testing.T) {
	f := newFramer(t)
	f.run("CREATE TABLE hive (a INT) PARTITIONED BY (p INT) STORED AS PARQUET")
	f.run("CREATE TABLE plain (a INT) USING parquet PARTITIONED BY (p INT)")
	f.run("CREATE TABLE opted (a INT) USING parquet OPTIONS (partitionOverwriteMode 'dynamic') PARTITIONED BY (p INT)")
	for like, want := range map[string]string{
		"hive":                    "10",
		"hive USING parquet":      "9",
		"plain":                   "9",
		"plain STORED AS PARQUET": "10",
		"opted USING parquet":     "10",
	} {
		f.run("CREATE TABLE t LIKE " + like)
		f.run("INSERT INTO t VALUES (1, 1), (2, 2)")
		f.run("INSERT OVERWRITE t VALUES (9, 2)")
		f.expect("SELECT sum(a) FROM t -- like "+like, want)
		f.run("DROP TABLE t")
	}
	if text := f.run("SHOW CREATE TABLE hive").rows[0]; strings.Contains(text, "OPTIONS") {
		t.Errorf("the table shows options that it was not given: %s", text)
	}
}

func TestADataFrameKeepsItsFilesAfterUnpersist(t *testing.T) {
	for _, clause := range []string{"", "LOCATION 'outside'"} {
		f := newFramer(t)
		f.run("CREATE TABLE t (a INT) USING parquet " + clause)
		f.define("v", &syntax.Pinned{Step: f.session.NewStep(nil), Input: f.tree("TABLE t")})
		f.run("CACHE TABLE v")
		f.run("INSERT INTO t VALUES (1)")
		f.expect("SELECT sum(a) FROM v", "1")
		f.run("INSERT INTO t VALUES (2)")
		f.run("UNCACHE TABLE v")
		f.run("INSERT INTO t VALUES (4)")
		f.expect("SELECT sum(a) FROM v", "3")
	}
}

func TestDropViewInSQLLeavesTheCacheOfItsDataFrame(t *testing.T) {
	f := newFramer(t)
	expectCached := func(want bool) {
		t.Helper()
		if _, got := f.session.StorageLevel("key"); got != want {
			t.Errorf("cached: %t, want %t", got, want)
		}
	}
	f.defineCached("v", "SELECT 1 AS a")
	f.run("DROP VIEW v")
	expectCached(true)

	f.defineCached("v", "SELECT 1 AS a")
	f.session.DropView("v", false)
	expectCached(false)

	f.define("v", &syntax.Cached{Key: "key", Input: f.tree("SELECT 1 AS a")})
	f.run("CACHE TABLE v")
	expectCached(true)
	f.run("DROP VIEW v")
	expectCached(false)
}

func TestAViewThatAProbeDefinesKeepsNoCheckpoint(t *testing.T) {
	f := newFramer(t)
	kept := f.defineCheckpoint(t, "v")
	q, err := f.do(&syntax.Query{Relation: f.tree("TABLE v")})
	noError(t, err)
	probe, err := q.Probe(t.Context())
	noError(t, err)
	_, err = probe.Try(t.Context(), "CREATE TEMP VIEW w AS TABLE v; TABLE w")
	noError(t, err)
	f.session.Release(kept)
	f.run("DROP VIEW v")
	f.expectKept(false)
}
