package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/storagetest"
)

// A catalogChange is a statement, and what the warehouse holds before and after it, as contentsOf puts it.
type catalogChange struct {
	name, sql     string
	before, after string
}

const tableBeforeChange = "t(id p) 45"

var catalogChanges = []catalogChange{
	{"create", "CREATE TABLE t AS SELECT 7 AS id", "", "t(id) 7"},
	{"replace", "CREATE OR REPLACE TABLE t AS SELECT 7 AS id", tableBeforeChange, "t(id) 7"},
	{"insert", "INSERT INTO t VALUES (10, 2)", tableBeforeChange, "t(id p) 55"},
	{"add a column", "ALTER TABLE t ADD COLUMNS (c INT)", tableBeforeChange, "t(id c p) 45"},
	{"drop a partition", "ALTER TABLE t DROP PARTITION (p = 0)", tableBeforeChange, "t(id p) 25"},
	{"rename", "ALTER TABLE t RENAME TO u", tableBeforeChange, "u(id p) 45"},
	{"drop", "DROP TABLE t", tableBeforeChange, ""},
}

// The nth file call fails or, as when the process is killed, so do all from there on.
func TestEveryFailureOfTheWarehouseLeavesTheOldTableOrTheNew(t *testing.T) {
	failures := map[string]func(storage.FileSystem, int) *storagetest.Store{
		"one": storagetest.FailNth,
		"all": storagetest.FailFrom,
	}
	step := 1
	if testing.Short() {
		step = 7
	}
	for _, change := range catalogChanges {
		for name, fail := range failures {
			t.Run(change.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				for n := 1; ; n += step {
					store := fail(storagetest.Unsynced{}, n)
					change.check(t, store, n)
					if !store.Failed() {
						return
					}
				}
			})
		}
	}
}

// check makes the change in a new warehouse, through a store that fails at its nth call.
func (change catalogChange) check(t *testing.T, store *storagetest.Store, n int) {
	dir := filepath.Join(t.TempDir(), "w")
	sound := newClient(t, engine.Options{Warehouse: dir, Store: storagetest.Unsynced{}, Threads: 1})
	defer func() { noError(t, sound.engine.Close()) }()
	if change.before != "" {
		sound.run("CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id % 2 AS p FROM range(0, 10, 1, 1)")
	}
	faulty := newClient(t, engine.Options{Warehouse: dir, Store: store, Threads: 1})
	_, err := faulty.try(t.Context(), change.sql)
	noError(t, faulty.engine.Close())

	fault := "no fault"
	if store.Failed() {
		fault = fmt.Sprint("call ", n, " ", store.Calls()[n-1])
	}
	if err != nil && !strings.Contains(err.Error(), storagetest.ErrInjected.Error()) {
		t.Errorf("%s: the error hides its cause: %v", fault, err)
	}
	if open := store.OpenFiles(); open != 0 {
		t.Errorf("%s: %d files or locks are still open", fault, open)
	}
	got := contentsOf(sound)
	isOld := got == change.before && err != nil
	isNew := got == change.after && (err == nil || sqlerr.Is(err, sqlerr.CommitStateUnknown))
	if !isOld && !isNew {
		t.Fatalf("%s: the warehouse has %q after the error %v", fault, got, err)
	}
	if isOld {
		sound.run(change.sql)
	}
	if got := contentsOf(sound); got != change.after {
		t.Fatalf("%s: the warehouse has %q after a second try", fault, got)
	}
	checkUsable(sound, dir, fault)
}

// contentsOf gives the name, the columns and the sum of the ids of each table.
func contentsOf(c *client) string {
	var tables []string
	for _, row := range c.run("SHOW TABLES").rows {
		name := strings.Split(row, "\t")[1]
		columns := strings.Join(c.run("SHOW COLUMNS IN "+name).rows, " ")
		sum := c.run("SELECT sum(id) FROM " + name).rows[0]
		tables = append(tables, fmt.Sprintf("%s(%s) %s", name, columns, sum))
	}
	return strings.Join(tables, ", ")
}

// checkUsable writes, renames, reads and drops tables of both names, after which no file of any may be left.
func checkUsable(c *client, dir, fault string) {
	c.script(
		"CREATE TABLE IF NOT EXISTS t (id BIGINT) USING parquet",
		"INSERT INTO t SELECT * FROM t",
		"DROP TABLE IF EXISTS u",
		"ALTER TABLE t RENAME TO u",
	)
	// Other programs read a table by its outer link.
	_, err := os.Stat(filepath.Join(dir, "u", "_table.json"))
	noError(c.t, err)
	c.run("DROP TABLE u")
	left := filesUnder(c.t, dir)
	if !slices.Equal(left, []string{filepath.Join(dir, ".dovetail", "format")}) {
		c.t.Errorf("%s: %q are left", fault, left)
	}
}
