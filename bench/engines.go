package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// A job is one run of a query, in terms that every engine understands.
type job struct {
	sql     string
	data    string // holds a folder for each table
	tables  []string
	output  string // the folder to create with the result as snappy Parquet; "" to print it
	scratch string
	memory  int64 // in bytes; 0 for the engine's default
	threads int   // 0 for the engine's default
}

// An engine is a program under test.
type engine interface {
	name() string
	// command returns the program and arguments that run the job. Unless the job has
	// an output, the program prints its rows with tabs between values.
	command(j job) []string
}

type dovetail struct{ binary string }

func (dovetail) name() string { return "dovetail" }

func (d dovetail) command(j job) []string {
	args := []string{d.binary, "sql", "--scratch", j.scratch, "-e", j.sql}
	for _, table := range j.tables {
		args = append(args, "--table", table+"="+filepath.Join(j.data, table))
	}
	if j.memory > 0 {
		args = append(args, "--memory", strconv.FormatInt(j.memory, 10))
	}
	if j.threads > 0 {
		args = append(args, "--threads", strconv.Itoa(j.threads))
	}
	if j.output != "" {
		return append(args, "--output", j.output)
	}
	return append(args, "--format", "tsv")
}

type duckDB struct{ binary string }

func (duckDB) name() string { return "DuckDB" }

func (d duckDB) command(j job) []string {
	args := []string{d.binary, "SET temp_directory = " + quote(j.scratch)}
	if j.memory > 0 {
		args = append(args, fmt.Sprintf("SET memory_limit = '%dB'", j.memory))
	}
	if j.threads > 0 {
		args = append(args, fmt.Sprintf("SET threads = %d", j.threads))
	}
	for _, table := range j.tables {
		args = append(args, fmt.Sprintf("CREATE VIEW %s AS FROM %s", table, readParquet(filepath.Join(j.data, table))))
	}
	if j.output != "" {
		// A file for each thread spares DuckDB the work of keeping the rows in order.
		return append(args, fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet, COMPRESSION snappy, PER_THREAD_OUTPUT)", j.sql, quote(j.output)))
	}
	return append(args, fmt.Sprintf("SELECT COLUMNS(*)::VARCHAR FROM (%s)", j.sql))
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
