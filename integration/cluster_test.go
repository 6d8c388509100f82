//go:build integration

package integration_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/dovetail/dovetail"
	"github.com/dovetail/dovetail/internal/storage/s3/s3test"
)

const clusterToken = "the-test-clusters-token"

// A sparkCluster is a standalone Spark on loopback, beside an object store.
type sparkCluster struct {
	weed
	master, dir, binary string
}

func startCluster(t *testing.T) sparkCluster {
	c, env := sparkCluster{weed: startWeed(t), dir: t.TempDir(), binary: filepath.Join(t.TempDir(), "dovetail")}, os.Getenv("DOVETAIL_SPARK_ENV")
	if env == "" {
		t.Fatal("DOVETAIL_SPARK_ENV is not set; use integration/run")
	}
	master, connect := c.listen(), c.listen()
	c.must(errors.Join(master.Close(), connect.Close()))
	// Speculation starts a twin of a stage's only task. Short streams make the driver reattach to its jobs.
	script := exec.CommandContext(t.Context(), "./start-cluster", env, c.dir, fmt.Sprint(portOf(master)), fmt.Sprint(portOf(connect)),
		"--conf", "spark.speculation=true", "--conf", "spark.speculation.task.duration.threshold=500ms", "--conf", "spark.speculation.minTaskRuntime=500ms",
		"--conf", "spark.connect.execute.reattachable.senderMaxStreamDuration=500ms", "--conf", "spark.connect.authenticate.token="+clusterToken)
	script.Cancel, script.Stderr = func() error { return script.Process.Signal(syscall.SIGTERM) }, os.Stderr
	out, err := script.StdoutPipe()
	c.must(errors.Join(err, script.Start()))
	t.Cleanup(func() { _ = script.Wait() })
	c.command("go", "build", "-o", c.binary, "../cmd/dovetail")
	if c.master, err = bufio.NewReader(out).ReadString('\n'); err != nil {
		log, _ := os.ReadFile(filepath.Join(c.dir, "connect.log"))
		t.Fatalf("the cluster did not start: %v\n%s", err, log)
	}
	c.master = strings.TrimSpace(c.master)
	return c
}

func (c sparkCluster) command(name string, args ...string) {
	c.t.Helper()
	out, err := exec.CommandContext(c.t.Context(), name, args...).CombinedOutput()
	if err != nil {
		c.t.Fatalf("%v\n%s", err, out)
	}
}

func (c sparkCluster) in(t *testing.T) sparkCluster {
	c.t = t
	return c
}

// open returns a session on the cluster or, with no scratch folder, on this machine.
func (c sparkCluster) open(scratch string, settings ...string) *dovetail.Session {
	options := dovetail.Options{Warehouse: c.t.TempDir()}
	if scratch != "" {
		options.Master, options.Worker, options.Scratch = c.master+"/;token="+clusterToken, c.binary, scratch
	}
	session, err := dovetail.Open(options)
	c.must(err)
	c.t.Cleanup(func() { c.must(session.Close()) })
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		c.must(session.Set(key, value))
	}
	return session
}

// rowsOf returns the sorted rows of a script's last statement.
func rowsOf(ctx context.Context, session *dovetail.Session, script string) (rows []string, err error) {
	var result *dovetail.Result
	for _, statement := range dovetail.Split(script) {
		if result, err = session.Execute(ctx, statement); err != nil {
			return nil, err
		}
	}
	for batch, err := range result.Text().Batches(ctx) {
		if err != nil {
			return nil, err
		}
		for row := range int(batch.NumRows()) {
			var cells []string
			for _, column := range batch.Columns() {
				cells = append(cells, column.ValueStr(row))
			}
			rows = append(rows, strings.Join(cells, "\t"))
		}
	}
	slices.Sort(rows)
	return rows, nil
}

func (c sparkCluster) rows(session *dovetail.Session, script string) []string {
	c.t.Helper()
	rows, err := rowsOf(c.t.Context(), session, script)
	c.must(err)
	return rows
}

func (c sparkCluster) agree(remote, local *dovetail.Session, script string) {
	c.t.Helper()
	if got, want := c.rows(remote, script), c.rows(local, script); !slices.Equal(got, want) {
		c.t.Errorf("the cluster gave %.300q, and this machine %.300q for\n%s", got, want, script)
	}
}

