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
// Given a comparison, the file opens on it, and has the pages of its two reports too.
func WriteFile(w io.Writer, reports []*doctor.Report, comparison *doctor.Comparison) error {
	if comparison != nil {
		for _, report := range []*doctor.Report{comparison.Before, comparison.After} {
			if !slices.Contains(reports, report) {
				reports = append(slices.Clip(reports), report)
			}
		}
	}
	s := newSite(reports, "#", false)
	queries := slices.Clone(s.Queries)
	// Those with findings come first, so that they are the last to lose their pages.
	slices.SortStableFunc(queries, func(a, b *query) int {
		return cmp.Compare(min(len(b.Findings), 1), min(len(a.Findings), 1))
	})
	for _, q := range queries[min(len(queries), maxFileQueries):] {
		q.Link = ""
	}

	// The file opens on its first page.
	d := document{Title: "Report", Single: true}
	if len(s.Applications) == 1 {
		d.Title = s.Applications[0].Title
	}
	if comparison != nil {
		d.Pages = append(d.Pages, s.wholeComparison(comparison), s.overviewPage(nil, "#"+comparisonID))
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
