package engine_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func (c *client) script(statements ...string) {
	c.t.Helper()
	for _, sql := range statements {
		c.run(sql)
	}
}

func (c *client) expect(sql string, rows ...string) {
	c.t.Helper()
	if got := sorted(c.run(sql).rows); !slices.Equal(got, rows) {
		c.t.Errorf("%s gave %q, want %q", sql, got, rows)
	}
}

func (c *client) expectError(sql, condition string) {
	c.t.Helper()
	if _, err := c.try(c.t.Context(), sql); sqlerr.Class(err) != condition {
		c.t.Errorf("%s gave %v, want %s", sql, err, condition)
	}
}

// dataFiles returns the Parquet files under a folder, hidden ones too, without following links.
func dataFiles(t *testing.T, dir string) (paths []string) {
	noError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".parquet") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// placements are the ends of CREATE TABLE for a managed table, and an external one in the same folder as the warehouse.
func placements(root string) map[string]string {
	return map[string]string{"managed": "", "external": fmt.Sprintf("LOCATION '%s/outside'", root)}
}

func TestWritersBothLandOrOneFails(t *testing.T) {
	for kind := range placements("") {
		root := t.TempDir()
		options := engine.Options{Warehouse: root + "/w"}
		c := connect(t, options)
		c.run("CREATE TABLE t (n BIGINT) " + placements(root)[kind])
		var writers sync.WaitGroup
		for range 4 {
			writer := connect(t, options)
			writers.Go(func() {
				for range 5 {
					if _, err := writer.try(t.Context(), "INSERT INTO t VALUES (1)"); err != nil {
						t.Error(err)
					}
				}
			})
		}
		writers.Wait()
		c.expect("SELECT count(*) FROM t", "20")
		landed := make([]int, 4)
		for i := range landed {
			writer := connect(t, options)
			writers.Go(func() {
				if _, err := writer.try(t.Context(), "INSERT OVERWRITE t SELECT n + 1 FROM t"); err == nil {
					landed[i] = 1
				} else if kind == "managed" && sqlerr.Class(err) != "CONCURRENT_WRITE" {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		c.expect("SELECT count(*), min(n), max(n) FROM t",
			fmt.Sprintf("20\t%d\t%[1]d", 1+landed[0]+landed[1]+landed[2]+landed[3]))
	}
}

func TestAReaderKeepsItsVersion(t *testing.T) {
	options := engine.Options{Warehouse: t.TempDir(), Threads: 1}
	reader, writer := connect(t, options), connect(t, options)
	writer.run("CREATE TABLE t AS SELECT * FROM range(0, 40, 1, 4)")
	q, err := reader.prepare(t.Context(), "SELECT * FROM t")
	noError(t, err)
	count := func(during func()) (rows int) {
		noError(t, q.Run(t.Context(), func(b *vector.Batch) error {
			during()
			rows += b.Len
			_, err := b.LoadAll(nil)
			return err
		}))
		return rows
	}
	if rows := count(func() { writer.run("INSERT OVERWRITE t VALUES (1)") }); rows != 40 {
		t.Errorf("a reader saw %d rows while the table was replaced", rows)
	}
	if rows := count(func() {}); rows != 1 {
		t.Errorf("the same query, run again, saw %d rows", rows)
	}
	writer.run("INSERT OVERWRITE t VALUES (2)")
	if len(dataFiles(t, options.Warehouse)) != 1 {
		t.Errorf("old files are left: %q", dataFiles(t, options.Warehouse))
	}
}

func TestTablesKeepToTheirOwnFiles(t *testing.T) {
	root := t.TempDir()
	c := connect(t, engine.Options{Warehouse: root + "/w", Scratch: t.TempDir()})
	c.script("SHOW TABLES", "DROP TABLE IF EXISTS t", "CACHE TABLE c AS SELECT 1 AS n", "CLEAR CACHE")
	if _, err := os.Stat(root + "/w"); err == nil {
		t.Error("the warehouse was made before anything was written")
	}
	c.expectError("CREATE TABLE `../t` (a INT)", "INVALID_SCHEMA_OR_RELATION_NAME")
	c.run("CREATE TABLE t PARTITIONED BY (`../p`) LOCATION '" + root + "/t' AS SELECT 1 AS a, '../../x' AS `../p`")
	c.expect("SELECT * FROM t", "1\t../../x")
	c.expectError("CREATE TABLE again LOCATION '"+root+"/t' AS SELECT 2 AS a", "LOCATION_ALREADY_EXISTS")
	c.expectError("INSERT OVERWRITE t SELECT * FROM "+parquetAt(root+"/t"), "UNSUPPORTED_OVERWRITE")
	noError(t, os.WriteFile(root+"/t/_notes.txt", nil, 0o644))
	c.expectError("INSERT OVERWRITE t VALUES (2, 'y')", "UNSUPPORTED_OVERWRITE")
	c.script("INSERT INTO t VALUES (2, 'y')", "DROP TABLE t")
	_, err := os.Stat(root + "/t/_notes.txt")
	if err != nil || len(dataFiles(t, root+"/t")) != 2 || len(dataFiles(t, root)) != 2 {
		t.Errorf("the external table's folder has %q (%v)", dataFiles(t, root), err)
	}
	c.run("CREATE TABLE m PARTITIONED BY (_p) AS SELECT 1 AS a, 2 AS _p")
	c.expect("SELECT * FROM "+parquetAt(root+"/w/m"), "1\t2")
	c.expectError("INSERT OVERWRITE DIRECTORY '"+root+"/w/m' USING parquet SELECT 2 AS a", "UNSUPPORTED_OVERWRITE")
}

func TestStatistics(t *testing.T) {
	c := connect(t, engine.Options{Warehouse: t.TempDir()}, "spark.sql.autoBroadcastJoinThreshold=64KB",
		"spark.sql.adaptive.enabled=false")
	dir := strings.Trim(strings.TrimPrefix(c.write("SELECT id, concat('kind ', IF(id % 2 = 0, 0, id % 50)) "+
		"AS kind FROM range(50000)"), "parquet."), "`")
	c.run("CREATE TABLE t LOCATION '" + dir + "'")
	const join = "SELECT count(*) FROM t JOIN (SELECT kind, max(id) AS top FROM t GROUP BY kind) USING (kind) " +
		"WHERE id < top"
	strategy := func(want, note string) {
		t.Helper()
		got := joinsOf(c.run(join).profile.Plan)[0]
		if !strings.Contains(got.Reason, want) || !strings.Contains(strings.Join(got.Notes, ""), note) {
			t.Errorf("the join is a %s because %s, with the notes %q", got.Name, got.Reason, got.Notes)
		}
	}
	strategy("over the 64.0 KiB broadcast limit", "")
	c.run("ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS kind")
	strategy("(from table statistics), within", "hot key: 50% of the left table")
	noError(t, os.Link(dataFiles(t, dir)[0], dir+"/more.parquet"))
	strategy("over the 64.0 KiB broadcast limit", "")

	c.script("CREATE TABLE own AS SELECT nullif(id % 10, 9) AS n FROM range(100)", "INSERT INTO own VALUES (-5), (3)")
	facts := c.run("DESCRIBE EXTENDED own n").rows
	want := []string{"min\t-5", "max\t8", "num_nulls\t10", "distinct_count\t10"}
	if !slices.Equal(facts[3:7], want) || !strings.Contains(facts[8], "\t3 (11),") {
		t.Errorf("the writes counted %q", facts)
	}
}

func TestStoredLayoutsSpareExchanges(t *testing.T) {
	c := connect(t, engine.Options{Warehouse: t.TempDir()}, "spark.sql.autoBroadcastJoinThreshold=-1")
	const left, right = "SELECT nullif(id % 9, 4) AS k, id AS v FROM range(60)",
		"SELECT nullif(id % 12, 2) AS k, id AS v FROM range(30)"
	for _, tc := range []struct {
		left, right, hint string
		exchanges, sorts  int
		says              string
	}{
		{"CLUSTERED BY (k) INTO 8 BUCKETS", "CLUSTERED BY (k) INTO 4 BUCKETS", "", 0, 0, "Coalesced to 4"},
		{"CLUSTERED BY (k) INTO 8 BUCKETS", "CLUSTERED BY (k) INTO 3 BUCKETS", "", 1, 0, "do not line up"},
		{"CLUSTERED BY (v) INTO 8 BUCKETS", "", "", 2, 0, "are not its bucket columns"},
		{
			"CLUSTERED BY (k) SORTED BY (k) INTO 4 BUCKETS", "CLUSTERED BY (k) INTO 4 BUCKETS", "/*+ MERGE(r) */", 0, 1,
			"Bucketed: true",
		},
		{"PARTITIONED BY (k)", "PARTITIONED BY (k)", "", 0, 0, "GroupedByPartitionValues: 13"},
	} {
		c.script("CREATE OR REPLACE TABLE l "+tc.left+" AS "+left, "CREATE OR REPLACE TABLE r "+tc.right+" AS "+right)
		for _, join := range []string{"FULL JOIN %s r ON l.k = r.k", "ANTI JOIN %s r ON l.k <=> r.k"} {
			got := c.run("SELECT " + tc.hint + " l.k, l.v FROM l " + fmt.Sprintf(join, "r"))
			sameRows(t, sorted(got.rows),
				sorted(c.run("SELECT l.k, l.v FROM ("+left+") l "+fmt.Sprintf(join, "("+right+")")).rows))
			if plan := got.profile.Plan; len(find(plan, "Exchange")) != tc.exchanges ||
				len(find(plan, "Sort"))-len(find(plan, "SortMerge")) != tc.sorts ||
				!strings.Contains(got.profile.Text(), tc.says) {
				t.Errorf("%s with %s:\n%s", tc.left, tc.right, got.profile.Text())
			}
		}
	}
	c.run("CREATE OR REPLACE TABLE l CLUSTERED BY (v) INTO 16 BUCKETS AS " + left)
	r := c.run("SELECT k FROM l WHERE v IN (7, 8)")
	if len(r.rows) != 2 || find(r.profile.Plan, "FileScan")[0].Metrics.Rows > 16 {
		t.Errorf("a filter on the bucket column gave %q:\n%s", r.rows, r.profile.Text())
	}
}

// Every format that has been released has a warehouse in testdata, which must open whole.
func TestStoredWarehouses(t *testing.T) {
	warehouse := t.TempDir() + "/w"
	noError(t, exec.Command("cp", "-RP", "../../testdata/warehouses/format-1", warehouse).Run())
	c := connect(t, engine.Options{Warehouse: warehouse}, "spark.sql.autoBroadcastJoinThreshold=-1")
	c.expect("SHOW DATABASES", "default", "shop")
	c.expect("SELECT * FROM shop.totals", "east\t30", "west\t36")
	c.expect("SELECT * FROM notes", "1\t{[a, null], 1.50}\tabc")
	if facts := c.run("DESCRIBE EXTENDED shop.sales id").rows; !slices.Contains(facts, "max\t11") {
		t.Errorf("the statistics are %q", facts)
	}
	plan := c.run("SELECT * FROM shop.sales a JOIN shop.sales b USING (id)").profile.Plan
	if find(plan, "Exchange") != nil {
		t.Error("the buckets are lost")
	}
	c.expectError("INSERT INTO notes (short) VALUES ('abcd')", "EXCEED_LIMIT_LENGTH")
	c.run("INSERT INTO shop.sales VALUES (100, 'east')")
	c.expect("SELECT * FROM shop.totals", "east\t130", "west\t36")

	noError(t, os.WriteFile(warehouse+"/.dovetail/format", []byte("2\n"), 0o644))
	c.expectError("SELECT * FROM notes", "UNSUPPORTED_WAREHOUSE_FORMAT")
	c.expectError("CREATE TABLE t (a INT)", "UNSUPPORTED_WAREHOUSE_FORMAT")
}
