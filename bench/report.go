package main

import (
	"fmt"
	"slices"
	"strings"
)

// Columns have fixed widths because each workload's rows print as soon as it ends.
const rowFormat = "%-14s %-21s %9s %9s %13s %10s %11s %11s %11s  %s"

func header() string {
	return fmt.Sprintf(rowFormat, "workload", "engine", "time s", "CPU s", "peak RSS MiB", "spill MiB",
		"output MiB", "time ratio", "size ratio", "joins")
}

// report returns a row for each engine. Ratios are multiples of the first engine's figure.
func report(workload string, outcomes []outcome) string {
	var rows []string
	base := outcomes[0]
	for _, o := range outcomes {
		if o.err != nil {
			rows = append(rows, fmt.Sprintf("%-14s %-21s failed: %v", workload, o.engine, o.err))
			continue
		}
		s := o.summary()
		output := "-"
		timeRatio := "-"
		sizeRatio := "-"
		spill := "-"
		joins := "-"
		if o.profile != nil {
			spill = mebibytes(o.profile.spilled)
			joins = strings.Join(o.profile.joins, ", ")
		}
		if o.written > 0 {
			output = mebibytes(o.written)
		}
		if base.err == nil {
			timeRatio = fmt.Sprintf("%.2f", s.wall.Seconds()/base.summary().wall.Seconds())
		}
		if base.written > 0 && o.written > 0 {
			sizeRatio = fmt.Sprintf("%.2f", float64(o.written)/float64(base.written))
		}
		rows = append(rows, fmt.Sprintf(rowFormat, workload, o.engine, fmt.Sprintf("%.3f", s.wall.Seconds()),
			fmt.Sprintf("%.3f", s.cpu.Seconds()), mebibytes(s.peakRSS), spill, output, timeRatio, sizeRatio, joins))
	}
	return strings.Join(rows, "\n")
}

func mebibytes(n int64) string { return fmt.Sprintf("%.1f", float64(n)/(1<<20)) }

// totals sums each engine's times over the workloads that every engine finished.
type totals struct {
	tried, finished int
	sums            []outcome // of one sample each
}

func (t *totals) add(outcomes []outcome) {
	t.tried++
	if slices.ContainsFunc(outcomes, func(o outcome) bool { return o.err != nil }) {
		return
	}
	t.finished++
	for i, o := range outcomes {
		if i == len(t.sums) {
			t.sums = append(t.sums, outcome{engine: o.engine, samples: make([]sample, 1)})
		}
		s := o.summary()
		sum := &t.sums[i].samples[0]
		sum.wall += s.wall
		sum.cpu += s.cpu
		sum.peakRSS = max(sum.peakRSS, s.peakRSS)
	}
}

func (t *totals) report() string {
	title := fmt.Sprintf("total %d/%d", t.finished, t.tried)
	if t.finished == 0 {
		return title
	}
	return report(title, t.sums)
}
