package toys_test

import (
	"context"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
)

// toyGrowing provides tables of squares that have paths and versions. Version n has n rows, times the option step.
type toyGrowing struct{ latest *atomic.Int64 }

func (toyGrowing) Traits() table.Traits {
	return table.Traits{
		Name:           "growing",
		OwnSchema:      true,
		VersionOptions: []string{table.VersionOption},
		TimeOptions:    []string{table.TimestampOption},
	}
}

func (toyGrowing) Prototype() table.Table { return &squaresTable{} }

func (toyGrowing) Recognizes(_ storage.Store, path string) bool {
	return strings.HasSuffix(path, ".growing")
}

func (p toyGrowing) Open(_ context.Context, _ table.Env, request table.Request) (table.Table, error) {
	numbers := map[string]int64{table.VersionOption: p.latest.Load(), "step": 1}
	for key, value := range request.Options {
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil {
			return nil, err
		}
		numbers[key] = n
	}
	return &squaresTable{Rows: numbers[table.VersionOption] * numbers["step"]}, nil
}

func TestAToyProviderHasVersions(t *testing.T) {
	var latest atomic.Int64
	latest.Store(5)
	registry := engine.Builtins()
	registry.Providers.Add(toyGrowing{&latest})
	c := connect(t, engine.Options{Registry: registry})
	path := filepath.Join(t.TempDir(), "t.growing")

	c.gives("SELECT count(*) FROM growing.`"+path+"`", "5")
	c.gives("SELECT count(*) FROM growing.`"+path+"` VERSION AS OF 2", "2")
	c.gives("CREATE TABLE old USING growing OPTIONS (versionAsOf 1, step 10) LOCATION '"+path+"'", "")
	c.gives("SELECT count(*) FROM old", "10")
	c.gives("SELECT count(*) FROM old VERSION AS OF 3", "30")
	c.refuses("INSERT INTO old VALUES (1, 1)", "does not support writing the format growing")

	c.gives("CREATE TEMP VIEW v USING growing OPTIONS (path '"+path+"')", "")
	if err := c.session.AddTable(t.Context(), "recognized", path); err != nil {
		t.Fatal(err)
	}
	latest.Store(7)
	c.gives("SELECT count(*) FROM v", "7")
	c.gives("SELECT count(*) FROM recognized", "7")
}

func TestAProviderWithoutPathsTakesNone(t *testing.T) {
	c := connectToSquares(t)
	const refusal = "does not support a path with the format squares"
	c.refuses("CREATE TEMP VIEW v USING squares OPTIONS (rows 3, path 'p')", refusal)
	c.refuses("CREATE TABLE t USING squares OPTIONS (rows 3) LOCATION 'p'", refusal)

	// So its name is free for a database.
	c.gives("CREATE DATABASE squares", "")
	c.gives("CREATE TABLE squares.t AS SELECT 1 AS a", "")
	c.gives("SELECT * FROM squares.t", "1")
}

func TestStatementsOnAStoredTableThatIsNotFiles(t *testing.T) {
	c := connectToSquares(t)
	c.gives("CREATE TABLE t USING squares OPTIONS (rows 2)", "")
	c.gives("CREATE OR REPLACE TABLE t USING squares OPTIONS (rows 3)", "")
	c.gives("ALTER TABLE t RENAME TO u", "")
	c.gives("REFRESH TABLE u", "")
	c.gives("CACHE TABLE u", "")
	c.gives("SELECT count(*) FROM u", "3")
	c.gives("SHOW CREATE TABLE u", "CREATE TABLE spark_catalog.default.u\nUSING squares\nOPTIONS (\n  'rows' = '3')\n")
	c.gives("CREATE TABLE same LIKE u USING parquet", "")
	c.gives("DESCRIBE same", "n,bigint,NULL square,bigint,NULL")
	details, err := c.try("DESCRIBE EXTENDED u")
	if err != nil || !strings.Contains(details, "Type,EXTERNAL") || strings.Contains(details, "Location") {
		t.Errorf("got %s, %v", details, err)
	}

	for sql, want := range map[string]string{
		"INSERT INTO u VALUES (1, 1)":                     "writing the format squares",
		"INSERT OVERWRITE u SELECT * FROM u":              "writing the format squares",
		"CREATE TABLE w USING squares AS SELECT 1 AS n":   "writing the format squares",
		"ANALYZE TABLE u COMPUTE STATISTICS":              "ANALYZE TABLE for the format squares",
		"SHOW PARTITIONS u":                               "SHOW PARTITIONS for the format squares",
		"ALTER TABLE u ADD COLUMNS (c INT)":               "for the format squares",
		"TRUNCATE TABLE u":                                "external table",
		"SELECT * FROM u VERSION AS OF 1":                 "has no versions",
		"CREATE TABLE w USING squares OPTIONS (rows 'x')": "a number of rows",
	} {
		c.refuses(sql, want)
	}
}
