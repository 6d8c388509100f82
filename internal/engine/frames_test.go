package engine_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// A framer gives an engine trees, as DataFrames do.
type framer struct {
	*client
	scratch string
}

func newFramer(t *testing.T) framer {
	scratch := t.TempDir()
	c := connect(t, engine.Options{Scratch: scratch, Warehouse: t.TempDir()})
	t.Cleanup(c.session.Close)
	return framer{c, scratch}
}

func (f framer) tree(sql string) syntax.Relation {
	parsed, err := syntax.Parse(sql)
	noError(f.t, err)
	return parsed.(*syntax.Query).Relation
}

func (f framer) do(statement syntax.Statement) (*engine.Query, error) {
	return f.session.PrepareTree(f.t.Context(), statement, "", engine.Params{})
}

func (f framer) define(name string, tree syntax.Relation) {
	f.t.Helper()
	_, err := f.do(&syntax.CreateView{Name: name, Replace: true, Frozen: true, Query: tree})
	noError(f.t, err)
}

// defineCached defines a view of a query that is cached under the key "key".
func (f framer) defineCached(name, sql string) {
	f.t.Helper()
	tree := f.tree(sql)
	noError(f.t, f.session.Persist(f.t.Context(), "key", tree, nil))
	f.define(name, &syntax.Cached{Key: "key", Input: tree})
}

func (f framer) expect(sql string, rows ...string) {
	f.t.Helper()
	if got := f.run(sql).rows; !slices.Equal(got, rows) {
		f.t.Errorf("%s\n got %q\nwant %q", sql, got, rows)
	}
}

func (f framer) expectKept(want bool) {
	f.t.Helper()
	found := false
	noError(f.t, filepath.WalkDir(f.scratch, func(path string, _ fs.DirEntry, err error) error {
		found = found || strings.HasSuffix(path, ".parquet")
		return err
	}))
	if found != want {
		f.t.Errorf("files in the scratch folder: %t, want %t", found, want)
	}
}

func TestACacheIsFilledOnceAndKeepsItsPartitions(t *testing.T) {
	f := newFramer(t)
	f.defineCached("c", "SELECT id, uuid() AS u, spark_partition_id() AS p FROM range(0, 100, 1, 40) WHERE id > 10")
	f.run("EXPLAIN SELECT * FROM c")
	f.expectKept(false)
	first := f.run("SELECT * FROM c").rows
	f.expect("SELECT * FROM c", first...)
	f.expect("SELECT count(*) FROM c a JOIN c b USING (u)", "89")
	f.expect("SELECT count(*) FROM c WHERE p = spark_partition_id()", "89")
	f.expectKept(true)
	f.session.Unpersist("key")
	f.expectKept(false)
	if slices.Equal(f.run("SELECT * FROM c").rows, first) {
		t.Error("the rows were not computed again")
	}
}

func TestACacheFollowsItsTable(t *testing.T) {
	f := newFramer(t)
	f.run("CREATE TABLE t AS SELECT 1 AS a")
	f.defineCached("c", "SELECT sum(a) AS total FROM t")
	f.expect("SELECT * FROM c", "1")
	f.run("INSERT INTO t VALUES (2)")
	f.expect("SELECT * FROM c", "3")
	f.session.Close()
	f.expectKept(false)
}

func TestAFrozenViewKeepsTheViewsAndCheckpointsUnderIt(t *testing.T) {
	f := newFramer(t)
	q, err := f.do(&syntax.Query{Relation: f.tree("SELECT id, id FROM range(3) ORDER BY 1 DESC")})
	noError(t, err)
	kept, err := q.Checkpoint(t.Context())
	noError(t, err)
	f.define("v", &syntax.Aliased{Input: kept, Columns: []string{"a", "b"}})
	f.session.Release(kept)
	f.define("v", f.tree("SELECT a + b AS a FROM v"))
	f.expect("SELECT * FROM v", "4", "2", "0")

	clone := f.session.Clone()
	f.run("DROP VIEW v")
	f.session = clone
	f.expect("SELECT * FROM v", "4", "2", "0")
	clone.Close()
	f.expectKept(false)
}

func (f framer) save(mode syntax.SaveMode, dir, sql string, options ...string) error {
	save := &syntax.Save{Query: &syntax.Query{Relation: f.tree(sql)}, Mode: mode, PartitionedBy: []string{"p"},
		Options: map[string]string{"path": dir}}
	for pair := range slices.Chunk(options, 2) {
		save.Options[pair[0]] = pair[1]
	}
	_, err := f.do(save)
	return err
}

func TestSaveModesOfAFolder(t *testing.T) {
	f, dir := newFramer(t), filepath.Join(t.TempDir(), "out")
	all := "SELECT concat(p, ':', a) FROM " + parquetAt(dir) + " ORDER BY 1"
	noError(t, f.save(syntax.FailIfExists, dir, "SELECT id AS p, 0 AS a FROM range(2)"))
	noError(t, f.save(syntax.SkipIfExists, dir, "SELECT 9 AS p, 9 AS a"))
	var appends sync.WaitGroup
	for _, a := range []string{"1", "2", "3"} {
		appends.Go(func() {
			if err := f.save(syntax.Append, dir, "SELECT 1 AS p, "+a+" AS a"); err != nil {
				t.Error(err)
			}
		})
	}
	appends.Wait()
	noError(t, f.save(syntax.Overwrite, dir, "SELECT 0 AS p, 7 AS a", "partitionoverwritemode", "dynamic"))

	noError(t, os.WriteFile(filepath.Join(dir, "_notes.txt"), nil, 0o600))
	for condition, err := range map[string]error{
		"PATH_ALREADY_EXISTS":   f.save(syntax.FailIfExists, dir, "SELECT 9 AS p, 9 AS a"),
		"UNSUPPORTED_OVERWRITE": f.save(syntax.Overwrite, dir, "SELECT 9 AS p, 9 AS a"),
		"UNSUPPORTED_FEATURE":   f.save(syntax.Append, dir, "SELECT 9 AS p, 9 AS a", "replacewhere", "p = 9"),
		"DIVIDE_BY_ZERO":        f.save(syntax.Append, dir, "SELECT 9 AS p, int(1 / (id - 5000)) AS a FROM range(9000)"),
	} {
		if !strings.HasPrefix(sqlerr.Class(err), condition) {
			t.Errorf("got %v, want %s", err, condition)
		}
	}
	noError(t, os.Remove(filepath.Join(dir, "_notes.txt")))
	err := f.save(syntax.Overwrite, dir, "SELECT * FROM "+parquetAt(dir))
	if !strings.HasPrefix(sqlerr.Class(err), "UNSUPPORTED_OVERWRITE") {
		t.Errorf("overwriting the input gave %v", err)
	}
	f.expect(all, "0:7", "1:0", "1:1", "1:2", "1:3")

	f.define("some", &syntax.Files{Format: "parquet", Paths: []string{dir + "/p=0", dir + "/p=1"},
		Options: map[string]string{"basepath": dir}})
	f.expect("SELECT sum(p), sum(a) FROM some", "4\t13")
	noError(t, f.save(syntax.Overwrite, dir, "SELECT 5 AS p, 5 AS a"))
	f.expect(all, "5:5")
}
