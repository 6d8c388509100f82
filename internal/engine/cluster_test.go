package engine_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill/spilltest"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

// smallTasks sends every stage to the cluster, in several tasks.
var smallTasks = []string{"dovetail.cluster.driverBytes=0", "dovetail.cluster.taskMemory=256MB"}

// A standIn is a cluster whose workers are calls in this process. It answers for the last task first.
type standIn struct {
	options engine.Options
	// attempt, if not nil, replaces the one run of each task.
	attempt func(ctx context.Context, work func(context.Context) (string, error)) (string, error)
	jobs    atomic.Int64
}

func (*standIn) Slots() int { return 3 }

func (s *standIn) Run(ctx context.Context, ticket string, from, to int, done func(line string) error) error {
	s.jobs.Add(1)
	for task := to - 1; task >= from; task-- {
		work := func(ctx context.Context) (string, error) {
			return engine.Work(ctx, fmt.Sprint(ticket, " ", task), s.options)
		}
		var line string
		var err error
		if s.attempt == nil {
			line, err = work(ctx)
		} else {
			line, err = s.attempt(ctx, work)
		}
		if err == nil {
			err = done(line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// onCluster returns the options of an engine whose scratch folder must be empty when the test ends.
func onCluster(t *testing.T, o engine.Options, runner *standIn) engine.Options {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	runner.options.Testing.Disk, o.Testing.Disk = &spilltest.Disk{}, &spilltest.Disk{}
	o.Testing.Runner = runner
	o.Testing.MaxFanIn = 1
	if o.Scratch == "" {
		o.Scratch = t.TempDir()
		t.Cleanup(func() { isEmpty(t, o.Scratch) })
	}
	return o
}

func isEmpty(t *testing.T, dir string) {
	t.Helper()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("the scratch folder holds %v (%v)", left, err)
	}
}

const skewedJoin = `SELECT a.k, count(*), sum(b.id), max(a.s)
	FROM (SELECT id % 50 * (id % 3) k, string(id) s FROM range(0, 9000, 1, 12)) a
	FULL JOIN range(20, 200, 1, 5) b ON a.k = b.id GROUP BY a.k ORDER BY 2, 1`

// twiceAtOnce runs two attempts side by side, and counts the second.
func twiceAtOnce(ctx context.Context, work func(context.Context) (string, error)) (string, error) {
	var twin sync.WaitGroup
	defer twin.Wait()
	twin.Go(func() { _, _ = work(ctx) })
	return work(ctx)
}

func TestAttemptsThatDoNotCountChangeNothing(t *testing.T) {
	want := connect(t, engine.Options{}).run(skewedJoin).rows
	server := s3test.Start(t)
	for _, scratch := range []string{"", "s3://" + s3test.Bucket + "/scratch"} {
		options := onCluster(t, engine.Options{Scratch: scratch, Warehouse: t.TempDir()}, &standIn{attempt: twiceAtOnce})
		c := connect(t, options, slices.Concat(smallTasks, splitEagerly, []string{noBroadcasts})...)
		if got := c.run(skewedJoin).rows; !slices.Equal(got, want) {
			t.Errorf("through %q: %s", scratch, difference(got, want))
		}
		c.run("CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id % 3 p FROM range(0, 1000, 1, 7)")
		sameRows(t, c.run("SELECT count(*), sum(id), count(DISTINCT f) FROM (SELECT id, input_file_name() f FROM t)").rows,
			[]string{"1000\t499500\t3"})
		if described := c.run("DESCRIBE EXTENDED t id").rows; !slices.Contains(described, "max\t999") {
			t.Errorf("the write counted %q", described)
		}
	}
	if keys := server.Keys(); len(keys) > 0 || server.OpenUploads() > 0 {
		t.Errorf("the store holds %q and %d uploads", keys, server.OpenUploads())
	}
}

func TestLargeResultIsCopiedWithinTheStore(t *testing.T) {
	server := s3test.Start(t)
	c := connect(t, onCluster(t, engine.Options{Scratch: "s3://bucket/scratch"}, &standIn{}), smallTasks...)
	_, err := c.tryWrite(t.Context(), "SELECT xxhash64(id) h FROM range(0, 700000, 1, 1)", "s3://bucket/out")
	noError(t, err)
	if !slices.ContainsFunc(server.Requests("Part"),
		func(r s3test.Request) bool { return r.Header.Get("X-Amz-Copy-Source") != "" }) {
		t.Error("the file passed through the driver")
	}
	sameRows(t, c.run("SELECT count(*), bit_xor(h) FROM parquet.`s3://bucket/out`").rows,
		c.run("SELECT count(*), bit_xor(xxhash64(id)) FROM range(700000)").rows)
}

func TestWorkersErrorIsTheLocalOne(t *testing.T) {
	local, c := connect(t, engine.Options{}), connect(t, onCluster(t, engine.Options{}, &standIn{}), smallTasks...)
	const failing = "SELECT 6 div (id - 5000)\nFROM range(0, 9000, 1, 9)"
	_, want := local.try(t.Context(), failing)
	if _, got := c.try(t.Context(), failing); want == nil || got == nil || got.Error() != want.Error() {
		t.Errorf("got the error %v, and want %v", got, want)
	}
	sameRows(t, c.run(failing+" LIMIT 2 OFFSET 3500").rows, []string{"0", "0"})
}

func TestBroadcastThatOverflowsInTheLastTaskRepeatsNoRow(t *testing.T) {
	const join = `SELECT /*+ BROADCAST(b) */ a.id, length(concat(s, a.id)) n FROM range(0, 900, 1, 9) a
		JOIN (SELECT id, repeat(string(id), 200) s FROM range(20000)) b ON a.id = b.id`
	var runner *standIn
	starved := false
	runner = &standIn{attempt: func(ctx context.Context, work func(context.Context) (string, error)) (string, error) {
		runner.options.Testing.Budget = nil
		if runner.jobs.Load() == 2 && !starved {
			runner.options.Testing.Budget, starved = memory.NewBudget(8<<20), true
		}
		return work(ctx)
	}}
	c := connect(t, onCluster(t, engine.Options{}, runner), smallTasks...)
	got, err := c.try(t.Context(), join)
	distinct := len(slices.Compact(slices.Sorted(slices.Values(got.rows))))
	if !memory.IsExceeded(err) || distinct == 0 || distinct != len(got.rows) {
		t.Errorf("got %d rows, %d of them distinct, and the error %v", len(got.rows), distinct, err)
	}

	// Rows that only reached an exchange can be taken back.
	starved = false
	runner.jobs.Store(0)
	got = c.run("SELECT count(n), sum(id) FROM (" + join + ")")
	sameRows(t, got.rows, []string{"900\t404550"})
	got.profile.Plan.Walk(func(n *profile.Node) {
		if n.Join != nil && (n.Join.Strategy == "BroadcastHashJoin" || n.Metrics.Rows != 900) {
			t.Errorf("a %s counts %d rows", n.Join.Strategy, n.Metrics.Rows)
		}
	})
}

// twelveFiles makes a table t in an object store, each file of which has a hundred ids.
func twelveFiles(t *testing.T, runner *standIn) (*client, *s3test.Server) {
	server := s3test.Start(t)
	for file := range 12 {
		_, err := connect(t, engine.Options{}).tryWrite(t.Context(),
			fmt.Sprintf("SELECT id FROM range(%d00, %d00, 1, 1)", file, file+1), fmt.Sprint("s3://bucket/t/f=", file))
		noError(t, err)
	}
	c := connect(t, onCluster(t, engine.Options{}, runner),
		append(slices.Clone(smallTasks), "dovetail.cluster.slots=12")...)
	c.run("CREATE TEMP VIEW t AS SELECT * FROM parquet.`s3://bucket/t`")
	return c, server
}

func TestRuntimeFilterOpensOnlyTheTasksFiles(t *testing.T) {
	c, server := twelveFiles(t, &standIn{})
	before := len(server.Requests("Get"))
	got := c.run("SELECT /*+ BROADCAST(d) */ sum(t.id) FROM t JOIN (SELECT id * 1000 + 7 id FROM range(2)) d " +
		"ON t.id = d.id")
	sameRows(t, got.rows, []string{"1014"})
	var skipped int64
	got.profile.Plan.Walk(func(n *profile.Node) {
		if n.Metrics != nil {
			skipped += n.Metrics.Events["row groups skipped"]
		}
	})
	if gets := len(server.Requests("Get")) - before; skipped != 10 || gets > 4*12 {
		t.Errorf("%d row groups were skipped, in %d requests", skipped, gets)
	}
}

func TestWorkersReadTheVersionThatTheDriverListed(t *testing.T) {
	runner := &standIn{}
	c, server := twelveFiles(t, runner)
	keys := slices.DeleteFunc(server.Keys(), func(key string) bool { return !strings.HasSuffix(key, ".parquet") })
	runner.attempt = func(ctx context.Context, work func(context.Context) (string, error)) (string, error) {
		server.Put(keys[2], server.Get(keys[3]))
		return work(ctx)
	}
	got, err := c.try(t.Context(), "SELECT sum(id) FROM t")
	if err == nil || !strings.Contains(err.Error(), storage.ErrChanged.Error()) {
		t.Errorf("got %q and the error %v", got.rows, err)
	}
}

func TestWhatExecutorsCannotSeeIsNamed(t *testing.T) {
	dir, runner := filepath.Join(t.TempDir(), "input"), &standIn{}
	_, err := connect(t, engine.Options{}).tryWrite(t.Context(), "SELECT * FROM range(10)", dir)
	noError(t, err)
	options := onCluster(t, engine.Options{}, runner)
	c := connect(t, options, smallTasks...)
	for _, hidden := range []string{dir, options.Scratch} {
		runner.attempt = func(ctx context.Context, work func(context.Context) (string, error)) (string, error) {
			err := os.Rename(hidden, hidden+"-away")
			line, failure := work(ctx)
			return line, cmp.Or(err, failure, os.Rename(hidden+"-away", hidden))
		}
		_, err := c.try(t.Context(), "SELECT sum(id) FROM parquet.`"+dir+"`")
		if sqlerr.Class(err) == "" || !strings.Contains(err.Error(), hidden) || !strings.Contains(err.Error(), "executor") {
			t.Errorf("without %s, the error is %v", hidden, err)
		}
	}
}

func TestScratchIsPrivateAndHoldsNoCredential(t *testing.T) {
	const password = "hunter2-hunter2"
	runner := &standIn{}
	options := onCluster(t, engine.Options{}, runner)
	noError(t, os.Chmod(options.Scratch, 0o750))
	runner.attempt = func(ctx context.Context, work func(context.Context) (string, error)) (string, error) {
		line, err := work(ctx)
		return line, errors.Join(err,
			filepath.WalkDir(options.Scratch, func(path string, entry fs.DirEntry, err error) error {
				info, _ := os.Stat(path)
				data, _ := os.ReadFile(path)
				if info != nil && info.Mode().Perm()&^0o750 != 0 || bytes.Contains(data, []byte(password)) {
					t.Errorf("%s has the password, or the mode %v", entry.Name(), info.Mode())
				}
				return err
			}))
	}
	c := connect(t, options, append(slices.Clone(smallTasks), "spark.hadoop.fs.s3a.secret.key="+password)...)
	c.run("/* SET fs.s3a.secret.key=" + password + "; SET db_password=" + password +
		"; */ SELECT sum(10 div (id + 1)) FROM range(100)")
	if runner.jobs.Load() == 0 {
		t.Error("no job ran")
	}
}

func TestWorkerStopsWhenItsQueryIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	runner := &standIn{attempt: func(ctx context.Context, work func(context.Context) (string, error)) (string, error) {
		go func() { // As on Spark, nothing tells the worker.
			_, err := work(context.WithoutCancel(ctx))
			ended <- err
		}()
		time.AfterFunc(100*time.Millisecond, cancel)
		<-ctx.Done()
		return "", ctx.Err()
	}}
	c := connect(t, onCluster(t, engine.Options{}, runner), smallTasks...)
	if _, err := c.try(ctx, "SELECT max(hash(id)) FROM range(1e15)"); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v", err)
	}
	select {
	case <-ended:
	case <-time.After(caseTimeout):
		t.Error("the worker is still running")
	}
}

func TestTinyStagesRunOnTheDriver(t *testing.T) {
	runner := &standIn{}
	c := connect(t, onCluster(t, engine.Options{}, runner), "dovetail.cluster.driverBytes=100KB")
	sameRows(t, c.run("SELECT count(*) FROM range(100000) a JOIN (SELECT id * 7 k FROM range(10)) b ON a.id = k").rows,
		[]string{"10"})
	if runner.jobs.Load() != 1 {
		t.Errorf("%d of three stages ran on the cluster", runner.jobs.Load())
	}
}

// An echo runs the first task of each job, and gives its answer for all.
type echo struct {
	standIn
	tasks    []int
	peakHeap uint64
}

func (e *echo) Run(ctx context.Context, ticket string, from, to int, done func(line string) error) error {
	e.tasks = append(e.tasks, to-from)
	line, err := engine.Work(ctx, ticket+" 0", e.options)
	for task := from; task < to && err == nil; task++ {
		if err = done(strings.Replace(line, `"Task":0`, fmt.Sprint(`"Task":`, task), 1)); task == to-1 {
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			e.peakHeap = max(e.peakHeap, stats.HeapInuse)
		}
	}
	return err
}

func TestDriverStaysSmallForAHugeExchange(t *testing.T) {
	if testing.Short() {
		t.Skip("it adds up 260 million sizes")
	}
	const maps, partitions = 20_000, 13_000
	runner := &echo{}
	options := onCluster(t, engine.Options{}, &runner.standIn)
	options.Testing.Runner, options.Testing.MaxFanIn = runner, 0
	c := connect(t, options, "dovetail.cluster.driverBytes=0", "dovetail.cluster.taskBytes=100KB",
		fmt.Sprint("spark.sql.shuffle.partitions=", partitions))
	got := c.run(fmt.Sprintf("SELECT count(*) FROM (SELECT /*+ REPARTITION(%d, id) */ id FROM range(0, %d, 1, %d))",
		partitions, maps*13_000, maps))
	if len(runner.tasks) < 3 || runner.tasks[0] != maps || runner.tasks[1] > 2*maps {
		t.Errorf("the jobs had %v tasks, and want the maps, a merge of about as many, and the rest", runner.tasks)
	}
	t.Logf("jobs of %v tasks, with a heap of at most %d MiB", runner.tasks, runner.peakHeap>>20)
	if runner.peakHeap > 768<<20 || len(got.profile.Stages[0].Tasks) != maps {
		t.Errorf("the heap reached %d MiB, for %d tasks", runner.peakHeap>>20, len(got.profile.Stages[0].Tasks))
	}
}

func TestStoredLayoutsAndRelativePathsOnTheCluster(t *testing.T) {
	t.Chdir(t.TempDir())
	warehouse := t.TempDir()
	local := connect(t, engine.Options{Warehouse: warehouse})
	for _, sql := range []string{
		"INSERT OVERWRITE DIRECTORY 'text' USING csv OPTIONS (header true) SELECT id % 40 k, concat('a,', id) s " +
			"FROM range(0, 300, 1, 5)",
		"CREATE TABLE a CLUSTERED BY (k) SORTED BY (k) INTO 8 BUCKETS AS SELECT id % 5 k, id FROM range(200)",
		"CREATE TABLE b CLUSTERED BY (k) INTO 4 BUCKETS AS SELECT id k FROM range(3, 60)",
		"CREATE TABLE p PARTITIONED BY (k) AS SELECT id, id % 7 k FROM range(70)",
	} {
		local.run(sql)
	}
	const text = "CREATE TEMP VIEW text (k INT, s STRING) USING csv OPTIONS (path 'text', header true)"
	local.run(text)
	for _, setting := range []string{noBroadcasts, "spark.sql.adaptive.enabled=true"} {
		c := connect(t, onCluster(t, engine.Options{Warehouse: warehouse}, &standIn{}),
			append(slices.Clone(smallTasks), setting)...)
		c.run(text)
		for _, sql := range []string{
			"SELECT k, s, input_file_name() FROM text",
			"SELECT * FROM text FULL JOIN b USING (k)",
			"SELECT * FROM a FULL JOIN b USING (k)",
			"SELECT * FROM a JOIN b USING (k) WHERE k = 4",
			"SELECT k, count(*) FROM p x JOIN p y USING (k) GROUP BY k UNION ALL SELECT k, id FROM p WHERE k = 9",
			"SELECT /*+ SHUFFLE_REPLICATE_NL(b) */ * FROM p JOIN b ON p.id > b.k + 50",
		} {
			want, got := slices.Sorted(slices.Values(local.run(sql).rows)), slices.Sorted(slices.Values(c.run(sql).rows))
			if len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("%s: %s", sql, difference(got, want))
			}
		}
	}
}
