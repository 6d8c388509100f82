package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A script is an engine that runs a shell command.
type script string

func (s script) name() string         { return "sh" }
func (s script) command(job) []string { return []string{"sh", "-c", string(s)} }

func TestComparison(t *testing.T) {
	for _, c := range []struct {
		name, peer string
		differ     bool
		row        string
	}{
		{"another order", "echo b; echo a", false, "1.00"},
		{"another row", "echo a; echo c", true, "1.00"},
		{"a missing row", "echo a", true, "1.00"},
		{"unstable", "echo $$", true, "between runs"},
		{"failure", "echo out of memory >&2; exit 3", false, "failed: exit status 3: out of memory"},
	} {
		outcomes := comparison{engines: []engine{script("echo a; echo b"), script(c.peer)}, runs: 2}.run(t.Context())
		if err := checkAgreement(outcomes); errors.Is(err, errDisagree) != c.differ {
			t.Errorf("%s: got %v", c.name, err)
		}
		if got := report("w", outcomes); !strings.Contains(got, c.row) || len(outcomes[0].samples) != 2 {
			t.Errorf("%s: %d samples, and the report\n%s", c.name, len(outcomes[0].samples), got)
		}
	}
}

func TestDefinitionScales(t *testing.T) {
	for scale, want := range map[float64]string{1: "50000 AS hi\nFROM range(100000)", 10: "5000 AS hi\nFROM range(1000000)"} {
		if got, err := definition("windows", scale); err != nil || !strings.Contains(got, want) {
			t.Errorf("scale %v: got %q, %v", scale, got, err)
		}
	}
}

func TestEveryWorkloadRunsOnDuckDB(t *testing.T) {
	dir := t.TempDir()
	binary, err := build(t.Context(), ".", "./duckdb", dir, "1")
	if err != nil {
		t.Fatal(err)
	}
	db := duckDB{binary}
	for _, w := range workloads {
		for _, table := range w.tables {
			if err := ensureTable(t.Context(), db, dir, table, 0.0001); err != nil {
				t.Fatal(err)
			}
		}
		j := job{data: dir, tables: w.tables, scratch: filepath.Join(dir, "scratch"), memory: 1 << 30, threads: 2}
		if j.sql, err = w.sql(); err != nil {
			t.Fatal(err)
		}
		if w.writes {
			j.output = filepath.Join(dir, "output")
		}
		o := comparison{[]engine{db}, j, 1, db.digest}.run(t.Context())[0]
		if o.err != nil || o.answer == "" || w.writes != (o.written > 0) {
			t.Errorf("%s: got %+v", w.name, o)
		}
		if w.name == "star" && !strings.HasPrefix(o.answer, "15000 rows") {
			t.Errorf("star gave %q", o.answer)
		}
	}
	if err := ensureTable(t.Context(), duckDB{"false"}, dir, "users", 0.0001); err != nil {
		t.Errorf("a whole table was not reused: %v", err)
	}
	if err := ensureTable(t.Context(), duckDB{"false"}, dir, "users", 0.0002); err == nil {
		t.Error("a table of another definition was reused")
	}
	if _, err := os.Stat(filepath.Join(dir, "users")); err == nil {
		t.Error("a failed generation left a table")
	}
}
