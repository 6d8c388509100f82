package eventlog_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/doctor/eventlog"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/s3"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

const samples = "../../../testdata/eventlogs/"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(name string) string { return string(must(os.ReadFile(samples + name))) }

// folder writes files, by their paths within it.
func folder(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700),
			os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func read(t testing.TB, path string) []*profile.Application {
	t.Helper()
	apps, err := eventlog.Read(t.Context(), storage.Local{}, path)
	if err != nil {
		t.Fatal(err)
	}
	return apps
}

func try(t testing.TB, content string) ([]*profile.Application, error) {
	return eventlog.Read(t.Context(), storage.Local{}, folder(t, map[string]string{"log": content})+"/log")
}

func readText(t testing.TB, content string) *profile.Application {
	t.Helper()
	return read(t, folder(t, map[string]string{"log": content})+"/log")[0]
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(io.WriteString(w, text))
	must(0, w.Close())
	return out.String()
}

func zstded(text string) string {
	return string(must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))).EncodeAll([]byte(text), nil))
}

func zipOf(files map[string]string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, content := range files {
		must(io.WriteString(must(w.Create(name)), content))
	}
	must(0, w.Close())
	return out.String()
}

// joins counts the strategies in the final plans, as "query:strategy".
func joins(app *profile.Application) map[string]int {
	counts := map[string]int{}
	for _, q := range app.Queries {
		q.Plan.Walk(func(n *profile.Node) {
			if n.Join != nil {
				counts[fmt.Sprint(q.ID, ":", n.Name)]++
			}
		})
	}
	return counts
}

func TestProfileOfALog(t *testing.T) {
	app := read(t, samples+"healthy-sort-merge-retry")[0]
	if app.Version != "4.1.2" || app.Name != "retail-etl" || app.Cores != 2 || app.Damage != "" || app.Elapsed <= 0 ||
		app.Settings["spark.sql.shuffle.partitions"] != "16" || app.Settings["spark.master"] != "" {
		t.Errorf("the application is %+v", app)
	}
	q := app.Queries[len(app.Queries)-1]
	var got []string
	q.Plan.Walk(func(n *profile.Node) {
		if n.Role != "" {
			got = append(got, fmt.Sprint(n.Role, " ", n.Table, " ", n.Metrics.Rows, " ", len(n.Metrics.PartitionRows)))
		}
	})
	want := []string{
		"join  500000 0", "sort  -1 0", "shuffle  500000 16", "scan file:/data/tables/orders 500000 0",
		"sort  -1 0", "shuffle  500000 16", "scan file:/data/tables/payments 500000 0",
	}
	if !reflect.DeepEqual(got, want) || q.State != profile.Succeeded || q.Adaptive || q.Initial == nil {
		t.Errorf("got %q in %+v", got, q)
	}
	if s := q.Stages[2]; s.Count() != 16 || s.Failures != 6 || s.Sum().Rows != 1_000_000 || s.Missing != 0 ||
		s.OutOfMemory != 0 {
		t.Errorf("with its retries, the join's stage is %+v", s)
	}
}

func TestLayoutsGiveTheSameQueries(t *testing.T) {
	whole := sample("spill")
	want, events := readText(t, whole).Queries, strings.SplitAfter(whole, "\n")
	part := func(from, to int) string { return strings.Join(events[from:min(to, len(events))], "") }
	rolling := map[string]string{"eventlog_v2_a/appstatus_a": "", "eventlog_v2_a/.events_1_a.crc": "crc"}
	for n := range 11 { // Part 10 sorts before part 2 as text.
		rolling[fmt.Sprintf("eventlog_v2_a/events_%d_a.zstd", n+1)] = zstded(part(n*len(events)/11, (n+1)*len(events)/11))
	}
	var spaced strings.Builder
	for _, event := range events[:len(events)-1] {
		spaced.WriteString(`{ "Event" : ` + strings.TrimPrefix(event, `{"Event":`))
	}
	for name, files := range map[string]map[string]string{
		"gzip":         {"a.gz": gzipped(whole)},
		"zstd frames":  {"a.zstd.inprogress": zstded(part(0, 9)) + zstded(part(9, 999))},
		"Windows":      {"a": "\xef\xbb\xbf" + strings.ReplaceAll(whole, "\n", "\r\n\r\n")},
		"spaced":       {"a": spaced.String()},
		"rolling":      rolling,
		"compact":      {"events_1_a": "stale", "events_2_a": "stale", "events_2_a.compact": part(0, 20), "events_3_a": part(20, 999)},
		"Databricks":   {"c/eventlog/1/eventlog": part(30, 999), "c/eventlog/1/eventlog-2024-01-01--09-00.gz": gzipped(part(0, 12)), "c/eventlog/1/eventlog-2024-01-01--10-00.gz": gzipped(part(12, 30))},
		"zip":          {"a.zip": zipOf(map[string]string{"a.zstd": zstded(whole)})},
		"rolling zip":  {"a.zip": zipOf(rolling)},
		"among others": {"a": whole, "README": "hello", "data.json": `{"id":1}`, "empty": ""},
	} {
		apps := read(t, folder(t, files))
		if len(apps) != 1 || apps[0].Damage != "" || !reflect.DeepEqual(apps[0].Queries, want) {
			t.Errorf("%s gives %d applications, the first %+v", name, len(apps), apps[0])
		}
	}
}

