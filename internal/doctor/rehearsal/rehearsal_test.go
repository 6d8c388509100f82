package rehearsal_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

// snapshot returns all that can be seen of a tree: each entry's mode, time, and bytes or target.
func snapshot(t *testing.T, root string) map[string]string {
	entries := map[string]string{}
	noError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		noError(t, err)
		info, err := entry.Info()
		noError(t, err)
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			bytes, err := os.ReadFile(path)
			noError(t, err)
			content = string(bytes)
		}
		entries[path] = fmt.Sprint(info.Mode(), info.ModTime(), content)
		return nil
	}))
	return entries
}

// In these scripts WH is the warehouse, and OUT a folder beside it or in an object store.
const (
	beforeRehearsal = `CREATE TABLE t AS SELECT id FROM range(3)
CREATE TABLE p PARTITIONED BY (k) AS SELECT id, id % 3 AS k FROM range(9)
CREATE TABLE gone AS SELECT 1 AS one
CREATE VIEW v AS SELECT sum(id) AS total FROM t
CREATE DATABASE old
CREATE TABLE old.t AS SELECT 5 AS id
CREATE TABLE e USING parquet PARTITIONED BY (k) LOCATION 'OUT/e' AS SELECT id, id % 2 AS k FROM range(4)
INSERT OVERWRITE DIRECTORY 'OUT/all/a' USING parquet SELECT 1L AS id`

	rehearsed = `INSERT INTO t SELECT id + 10 FROM t
INSERT INTO t VALUES (100)
SELECT * FROM v
SELECT * FROM parquet.~WH/t~
INSERT OVERWRITE t SELECT id * 2 FROM t
SELECT * FROM t
INSERT OVERWRITE p PARTITION (k = 1) VALUES (77)
TRUNCATE TABLE p PARTITION (k = 0)
SELECT * FROM p
ALTER TABLE p DROP PARTITION (k = 2)
ALTER TABLE p ADD COLUMNS (more INT)
ANALYZE TABLE p COMPUTE STATISTICS FOR ALL COLUMNS
ALTER TABLE p RENAME TO q
SELECT * FROM q
SELECT * FROM parquet.~WH/q~
!SELECT * FROM parquet.~WH/p~
DROP TABLE gone
!SELECT * FROM gone
!SELECT * FROM parquet.~WH/gone~
CREATE OR REPLACE VIEW v AS SELECT count(*) AS n FROM q
SELECT * FROM v
DROP VIEW v
CREATE DATABASE new
CREATE TABLE new.t AS SELECT * FROM old.t
DROP DATABASE old CASCADE
SHOW DATABASES
SELECT * FROM parquet.~WH/new.db/*~
CREATE TABLE relative USING csv LOCATION 'near' AS SELECT 8 AS id
SELECT * FROM csv.~WH/near~
!CREATE TABLE near AS SELECT 1 AS id
CREATE TABLE empty (id INT)
TRUNCATE TABLE t
SHOW TABLES
INSERT INTO e SELECT id + 20, k FROM e
INSERT INTO e VALUES (30, 5)
INSERT OVERWRITE e PARTITION (k = 0) VALUES (40)
SELECT * FROM e
SELECT * FROM parquet.~OUT/e/k=1~
INSERT OVERWRITE e SELECT id, 9 FROM e
SELECT * FROM parquet.~OUT/e~
!INSERT OVERWRITE DIRECTORY 'OUT/e' USING parquet SELECT * FROM e
!INSERT OVERWRITE DIRECTORY 'WH/t' USING parquet SELECT 1 AS id
INSERT OVERWRITE DIRECTORY 'OUT/all/b' USING parquet SELECT 2L AS id
SELECT * FROM parquet.~OUT/all/*~
!INSERT OVERWRITE DIRECTORY 'OUT/all/a' USING parquet SELECT 1 DIV (id - 1) AS id FROM range(3)
SELECT * FROM parquet.~OUT/all/a~
INSERT OVERWRITE DIRECTORY 'OUT/all/a' USING parquet SELECT 3L AS id
INSERT OVERWRITE DIRECTORY 'OUT/deep/er/still' USING json SELECT * FROM parquet.~OUT/all/*~
SELECT * FROM json.~OUT/d*/*/*~
CACHE TABLE c AS SELECT id FROM e
SELECT * FROM c`
)

func TestRehearsalGivesTheRealRowsAndChangesNothing(t *testing.T) {
	for _, place := range []string{"folder", "bucket"} {
		t.Run(place, func(t *testing.T) {
			root, scratch, server := t.TempDir(), t.TempDir(), s3test.Start(t)
			out := map[string]string{"folder": root + "/out", "bucket": "s3://" + s3test.Bucket + "/out"}[place]
			spell := strings.NewReplacer("~", "`", "WH", root+"/wh", "OUT", out).Replace
			actual := connect(t, engine.Options{Warehouse: root + "/wh", Scratch: scratch})
			defer actual.session.Close()
			for sql := range strings.SplitSeq(spell(beforeRehearsal), "\n") {
				actual.run(sql)
			}
			files, objects := snapshot(t, root), server.Keys()
			script, rehearsal := strings.Split(spell(rehearsed), "\n"), actual.rehearse()
			var got []string
			for i, sql := range script {
				rehearsal.rest = strings.Join(script[i+1:], ";")
				got = append(got, rehearsal.outcome(strings.TrimPrefix(sql, "!")))
				if !maps.Equal(snapshot(t, root), files) || !slices.Equal(server.Keys(), objects) {
					t.Fatalf("something was changed by %s", sql)
				}
			}
			rehearsal.session.Close()
			left, _ := filepath.Glob(scratch + "/.dovetail-overlay*")
			if len(left) > 0 || !maps.Equal(snapshot(t, root), files) {
				t.Errorf("closing left %v, or changed something", left)
			}
			for i, sql := range script {
				want := actual.outcome(strings.TrimPrefix(sql, "!"))
				if got[i] != want || strings.HasPrefix(want, "error") != (sql[0] == '!') {
					t.Errorf("%s\nrehearsed: %s\nreal: %s", sql, got[i], want)
				}
			}
		})
	}
}

