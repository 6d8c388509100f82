package web

import (
	"bufio"
	"cmp"
	"io"
	"slices"

	"github.com/dovetail/dovetail/internal/doctor"
)

// maxFileQueries keeps a file small enough to send. Further queries are listed, with no page.
const maxFileQueries = 200

// WriteFile writes reports as one HTML file that needs nothing else.
func WriteFile(w io.Writer, reports []*doctor.Report) error {
	return newSite(reports, "#", false).writeFile(w, nil)
}

// WriteComparison is WriteFile for two runs. The file opens on their comparison.
func WriteComparison(w io.Writer, before, after *doctor.Report) error {
	s := newSite([]*doctor.Report{before, after}, "#", false)
	var pairs []queryPair
	for i := range min(len(before.Queries), len(after.Queries)) {
		of := func(r *doctor.Report) *query {
			return find(s.Queries, func(q *query) bool { return q.Query == r.Queries[i] })
		}
		pairs = append(pairs, pairQueries(of(before), of(after)))
	}
	comparison := s.comparisonPage(pairs, nil)
	return s.writeFile(w, &comparison)
}

func (s *site) writeFile(w io.Writer, comparison *page) error {
	queries := slices.Clone(s.Queries)
	slices.SortStableFunc(queries, func(a, b *query) int { return cmp.Compare(min(len(b.Findings), 1), min(len(a.Findings), 1)) })
	for _, q := range queries[min(len(queries), maxFileQueries):] {
		q.Link = ""
	}

	// The file opens on its first page.
	d := document{Title: "Report", Single: true}
	if len(s.Applications) == 1 {
		d.Title = s.Applications[0].Title
	}
	if comparison != nil {
		d.Pages = append(d.Pages, *comparison, s.overviewPage(nil, "#"+comparisonID))
	} else {
		d.Pages = append(d.Pages, s.overviewPage(nil, ""))
	}
	for _, a := range s.Applications {
		d.Pages = append(d.Pages, s.applicationPage(a))
	}
	for _, q := range first(queries, maxFileQueries) {
		d.Pages = append(d.Pages, s.queryPage(q, nil))
	}
	out := bufio.NewWriter(w)
	if err := d.write(out); err != nil {
		return err
	}
	return out.Flush()
}
