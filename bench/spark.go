package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// spark is Apache Spark in local mode. It ignores the job's memory limit, as its heap cannot be under 450 MiB.
type spark struct {
	python   string // has pyspark
	strategy strategy
}

func (s spark) name() string { return "Spark " + s.strategy.name }

func (s spark) command(j job) []string {
	j = s.strategy.force(j)
	args := []string{s.python, "run_spark.py", "--sql=" + j.sql, "--report", sparkReportPath(j)}
	return append(args, j.commonFlags()...)
}

// served is dovetail as a Spark Connect server, with PySpark as its client.
type served struct {
	server dovetail
	python string // has pyspark
}

func (s served) name() string { return s.server.name() + " through PySpark" }

func (s served) command(j job) []string {
	j = s.server.strategy.force(j)
	server := job{scratch: j.scratch, threads: j.threads, master: j.master}
	args := append([]string{"env", "PYSPARK_PYTHON=" + s.python, s.server.binary, "submit"}, server.commonFlags()...)
	if j.memory > 0 {
		args = append(args, "--memory", strconv.FormatInt(j.memory, 10))
	}
	args = append(args, "run_spark.py", "--submitted", "--sql="+j.sql, "--report", sparkReportPath(j))
	return append(args, j.commonFlags()...)
}

func (served) queryTimes(j job) (wall, cpu time.Duration, err error) { return spark{}.queryTimes(j) }

func sparkReportPath(j job) string { return j.scratch + "-spark.json" }

// A sparkReport is what run_spark.py measured of the query alone.
type sparkReport struct {
	Wall    time.Duration `json:"wall_ns"`
	CPU     time.Duration `json:"cpu_ns"`
	Spilled int64         `json:"spilled_bytes"`
	Plan    string        `json:"plan"`
}

func readSparkReport(j job) (r sparkReport, err error) {
	text, err := os.ReadFile(sparkReportPath(j))
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(text, &r); err != nil {
		return r, fmt.Errorf("%s: %w", filepath.Base(sparkReportPath(j)), err)
	}
	return r, nil
}

func (spark) queryTimes(j job) (wall, cpu time.Duration, err error) {
	r, err := readSparkReport(j)
	return r.Wall, r.CPU, err
}

func (spark) profile(_ context.Context, j job) (*profile, error) {
	r, err := readSparkReport(j)
	if err != nil {
		return nil, err
	}
	return &profile{r.Spilled, joinsOf(r.Plan)}, nil
}
