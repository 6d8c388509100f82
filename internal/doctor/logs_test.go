package doctor_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/doctor/eventlog"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/storage"
)

const sampleLogs = "../../testdata/eventlogs/"

func readSample(t *testing.T, name string) *profile.Application {
	t.Helper()
	apps, err := eventlog.Read(t.Context(), storage.Local{}, sampleLogs+name)
	if err != nil {
		t.Fatal(err)
	}
	return apps[0]
}

func findingsOf(app *profile.Application) (findings []*doctor.Finding) {
	for _, q := range doctor.Diagnose(app).Queries {
		findings = append(findings, q.Findings...)
	}
	return findings
}

func causesOf(findings []*doctor.Finding) (causes []doctor.Cause) {
	for _, f := range findings {
		causes = append(causes, f.Cause)
	}
	slices.Sort(causes)
	return slices.Compact(causes)
}

// wording returns all that the findings say.
func wording(findings []*doctor.Finding) string {
	var texts []string
	for _, f := range findings {
		texts = append(append(texts, f.Summary), f.Evidence...)
		for _, fix := range f.Fixes {
			texts = append(texts, fix.Title, fix.SQL, fix.PySpark)
		}
	}
	return strings.Join(texts, "\n")
}

func TestLogsWithAKnownCause(t *testing.T) {
	var expected map[string]struct{ Must, May []doctor.Cause }
	text, err := os.ReadFile(sampleLogs + "expected.json")
	if err != nil || json.Unmarshal(text, &expected) != nil || len(expected) != 25 {
		t.Fatalf("%d logs are expected: %v", len(expected), err)
	}
	for name, want := range expected {
		findings := findingsOf(readSample(t, name))
		got := slices.DeleteFunc(causesOf(findings), func(c doctor.Cause) bool { return slices.Contains(want.May, c) })
		if !slices.Equal(got, want.Must) {
			t.Errorf("%s gives %v, want %v", name, got, want.Must)
		}
		for _, f := range findings {
			if len(f.Evidence) == 0 || f.Cause != doctor.SkewHandled && (f.Cost <= 0 || len(f.Fixes) == 0 || f.Fixes[0].SQL == "" || f.Fixes[0].PySpark == "") {
				t.Errorf("%s: the finding lacks evidence, a cost or a fix: %+v", name, f)
			}
			if f.Cause == doctor.Skew && strings.Contains(wording([]*doctor.Finding{f}), "shuffle.partitions") {
				t.Errorf("%s: more partitions are no fix for a hot key", name)
			}
		}
	}
}

func TestAdviceFitsTheJoin(t *testing.T) {
	for name, c := range map[string]struct{ says, never []string }{
		"skew-adaptive-off.inprogress": {says: []string{"439,026 rows", "did not split it: it is off", "SET spark.sql.adaptive.enabled=true;", "Salt the hot keys of the left"}},
		"skew-under-threshold.snappy":  {says: []string{"under the threshold of 32.0 MiB", "skewedPartitionThresholdInBytes=4m"}},
		"skew-null-keys.lzf":           {says: []string{"skewJoin.enabled is false", "IS NOT NULL"}},
		"skew-full-outer.zstd":         {says: []string{"neither side of a FullOuter", "LEFT ANTI JOIN"}, never: []string{"Salt", "BROADCAST", "SET "}},
		"skew-wrong-side.lz4":          {says: []string{"the hot key is on the right"}, never: []string{"Salt", "BROADCAST", "SET ", "IS NOT NULL"}},
		"hint-ignored.snappy":          {says: []string{"cannot broadcast that side of a LeftOuter", "LEFT SEMI JOIN"}},
		"no-equi-key-cartesian.lzf":    {says: []string{"4,000 rows", "3,000 rows", "12,000,000 pairs"}},
		"missed-broadcast-filter":      {says: []string{"BROADCAST(r)", "Keep the query's own filters on r", "8.2 MiB"}, never: []string{"ANALYZE"}},
		"key-cast-precision.zstd":      {says: []string{"l.`card_no` = cast(r.`card_no` AS decimal(20,0))"}},
		"spill":                        {says: []string{"42.0 MiB", "SET spark.sql.shuffle.partitions=", "garbage collection"}},
	} {
		text := wording(findingsOf(readSample(t, name)))
		for _, part := range slices.Concat(c.says, c.never) {
			if strings.Contains(text, part) != slices.Contains(c.says, part) {
				t.Errorf("%s is wrong about %q:\n%s", name, part, text)
			}
		}
	}
}

