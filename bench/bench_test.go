package main

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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
		{"a warning first", "echo warning: no >&2; echo error: full >&2; exit 1", false, "status 1: error: full"},
		{"failure", "echo out of memory >&2; exit 3", false, "failed: exit status 3: out of memory"},
	} {
		pair := comparison{engines: []engine{script("echo a; echo b"), script(c.peer)}, runs: 2, judge: sameRows}
		outcomes := pair.run(t.Context())
		if err := pair.checkAgreement(outcomes); errors.Is(err, errDisagree) != c.differ {
			t.Errorf("%s: got %v", c.name, err)
		}
		if got := report("w", outcomes); !strings.Contains(got, c.row) || len(outcomes[0].samples) != 2 {
			t.Errorf("%s: %d samples, and the report\n%s", c.name, len(outcomes[0].samples), got)
		}
	}
}

// A hungry engine fails under any memory limit.
type hungry struct{ script }

func (h hungry) command(j job) []string {
	if j.memory > 0 {
		return []string{"false"}
	}
	return h.script.command(j)
}

func TestAnswersAreCheckedWhenTheReferenceRunsOutOfMemory(t *testing.T) {
	reference := hungry{"echo right"}
	c := comparison{engines: []engine{script("echo wrong"), reference}, job: job{memory: 1}, runs: 1, judge: sameRows}
	if err := c.checkAgreement(c.runCheckedBy(t.Context(), reference)); !errors.Is(err, errDisagree) {
		t.Errorf("got %v", err)
	}
}

func TestHintsNameAliasesOfTheQuery(t *testing.T) {
	merge, err := chooseStrategies("merge")
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range workloads {
		sql, err := w.sql()
		if err != nil {
			t.Fatal(err)
		}
		j := merge[0].force(job{sql: sql, buildSides: w.buildSides})
		if !strings.Contains(j.sql, "SELECT /*+ MERGE("+w.buildSides+") */ ") || !slices.Contains(j.conf, noBroadcasts) {
			t.Errorf("%s: got %+v", w.name, j)
		}
		for alias := range strings.SplitSeq(w.buildSides, ", ") {
			if !regexp.MustCompile(`(FROM|JOIN) \w+ ` + alias + ` `).MatchString(sql) {
				t.Errorf("%s has no table %s", w.name, alias)
			}
		}
	}
}

func TestParseAnalysis(t *testing.T) {
	const plan = `AdaptiveSparkPlan isFinalPlan=true
+- == Final Plan ==
   *(2) BroadcastHashJoin [a#1], [b#2], Inner, BuildRight
   :  reason: was a ShuffledHashJoin
   +- *(1) BroadcastHashJoin [a#1], [c#3], Inner, BuildRight
+- == Initial Plan ==
   SortMergeJoin [a#1], [b#2], Inner
`
	for size, want := range map[string]int64{"0 B": 0, "1.5 GiB": 3 << 29} {
		got, err := parseAnalysis(plan + "Spilled: " + size + "\n")
		if err != nil || got.spilled != want || !slices.Equal(got.joins, []string{"BroadcastHashJoin"}) {
			t.Errorf("%s: got %+v, %v", size, got, err)
		}
	}
	if _, err := parseAnalysis(plan); err == nil {
		t.Error("a missing figure passed for no spill")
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
	db, tables := buildDuckDB(t), tableSet{dir: dir, scale: 0.0001, groupRows: 4096}
	for _, w := range workloads {
		for _, table := range w.tables {
			if err := tables.ensure(t.Context(), db, table); err != nil {
				t.Fatal(err)
			}
		}
		j := job{data: dir, tables: w.tables, scratch: filepath.Join(dir, "scratch"), memory: 1 << 30, threads: 2}
		var err error
		if j.duckSQL, err = w.sql(); err != nil {
			t.Fatal(err)
		}
		if w.writes {
			j.output = filepath.Join(dir, "output")
		}
		o := comparison{[]engine{db}, j, 1, db.digest, sameRows}.run(t.Context())[0]
		if o.err != nil || o.answer == "" || w.writes != (o.written > 0) {
			t.Errorf("%s: got %+v", w.name, o)
		}
		if w.name == "star" && !strings.HasPrefix(o.answer, "15000 rows") {
			t.Errorf("star gave %q", o.answer)
		}
	}
	if err := tables.ensure(t.Context(), duckDB{"false"}, "users"); err != nil {
		t.Errorf("a whole table was not reused: %v", err)
	}
	tables.scale *= 2
	if err := tables.ensure(t.Context(), duckDB{"false"}, "users"); err == nil {
		t.Error("a table of another definition was reused")
	}
	if _, err := os.Stat(filepath.Join(dir, "users")); err == nil {
		t.Error("a failed generation left a table")
	}
}
