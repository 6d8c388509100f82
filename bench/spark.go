package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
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