// joinStage returns the last query of a log that succeeded, and its last stage.
func joinStage(app *profile.Application) (*profile.Profile, *profile.Stage) {
	app.Queries = slices.DeleteFunc(app.Queries, func(q *profile.Profile) bool { return q.State != profile.Succeeded })
	q := app.Queries[len(app.Queries)-1]
	return q, q.Stages[len(q.Stages)-1]
}

func TestTaskThatNeverFinishes(t *testing.T) {
	for name, want := range map[string]string{"skew-full-outer.zstd": "one of those has at least 439,026 rows", "healthy-one-to-many.zstd": ""} {
		app := readSample(t, name)
		q, stage := joinStage(app)
		slices.SortFunc(stage.Tasks, func(a, b profile.Task) int { return int(b.Rows - a.Rows) })
		q.State, stage.Tasks, stage.Missing = profile.Unfinished, stage.Tasks[1:], 1
		if text := wording(findingsOf(app)); !strings.Contains(text, want) || want == "" && text != "" {
			t.Errorf("without its largest task, %s gives:\n%s", name, text)
		}
		q.State, stage.OutOfMemory = profile.Failed, 4
		if text := wording(findingsOf(app)); !strings.Contains(text, "one huge key group") || !strings.Contains(text, "ran out of memory: 4") {
			t.Errorf("out of memory, %s gives:\n%s", name, text)
		}
	}
}

func TestFewEvenKeysAreNoHotKey(t *testing.T) {
	for cores, want := range map[int]int{2: 0, 64: 1} {
		app := readSample(t, "skew-full-outer.zstd")
		_, stage := joinStage(app)
		for i := range stage.Tasks {
			if stage.Tasks[i].Rows = 10; i < 6 {
				stage.Tasks[i].Rows = int64(200_000 * (1 + i%2))
			}
		}
		if app.Cores = cores; len(findingsOf(app)) != want {
			t.Errorf("six busy tasks on %d cores give:\n%s", cores, wording(findingsOf(app)))
		}
	}
}

func TestPartitionsAreSizedForTheData(t *testing.T) {
	app := readSample(t, "spill")
	q, _ := joinStage(app)
	q.Plan.Walk(func(n *profile.Node) {
		switch n.Role {
		case profile.Shuffling:
			n.Metrics.Bytes = 1.3e12
		case profile.Sorting:
			n.Metrics.Spilled = 1e12
		default:
			// The other operators keep what the log measured.
		}
	})
	if text := wording(findingsOf(app)); !strings.Contains(text, "spark.sql.shuffle.partitions=17334;") {
		t.Errorf("2.6 TB at 150 MB each gives:\n%s", text)
	}
}

func TestNamesStayNames(t *testing.T) {
	for table, want := range map[string]string{
		"db.`a``; DROP TABLE t; --`": "JOIN `db`.`a``; DROP TABLE t; --` r ON",
		`/data/it's "x"`:             `spark.read.format("parquet").load("/data/it's \"x\"")`,
		"/data/${env:HOME}":          "JOIN right_side r ON",
		"a\nimport os":               "JOIN right_side r ON",
	} {
		app := readSample(t, "missed-broadcast-filter")
		q, _ := joinStage(app)
		q.Plan.Walk(func(n *profile.Node) {
			if strings.HasSuffix(n.Table, "customers") {
				n.Table = table
			}
		})
		if fix := findingsOf(app)[0].Fixes[0]; !strings.Contains(fix.SQL+fix.PySpark, want) {
			t.Errorf("%q gives:\n%s\n%s", table, fix.SQL, fix.PySpark)
		}
	}
}
