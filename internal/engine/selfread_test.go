package engine_test

import (
	"os"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/doctor/rehearsal"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

// overwritePartitions is a DataFrame's dynamic overwrite of a path.
func (f framer) overwritePartitions(dir, sql string) error {
	return f.save(syntax.Overwrite, dir, sql, "partitionoverwritemode", "dynamic")
}

func (f framer) expectPairs(dir, want string) {
	f.t.Helper()
	f.expect("SELECT concat(p, ':', a) FROM "+parquetAt(dir)+" ORDER BY 1", strings.Fields(want)...)
}

func TestPartitionsAreOverwrittenFromTheirOwnFolder(t *testing.T) {
	s3test.Start(t)
	root := t.TempDir()
	noError(t, os.Symlink("t", root+"/link"))
	for dir, alias := range map[string]string{
		root + "/t":     root + "/link",
		bucketURL + "t": "s3a://" + s3test.Bucket + "/t/",
	} {
		for _, c := range []struct{ name, read, between, want string }{
			{"alone", "", "", "0:1 1:20 2:20"},
			{"another partition changes", "", "SELECT 5 AS a, 0 AS p", "0:1 0:5 1:20 2:20"},
			{"a replaced partition changes", "", "SELECT 5 AS a, 1 AS p", "0:1 1:2 1:5"},
			{"a replaced partition appears", "", "SELECT 5 AS a, 2 AS p", "0:1 1:2 2:5"},
			{"it appears under a glob", "/p=*", "SELECT 5 AS a, 2 AS p", "0:1 1:2 2:5"},
			{"it appears and was not read", "/p=1", "SELECT 5 AS a, 2 AS p", "0:1 1:20 2:20"},
			{"the one that was read changes", "/p=1", "SELECT 5 AS a, 1 AS p", "0:1 1:2 1:5"},
		} {
			t.Run(c.name, func(t *testing.T) {
				f := newFramer(t)
				noError(t, f.save(syntax.Overwrite, dir, "SELECT id + 1 AS a, id AS p FROM range(2)"))
				// A view keeps its listing, as a DataFrame does.
				path := strings.TrimSuffix(alias, "/") + c.read
				f.run("CREATE TEMP VIEW old USING parquet OPTIONS (path '" + path + "')")
				if c.between != "" {
					noError(t, newFramer(t).save(syntax.Append, dir, "SELECT bigint(a) AS a, p FROM ("+c.between+")"))
				}
				err := f.overwritePartitions(dir, "SELECT a * 10 AS a, id AS p FROM old, range(1, 3) WHERE a = 2")
				isRefused := !strings.Contains(c.want, "20")
				if isRefused && sqlerr.Class(err) != "CONCURRENT_WRITE" || !isRefused && err != nil {
					t.Errorf("%s: got %v", dir, err)
				}
				f.expectPairs(dir, c.want)
			})
		}
	}
}

func TestOneListingServesToOverwriteEachPartitionInTurn(t *testing.T) {
	s3test.Start(t)
	for dir, partitions := range map[string]string{t.TempDir() + "/t": "3", bucketURL + "t": "70"} {
		f := newFramer(t)
		noError(t, f.save(syntax.Overwrite, dir, "SELECT id + 1 AS a, id AS p FROM range("+partitions+")"))
		f.run("CREATE TEMP VIEW old USING parquet OPTIONS (path '" + dir + "')")
		for _, p := range []string{"0", "1", "2"} {
			noError(t, f.overwritePartitions(dir, "SELECT a * 10 AS a, p FROM old JOIN range(9) ON a = id WHERE p = "+p))
		}
		f.expect("SELECT a FROM "+parquetAt(dir)+" WHERE p < 3 ORDER BY p", "10", "20", "30")
		f.expectError("SELECT a FROM old WHERE p = 1", "FAILED_READ_FILE")
		f.expectError("SELECT count(*) FROM old", "FAILED_READ_FILE")
	}
}

func TestAnOverwriteDoesNotBringBackARemovedPartition(t *testing.T) {
	f := newFramer(t)
	dir := t.TempDir() + "/t"
	noError(t, f.save(syntax.Overwrite, dir, "SELECT id AS a, id AS p FROM range(2)"))
	f.script("CREATE TEMP VIEW old USING parquet OPTIONS (path '"+dir+"')", "CACHE TABLE old")
	noError(t, os.RemoveAll(dir+"/p=1"))
	if err := f.overwritePartitions(dir, "SELECT * FROM old"); sqlerr.Class(err) != "CONCURRENT_WRITE" {
		t.Errorf("got %v", err)
	}
	f.expectPairs(dir, "0:0")
}

func TestAPartitionIsNotOverwrittenUnderAnotherSpelling(t *testing.T) {
	f := newFramer(t)
	dir := t.TempDir() + "/t"
	noError(t, f.save(syntax.Overwrite, dir, "SELECT 1 AS a, '01' AS p"))
	for _, sql := range []string{"SELECT a + 1 AS a, p FROM " + parquetAt(dir), "SELECT 2 AS a, 1 AS p"} {
		if err := f.overwritePartitions(dir, sql); sqlerr.Class(err) != "UNSUPPORTED_OVERWRITE" {
			t.Errorf("%s: got %v", sql, err)
		}
	}
	noError(t, f.overwritePartitions(dir, "SELECT a + 1 AS a, lpad(p, 2, '0') AS p FROM "+parquetAt(dir)))
	noError(t, f.overwritePartitions(dir, "SELECT 3 AS a, 2 AS p"))
	f.expectPairs(dir, "1:2 2:3")
}

func TestADynamicSaveAsTableKeepsTheOtherPartitionsOfItsPath(t *testing.T) {
	f := newFramer(t)
	dir := t.TempDir() + "/t"
	saveAsTable := func(sql string, options map[string]string) {
		_, err := f.do(&syntax.Save{
			Query:         &syntax.Query{Relation: f.tree(sql)},
			Table:         []string{"t"},
			Mode:          syntax.Overwrite,
			PartitionedBy: []string{"p"},
			Options:       options,
		})
		noError(t, err)
	}
	noError(t, f.save(syntax.Overwrite, dir, "SELECT 1 AS a, int(id) AS p FROM range(3)"))
	saveAsTable("SELECT 2 AS a, 1 AS p", map[string]string{"path": dir, "partitionoverwritemode": "dynamic"})
	f.set("spark.sql.sources.partitionOverwriteMode=dynamic")
	saveAsTable("SELECT 3 AS a, 2 AS p", map[string]string{"path": dir})
	f.expect("SELECT a FROM t ORDER BY p", "1", "2", "3")

	saveAsTable("SELECT 4 AS a, 2 AS p", map[string]string{"path": dir, "partitionoverwritemode": "static"})
	f.expectPairs(dir, "2:4")
	// A managed table is replaced whole.
	saveAsTable("SELECT 5 AS a, 0 AS p", nil)
	saveAsTable("SELECT 6 AS a, 1 AS p", nil)
	f.expect("SELECT a FROM t", "6")
}

func TestATableIsOverwrittenFromItsFolder(t *testing.T) {
	for kind := range placements("") {
		root := t.TempDir()
		c := connect(t, engine.Options{Warehouse: root + "/w", Scratch: t.TempDir()})
		c.run("CREATE TABLE t PARTITIONED BY (p) " + placements(root)[kind] +
			" AS SELECT id AS a, id AS p FROM range(1, 3)")
		overwrite := "INSERT OVERWRITE t PARTITION (p = 1) SELECT a * 10 FROM " +
			parquetAt(folderOf(root, kind)) + " WHERE p = 1"
		sandboxed, err := rehearsal.New(c.engine)
		noError(t, err)
		for _, writer := range []*client{{t: t, engine: c.engine, session: sandboxed.Session}, c} {
			writer.script(overwrite, overwrite)
			writer.expect("SELECT a FROM t", "100", "2")
		}
		sandboxed.Session.Close()

		c.run("CREATE TEMP VIEW old USING parquet OPTIONS (path '" + folderOf(root, kind) + "')")
		connect(t, engine.Options{Warehouse: root + "/w"}).run("INSERT INTO t VALUES (3, 1)")
		c.expectError("INSERT OVERWRITE t PARTITION (p = 1) SELECT a FROM old WHERE p = 1", "CONCURRENT_WRITE")
		if kind == "managed" {
			c.expectError("INSERT OVERWRITE t SELECT * FROM old", "CONCURRENT_WRITE")
		}
		c.expect("SELECT a FROM t", "100", "2", "3")
	}
}

func TestNoWriteLeavesRowsThatItsTableWouldMissOrMisread(t *testing.T) {
	c := connect(t, engine.Options{Warehouse: t.TempDir()}, "spark.sql.session.timeZone=America/New_York")
	c.script(
		"CREATE TABLE some (a INT) USING parquet OPTIONS (pathGlobFilter 'data*')",
		"CREATE TABLE every (a INT) USING parquet OPTIONS (pathGlobFilter '*.parquet')",
		"INSERT INTO every VALUES (1)",
		"CREATE TABLE hours (a INT, at TIMESTAMP) PARTITIONED BY (at)",
		"INSERT INTO hours VALUES (1, TIMESTAMP '2024-11-03 01:30:00-04:00')",
	)
	c.expectError("INSERT INTO some VALUES (1)", "UNSUPPORTED_FEATURE")
	c.expect("SELECT a FROM every", "1")
	c.expectError("INSERT INTO hours VALUES (2, TIMESTAMP '2024-11-03 01:30:00-05:00')", "INVALID_PARTITION_VALUE")
	c.expect("SELECT a, unix_seconds(at) FROM hours", "1\t1730611800")
	c.expectError("CREATE TABLE unnamed PARTITIONED BY (``) AS SELECT 1 AS a, 2 AS ``", "INVALID_PARTITION_VALUE")
}
