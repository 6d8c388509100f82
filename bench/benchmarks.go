package main

import (
	"context"
	"fmt"
	"slices"
)

// A benchmark is a workload or a query of a suite.
type benchmark interface {
	title() string
	// prepare makes the tables that are missing, and returns the query's part of a job.
	prepare(ctx context.Context, o options, db duckDB) (job, error)
	judge(ctx context.Context, db duckDB, j job) judge
}

func benchmarkNames() []string {
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
	}
	for _, s := range suites {
		names = append(names, s.name, fmt.Sprintf("%s/q1..q%d", s.name, s.queries))
	}
	return names
}

// chooseBenchmarks returns what the names stand for, or all workloads if there are no names.
func chooseBenchmarks(names []string) ([]benchmark, error) {
	var known, chosen []benchmark
	for _, w := range workloads {
		known = append(known, w)
	}
	if len(names) == 0 {
		return known, nil
	}
	for _, s := range suites {
		known = append(known, s.all()...)
	}
	for _, name := range names {
		if i := slices.IndexFunc(suites, func(s suite) bool { return s.name == name }); i >= 0 {
			chosen = append(chosen, suites[i].all()...)
			continue
		}
		i := slices.IndexFunc(known, func(b benchmark) bool { return b.title() == name })
		if i < 0 {
			return nil, fmt.Errorf("no workload %q; choose from %v, after any flags", name, benchmarkNames())
		}
		chosen = append(chosen, known[i])
	}
	return chosen, nil
}
