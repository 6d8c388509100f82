package engine_test

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/storagetest"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// folderOf returns where other programs read the table t of a kind.
func folderOf(root, kind string) string {
	return root + map[string]string{"managed": "/w/t/", "external": "/outside/"}[kind]
}

// The nth call to the store fails or, as when the process is killed, so do all from there on.
func TestEveryFailureOfAWriteLeavesAWholeTable(t *testing.T) {
	failures := map[string]func(storage.FileSystem, int) *storagetest.Store{"one": storagetest.FailNth,
		"all": storagetest.FailFrom}
	for write, after := range map[string]string{
		"INSERT OVERWRITE t VALUES (50, 0), (5, 2)":            "55",
		"INSERT INTO t VALUES (60, 0), (40, 2)":                "145",
		"INSERT OVERWRITE t PARTITION (p = 1) VALUES (1), (2)": "23",
	} {
		for kind := range placements("") {
			for name, fail := range failures {
				t.Run(fmt.Sprint(write, "/", kind, "/", name), func(t *testing.T) {
					t.Parallel()
					failEachCall(t, kind, write, after, fail)
				})
			}
		}
	}
}

func failEachCall(t *testing.T, kind, write, after string, fail func(storage.FileSystem, int) *storagetest.Store) {
	const before = "45"
	root := t.TempDir()
	sound := connect(t, engine.Options{Warehouse: root + "/w", Store: storagetest.Unsynced{}})
	create := "CREATE OR REPLACE TABLE t PARTITIONED BY (p) " + placements(root)[kind] +
		" AS SELECT id, id % 2 AS p FROM range(10)"
	for n, failed, changed := 1, true, true; failed; n++ {
		if changed {
			sound.run(create)
			if left := dataFiles(t, root); len(left) != 2 {
				t.Fatalf("after call %d failed, the next write left %q", n-1, left)
			}
		}
		store := fail(storagetest.Unsynced{}, n)
		_, err := connect(t, engine.Options{Warehouse: root + "/w", Store: store, Threads: 1}).try(t.Context(), write)
		failed = store.Failed()
		changed = slices.ContainsFunc(store.Calls(), func(call storagetest.Call) bool { return call.Op == "Create" })

		got := sound.run("SELECT sum(id) FROM t").rows[0]
		isUnknown := sqlerr.Class(err) == "COMMIT_STATE_UNKNOWN"
		isTrue := got == after && (err == nil || isUnknown) || got == before && err != nil
		if !isTrue || store.OpenFiles() > 0 {
			t.Fatalf("call %d of %v gave %v and a sum of %s, with %d files open", n, store.Calls(), err, got, store.OpenFiles())
		}
		// That read has settled the commit, so a program that knows nothing of markers gets the same.
		var plain []string
		for _, path := range dataFiles(t, folderOf(root, kind)) {
			plain = append(plain, "SELECT id FROM "+parquetAt(path))
		}
		sound.expect("SELECT sum(id) FROM ("+strings.Join(plain, " UNION ALL ")+")", got)
	}
}

func identityOf(t *testing.T, path string) string {
	info, err := os.Stat(path)
	noError(t, err)
	stat, _ := info.Sys().(*syscall.Stat_t)
	return fmt.Sprint(stat.Ino, stat.Uid, stat.Gid, info.Mode())
}

func TestAWriteTouchesOnlyWhatItReplaces(t *testing.T) {
	for kind := range placements("") {
		root := t.TempDir()
		folder := folderOf(root, kind)
		store := storagetest.FailNth(storage.Local{}, 0)
		c := connect(t, engine.Options{Warehouse: root + "/w", Store: store})
		c.run("CREATE TABLE t PARTITIONED BY (p) " + placements(root)[kind] + " AS SELECT id, id AS p FROM range(3)")
		modes := map[string]fs.FileMode{"p=0": 0o700, "p=1": 0o700}
		for name, mode := range modes {
			noError(t, os.Chmod(folder+name, mode))
		}
		if os.Geteuid() == 0 {
			noError(t, os.Chown(folder+"p=1", 1234, 1234))
		}
		kept := []string{folder, folder + "p=0", folder + "p=1", dataFiles(t, folder+"p=0")[0]}
		identities := func() (all []string) {
			for _, path := range kept {
				all = append(all, identityOf(t, path))
			}
			return all
		}
		before, first := identities(), len(store.Calls())

		c.run("INSERT INTO t VALUES (4, 1), (5, 5)")
		for _, call := range store.Calls()[first:] {
			isTable := strings.HasSuffix(call.Path, "/outside") || strings.Contains(call.Path, "p=")
			if strings.Contains(call.Path, "p=0") || call.Op == "List" && isTable {
				t.Errorf("an append to the %s table made the call %v", kind, call)
			}
		}
		c.run("INSERT OVERWRITE t PARTITION (p = 1) VALUES (6)")
		if got := identities(); !slices.Equal(got, before) {
			t.Errorf("in the %s table, %q became %q", kind, before, got)
		}
		c.expect("SELECT id FROM t", "0", "2", "5", "6")

		owner := strings.Fields(identityOf(t, folder+"p=1"))[1:3]
		c.run("INSERT OVERWRITE t VALUES (7, 0), (8, 1)")
		checkModes(t, folder, modes)
		for _, path := range append(dataFiles(t, folder+"p=1"), folder+"p=1") {
			if got := strings.Fields(identityOf(t, path))[1:3]; !slices.Equal(got, owner) {
				t.Errorf("%s belongs to %v, and its folder belonged to %v", path, got, owner)
			}
		}
	}
}

