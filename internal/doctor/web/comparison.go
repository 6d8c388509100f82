package web

import (
	"cmp"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/run/profile"
)

type comparisonView struct {
	Runs    [2]comparedRun
	Longest time.Duration
	Change  string
	Joins   []comparedJoin
	Lone    []loneJoin
	Picker  *picker
}

// A comparedRun is a query, or a whole application.
type comparedRun struct {
	Title, Link string
	Application *application
	Elapsed     time.Duration
	Status      string
	Findings    int
}

type comparedJoin struct {
	Join    *doctor.Join // to name it
	Queries [2]*query
	Change  string
	Rows    []comparedRow
}

// A loneJoin is in one run only.
type loneJoin struct {
	*doctor.Outcome
	Run string
}

type comparedRow struct{ Name, Before, After string }

// pickedComparison compares the queries of two pages.
func (s *site) pickedComparison(before, after string) (page, bool) {
	var runs [2]comparedRun
	var reports [2]*doctor.Report
	for i, id := range []string{before, after} {
		q := s.query(id)
		if q == nil {
			return page{}, false
		}
		runs[i] = comparedRun{q.Title, q.Link, q.Application, q.Profile.Elapsed, q.Status(), len(q.Findings)}
		reports[i] = &doctor.Report{Application: q.Application.Application, Queries: []*doctor.Query{q.Query}}
	}
	return s.comparisonPage(doctor.Compare(reports[0], reports[1]), runs, s.picker(before, after)), true
}

// wholeComparison compares two of the site's reports, by the time in their queries.
func (s *site) wholeComparison(c *doctor.Comparison) page {
	var runs [2]comparedRun
	for i, report := range []*doctor.Report{c.Before, c.After} {
		a := find(s.Applications, func(a *application) bool { return a.Application == report.Application })
		runs[i] = comparedRun{
			Title: "All its queries", Link: a.Link, Application: a, Status: string(profile.Succeeded), Findings: a.Findings,
		}
		for _, q := range a.Queries {
			runs[i].Elapsed += q.Profile.Elapsed
			if q.Profile.State != profile.Succeeded {
				runs[i].Status = q.Status()
			}
		}
	}
	return s.comparisonPage(c, runs, nil)
}

func (s *site) comparisonPage(c *doctor.Comparison, runs [2]comparedRun, picker *picker) page {
	v := &comparisonView{Runs: runs, Longest: max(runs[0].Elapsed, runs[1].Elapsed), Picker: picker}
	// A run that stopped early is not the faster one.
	finished := runs[0].Status == string(profile.Succeeded) && runs[1].Status == string(profile.Succeeded)
	if finished {
		v.Change = speedup(runs[0].Elapsed, runs[1].Elapsed)
	}
	queries := map[*doctor.Query]*query{}
	for _, q := range s.Queries {
		queries[q.Query] = q
	}
	for _, pair := range c.Pairs {
		switch {
		case pair.After == nil:
			v.Lone = append(v.Lone, loneJoin{pair.Before, "Before"})
		case pair.Before == nil:
			v.Lone = append(v.Lone, loneJoin{pair.After, "After"})
		default:
			j := comparedJoin{
				Join:    pair.Before.Join,
				Queries: [2]*query{queries[pair.Before.Query], queries[pair.After.Query]},
				Rows:    compareOutcomes(pair),
			}
			if finished {
				j.Change = speedup(pair.Before.Time, pair.After.Time)
			}
			v.Joins = append(v.Joins, j)
		}
	}
	return page{ID: comparisonID, Title: "Comparison", Home: s.home(), Comparison: v}
}

func compareOutcomes(pair doctor.Pair) (rows []comparedRow) {
	add := func(name string, value func(*doctor.Outcome) string) {
		rows = append(rows, comparedRow{name, value(pair.Before), value(pair.After)})
	}
	add("Strategy", func(o *doctor.Outcome) string { return o.Join.Node.Name })
	add("Type", func(o *doctor.Outcome) string { return o.Join.Node.Join.Type })
	add("Findings", func(o *doctor.Outcome) string {
		var causes []string
		for _, f := range o.Findings {
			causes = append(causes, string(f.Cause))
		}
		return cmp.Or(strings.Join(causes, ", "), "none")
	})
	add("Time of its stages", func(o *doctor.Outcome) string { return formatDuration(o.Time) })
	add("Rows of the largest task", func(o *doctor.Outcome) string { return formatCount(o.LargestTask) })
	add("Spilled", func(o *doctor.Outcome) string { return formatBytes(o.Spilled) })
	for i, name := range []string{"Left", "Right"} {
		add(name, func(o *doctor.Outcome) string { return sideName(o.Join.Sides[i]) + ": " + sideSize(o.Join.Sides[i]) })
	}
	add("Rows out", func(o *doctor.Outcome) string { return formatCount(o.Join.Rows) })
	return rows
}
