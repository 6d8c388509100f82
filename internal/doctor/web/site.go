// Package web shows the doctor's reports as pages: from a server, or all in one file.
//
// Both render the same views with the same templates. A page has an id, which is its path on the
// server and its anchor in the file, where the style sheet shows only the page that holds the target.
// The pages have no script and load nothing, and their Content-Security-Policy says so.
package web

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/run/profile"
)

const (
	overviewID   = "overview"
	comparisonID = "comparison"
)

// A site is the reports, ordered and named for linking.
type site struct {
	linkPrefix   string
	Applications []*application // the longest first
	Queries      []*query       // of all applications, the longest first
}

// An application is a report and its page's address.
type application struct {
	*profile.Application
	Page, Link string
	Title      string
	Queries    []*query // the longest first
	Findings   int
}

// A query is a diagnosis and its page's address.
type query struct {
	*doctor.Query
	Application *application
	Page        string
	Link        string // "" if it has no page
	Title       string
	Running     bool
}

func newSite(reports []*doctor.Report, linkPrefix string, live bool) *site {
	s := &site{linkPrefix: linkPrefix}
	taken := map[string]int{}
	unique := func(id string) string {
		taken[id]++
		if taken[id] > 1 {
			return fmt.Sprintf("%s_%d", id, taken[id])
		}
		return id
	}
	names := map[string]int{}
	for _, report := range reports {
		names[report.Application.Name]++
	}
	for _, report := range reports {
		recorded := report.Application
		// An address comes from what the application is, so that it outlasts a change in the list.
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", recorded.ID, recorded.Source, recorded.Start.UnixNano()))
		a := &application{Application: recorded, Page: unique(fmt.Sprintf("app-%x", sum[:5]))}
		a.Link = linkPrefix + a.Page
		a.Title = clip(cmp.Or(recorded.Name, recorded.ID, "Unnamed application"), maxTitle)
		if names[recorded.Name] > 1 && recorded.Name != "" { // as the runs of a nightly job have
			a.Title += " (" + clipStart(path.Base(cmp.Or(recorded.Source, recorded.ID)), 40) + ")"
		}
		for _, diagnosed := range report.Queries {
			p := diagnosed.Profile
			q := &query{Query: diagnosed, Application: a, Page: unique(fmt.Sprintf("%s-query-%d", a.Page, p.ID))}
			q.Link = linkPrefix + q.Page
			q.Title = clip(cmp.Or(p.Description, p.SQL, fmt.Sprint("Query ", p.ID)), maxTitle)
			q.Running = live && p.State == profile.Unfinished
			a.Queries = append(a.Queries, q)
			a.Findings += len(q.Findings)
		}
		slices.SortStableFunc(a.Queries, longestFirst)
		s.Applications = append(s.Applications, a)
		s.Queries = append(s.Queries, a.Queries...)
	}
	slices.SortStableFunc(s.Applications, func(a, b *application) int { return cmp.Compare(b.Elapsed, a.Elapsed) })
	slices.SortStableFunc(s.Queries, longestFirst)
	return s
}

func longestFirst(a, b *query) int { return cmp.Compare(b.Profile.Elapsed, a.Profile.Elapsed) }

func (s *site) home() string { return s.linkPrefix + overviewID }

func (s *site) query(page string) *query {
	return find(s.Queries, func(q *query) bool { return q.Page == page })
}

func (s *site) application(page string) *application {
	return find(s.Applications, func(a *application) bool { return a.Page == page })
}

func find[T any](list []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}

// Status is the query's state in a word.
func (q *query) Status() string {
	if q.Running {
		return "running"
	}
	return string(q.Profile.State)
}

// Causes returns the causes of the query's findings, each once.
func (q *query) Causes() (causes []doctor.Cause) {
	for _, f := range q.Findings {
		if !slices.Contains(causes, f.Cause) {
			causes = append(causes, f.Cause)
		}
	}
	return causes
}

// Tables names what the query joins, which its title seldom does.
func (q *query) Tables() string {
	var tables []string
	for _, j := range q.Joins {
		tables = append(append(tables, j.Sides[0].Tables...), j.Sides[1].Tables...)
	}
	return tableNames(tables)
}

// A queryTable lists queries with bars to one scale.
type queryTable struct {
	Rows             []*query
	Longest          time.Duration
	NamesApplication bool
}

func newQueryTable(queries []*query, namesApplication bool) queryTable {
	t := queryTable{Rows: queries, NamesApplication: namesApplication}
	for _, q := range queries {
		t.Longest = max(t.Longest, q.Profile.Elapsed)
	}
	return t
}
