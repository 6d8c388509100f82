package web

import (
	"cmp"
	"slices"

	"github.com/dovetail/dovetail/internal/doctor"
)

// The overview shows the worst few. An application's page has the rest.
const (
	maxOverviewFindings = 8
	maxOverviewQueries  = 15
)

type overview struct {
	*site
	Findings     []listedFinding // the costliest
	FindingCount int
	Affected     int // queries with findings
	Running      queryTable
	Longest      queryTable
	Picker       *picker
	Comparison   string // a link to the one in this file
}

type listedFinding struct {
	*doctor.Finding
	Query *query
}

func (s *site) overviewPage(picker *picker, comparison string) page {
	o := overview{site: s, Picker: picker, Comparison: comparison}
	var running []*query
	for _, q := range s.Queries {
		for _, f := range q.Findings {
			o.Findings = append(o.Findings, listedFinding{f, q})
		}
		if len(q.Findings) > 0 {
			o.Affected++
		}
		if q.Running {
			running = append(running, q)
		}
	}
	slices.SortStableFunc(o.Findings, func(a, b listedFinding) int { return cmp.Compare(b.Cost, a.Cost) })
	o.FindingCount = len(o.Findings)
	o.Findings = first(o.Findings, maxOverviewFindings)
	several := len(s.Applications) > 1
	o.Running = newQueryTable(running, several)
	o.Longest = newQueryTable(first(s.Queries, maxOverviewQueries), several)
	return page{ID: overviewID, Title: "Overview", Home: s.home(), Overview: &o, running: len(running) > 0}
}

type applicationView struct {
	*application
	Table queryTable
}

func (s *site) applicationPage(a *application) page {
	return page{
		ID: a.Page, Title: a.Title, Home: s.home(),
		Application: &applicationView{a, newQueryTable(a.Queries, false)},
		running:     slices.ContainsFunc(a.Queries, func(q *query) bool { return q.Running }),
	}
}

func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }
