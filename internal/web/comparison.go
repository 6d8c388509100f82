package web

import (
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/doctor"
)

type comparisonView struct {
	Pairs  []queryPair
	Picker *picker
}

// A queryPair is a query in two runs. One that only one run has is nil in the other.
type queryPair struct {
	Runs    [2]*query
	Longest time.Duration
	Change  string
	Joins   []joinPair
}

type joinPair struct {
	Join *doctor.Join // of either run, to name it
	Rows []comparedRow
}

type comparedRow struct {
	Name   string
	Values [2]string
}

func (s *site) pickedComparison(before, after string) (page, bool) {
	a, b := s.query(before), s.query(after)
	if a == nil || b == nil {
		return page{}, false
	}
	return s.comparisonPage([]queryPair{pairQueries(a, b)}, s.picker(before, after)), true
}

func (s *site) comparisonPage(pairs []queryPair, picker *picker) page {
	return page{ID: comparisonID, Title: "Comparison", Home: s.home(), Comparison: &comparisonView{pairs, picker}}
}

func pairQueries(before, after *query) queryPair {
	p := queryPair{Runs: [2]*query{before, after}, Longest: max(before.Profile.Elapsed, after.Profile.Elapsed)}
	p.Change = speedup(before.Profile.Elapsed, after.Profile.Elapsed)
	left := slices.Clone(after.Joins)
	for _, j := range before.Joins {
		pair := [2]*doctor.Join{j}
		if i := slices.IndexFunc(left, func(other *doctor.Join) bool {
			return slices.Equal(j.Sides[0].Tables, other.Sides[0].Tables) && slices.Equal(j.Sides[1].Tables, other.Sides[1].Tables)
		}); i >= 0 {
			pair[1], left = left[i], slices.Delete(left, i, i+1)
		}
		p.add(pair)
	}
	for _, j := range left {
		p.add([2]*doctor.Join{nil, j})
	}
	return p
}

func (p *queryPair) add(joins [2]*doctor.Join) {
	pair := joinPair{Rows: []comparedRow{{Name: "Strategy"}, {Name: "Left rows"}, {Name: "Right rows"}, {Name: "Rows out"}, {Name: "Findings"}}}
	for run, j := range joins {
		if j == nil {
			pair.Rows[0].Values[run] = "not in this run"
			continue
		}
		var causes []string
		for _, f := range p.Runs[run].Findings {
			if f.Join == j {
				causes = append(causes, string(f.Cause))
			}
		}
		pair.Join = j
		for i, value := range []string{j.Node.Name, formatCount(j.Sides[0].Rows), formatCount(j.Sides[1].Rows), formatCount(j.Rows), strings.Join(causes, ", ")} {
			pair.Rows[i].Values[run] = value
		}
	}
	p.Joins = append(p.Joins, pair)
}
