package engine_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/value/vector"
)

func TestARenamedTableOutlivesItsMark(t *testing.T) {
	options := engine.Options{Warehouse: t.TempDir(), Threads: 1}
	reader, writer := connect(t, options), connect(t, options)
	writer.run("CREATE TABLE t PARTITIONED BY (p) AS SELECT 1 AS n, 1 AS p")
	q, err := reader.prepare(t.Context(), "SELECT * FROM t")
	noError(t, err)
	noError(t, q.Run(t.Context(), func(*vector.Batch) error {
		// This marks the present version, and the reader keeps the mark from being swept.
		writer.run("INSERT OVERWRITE t PARTITION (p = 2) VALUES (2)")
		writer.run("ALTER TABLE t RENAME TO u")
		return nil
	}))
	writer.script("CREATE TABLE t AS SELECT 3 AS n", "DROP TABLE t")
	writer.expect("SELECT n FROM u", "1", "2")
	writer.expect("SELECT n FROM parquet.`"+options.Warehouse+"/u`", "1", "2")
}

func TestAnInsertDoesNotUndoAddedColumns(t *testing.T) {
	root := t.TempDir()
	c := connect(t, engine.Options{Warehouse: root})
	c.run("CREATE TABLE t PARTITIONED BY (p) AS SELECT 1 AS n, 1 AS p")
	store := hookedStore{hook: sync.OnceFunc(func() { c.run("ALTER TABLE t ADD COLUMN m INT") })}
	connect(t, engine.Options{Warehouse: root, Store: store}).expectError("INSERT INTO t VALUES (2, 2)",
		"CONCURRENT_WRITE")
	c.expect("SELECT n, m IS NULL, p FROM t", "1\ttrue\t1")
}

func TestWhatAlterTableRefuses(t *testing.T) {
	root := t.TempDir()
	c := connect(t, engine.Options{Warehouse: root + "/w"})
	c.script("CREATE TABLE e PARTITIONED BY (p) LOCATION '"+root+
		"/e' TBLPROPERTIES (password 'hunter2') AS SELECT 1 AS n, 2 AS p",
		"CREATE TABLE m USING csv PARTITIONED BY (p) AS SELECT * FROM e", "CREATE VIEW v AS SELECT 1 AS n")
	for sql, condition := range map[string]string{
		"ALTER TABLE e DROP PARTITION (p = 2)":             "UNSUPPORTED_FEATURE",
		"ALTER TABLE e ADD PARTITION (p = 3) LOCATION 'x'": "UNSUPPORTED_FEATURE",
		"ALTER TABLE m DROP PARTITION (p)":                 "PARSE_SYNTAX_ERROR",
		"ALTER TABLE m DROP PARTITION (n = 1)":             "PARTITIONS_NOT_FOUND",
		"ALTER TABLE m ADD COLUMN x INT":                   "UNSUPPORTED_FEATURE",
		"ALTER TABLE m DROP COLUMN n":                      "UNSUPPORTED_FEATURE",
		"ALTER TABLE m RENAME TO `../x`":                   "INVALID_SCHEMA_OR_RELATION_NAME",
		"ALTER TABLE m":                                    "PARSE_SYNTAX_ERROR",
		"DESCRIBE DATABASE nowhere":                        "SCHEMA_NOT_FOUND",
		"SHOW CREATE TABLE v":                              "UNSUPPORTED_FEATURE",
	} {
		c.expectError(sql, condition)
	}
	c.expect("SELECT * FROM e UNION ALL SELECT * FROM m", "1\t2", "1\t2")
	c.expect("DESCRIBE DATABASE EXTENDED default", "Catalog Name\tspark_catalog", "Location\tfile:"+root+"/w",
		"Namespace Name\tdefault")
	shown := c.run("SHOW CREATE TABLE e").rows[0]
	if strings.Contains(shown, "hunter2") || !strings.Contains(shown, "file:"+root+"/e") {
		t.Errorf("SHOW CREATE TABLE gave %s", shown)
	}
}

func TestShowCreateTableGivesItsOwnStatement(t *testing.T) {
	const create = "CREATE TABLE spark_catalog.default.a (\n  id INT COMMENT 'it\\'s the key',\n  note VARCHAR(3),\n" +
		"  tags ARRAY<STRUCT<`a b`: INT>>,\n  day INT,\n  place STRING)\nUSING parquet\nOPTIONS (\n  'compression' = " +
		"'zstd')\n" +
		"PARTITIONED BY (day, place)\nCLUSTERED BY (id)\nSORTED BY (note)\nINTO 2 BUCKETS\n"
	c := connect(t, engine.Options{Warehouse: t.TempDir()})
	c.script(create, "ALTER TABLE a RENAME TO b", "CREATE TABLE a LIKE b")
	q, err := c.prepare(t.Context(), "SHOW CREATE TABLE a")
	noError(t, err)
	var shown string
	noError(t, q.Run(t.Context(), func(b *vector.Batch) error {
		columns, err := b.LoadAll(nil)
		if err == nil {
			shown = columns[0].Value(0).Str
		}
		return err
	}))
	if shown != create {
		t.Errorf("SHOW CREATE TABLE gave %q, want %q", shown, create)
	}
	c.expectError("ALTER TABLE a DROP IF EXISTS PARTITION (day = 1)", "UNSUPPORTED_FEATURE")
}