func TestAReaderKeepsAPartitionThatIsReplaced(t *testing.T) {
	options := engine.Options{Warehouse: t.TempDir(), Threads: 1}
	reader, writer := connect(t, options), connect(t, options)
	writer.run("CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id % 40 AS p FROM range(80)")
	q, err := reader.prepare(t.Context(), "SELECT id FROM t")
	noError(t, err)
	replace := sync.OnceFunc(func() {
		writer.script("INSERT OVERWRITE t PARTITION (p = 9) VALUES (0)", "ALTER TABLE t DROP PARTITION (p = 8)")
		if files := dataFiles(t, options.Warehouse+"/t/"); len(files) != 39 {
			t.Errorf("other programs see %d files", len(files))
		}
	})
	rows := 0
	noError(t, q.Run(t.Context(), func(b *vector.Batch) error {
		replace()
		rows += b.Len
		_, err := b.LoadAll(nil)
		return err
	}))
	writer.run("INSERT INTO t VALUES (0, 0)")
	if left := filesUnder(t, options.Warehouse+"/t/"); rows != 80 || len(left) != 41 {
		t.Errorf("the reader saw %d rows, and the next write left %q", rows, left)
	}
}

// A hookedStore calls a function before it makes a data file.
type hookedStore struct {
	storage.Local
	hook func()
}

func (s hookedStore) Create(path string) (storage.Writer, error) {
	if !strings.Contains(path, "/.dovetail/pending/") { // A mark is made while the warehouse is locked.
		s.hook()
	}
	return s.Local.Create(path)
}

func TestAnOverwriteThatReadItsFolderLosesNoWrite(t *testing.T) {
	root := t.TempDir()
	other := connect(t, engine.Options{Warehouse: root + "/other"})
	other.run("CREATE TABLE t LOCATION '" + root + "/t' AS SELECT 1 AS n")
	connect(t, engine.Options{Warehouse: root + "/w"}).run("CREATE TABLE t LOCATION '" + root + "/t'")
	store := hookedStore{hook: sync.OnceFunc(func() { other.run("INSERT INTO t VALUES (2)") })}
	c := connect(t, engine.Options{Warehouse: root + "/w", Store: store})
	c.expectError("INSERT OVERWRITE t SELECT n * 10 FROM t", "CONCURRENT_WRITE")
	c.expect("SELECT n FROM t", "1", "2")
}

func TestDroppingATableWritesNoFile(t *testing.T) {
	warehouse := t.TempDir()
	connect(t, engine.Options{Warehouse: warehouse}).run("CREATE TABLE t AS SELECT 1 AS n")
	var sizes []int64
	store := &watchedRemoval{watch: func() {
		marks, err := os.ReadDir(warehouse + "/.dovetail/pending")
		noError(t, err)
		for _, mark := range marks {
			if info, err := mark.Info(); err != nil || info.Mode().IsRegular() {
				sizes = append(sizes, info.Size())
			}
		}
	}}
	connect(t, engine.Options{Warehouse: warehouse, Store: store}).run("DROP TABLE t")
	if left := filesUnder(t, warehouse); sizes != nil || len(left) != 1 {
		t.Errorf("it needed room for files of %v bytes, and left %q", sizes, left)
	}
}

// A watchedRemoval calls a function before it removes a folder.
type watchedRemoval struct {
	storage.Local
	watch func()
}

func (s *watchedRemoval) RemoveAll(path string) error {
	s.watch()
	return s.Local.RemoveAll(path)
}

func TestAFailedCommitLeavesTheTableInUse(t *testing.T) {
	root := t.TempDir()
	c := connect(t, engine.Options{Warehouse: root + "/w"})
	c.run("CREATE TABLE t PARTITIONED BY (p) LOCATION '" + root + "/t' AS SELECT 1 AS n, 'a' AS p")
	c.expectError("INSERT INTO t VALUES (2, 'b'), (3, repeat('x', 300))", "TASK_WRITE_FAILED")
	noError(t, os.Symlink("../away", root+"/t/p=archive"))
	c.expectError("INSERT INTO t VALUES (4, 'archive')", "TASK_WRITE_FAILED")
	noError(t, os.Mkdir(root+"/away", 0o700))
	c.run("INSERT INTO t VALUES (5, 'archive')")
	c.expect("SELECT n FROM t", "1", "5")
	if files := dataFiles(t, root+"/away"); len(files) != 1 {
		t.Errorf("the link was lost, and its target has %q", files)
	}
}

func TestAManagedPartitionIsReplacedWhateverItsFilesAreCalled(t *testing.T) {
	warehouse := t.TempDir()
	c := connect(t, engine.Options{Warehouse: warehouse})
	c.run("CREATE TABLE t USING csv PARTITIONED BY (p) AS SELECT 1 AS n, 1 AS p")
	noError(t, os.WriteFile(warehouse+"/t/p=1/extra.csv", []byte("7\n"), 0o600))
	c.run("INSERT OVERWRITE t PARTITION (p = 1) VALUES (9)")
	c.expect("SELECT n FROM t", "9")
}
