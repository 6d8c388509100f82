//go:build integration

package integration_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail"
)

// onSpark runs the statements in one session of real Spark, and returns the rows of each.
func onSpark(t *testing.T, warehouse string, statements []string) (results [][]string) {
	t.Helper()
	runOnSpark(t, "run_spark.py", warehouse, statements, &results)
	return results
}

// runOnSpark gives JSON to a PySpark script, and decodes what it prints.
func runOnSpark(t *testing.T, script, warehouse string, work, results any) {
	t.Helper()
	env := os.Getenv("DOVETAIL_SPARK_ENV")
	if env == "" {
		t.Fatal("DOVETAIL_SPARK_ENV is not set; run integration/run")
	}
	input, _ := json.Marshal(work)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), filepath.Join(env, "bin/python"), script, warehouse)
	cmd.Env = append(os.Environ(), "JAVA_HOME="+filepath.Join(env, "lib/jvm"), "SPARK_LOCAL_IP=127.0.0.1", "PATH="+filepath.Join(env, "bin")+":"+os.Getenv("PATH"))
	// On a few rows, the JVM's optimizing compiler costs more than it saves.
	cmd.Env = append(cmd.Env, "SPARK_SUBMIT_OPTS=-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, results)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, stderr.Bytes())
	}
}

// inWarehouse runs the statements in a new session, and returns the rows of the last.
func inWarehouse(t *testing.T, warehouse string, statements ...string) (rows []string) {
	t.Helper()
	session, err := dovetail.Open(dovetail.Options{Warehouse: warehouse, Scratch: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	var result *dovetail.Result
	for _, sql := range statements {
		if result, err = session.SQL(t.Context(), sql); err != nil {
			t.Fatal(err)
		}
	}
	for batch, err := range result.Text().Batches(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		for row := range int(batch.NumRows()) {
			var cells []string
			for _, column := range batch.Columns() {
				if cells = append(cells, strings.Clone(column.ValueStr(row))); column.IsNull(row) {
					cells[len(cells)-1] = "NULL"
				}
			}
			rows = append(rows, strings.Join(cells, "\t"))
		}
	}
	return rows
}

const everyType = `SELECT id, id % 2 = 0 AS flag, CAST(id AS TINYINT) AS i8, CAST(-id AS SMALLINT) AS i16, CAST(nullif(id, 1) AS INT) AS i32,
	CAST(id / 8 AS FLOAT) AS f32, IF(id = 2, CAST('NaN' AS DOUBLE), id / 3) AS f64, CAST(id / 4 AS DECIMAL(9,2)) AS d9,
	CAST(id AS DECIMAL(18,4)) AS d18, CAST(-id * 1e15 AS DECIMAL(38,10)) AS d38, repeat('é', CAST(id AS INT)) AS s, CAST('bytes' AS BINARY) AS bin,
	date_add(DATE'1500-02-28', CAST(id AS INT)) AS day, TIMESTAMP'1969-12-31 23:59:59.123456' AS ts, TIMESTAMP_NTZ'2024-02-29 12:00:00' AS ntz,
	INTERVAL '1-2' YEAR TO MONTH AS months, INTERVAL '3 04:05:06.7' DAY TO SECOND AS micros,
	array(id, NULL) AS list, map('k', array(id)) AS dict, named_struct('a', id, 'b', named_struct('c', 'x')) AS nest,
	concat('a b/', id % 2) AS folder
	FROM range(4)`

func TestTablesGoBothWaysWithSpark(t *testing.T) {
	const keys = "SELECT id, concat('clé-', id %% %d) AS k, id %% 7 AS n FROM range(300)"
	const buckets = "USING parquet CLUSTERED BY (k, n) SORTED BY (k) INTO 8 BUCKETS"
	const join = "SELECT count(*), sum(a.id * b.id) FROM ours a JOIN theirs b ON a.k = b.k AND a.n = b.n"
	ours, theirs := t.TempDir(), t.TempDir()
	settings := []string{"SET TIME ZONE 'UTC'", "SET spark.sql.autoBroadcastJoinThreshold=-1"}
	inWarehouse(t, ours, append(settings, "CREATE TABLE ours "+buckets+" AS "+fmt.Sprintf(keys, 40), "CREATE TABLE typed PARTITIONED BY (folder) AS "+everyType)...)
	got := onSpark(t, theirs, append(settings,
		"CREATE TABLE theirs "+buckets+" AS "+fmt.Sprintf(keys, 50),
		"CREATE TABLE ours (id BIGINT, k STRING, n BIGINT) "+buckets+" LOCATION '"+ours+"/ours'",
		"EXPLAIN SELECT * FROM ours a JOIN theirs b ON a.k = b.k AND a.n = b.n", join,
		fmt.Sprintf("WITH ours AS ("+keys+"), theirs AS ("+keys+") "+join, 40, 50),
		"SELECT * FROM parquet.`"+ours+"/typed` ORDER BY id", everyType+" ORDER BY id"))[4:]
	if plan := got[0][0]; strings.Contains(plan, "Exchange") || !strings.Contains(plan, "SortMergeJoin") {
		t.Errorf("Spark's plan is\n%s", plan)
	}
	if !slices.Equal(got[1], got[2]) || !slices.Equal(got[3], got[4]) {
		t.Errorf("Spark joined %q, want %q, and read\n%q, want\n%q", got[1], got[2], got[3], got[4])
	}
	settings = append(settings, "CREATE TABLE IF NOT EXISTS theirs (id BIGINT, k STRING, n BIGINT) "+buckets+" LOCATION '"+theirs+"/theirs'")
	if rows := inWarehouse(t, ours, append(settings, join)...); !slices.Equal(rows, got[2]) {
		t.Errorf("we joined %q, want %q", rows, got[2])
	}
	if plan := inWarehouse(t, ours, append(settings, "EXPLAIN "+join)...)[0]; strings.Contains(plan, "hashpartitioning") {
		t.Errorf("our plan is\n%s", plan)
	}
}