// leftIn returns the files in a scratch folder.
func (c sparkCluster) leftIn(scratch string) (names []string) {
	if prefix, isStore := strings.CutPrefix(scratch, "s3://"+s3test.Bucket+"/"); isStore {
		listed, err := c.client.ListObjectsV2(c.t.Context(), &s3.ListObjectsV2Input{Bucket: new(s3test.Bucket), Prefix: new(prefix + "/")})
		c.must(err)
		for _, object := range listed.Contents {
			if !strings.HasSuffix(*object.Key, "/") { // SeaweedFS keeps empty folders for a while.
				names = append(names, *object.Key)
			}
		}
		return names
	}
	names, err := filepath.Glob(scratch + "/*")
	c.must(err)
	return names
}

// A process is a worker of this cluster, which runs in one of its executors' folders.
type process struct{ id, executor int }

func (c sparkCluster) workers() (found []process) {
	paths, err := filepath.Glob("/proc/[0-9]*")
	c.must(err)
	for _, path := range paths {
		program, _ := os.Readlink(path + "/exe")
		stat, _ := os.ReadFile(path + "/stat")
		if fields := strings.Fields(string(stat)); strings.HasPrefix(program, c.dir) && len(fields) > 3 {
			id, _ := strconv.Atoi(fields[0])
			parent, _ := strconv.Atoi(fields[3])
			found = append(found, process{id, parent})
		}
	}
	return found
}

func (c sparkCluster) await(what string, holds func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatal("waited in vain for ", what)
		}
	}
}

func TestCluster(t *testing.T) {
	c := startCluster(t)
	data := t.TempDir()
	c.command("go", "-C", "../bench", "run", ".", "-data", data, "-scale", "0.01", "-generate", "tpch")
	for name, scratch := range map[string]string{"folder": t.TempDir(), "store": "s3://" + s3test.Bucket + "/scratch"} {
		t.Run(name, func(t *testing.T) {
			c := c.in(t)
			remote, local := c.open(scratch, "dovetail.cluster.driverBytes=200KB"), c.open("")
			c.everyJoin(remote, local, data)
			scripts, err := filepath.Glob(data + "/tpch-0.01/queries/*.sql")
			if c.must(err); len(scripts) != 22 {
				t.Fatalf("%d queries of TPC-H", len(scripts))
			}
			for _, path := range scripts {
				script, err := os.ReadFile(path)
				c.must(err)
				c.agree(remote, local, string(script))
			}
			if got, want := c.star(remote, scratch+"-star"), c.star(local, t.TempDir()); got != want {
				t.Errorf("the star's rows are %s, not %s", got, want)
			}
			c.cancel(remote)
			c.await("an empty scratch folder", func() bool { return c.leftIn(scratch) == nil })
		})
	}
	t.Run("a task run twice at once", func(t *testing.T) { c.in(t).twins() })
	t.Run("refusals", func(t *testing.T) { c.in(t).refusals() })
	t.Run("a killed executor", func(t *testing.T) { c.in(t).killExecutor() })
}

// everyJoin runs each strategy's join types as one query, which takes few of Spark's jobs.
func (c sparkCluster) everyJoin(remote, local *dovetail.Session, data string) {
	const tables = `WITH a AS (SELECT nullif(o_custkey, 7) k, o_orderkey v, o_comment s FROM parquet.%[1]s/tpch-0.01/orders%[2]s),
		b AS (SELECT l_partkey + 1400 k, l_orderkey v, l_comment s FROM parquet.%[1]s/tpch-0.01/lineitem%[2]s WHERE l_quantity < 3) `
	const equal, band, odd = "a.k = b.k AND a.v <> b.v", "a.k BETWEEN b.k AND b.k + 1", "a.v % 9973 + b.v % 9973 = 77"
	all := []string{"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"}
	for _, strategy := range []struct {
		operator, hint, on string
		types              []string
	}{
		{"BroadcastHashJoin", "BROADCAST", equal, []string{"INNER", "LEFT", "SEMI", "ANTI"}}, {"ShuffledHashJoin", "SHUFFLE_HASH", equal, all},
		{"SortMergeJoin", "MERGE", equal, all}, {"RangeJoin", "", band, all},
		{"BroadcastNestedLoopJoin", "BROADCAST", odd, all}, {"CartesianProduct", "SHUFFLE_REPLICATE_NL", odd, all[:1]},
	} {
		var branches []string
		for _, kind := range strategy.types {
			hint, columns := "", "a.*, b.*"
			if strategy.hint != "" {
				hint = "/*+ " + strategy.hint + "(b) */"
			}
			if kind == "SEMI" || kind == "ANTI" {
				columns = "a.*"
			}
			branches = append(branches, fmt.Sprintf("SELECT %s '%s' kind, xxhash64(%s) h FROM a %[2]s JOIN b ON %[4]s", hint, kind, columns, strategy.on))
		}
		query := fmt.Sprintf(tables, "`"+data, "`") + "SELECT kind, count(*), bit_xor(h) FROM (" + strings.Join(branches, " UNION ALL ") + ") GROUP BY kind"
		c.agree(remote, local, query)
		if plan := c.rows(remote, "EXPLAIN "+query)[0]; strings.Count(plan, strategy.operator) != len(branches) {
			c.t.Errorf("not every join is a %s:\n%s", strategy.operator, plan)
		}
	}
	if plan := c.rows(remote, "EXPLAIN ANALYZE SELECT sum(hash(id)) FROM range(1000000)")[0]; !strings.Contains(plan, "tasks on the cluster: 2") ||
		!strings.Contains(plan, "actual: 1000000 rows") {
		c.t.Errorf("the plan lacks the workers' figures:\n%s", plan)
	}
}

