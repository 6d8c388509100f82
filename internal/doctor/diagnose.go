package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/run/profile"
)

// Diagnose applies every rule to every join of an application.
func Diagnose(app *profile.Application) *Report {
	report := &Report{Application: app}
	var all []*subject
	for _, p := range app.Queries {
		q := newCase(app, p)
		for _, j := range q.joins {
			// The order matters: a rule may ask what the earlier ones found.
			for _, rule := range []func(*subject) *Finding{
				oversizedBroadcast, noEquiKey, skew, skewHandled, spill, rowExplosion, missedBroadcast, keyCast, hintIgnored,
			} {
				j.report(rule(j))
			}
		}
		q.NotChecked = q.notChecked()
		report.Queries = append(report.Queries, q.Query)
		all = append(all, q.joins...)
	}
	repeatedShuffles(all)
	for _, q := range report.Queries {
		slices.SortStableFunc(q.Findings, func(a, b *Finding) int { return cmp.Compare(b.Cost, a.Cost) })
	}
	return report
}

// A queryCase is a query under diagnosis.
type queryCase struct {
	*Query
	settings
	nodes   map[int]*profile.Node
	parents map[*profile.Node]*profile.Node
	stages  map[int]*profile.Stage // by node: of those that ran it, the one that read most
	joins   []*subject             // inputs first
}

// A subject is a join under diagnosis.
type subject struct {
	*Join
	q     *queryCase
	plan  *profile.Join
	stage *profile.Stage // nil if it has not started
	// moved has the exchange that brings each side to this join, or nil.
	moved [2]*profile.Node
}

func newCase(app *profile.Application, p *profile.Profile) *queryCase {
	q := &queryCase{
		Query:    &Query{Profile: p},
		settings: settings{app, p},
		nodes:    map[int]*profile.Node{},
		parents:  map[*profile.Node]*profile.Node{},
		stages:   map[int]*profile.Stage{},
	}
	read := map[*profile.Stage]int64{}
	for _, s := range p.Stages {
		read[s] = s.Sum().Rows
		for _, id := range s.Nodes {
			if other := q.stages[id]; other == nil || read[s] >= read[other] {
				q.stages[id] = s
			}
		}
	}
	if p.Plan == nil {
		return q
	}
	p.Plan.Walk(func(n *profile.Node) { q.nodes[n.ID] = n })
	q.addJoins(p.Plan)
	return q
}

func (q *queryCase) addJoins(n *profile.Node) {
	for _, input := range n.Inputs {
		q.parents[input] = n
		q.addJoins(input)
	}
	if n.Join == nil || len(n.Inputs) < 2 {
		return
	}
	j := &subject{Join: &Join{Node: n, Rows: measuredRows(n)}, q: q, plan: n.Join, stage: q.stages[n.ID]}
	for side := range j.Sides {
		j.Sides[side], j.moved[side] = q.measure(n.Inputs[side])
	}
	q.Joins = append(q.Joins, j.Join)
	q.joins = append(q.joins, j)
}

func (j *subject) report(f *Finding) {
	if f == nil {
		return
	}
	f.Join = j.Join
	if j.q.Profile.Elapsed > 0 {
		f.Cost = min(f.Cost, j.q.Profile.Elapsed)
	}
	f.Cost = max(f.Cost, 0).Round(time.Microsecond)
	j.q.Findings = append(j.q.Findings, f)
}

func (j *subject) has(cause Cause) bool {
	return slices.ContainsFunc(j.q.Findings, func(f *Finding) bool { return f.Join == j.Join && f.Cause == cause })
}

func (q *queryCase) notChecked() (unknown []string) {
	p := q.Profile
	if p.Abridged {
		return []string{
			"Everything: the plan was dropped to bound memory, as those of short queries are in a very large log.",
		}
	}
	if len(q.joins) == 0 {
		return nil
	}
	idle := 0
	for _, j := range q.joins {
		if j.Node.Metrics == nil {
			idle++
		}
	}
	switch {
	case p.State == profile.Planned:
		unknown = append(unknown, "Times, spill and the sizes of tasks: the joins were planned and not run.")
	case idle == len(q.joins):
		unknown = append(unknown, "Sizes, skew and spill: no task of a join finished in this query.")
	case idle > 0:
		unknown = append(unknown, fmt.Sprintf(
			"Sizes, skew and spill of %d of the %d joins: no task of theirs finished in this query.", idle, len(q.joins)))
	case p.State == profile.Failed || p.State == profile.Unfinished:
		unknown = append(unknown, "The tasks that did not finish: the figures are of those that did.")
	}
	if q.isDovetail() {
		return unknown
	}
	unknown = append(unknown, KeysNotChecked)
	mode := q.text("spark.sql.ui.explainMode")
	if mode != "extended" && mode != "cost" && p.SQL == "" && len(p.Hints) == 0 {
		unknown = append(unknown, "Hints: a log shows them only in SQL text, or with spark.sql.ui.explainMode=extended.")
	}
	isUnmeasured := func(j *subject) bool { return j.Node.Metrics != nil && j.isShuffled() && j.smallerSideIsUnknown() }
	if slices.ContainsFunc(q.joins, isUnmeasured) {
		unknown = append(unknown, "Whether a side could be broadcast: its size was not measured.")
	}
	return unknown
}

// wall returns how long a stage took.
func wall(s *profile.Stage) time.Duration {
	if s == nil {
		return 0
	}
	return s.Elapsed
}

// share returns a part of a time.
func share(d time.Duration, part float64) time.Duration {
	return time.Duration(float64(d) * min(max(part, 0), 1))
}

// slowestTask is the evidence on memory that every finding about a stage has.
func (j *subject) slowestTask() (evidence []string) {
	s := j.stage
	if s == nil {
		return nil
	}
	if len(s.Tasks) > 0 {
		slowest := slices.MaxFunc(s.Tasks, func(a, b profile.Task) int { return cmp.Compare(a.Time, b.Time) })
		sentence := "The slowest task took " + profile.FormatDuration(slowest.Time)
		if !j.q.isDovetail() {
			sentence += ", with " + profile.FormatDuration(slowest.GC) + " of garbage collection"
		}
		evidence = append(evidence, sentence+".")
	}
	if s.OutOfMemory > 0 {
		evidence = append(evidence, fmt.Sprintf("Attempts that ran out of memory: %d.", s.OutOfMemory))
	}
	return evidence
}

// count writes a number with commas.
func count(n int64) string { return profile.FormatCount(n) }

func size(bytes int64) string { return profile.FormatBytes(float64(bytes)) }

func ratio(a, b int64) float64 { return float64(a) / float64(max(b, 1)) }
