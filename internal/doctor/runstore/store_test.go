package runstore

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/run/profile"
)

func joinQuery(id int, sql string) *profile.Profile {
	plan := &profile.Node{Role: profile.Joining, Join: &profile.Join{}, Inputs: []*profile.Node{{}, {}}}
	return &profile.Profile{ID: id, SQL: sql, State: profile.Succeeded, Plan: plan}
}

func save(t *testing.T, store Store, name string, queries ...*profile.Profile) {
	t.Helper()
	recorder := store.Record(NewRun(name, "v1", 1))
	for _, q := range queries {
		recorder.Observe(q)
	}
	if err := recorder.Save(); err != nil {
		t.Fatal(err)
	}
}

func TestKeepsTheLatestRunsWithAJoinPrivately(t *testing.T) {
	store := Store{filepath.Join(t.TempDir(), "runs")}
	for i := range MaxRuns + 3 {
		save(t, store, fmt.Sprint("run ", i), joinQuery(0, ""))
	}
	save(t, store, "trivial", &profile.Profile{State: profile.Succeeded, Plan: &profile.Node{}})
	entries, err := store.List()
	if err != nil || len(entries) != MaxRuns {
		t.Fatalf("%d runs, %v", len(entries), err)
	}
	for name, want := range map[string]string{"1": "run 102", "100": "run 3", entries[1].ID: "run 101"} {
		if run, err := store.Find(name); err != nil || run.Name != want {
			t.Errorf("@%s is %+v, %v", name, run, err)
		}
	}
	for path, want := range map[string]os.FileMode{store.Dir: 0o700, entries[0].Path: 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

func TestSizesAreCapped(t *testing.T) {
	store, third := Store{t.TempDir()}, strings.Repeat("x", MaxRunBytes/3)
	old := filepath.Join(store.Dir, "old.json")
	if err := os.WriteFile(old, nil, 0o600); err != nil || os.Truncate(old, MaxBytes-1) != nil {
		t.Fatal("cannot make a large run")
	}
	save(t, store, "large", joinQuery(0, third), joinQuery(1, third), joinQuery(2, third), joinQuery(3, third+third+third+third))
	run, err := store.Find("1")
	if err != nil {
		t.Fatal(err)
	}
	if q := run.Queries; len(q) != 3 || q[0].ID != 1 || !q[2].Abridged || !strings.Contains(run.Damage, "first 1 queries") {
		t.Errorf("%d queries, damage %q", len(q), run.Damage)
	}
	if _, err := os.Stat(old); err == nil {
		t.Error("the old run stayed")
	}
}

func TestRefusesWhatItCannotRead(t *testing.T) {
	for content, want := range map[string]string{
		`{"dovetailRun":2,"Queries":"of another shape"}`:               "has format 2, and this dovetail reads up to 1",
		`{"dovetailRun":1,"Queries":[{"Plan":`:                         "is damaged",
		`{"dovetailRun":1,"Queries":[null]}`:                           "is damaged",
		`{"dovetailRun":1,"Queries":[{"Plan":{"Inputs":[null]}}]}`:     "is damaged",
		`{"dovetailRun":1,"Queries":[{"Plan":{"Role":"join"}}]}`:       "is damaged",
		`{"dovetailRun":1,"Queries":[{"Plan":{},"Stages":[{},null]}]}`: "is damaged",
	} {
		path := filepath.Join(t.TempDir(), "run.json")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); !IsRun(path) || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

// The file is a run of the first release. Never write it again: later ones must open it as it is.
func TestReadsFormat1(t *testing.T) {
	const path = "testdata/format1.json"
	run, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	var join *profile.Node
	q := run.Queries[0]
	q.Plan.Walk(func(n *profile.Node) {
		if n.Join != nil {
			join = n
		}
	})
	stage := q.Stages[slices.IndexFunc(q.Stages, func(s *profile.Stage) bool { return slices.Contains(s.Nodes, join.ID) })]
	if run.Engine != profile.Dovetail || join.Join.Strategy != "SortMergeJoin" || join.Metrics.Rows != 1000 || stage.Sum().Rows != 1010 {
		t.Errorf("got %+v, with %+v in %+v", run, join, stage)
	}
	content, err := os.ReadFile(path)
	strict := json.NewDecoder(bytes.NewReader(content))
	strict.DisallowUnknownFields()
	if err != nil || strict.Decode(&file[*profile.Profile]{}) != nil {
		t.Error("a field of format 1 has been renamed or removed, so its value would be lost")
	}
}
