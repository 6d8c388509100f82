// Command bench runs dovetail and its peers side by side:
//
//	go -C bench run . [flags] [workload...]
//
// The names tpch and tpcds stand for all queries of TPC-H and TPC-DS, and tpch/q3 for one. Each is
// also saved as a script, in tpch-SCALE/queries/q3.sql under the data folder.
//
// It builds dovetail from the checkout, generates the tables that the workloads need, and runs
// the engines in alternation as whole processes. Times are medians, and peak RSS is the highest
// seen. An engine that fails is reported in its row; answers that differ fail the command.
// The flag -h lists the others.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/docker/go-units"
)

type options struct {
	scale           float64
	runs, threads   int
	memory          int64
	data            string
	work            string // a folder in data that lasts for one run of the command
	generateOnly    bool
	groupRows       int
	conf            []string
	strategies      []strategy // of dovetail
	master          string
	polarsPython    string
	floor           bool
	sparkPython     string
	clientPython    string
	sparkStrategies []strategy
}

func main() {
	log.SetFlags(0)
	o := options{strategies: strategies[:1], sparkStrategies: strategies[:1]}
	flag.Float64Var(&o.scale, "scale", 1, "size of the tables, as a multiple of the full size")
	flag.IntVar(&o.runs, "runs", 5, "timed runs of each engine, after one to warm up; 0 times that one")
	flag.IntVar(&o.threads, "threads", 0, "threads for each engine (default: all cores)")
	flag.StringVar(&o.data, "data", "",
		"`folder` that keeps the tables between runs (default: dovetail-bench in the user's cache folder)")
	flag.BoolVar(&o.generateOnly, "generate", false, "only make the tables")
	const memoryUsage = "memory limit of dovetail and DuckDB, a `size` such as 128MB (default: the engine's own)"
	flag.Func("memory", memoryUsage, func(text string) (err error) {
		o.memory, err = units.RAMInBytes(text)
		return err
	})
	flag.IntVar(&o.groupRows, "row-group", 0, "`rows` in each row group of the tables (default: DuckDB's 122,880)")
	flag.StringVar(&o.sparkPython, "spark", "", "also run Spark, with this `python` that has pyspark")
	flag.StringVar(&o.clientPython, "pyspark", "",
		"also run dovetail as a Spark Connect server, with this `python` as its client")
	flag.StringVar(&o.master, "master", "",
		"run dovetail and Spark on the cluster at this `sc://HOST:PORT`, which must see the data folder")
	flag.StringVar(&o.polarsPython, "polars", "", "also run Polars, with this `python` that has it")
	flag.BoolVar(&o.floor, "floor", false, "also time dovetail only decoding the columns that the query names")
	strategyFlag("strategy", "dovetail", &o.strategies)
	strategyFlag("spark-strategy", "Spark", &o.sparkStrategies)
	flag.Func("conf", "a setting of dovetail and Spark, as `key=value`; repeatable", func(text string) error {
		o.conf = append(o.conf, text)
		return nil
	})
	flag.Usage = func() {
		log.Printf("usage: go -C bench run . [flags] [workload...]\nworkloads: %v", benchmarkNames())
		flag.PrintDefaults()
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, flag.Args())
	stop()
	if err != nil {
		log.Fatal("error: ", err)
	}
}

func strategyFlag(name, engine string, chosen *[]strategy) {
	usage := fmt.Sprintf("%s's join strategies: all, or a `list` with commas of %v (default auto)",
		engine, strategyNames())
	flag.Func(name, usage, func(list string) (err error) {
		*chosen, err = chooseStrategies(list)
		return err
	})
}

