package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A job is one run of a query, in terms that every engine understands.
type job struct {
	sql        string
	duckSQL    string   // the query as DuckDB spells it
	reading    string   // a script that only reads what the query does
	buildSides string   // the aliases that a join hint names
	conf       []string // KEY=VALUE settings of dovetail and Spark
	data       string   // holds a folder for each table
	tables     []string
	output     string // the folder to create with the result as snappy Parquet; "" to print it
	scratch    string
	master     string // "" for this machine
	memory     int64  // in bytes; 0 for the engine's default
	threads    int    // 0 for the engine's default
}

// An engine is a program under test.
type engine interface {
	name() string
	// command returns the program and arguments that run the job. Unless the job has
	// an output, the program prints its rows with tabs between values.
	command(j job) []string
}

// A profiler is an engine that can say how it runs a job. It is asked after its last timed run.
type profiler interface {
	profile(ctx context.Context, j job) (*profile, error)
}

// A selfTimer is an engine whose start-up is not counted.
type selfTimer interface {
	// queryTimes returns the times of the run that has just ended.
	queryTimes(j job) (wall, cpu time.Duration, err error)
}

// commonFlags returns the flags that dovetail and run_spark.py spell alike.
func (j job) commonFlags() []string {
	args := []string{"--scratch", j.scratch}
	for _, table := range j.tables {
		args = append(args, "--table", table+"="+filepath.Join(j.data, table))
	}
	for _, setting := range j.conf {
		args = append(args, "--conf", setting)
	}
	if j.threads > 0 {
		args = append(args, "--threads", strconv.Itoa(j.threads))
	}
	if j.master != "" {
		args = append(args, "--master", j.master)
	}
	if j.output != "" {
		args = append(args, "--output", j.output)
	}
	return args
}

type dovetail struct {
	binary   string
	strategy strategy
}

func (d dovetail) name() string { return "dovetail " + d.strategy.name }

func (d dovetail) command(j job) []string {
	j = d.strategy.force(j)
	args := append([]string{d.binary, "sql", "-e", j.sql}, j.commonFlags()...)
	if j.memory > 0 {
		args = append(args, "--memory", strconv.FormatInt(j.memory, 10))
	}
	if j.output == "" {
		args = append(args, "--format", "tsv")
	}
	return args
}

// profile runs the query once more, and does not write its result.
func (d dovetail) profile(ctx context.Context, j job) (*profile, error) {
	j.sql = "EXPLAIN ANALYZE\n" + j.sql
	j.output = ""
	printed, _, err := execute(ctx, d.command(j))
	if err != nil {
		return nil, err
	}
	return parseAnalysis(printed)
}

// unlimited is an engine that is spared the job's memory limit.
type unlimited struct{ engine }

func (u unlimited) name() string { return u.engine.name() + " with no limit" }

func (u unlimited) command(j job) []string {
	j.memory = 0
	return u.engine.command(j)
}

type duckDB struct{ binary string }

func (duckDB) name() string { return "DuckDB" }

const sparkNullOrder = "SET default_null_order = 'nulls_first_on_asc_last_on_desc'"

func (d duckDB) command(j job) []string {
	args := []string{d.binary, "SET temp_directory = " + quote(j.scratch), sparkNullOrder, sparkRound}
	if j.memory > 0 {
		args = append(args, fmt.Sprintf("SET memory_limit = '%dB'", j.memory))
	}
	if j.threads > 0 {
		args = append(args, fmt.Sprintf("SET threads = %d", j.threads))
	}
	for _, table := range j.tables {
		source := readParquet(filepath.Join(j.data, table))
		if isCSV(table) {
			source = "read_csv(" + quote(filepath.Join(j.data, table, "*.csv")) + ")"
		}
		args = append(args, fmt.Sprintf("CREATE VIEW %s AS FROM %s", table, source))
	}
	if j.output != "" {
		// A file for each thread spares DuckDB the work of keeping the rows in order.
		const options = "FORMAT parquet, COMPRESSION snappy, PER_THREAD_OUTPUT"
		return append(args, fmt.Sprintf("COPY (%s) TO %s (%s)", j.duckSQL, quote(j.output), options))
	}
	return append(args, fmt.Sprintf("SELECT COLUMNS(*)::VARCHAR FROM (%s)", j.duckSQL))
}

// run returns the rows of another query over the job's tables.
func (d duckDB) run(ctx context.Context, j job, sql string) (string, error) {
	j.duckSQL = sql
	printed, _, err := execute(ctx, d.command(j))
	return printed, err
}

func (d duckDB) query(ctx context.Context, statements ...string) (string, error) {
	printed, _, err := execute(ctx, append([]string{d.binary}, statements...))
	return printed, err
}

// digest returns the row count of a folder of Parquet files, and a checksum that ignores the rows' order.
func (d duckDB) digest(ctx context.Context, dir string) (string, error) {
	return d.query(ctx, "SELECT count(*) || ' rows, checksum ' || coalesce(sum(hash(r)), 0) FROM "+readParquet(dir)+" r")
}

func readParquet(dir string) string {
	return "read_parquet(" + quote(filepath.Join(dir, "*.parquet")) + ", hive_partitioning = false)"
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// build compiles a package of the module in dir, and returns the program's path.
func build(ctx context.Context, dir, pkg, bin, cgo string) (string, error) {
	binary := filepath.Join(bin, filepath.Base(pkg))
	cmd := exec.CommandContext(ctx, "go", "-C", dir, "build", "-buildvcs=false", "-o", binary, pkg)
	cmd.Env = append(os.Environ(), "CGO_ENABLED="+cgo)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s (run this as `go -C bench run .`): %w\n%s", pkg, err, out)
	}
	return binary, nil
}
