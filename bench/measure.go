package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A sample is the cost of one whole process.
type sample struct {
	wall, cpu time.Duration
	peakRSS   int64
}

// An outcome is how one engine did on one workload.
type outcome struct {
	engine     string
	samples    []sample
	answer     string // the printed rows, or the digest of written ones
	unanswered bool   // the engine was not asked the query
	written    int64
	profile    *profile // nil if the engine gave none
	err        error
}

func execute(ctx context.Context, args []string) (string, sample, error) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.Env = append(cmd.Environ(), "DOVETAIL_KEEP_RUNS=0") // These would push out the user's own.
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return "", sample{}, fmt.Errorf("%w: %s", err, complaint(stderr.String()))
	}
	state := cmd.ProcessState
	s := sample{
		wall:    time.Since(start),
		cpu:     state.UserTime() + state.SystemTime(),
		peakRSS: state.SysUsage().(*syscall.Rusage).Maxrss,
	}
	if runtime.GOOS == "linux" { // It counts in KiB, and macOS in bytes.
		s.peakRSS <<= 10
	}
	return stdout.String(), s, nil
}

var errorLine = regexp.MustCompile(`(?m)^(error|[\w. ]*(Error|Exception)): .*`)

// complaint returns the line that says why a program failed. Warnings may come before it.
func complaint(stderr string) string {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(stderr), "\n")
	return cmp.Or(errorLine.FindString(stderr), firstLine)
}

// A comparison runs one job on every engine.
type comparison struct {
	engines []engine
	job     job
	runs    int
	digest  func(ctx context.Context, dir string) (string, error)
	judge   judge
}

// run lets the engines take turns, so that a slow spell of the machine hits them alike.
// The first round only warms the page cache, unless it is the only one.
// An engine that fails is not run again.
func (c comparison) run(ctx context.Context) []outcome {
	outcomes := make([]outcome, len(c.engines))
	for round := 0; round <= c.runs; round++ {
		for i, e := range c.engines {
			if o := &outcomes[i]; o.err == nil {
				o.engine = e.name()
				o.err = c.runOnce(ctx, e, round, o)
			}
		}
	}
	return outcomes
}

// runCheckedBy is run, but if the reference engine fails under the memory limit it runs
// again without one, so that the other engines' answers are still checked.
func (c comparison) runCheckedBy(ctx context.Context, reference engine) []outcome {
	outcomes := c.run(ctx)
	if c.job.memory > 0 && outcomes[slices.Index(c.engines, reference)].err != nil {
		c.engines = []engine{unlimited{reference}}
		c.runs = 1
		outcomes = append(outcomes, c.run(ctx)...)
	}
	return outcomes
}

// finish gathers what takes as long as a run, and so is done only after the last.
func (c comparison) finish(ctx context.Context, e engine, o *outcome) (err error) {
	if c.job.output != "" {
		if o.answer, err = c.digest(ctx, c.job.output); err != nil {
			return fmt.Errorf("%w: the output is unreadable: %w", errDisagree, err)
		}
		if o.written, err = parquetBytes(c.job.output); err != nil {
			return err
		}
	}
	if p, ok := e.(profiler); ok && c.runs > 0 {
		if o.profile, err = p.profile(ctx, c.job); err != nil { // The times still stand.
			log.Printf("no profile of %s: %v", e.name(), err)
		}
	}
	return nil
}

func (c comparison) runOnce(ctx context.Context, e engine, round int, o *outcome) (err error) {
	if c.job.output != "" {
		defer func() { err = errors.Join(err, os.RemoveAll(c.job.output)) }()
	}
	printed, s, err := execute(ctx, e.command(c.job))
	if err != nil {
		return err
	}
	if timer, ok := e.(selfTimer); ok {
		if s.wall, s.cpu, err = timer.queryTimes(c.job); err != nil {
			return err
		}
	}
	if round > 0 || c.runs == 0 {
		o.samples = append(o.samples, s)
	}
	if _, isFloor := e.(floor); isFloor {
		o.unanswered = true
		return nil
	}
	if c.job.output == "" {
		if round > 0 {
			if err := c.judge(o.answer, printed); err != nil {
				return fmt.Errorf("between runs, %w", err)
			}
		}
		o.answer = printed
	}
	if round == c.runs {
		return c.finish(ctx, e, o)
	}
	return nil
}

func parquetBytes(dir string) (int64, error) {
	entries, err := os.ReadDir(dir)
	var total int64
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return 0, err
		}
		if filepath.Ext(entry.Name()) == ".parquet" {
			total += info.Size()
		}
	}
	return total, err
}

// checkAgreement returns an error unless all engines that finished gave one answer.
func (c comparison) checkAgreement(outcomes []outcome) error {
	var first *outcome
	for i, o := range outcomes {
		switch {
		case errors.Is(o.err, errDisagree):
			return fmt.Errorf("%s: %w", o.engine, o.err)
		case o.err != nil || o.unanswered:
		case first == nil:
			first = &outcomes[i]
		default:
			if err := c.judge(first.answer, o.answer); err != nil {
				return fmt.Errorf("%s and %s: %w", first.engine, o.engine, err)
			}
		}
	}
	return nil
}

// summary returns the median times and the highest peak.
func (o outcome) summary() sample {
	return sample{
		wall:    median(o.samples, func(s sample) time.Duration { return s.wall }),
		cpu:     median(o.samples, func(s sample) time.Duration { return s.cpu }),
		peakRSS: slices.MaxFunc(o.samples, func(a, b sample) int { return cmp.Compare(a.peakRSS, b.peakRSS) }).peakRSS,
	}
}

func median(samples []sample, of func(sample) time.Duration) time.Duration {
	var times []time.Duration
	for _, s := range samples {
		times = append(times, of(s))
	}
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}