// complete checks the options and fills in the data folder.
func (o *options) complete() (err error) {
	if !(o.scale > 0) || math.IsInf(o.scale, 0) || o.runs < 0 || o.threads < 0 || o.memory < 0 || o.groupRows < 0 {
		return errors.New("-scale, -runs, -threads, -memory and -row-group must be positive")
	}
	for name, python := range map[string]string{"spark": o.sparkPython, "polars": o.polarsPython} {
		if python == "" {
			continue
		}
		if _, err := exec.LookPath(python); err != nil {
			return fmt.Errorf("-%s: %w", name, err)
		}
	}
	if o.data == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("give -data: %w", err)
		}
		o.data = filepath.Join(cache, "dovetail-bench")
	}
	o.data, err = filepath.Abs(o.data)
	return err
}

func (o options) tableSet(family string, scale float64) tableSet {
	name := fmt.Sprint(family, "-", scale)
	if o.groupRows > 0 {
		name += fmt.Sprint("-groups-", o.groupRows)
	}
	return tableSet{filepath.Join(o.data, name), scale, o.groupRows}
}

// engines returns the rows of a workload's table. Ratios are to the first.
func (o options) engines(dovetailBinary string, db duckDB) []engine {
	var engines []engine
	for _, s := range o.strategies {
		engines = append(engines, dovetail{dovetailBinary, s})
	}
	if o.clientPython != "" {
		engines = append(engines, served{dovetail{dovetailBinary, o.strategies[0]}, o.clientPython})
	}
	engines = append(engines, db)
	if o.polarsPython != "" {
		engines = append(engines, polars{o.polarsPython})
	}
	if o.sparkPython != "" {
		for _, s := range o.sparkStrategies {
			engines = append(engines, spark{o.sparkPython, s})
		}
	}
	if o.floor {
		engines = append(engines, floor{dovetailBinary})
	}
	return engines
}

func run(ctx context.Context, o options, names []string) error {
	var totals totals
	var disagreements error
	err := compareAll(ctx, o, names, func(title string, outcomes []outcome, disagreement error) {
		if totals.tried == 0 {
			fmt.Println(header())
		}
		fmt.Println(report(title, outcomes))
		totals.add(outcomes)
		if disagreement != nil {
			disagreements = errors.Join(disagreements, fmt.Errorf("%s: %w", title, disagreement))
		}
	})
	if totals.tried > 1 {
		fmt.Println(totals.report())
	}
	return errors.Join(err, disagreements)
}

// compareAll runs the named benchmarks, and calls done as each ends.
func compareAll(
	ctx context.Context, o options, names []string, done func(title string, outcomes []outcome, disagreement error),
) (err error) {
	chosen, err := chooseBenchmarks(names)
	if err := errors.Join(err, o.complete()); err != nil {
		return err
	}
	if err := os.MkdirAll(o.data, 0o755); err != nil {
		return err
	}
	if o.work, err = os.MkdirTemp(o.data, ".run-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(o.work)) }()
	var db duckDB
	if db.binary, err = build(ctx, ".", "./duckdb", filepath.Join(o.data, "bin"), "1"); err != nil {
		return err
	}
	jobs, err := prepareAll(ctx, o, db, chosen)
	if err != nil || o.generateOnly {
		return err
	}
	binary, err := build(ctx, "..", "./cmd/dovetail", o.work, "0")
	if err != nil {
		return err
	}
	for i, b := range chosen {
		c := comparison{
			engines: o.engines(binary, db),
			job:     jobs[i],
			runs:    o.runs,
			digest:  db.digest,
			judge:   b.judge(ctx, db, jobs[i]),
		}
		outcomes := c.runCheckedBy(ctx, db)
		disagreement := c.checkAgreement(outcomes)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		done(b.title(), outcomes, disagreement)
	}
	return nil
}

func prepareAll(ctx context.Context, o options, db duckDB, chosen []benchmark) ([]job, error) {
	var jobs []job
	for _, b := range chosen {
		j, err := b.prepare(ctx, o, db)
		if err != nil {
			return nil, err
		}
		j.scratch = filepath.Join(o.work, "scratch")
		j.master = o.master
		j.conf = o.conf
		j.memory = o.memory
		j.threads = o.threads
		if o.floor {
			if j.reading, err = readingOf(ctx, db, j); err != nil {
				return nil, err
			}
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}