func (c sparkCluster) cancel(session *dovetail.Session) {
	ctx, cancel := context.WithCancel(c.t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := rowsOf(ctx, session, "SELECT max(xxhash64(id)) FROM range(1e14)")
		ended <- err
	}()
	c.await("two workers", func() bool { return len(c.workers()) >= 2 })
	if cancel(); !errors.Is(<-ended, context.Canceled) {
		c.t.Error("the query was not cancelled")
	}
	c.await("the workers to stop", func() bool { return c.workers() == nil })
}

// slowJoin has stages whose tasks each take a second or more.
const slowJoin = `SELECT /*+ SHUFFLE_HASH(b) */ a.id, md5(sha2(string(a.id), 512)) s FROM range(0, 1500000, 1, %d) a
	JOIN (SELECT id, sha2(sha2(string(id), 512), 512) h FROM range(0, 1500000, 1, %[1]d)) b ON a.id = b.id AND h > string(a.id)`

// disturbed checks that a written result is the local one, whatever disturb does while it is made.
func (c sparkCluster) disturbed(tasks int, disturb func(), settings ...string) {
	scratch, dir, query := c.t.TempDir(), c.t.TempDir(), fmt.Sprintf(slowJoin, tasks)
	remote, local, ended := c.open(scratch, append(settings, "dovetail.cluster.driverBytes=0")...), c.open(""), make(chan error, 1)
	go func() { ended <- c.write(remote, query, dir+"/remote") }()
	disturb()
	c.must(errors.Join(<-ended, c.write(local, query, dir+"/local")))
	if got, want := c.digest(local, dir+"/remote"), c.digest(local, dir+"/local"); got != want {
		c.t.Errorf("the rows are %s, not %s", got, want)
	}
	c.await("the workers to stop", func() bool { return c.workers() == nil })
	if left := c.leftIn(scratch); left != nil {
		c.t.Errorf("%q are left", left)
	}
}

func (c sparkCluster) twins() {
	c.disturbed(1, func() { c.await("a twin of the first stage's only task", func() bool { return len(c.workers()) == 2 }) })
}

func (c sparkCluster) refusals() {
	silent := c.listen()
	defer func() { c.must(silent.Close()) }()
	for master, want := range map[string]string{
		c.master + "/;token=wrong-token":              "refuses the token",
		fmt.Sprint("sc://localhost:", portOf(silent)): fmt.Sprintf("sc://localhost:%d does not answer", portOf(silent)),
	} {
		out, err := exec.CommandContext(c.t.Context(), c.binary, "sql", "--master", master, "--scratch", c.t.TempDir(), "-e", "SELECT 1").CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) || strings.Contains(string(out), "wrong-token") {
			c.t.Errorf("got %q, and want %q", out, want)
		}
	}
	// The executors take /proc/self/cwd for their own folder, and so do not see the driver's.
	c.t.Chdir(c.t.TempDir())
	_, err := rowsOf(c.t.Context(), c.open("/proc/self/cwd/scratch"), "SELECT max(hash(id)) FROM range(1e8)")
	if !strings.Contains(fmt.Sprint(err), "cannot read the scratch folder /proc/self/cwd/scratch") {
		c.t.Errorf("got the error %v", err)
	}
	const failing = "SELECT sum(6 div (id - 50000000)) FROM range(1e8)"
	_, want := rowsOf(c.t.Context(), c.open(""), failing)
	if _, got := rowsOf(c.t.Context(), c.open(c.t.TempDir()), failing); want == nil || fmt.Sprint(got) != want.Error() {
		c.t.Errorf("got the error %v, and want %v", got, want)
	}
}

func (c sparkCluster) killExecutor() {
	c.disturbed(2, func() {
		var running []process
		c.await("a worker", func() bool { running = c.workers(); return running != nil })
		c.must(syscall.Kill(running[0].executor, syscall.SIGKILL))
	})
}
