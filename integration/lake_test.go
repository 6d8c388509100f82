//go:build integration

package integration_test

import (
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

// A lakeCase is a table that another library wrote, and a Parquet file of what that library reads from it.
type lakeCase struct{ Relation, Answer string }

func (c lakeCase) answer() string { return "parquet.`" + c.Answer + "`" }

// A lake is the tables of one script, and a session on them.
type lake struct {
	t       *testing.T
	session *dovetail.Session
	cases   map[string]lakeCase
}

func (l lake) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func writeLake(t *testing.T, variable, script string) lake {
	l, dir, env := lake{t: t}, t.TempDir(), os.Getenv(variable)
	if env == "" {
		t.Fatalf("%s is not set; run integration/run", variable)
	}
	if out, err := exec.CommandContext(t.Context(), filepath.Join(env, "bin", "python"), "-B", filepath.Join("lake", script), dir).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	list, err := os.ReadFile(filepath.Join(dir, "cases.json"))
	l.must(err)
	l.must(json.Unmarshal(list, &l.cases))
	l.session, err = dovetail.Open(dovetail.Options{
		Memory: 256 << 20, Threads: 2, Scratch: t.TempDir(), Warehouse: t.TempDir(),
	})
	l.must(err)
	t.Cleanup(func() { l.must(l.session.Close()) })
	l.must(l.session.Set("spark.sql.session.timeZone", "UTC"))
	return l
}

// rows returns a query's rows as sorted text.
func (l lake) rows(sql string) (rows []string) {
	l.t.Helper()
	result, err := l.session.SQL(l.t.Context(), sql)
	l.must(err)
	for batch, err := range result.Text().Batches(l.t.Context()) {
		l.must(err)
		for row := range int(batch.NumRows()) {
			var cells []string
			for _, column := range batch.Columns() {
				cells = append(cells, column.ValueStr(row))
			}
			rows = append(rows, strings.Clone(strings.Join(cells, "|")))
		}
	}
	slices.Sort(rows)
	return rows
}

func (l lake) same(sql, oracle string) (rows int) {
	l.t.Helper()
	got, want := l.rows(sql), l.rows(oracle)
	if !slices.Equal(got, want) {
		l.t.Errorf("%s\n got %q\nwant %q", sql, got, want)
	}
	return len(want)
}

// checkCases compares each table's columns and rows, whole and under filters that lie on the edges of its files.
func (l lake) checkCases() {
	for name, c := range l.cases {
		l.same("DESCRIBE SELECT * FROM "+c.Relation, "DESCRIBE SELECT * FROM "+c.answer())
		if l.same("SELECT * FROM "+c.Relation, "SELECT * FROM "+c.answer()) == 0 {
			l.t.Errorf("%s has no rows", name)
		}
		for _, filter := range []string{
			"id = 7", "id IN (0, 11, 23)", "small < 0", "flag", "ratio >= CAST(2.3 AS FLOAT)", "amount <= 12",
			"price = CAST(-0.05 AS DECIMAL(9, 2))", "price IN (CAST(-1.30 AS DECIMAL(9, 2)), CAST(2.45 AS DECIMAL(9, 2)))",
			"wide = CAST(1000000000000000000000007 AS DECIMAL(30, 4))", "city = 'São Paulo'", "city = 'a/b=c'", "city IS NULL",
			"note = 'a text that is longer than any statistics keep of it, whoever writes them, 7'",
			"day = DATE '1969-12-31'", "day >= DATE '1970-01-02'", "day IS NOT NULL",
			"at >= TIMESTAMP '2024-03-05 17:00:00.000999'", "wall = TIMESTAMP_NTZ '2024-03-01 01:00:00.000999'",
		} {
			const query = "SELECT id, point.x FROM %s WHERE %s"
			l.same(fmt.Sprintf(query, c.Relation, filter), fmt.Sprintf(query, c.answer(), filter))
		}
	}
}

func (l lake) plan(sql string) string { return strings.Join(l.rows("EXPLAIN "+sql), "\n") }

func (l lake) checkSkips(name, filter string) {
	l.t.Helper()
	if plan := l.plan("SELECT id FROM " + l.cases[name].Relation + " WHERE " + filter); !strings.Contains(plan, "RowGroups: 1,") {
		l.t.Errorf("one file has %s:\n%s", filter, plan)
	}
}

func TestDeltaWrittenByDeltalake(t *testing.T) {
	l := writeLake(t, "DOVETAIL_DELTA_ENV", "write_delta.py")
	l.checkCases()
	l.checkSkips("plain", "id = 7")
}

func TestIcebergWrittenByPyiceberg(t *testing.T) {
	l := writeLake(t, "DOVETAIL_LAKE_ENV", "write_iceberg.py")
	l.checkCases()
	l.checkSkips("buckets", "id = 7")

	l.must(l.session.Set("spark.sql.autoBroadcastJoinThreshold", "-1"))
	for name, key := range map[string]string{"cities": "city", "buckets": "id"} {
		many, few := l.cases[name], l.cases["few_"+name]
		for _, join := range []string{"INNER", "LEFT", "RIGHT", "FULL"} {
			const query = "SELECT a.id, b.id FROM %s a %s JOIN %s b USING (%s)"
			sql := fmt.Sprintf(query, many.Relation, join, few.Relation, key)
			l.same(sql, fmt.Sprintf(query, many.answer(), join, few.answer(), key))
			if plan := l.plan(sql); strings.Contains(plan, "Exchange") {
				t.Errorf("%s\n%s", sql, plan)
			}
		}
	}
}
