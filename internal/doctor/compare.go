package doctor

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/table/sparksource"
)

// A Comparison is two reports, join by join.
type Comparison struct {
	Before, After *Report
	Pairs         []Pair // in the order of After's joins, and then those that only Before has
}

// A Pair is one join in both reports. Either is nil if that report does not have it.
type Pair struct{ Before, After *Outcome }

// An Outcome is how a join went. Time, LargestTask and Spilled are those of the stages that ran it, and -1 if unknown.
type Outcome struct {
	Query       *Query
	Join        *Join
	Findings    []*Finding
	Time        time.Duration
	LargestTask int64 // in rows read
	Spilled     int64
}

// Compare matches the joins of two reports by their tables and keys, as strategies and the order of sides are what
// fixes change. To compare two queries, give it reports that have only those.
func Compare(before, after *Report) *Comparison {
	c := &Comparison{Before: before, After: after}
	unmatched := outcomesOf(before)
	for _, outcome := range outcomesOf(after) {
		c.Pairs = append(c.Pairs, Pair{After: outcome})
	}
	ids := regexp.MustCompile(`#\d+L?`)
	keys := func(j *Join) string {
		sides := j.Node.Join.Keys
		left := ids.ReplaceAllString(strings.Join(sides[0], ","), "")
		right := ids.ReplaceAllString(strings.Join(sides[1], ","), "")
		return eitherWayRound(left, right)
	}
	sides := func(j *Join) string { return eitherWayRound(tableSet(j.Sides[0].Tables), tableSet(j.Sides[1].Tables)) }
	likenesses := []func(*Join) string{ // the closest first; "" is like nothing
		func(j *Join) string { return fmt.Sprint(sides(j), keys(j), j.Node.Join.Type) },
		sides,
		func(j *Join) string { return tableSet(j.tables()) },
		keys,
	}
	// One table in common is enough, as a fix may have copied the other.
	if len(unmatched) == 1 && len(c.Pairs) == 1 && shareATable(unmatched[0].Join, c.Pairs[0].After.Join) {
		likenesses = append(likenesses, func(*Join) string { return "the only one" })
	}
	matched := map[*Outcome]bool{}
	for _, likeness := range likenesses {
		waiting := map[string][]*Outcome{}
		for _, outcome := range unmatched {
			key := likeness(outcome.Join)
			waiting[key] = append(waiting[key], outcome)
		}
		for i := range c.Pairs {
			pair := &c.Pairs[i]
			if key := likeness(pair.After.Join); pair.Before == nil && key != "" && len(waiting[key]) > 0 {
				pair.Before = waiting[key][0]
				waiting[key] = waiting[key][1:]
				matched[pair.Before] = true
			}
		}
		unmatched = slices.DeleteFunc(unmatched, func(o *Outcome) bool { return matched[o] })
	}
	for _, outcome := range unmatched {
		c.Pairs = append(c.Pairs, Pair{Before: outcome})
	}
	return c
}

// tables returns those of both sides.
func (j *Join) tables() []string { return slices.Concat(j.Sides[0].Tables, j.Sides[1].Tables) }

func shareATable(a, b *Join) bool {
	theirs := tableNames(b.tables())
	return slices.ContainsFunc(tableNames(a.tables()), func(name string) bool { return slices.Contains(theirs, name) })
}

func eitherWayRound(a, b string) string {
	if a == "" && b == "" {
		return ""
	}
	return min(a, b) + "|" + max(a, b)
}

func tableSet(tables []string) string { return strings.Join(tableNames(tables), ",") }

// tableNames spells tables without their databases and folders, which differ from one engine or day to another.
func tableNames(tables []string) (names []string) {
	for _, table := range tables {
		name := sparksource.TrimExtension(strings.ToLower(path.Base(table)))
		names = append(names, name[strings.LastIndexByte(name, '.')+1:])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func outcomesOf(report *Report) (outcomes []*Outcome) {
	for _, q := range report.Queries {
		for _, j := range q.Joins {
			outcomes = append(outcomes, q.Outcome(j))
		}
	}
	return outcomes
}

// Outcome returns how one of the query's joins went.
func (q *Query) Outcome(j *Join) *Outcome {
	o := &Outcome{Query: q, Join: j, Time: -1, LargestTask: -1, Spilled: -1}
	o.Findings = slices.DeleteFunc(slices.Clone(q.Findings), func(f *Finding) bool { return f.Join != j })
	for _, stage := range q.Profile.Stages {
		if len(stage.Tasks) == 0 || !slices.Contains(stage.Nodes, j.Node.ID) {
			continue
		}
		largest := slices.MaxFunc(stage.Tasks, func(a, b profile.Task) int { return cmp.Compare(a.Rows, b.Rows) })
		o.Time = max(o.Time, 0) + stage.Elapsed
		o.LargestTask = max(o.LargestTask, largest.Rows)
		o.Spilled = max(o.Spilled, 0) + stage.Sum().Spilled
	}
	return o
}
