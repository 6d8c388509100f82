package engine_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/storage"
)

func TestExternalTablesNeedAFolderOfTheirOwn(t *testing.T) {
	root := t.TempDir()
	c := connect(t, engine.Options{Warehouse: root + "/w"})
	c.script("CREATE TABLE whole (n INT) LOCATION '.'", "CREATE TABLE early (n INT) LOCATION 'm'")
	c.expectError("INSERT INTO whole VALUES (1)", "LOCATION_ALREADY_EXISTS")
	c.run("CREATE TABLE m AS SELECT 1 AS n")
	c.expectError("CREATE OR REPLACE TABLE m LOCATION 'm'", "LOCATION_ALREADY_EXISTS")
	c.expectError("CREATE TABLE nested PARTITIONED BY (p) LOCATION 'm/new' AS SELECT 1 AS n, 2 AS p",
		"LOCATION_ALREADY_EXISTS")
	c.expectError("INSERT INTO early VALUES (2)", "LOCATION_ALREADY_EXISTS")
	c.expectError("INSERT OVERWRITE DIRECTORY '"+root+"/w/m/p=1' USING parquet SELECT 2 AS n", "LOCATION_ALREADY_EXISTS")
	c.expect("SELECT * FROM m", "1")

	c.script("INSERT OVERWRITE DIRECTORY '"+root+"/day1' USING parquet SELECT 1 AS n",
		"CREATE TABLE days LOCATION '"+root+"/day*'")
	c.expectError("INSERT INTO days VALUES (2)", "UNSUPPORTED_FEATURE")
	c.expect("SELECT * FROM days", "1")
	c.script(
		"CREATE TABLE later (n INT) LOCATION '"+root+"/month*'",
		"CREATE TABLE listed (n INT) LOCATION '"+root+"/day{1,2}'",
		"CREATE TABLE plain (n INT) LOCATION '"+root+"/copy[1]'",
	)
	c.expectError("INSERT INTO later VALUES (2)", "UNSUPPORTED_FEATURE")
	c.expectError("INSERT INTO listed VALUES (2)", "UNSUPPORTED_FEATURE")
	c.script("INSERT INTO plain VALUES (2)", "INSERT INTO plain VALUES (3)")
	c.expect("SELECT * FROM plain", "2", "3")
}

func TestAnExternalTableAgreesWithItsFolders(t *testing.T) {
	root := t.TempDir()
	c, at := connect(t, engine.Options{Warehouse: root + "/w"}), " LOCATION '"+root+"/t'"
	c.run("CREATE TABLE t PARTITIONED BY (p)" + at + " AS SELECT 1 AS n, 2 AS p")
	noError(t, os.Chmod(root+"/t", 0o700))
	c.script("CREATE TABLE u (n INT, p INT)"+at, "INSERT INTO u VALUES (3, 4)")
	c.expect("SELECT * FROM t", "1\t2", "3\t4")
	if info, err := os.Stat(root + "/t"); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("a private folder became %v, %v", info, err)
	}
	c.run("CREATE TABLE flat LOCATION '" + root + "/flat' AS SELECT 1 AS n, 2 AS p")
	c.expectError("CREATE TABLE v (n INT, p INT) PARTITIONED BY (p) LOCATION '"+root+"/flat'",
		"CONFLICTING_PARTITION_COLUMN_NAMES")
}

func TestRowsAreFoundWhereTheyWereWritten(t *testing.T) {
	c := connect(t, engine.Options{Warehouse: t.TempDir()})
	c.run("CREATE TABLE trimmed USING csv CLUSTERED BY (s) INTO 8 BUCKETS AS SELECT concat(' ', id) AS s FROM range(20)")
	c.expect("SELECT s FROM trimmed WHERE s = '3'", "3")
	c.run("CREATE TABLE names PARTITIONED BY (p) AS SELECT 1 AS n, 'a._COPYING_' AS p")
	c.expect("SELECT p FROM names", "a._COPYING_")
}

func TestWarehousesShareAnExternalFolder(t *testing.T) {
	root := t.TempDir()
	var writers sync.WaitGroup
	var clients []*client
	for i := range 4 {
		clients = append(clients, connect(t, engine.Options{Warehouse: fmt.Sprintf("%s/w%d", root, i)}))
		clients[i].run("CREATE TABLE t (n INT) LOCATION '" + root + "/t'")
	}
	for _, writer := range clients {
		writers.Go(func() {
			for range 8 {
				if _, err := writer.try(t.Context(), "INSERT INTO t VALUES (1)"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	clients[0].expect("SELECT count(*) FROM t", "32")
}

// An interruptedStore calls a function before it lists a folder whose path has a suffix.
type interruptedStore struct {
	storage.Local
	suffix    string
	interrupt func()
}

func (s interruptedStore) List(dir string) ([]fs.DirEntry, error) {
	if strings.HasSuffix(dir, s.suffix) {
		s.interrupt()
	}
	return s.Local.List(dir)
}

func TestAReaderOfAnExternalTableSeesAWholeWrite(t *testing.T) {
	root := t.TempDir()
	writer := connect(t, engine.Options{Warehouse: root + "/w"})
	writer.run("CREATE TABLE t PARTITIONED BY (p) LOCATION '" + root + "/t' AS SELECT id, id AS p FROM range(2)")
	store := interruptedStore{suffix: "p=1",
		interrupt: sync.OnceFunc(func() { writer.run("INSERT INTO t VALUES (0, 0), (1, 1)") })}
	connect(t, engine.Options{Warehouse: root + "/w", Store: store}).expect("SELECT count(*) FROM t", "4")
}