func TestRehearsalKeepsOnlyRowsThatMayBeRead(t *testing.T) {
	root, scratch := t.TempDir(), t.TempDir()
	actual := connect(t, engine.Options{Warehouse: root + "/wh", Scratch: scratch})
	for _, c := range []struct {
		before, sql, later string
		kept               bool
	}{
		{"SELECT 1", "CREATE TABLE t AS SELECT 1 AS a", "", false},
		{"SELECT 1", "CREATE TABLE t AS SELECT 1 AS a", "SELECT * FROM other", false},
		{"SELECT 1", "CREATE TABLE t AS SELECT 1 AS a", "SELECT * FROM T", true},
		{"CREATE TABLE t (a INT); CREATE TEMP VIEW v AS SELECT * FROM t",
			"INSERT INTO t VALUES (1)", "SELECT * FROM v", true},
		{"CREATE TABLE t (a INT); CREATE VIEW v AS SELECT * FROM t",
			"INSERT INTO t VALUES (1)", "SELECT * FROM v", true},
		{"CREATE TABLE t (a INT); SET x=t; CREATE TEMP VIEW v AS SELECT * FROM ${x}",
			"INSERT INTO t VALUES (1)", "SELECT * FROM v", true},
		{"CREATE TABLE t (a INT); SET x=1; CREATE TEMP VIEW v AS SELECT ${x}",
			"INSERT INTO t VALUES (1)", "SELECT * FROM v -- not t", false},
		{"SELECT 1", "INSERT OVERWRITE DIRECTORY '" + root + "/out' USING parquet SELECT 1 AS a", "", false},
	} {
		rehearsal := actual.rehearse()
		for sql := range strings.SplitSeq(c.before, ";") {
			rehearsal.run(sql)
		}
		seen := rehearsal.observed()
		rehearsal.rest = c.later
		rehearsal.run(c.sql)
		kept := slices.ContainsFunc(slices.Collect(maps.Keys(snapshot(t, scratch))), func(path string) bool {
			return strings.HasSuffix(path, ".parquet")
		})
		rehearsal.session.Close()
		if kept != c.kept || (*seen)[1].State != profile.Succeeded {
			t.Errorf("%+v: kept is %t", c, kept)
		}
	}
	if left := snapshot(t, root); len(left) != 1 {
		t.Errorf("made %v", left)
	}
}

func TestRehearsedAnalyzeInformsOnlyItsOwnPlans(t *testing.T) {
	root := t.TempDir()
	actual := connect(t, engine.Options{Warehouse: root + "/wh", Scratch: t.TempDir()})
	noError(t, actual.session.Set("dovetail.planner", "spark"))
	actual.run("INSERT OVERWRITE DIRECTORY '" + root + "/e' USING parquet SELECT id FROM range(1234)")
	actual.run("CREATE TABLE e USING parquet LOCATION '" + root + "/e'")
	rehearsal := actual.rehearse()
	defer rehearsal.session.Close()
	rehearsal.run("ANALYZE TABLE e COMPUTE STATISTICS")
	for c, want := range map[*client]bool{actual: false, rehearsal: true} {
		if described := c.outcome("DESCRIBE EXTENDED e"); strings.Contains(described, "1234 rows") != want {
			t.Errorf("rehearsal is %t, and the table is %s", want, described)
		}
	}
}

func TestARehearsalDoesNotWaitForARealWriter(t *testing.T) {
	root := t.TempDir()
	c := connect(t, engine.Options{Warehouse: root + "/w", Scratch: t.TempDir()})
	c.run("CREATE TABLE t LOCATION '" + root + "/t' AS SELECT 1 AS n")
	marker, err := storage.Local{}.CreateLock(root + "/t/_COMMITTING")
	noError(t, err)
	c = c.rehearse()
	c.run("INSERT INTO t VALUES (2)")
	if got := c.outcome("SELECT n FROM t"); got != "1|2" {
		t.Errorf("got %s", got)
	}
	noError(t, marker.Close())
}

func TestADryRunRefreshesTheCachesOfWhatItWrites(t *testing.T) {
	actual := connect(t, engine.Options{Warehouse: t.TempDir(), Scratch: t.TempDir()})
	actual.run("CREATE TABLE t AS SELECT 1 AS n")
	c := actual.rehearse()
	defer c.session.Close()
	c.rehearsal.DryRun = true
	seen := c.observed()
	c.run("CACHE TABLE cached AS SELECT n FROM t")
	if slices.ContainsFunc(*seen, func(p *profile.Profile) bool { return p.State == profile.Planned }) {
		t.Error("defining the cache was reported as a planned query")
	}
	c.run("INSERT INTO t VALUES (2)")
	c.rehearsal.DryRun = false // A query that is only planned has no rows to show.
	if got := c.outcome("SELECT n FROM cached"); got != "1|2" {
		t.Errorf("got %s", got)
	}
}