func TestCutLogGivesWhatItHolds(t *testing.T) {
	for _, name := range []string{"spill", "skew-handled.zstd", "row-explosion.lz4", "hint-ignored.snappy", "skew-null-keys.lzf"} {
		whole, before := sample(name), 0
		for tenths := 4; tenths < 10; tenths++ {
			app, tasks := readText(t, whole[:len(whole)*tenths/10]), 0
			for _, s := range app.Queries[len(app.Queries)-1].Stages {
				tasks += s.Count()
			}
			if !strings.Contains(app.Damage, "line ") || app.Queries[len(app.Queries)-1].State != profile.Unfinished || tasks < before {
				t.Errorf("%d tenths of %s: %d tasks after %d, and damage %q", tenths, name, tasks, before, app.Damage)
			}
			before = tasks
		}
		if before == 0 {
			t.Errorf("no cut of %s has a task", name)
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	events := strings.SplitAfter(sample("spill"), "\n")
	head, tail := strings.Join(events[:6], ""), strings.Join(events[6:], "")
	deep := `{"Event":"SparkListenerSQLExecutionStart","executionId":1,"sparkPlanInfo":` + strings.Repeat(`{"children":[`, 100_000) + strings.Repeat("]}", 100_000) + "}\n"
	for want, files := range map[string]map[string]string{
		"line 7 of a is damaged, and was skipped": {"a": head + "\x00\x00 noise\n" + tail},
		"line 7 of b is damaged, and was skipped": {"b": head + deep + tail},
		"part 2 is missing, before events_3_a":    {"events_1_a": head, "events_3_a": tail},
		"events_2_a is not a Spark event log":     {"events_1_a": head, "events_2_a": "noise", "events_3_a": tail},
	} {
		if app := read(t, folder(t, files))[0]; !strings.Contains(app.Damage, want) || len(joins(app)) != 1 {
			t.Errorf("got %q and joins %v, want %q", app.Damage, joins(app), want)
		}
	}
	if app := readText(t, head+strings.Repeat("x\n", 2000)+tail); !strings.Contains(app.Damage, "after 1000 damaged lines") {
		t.Errorf("got %q", app.Damage)
	}
}

func TestRefusals(t *testing.T) {
	const start = `{"Event":"SparkListenerLogStart"}` + "\n"
	unknown := zstded(`{"Event":"X","a":"` + strings.Repeat("a", 1<<20-30) + "\"}\n")
	for want, content := range map[string]string{
		"it is empty":                      "",
		"does not start with a JSON":       "id,name\n1,a\n",
		"not UTF-8 text":                   "PAR1\x00\x15\x04",
		"not a JSON object with an Event":  `{"id": 1}` + "\n",
		"not even its start":               "LZ4Block\x25\xff\xff\xff\x7f\xff\xff\xff\x7f0000",
		"cut or damaged zip":               zipOf(map[string]string{"a": start})[:40],
		"line 2 is longer than 64 MiB":     zstded(start) + strings.Repeat(zstded(strings.Repeat("a", 1<<20)), 65),
		"more than 500000 JSON objects":    start + `{"Event":"SparkListenerTaskEnd","a":[` + strings.Repeat("{},", 500_000) + "{}]}\n",
		"to more than 1000 times its size": strings.Repeat(unknown, 600),
	} {
		if _, err := try(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := eventlog.Read(t.Context(), storage.Local{}, folder(t, map[string]string{"notes": "hello"})); !errors.Is(err, eventlog.ErrNoLog) {
		t.Errorf("a folder with no log gives %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := eventlog.Read(cancelled, storage.Local{}, samples+"spill"); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled read gives %v", err)
	}
}

// A failingStore fails every read beyond the first bytes of a file.
type failingStore struct{ storage.Local }

type failingFile struct{ storage.Reader }

var errStore = errors.New("the store is down")

func (s failingStore) Open(path string) (storage.Reader, error) {
	file, err := s.Local.Open(path)
	return failingFile{file}, err
}

func (f failingFile) ReadAt(dst []byte, at int64) (int, error) {
	if at > 0 {
		return 0, errStore
	}
	n, _ := f.Reader.ReadAt(dst[:min(len(dst), 20_000)], 0)
	return n, errStore
}

func TestFailingStoreIsNoDamage(t *testing.T) {
	if _, err := eventlog.Read(t.Context(), failingStore{}, samples+"skew-handled.zstd"); !errors.Is(err, errStore) {
		t.Errorf("got %v", err)
	}
}

func TestNoSecretIsKept(t *testing.T) {
	text := strings.NewReplacer(
		`"spark.master":"local[2]"`, `"spark.sql.catalog.a.credential":"hunter2"`,
		`"modifiedConfigs":{}`, `"modifiedConfigs":{"fs.s3a.secret.key":"hunter2"}`,
		"save at NativeMethodAccessorImpl.java:0", "CREATE TABLE t OPTIONS (password 'hunter2', url 'jdbc:x://h?user=a&password=hunter2')",
		`"errorMessage":""`, `"errorMessage":"401 for Authorization: Bearer hunter2hunter2 at https://h/?sig=hunter2"`,
		"file:/data/tables", "s3a://key:hunter2@bucket",
	).Replace(sample("spill"))
	app := readText(t, text)
	if kept := string(must(json.Marshal(app))); strings.Count(text, "hunter2") < 20 || strings.Contains(kept, "hunter2") || !strings.Contains(kept, "CREATE TABLE t") {
		t.Errorf("kept %s", kept)
	}
}

// The public logs are not ours to copy. DOVETAIL_PUBLIC_EVENTLOGS names their folder.
func TestPublicLogs(t *testing.T) {
	dir := os.Getenv("DOVETAIL_PUBLIC_EVENTLOGS")
	if dir == "" {
		dir = "../../../../shared/eventlogs/public"
	}
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the public logs are not here")
	}
	apps := map[string]*profile.Application{}
	got := map[string]string{}
	for _, app := range read(t, dir) {
		apps[filepath.Base(app.Source)], got[filepath.Base(app.Source)] = app, fmt.Sprint(app.Version, " ", len(app.Queries), " ", joins(app))
	}
	want := map[string]string{
		"spark2-eventlog.zstd":            "2.2.3 4 map[2:BroadcastHashJoin:1 3:BroadcastHashJoin:1]",
		"rapids_join_eventlog.zstd":       "3.0.1 1 map[0:GpuShuffledHashJoin:1]",
		"eventlog_v2_local-1623876083964": "3.1.1 1 map[0:SortMergeJoin:1]",
		"db_sim_eventlog":                 "3.1.1 1 map[0:SortMergeJoin:1]",
		"truncated_eventlog":              "3.1.1 2 map[1:SortMergeJoin:1]",
		"aqeshuffle_eventlog.zstd":        "3.2.1 1 map[0:SortMergeJoin:1]",
		"nds_q88_photon_db_13_3.zstd":     "3.4.1 27 map[26:PhotonBroadcastHashJoin:24 26:PhotonBroadcastNestedLoopJoin:7]",
		"local-1776286786993.zstd":        "4.1.0 10 map[6:SortMergeJoin:1 7:SortMergeJoin:1]",
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v", got)
	}
	if !reflect.DeepEqual(apps["db_sim_eventlog"].Queries, apps["eventlog_v2_local-1623876083964"].Queries) {
		t.Error("the same events in two layouts give different queries")
	}
	for _, name := range []string{"rapids_join_eventlog.zstd", "nds_q88_photon_db_13_3.zstd", "spark2-eventlog.zstd"} {
		queries := doctor.Diagnose(apps[name]).Queries
		q := queries[len(queries)-1]
		if j := q.Joins[0]; len(q.Findings) > 0 || min(j.Rows, j.Sides[0].Rows, j.Sides[1].Rows) <= 0 ||
			len(j.Node.Join.Keys[0]) != 1 {
			t.Errorf("%s: %d findings, and the join %+v", name, len(q.Findings), j)
		}
	}
}

// smallLog is a skewed join in as few bytes as will do, so that the fuzzer's changes hit what is read.
const smallLog = `{"Event":"SparkListenerSQLExecutionStart","executionId":1,"time":1,"description":"SELECT /*+ MERGE(a) */ 1 FROM t a","sparkPlanInfo":` +
	`{"nodeName":"SortMergeJoin","simpleString":"SortMergeJoin [cast(a#1 as double)], [b#2L], LeftOuter, (a#1 < b#2L)","metrics":[{"name":"number of output rows","accumulatorId":1}],"children":[` +
	`{"nodeName":"Exchange","simpleString":"Exchange hashpartitioning(a#1, 2)","metrics":[{"name":"records read","accumulatorId":2},{"name":"data size","accumulatorId":3}],"children":[` +
	`{"nodeName":"Scan parquet","simpleString":"FileScan parquet t[a#1] ReadSchema: struct<a:string>"}]},` +
	`{"nodeName":"Exchange","metrics":[{"name":"records read","accumulatorId":2}]}]}}
{"Event":"SparkListenerJobStart","Job ID":0,"Stage IDs":[0],"Properties":{"spark.sql.execution.id":"1"}}
{"Event":"SparkListenerStageSubmitted","Stage Info":{"Stage ID":0,"Number of Tasks":2}}
{"Event":"SparkListenerDriverAccumUpdates","executionId":1,"accumUpdates":[[3,99999999]]}
{"Event":"SparkListenerTaskEnd","Task End Reason":{"Reason":"Success"},"Task Info":{"Index":0,"Accumulables":[{"ID":1,"Name":"number of output rows","Update":"9000000"},` +
	`{"ID":2,"Name":"records read","Update":"900000"}]},"Task Metrics":{"Shuffle Read Metrics":{"Total Records Read":900000}}}
{"Event":"SparkListenerTaskEnd","Task End Reason":{"Reason":"Success"},"Task Info":{"Index":1},"Task Metrics":{"Input Metrics":{"Records Read":9}}}
{"Event":"SparkListenerSQLExecutionEnd","executionId":1,"time":9}
`

func BenchmarkRead(b *testing.B) {
	text := strings.Repeat(sample("healthy-sort-merge-retry"), 100)
	path := folder(b, map[string]string{"log": text})
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		read(b, path)
	}
}

func TestLogsInAnObjectStore(t *testing.T) {
	server := s3test.Start(t)
	plain, packed := sample("spill"), sample("skew-handled.zstd")
	half := strings.Index(plain[len(plain)/2:], "\n") + len(plain)/2 + 1
	for key, content := range map[string]string{
		"logs/a.zstd": packed, "logs/b.zip": zipOf(map[string]string{"app": plain}), "logs/notes.txt": "no log",
		"logs/rolling/events_1_app": plain[:half], "logs/rolling/events_2_app": plain[half:],
	} {
		server.Put(key, []byte(content))
	}
	budget := memory.NewBudget(64 << 20)
	store := storage.Router{Files: storage.Local{}, Objects: new(s3.Clients).NewStore(t.Context(), storage.Options{
		Settings: func(func(string, string) bool) {}, Budget: budget, BufferBytes: 1 << 20,
	})}
	for path, want := range map[string][]string{
		"logs": {packed, plain, plain}, "logs/a.zstd": {packed}, "logs/b.zip": {plain}, "logs/rolling/": {plain},
	} {
		apps, err := eventlog.Read(t.Context(), store, "s3://bucket/"+path)
		if err != nil || len(apps) != len(want) {
			t.Fatalf("%s gives %d applications and the error %v", path, len(apps), err)
		}
		for i, app := range apps {
			if app.Damage != "" || !reflect.DeepEqual(app.Queries, readText(t, want[i]).Queries) {
				t.Errorf("%s is not read as from a disk: %s", app.Source, app.Damage)
			}
		}
	}
	if _, err := eventlog.Read(t.Context(), store, "s3://bucket/logs/notes.txt"); !errors.Is(err, eventlog.ErrNoLog) {
		t.Errorf("a file that is no log gives %v", err)
	}
	server.Fail(func(r s3test.Request) s3test.Fault {
		if r.Op == "Get" {
			return s3test.Deny
		}
		return s3test.None
	})
	for _, path := range []string{"logs", "logs/a.zstd", "logs/rolling"} {
		if _, err := eventlog.Read(t.Context(), store, "s3://bucket/"+path); !errors.Is(err, os.ErrPermission) || strings.Contains(err.Error(), s3test.AccessKey) {
			t.Errorf("%s, which may not be read, gives %v", path, err)
		}
	}
	if budget.Used() != 0 {
		t.Errorf("%d bytes are still in use", budget.Used())
	}
}
