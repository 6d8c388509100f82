// Package printer writes the doctor's reports as text for a terminal, and as JSON.
package printer

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// How much of an application the text spells out. JSON and the web pages have all of it.
const (
	findingsInFull = 10
	joinsListed    = 10
	failuresListed = 5
)

// Text writes reports, and then a comparison unless that is nil.
func Text(w io.Writer, reports []*doctor.Report, comparison *doctor.Comparison) error {
	var p page
	for _, report := range reports {
		p.report(report)
	}
	if comparison != nil {
		p.comparison(comparison)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

type located[T any] struct {
	query *doctor.Query
	item  T
}

func (p *page) report(report *doctor.Report) {
	var findings []located[*doctor.Finding]
	var joins []located[*doctor.Join]
	var notChecked []string
	for _, q := range report.Queries {
		for _, f := range q.Findings {
			findings = append(findings, located[*doctor.Finding]{q, f})
		}
		for _, j := range q.Joins {
			joins = append(joins, located[*doctor.Join]{q, j})
		}
		notChecked = append(notChecked, q.NotChecked...)
	}
	slices.SortStableFunc(findings, func(a, b located[*doctor.Finding]) int {
		return cmp.Compare(b.item.Cost, a.item.Cost)
	})
	verdict := "nothing found"
	if len(findings) > 0 {
		verdict = plural(len(findings), "finding", "findings")
	}
	p.section("%s", applicationTitle(report.Application))
	p.line(0, "%s, %s: %s", plural(len(report.Queries), "query", "queries"), plural(len(joins), "join", "joins"), verdict)
	if damage := report.Application.Damage; damage != "" {
		p.line(0, "The record is incomplete: %s", damage)
	}
	p.failures(report.Queries)
	for i, f := range findings {
		if i < findingsInFull {
			p.finding(i+1, f.query, f.item)
			hasSameFixes := func(other located[*doctor.Finding]) bool { return sameFixes(other.item, f.item) }
			if earlier := slices.IndexFunc(findings[:i], hasSameFixes); earlier >= 0 {
				p.WriteString("\n")
				p.line(1, "Fix: as for finding %d", earlier+1)
			} else {
				p.fixes(f.item.Fixes)
			}
			continue
		}
		if i == findingsInFull {
			p.section("Smaller findings, which --format json or html has in full")
		}
		p.line(1, "%d. %s in query %d: %s", i+1, f.item.Cause, f.query.Profile.ID, f.item.Summary)
	}
	p.joins(joins)
	p.notChecked(notChecked)
}

func applicationTitle(a *profile.Application) string {
	parts := []string{strings.TrimSpace(a.Engine + " " + a.Version)}
	if a.Engine == profile.Dovetail && a.ID != "" {
		parts = []string{"@" + a.ID}
	} else if a.Source != "" {
		parts = append(parts, a.Source)
	}
	if a.Elapsed > 0 {
		parts = append(parts, duration(a.Elapsed))
	}
	return fmt.Sprintf("%s (%s)", clip(cmp.Or(a.Name, a.ID, "An application")), strings.Join(parts, ", "))
}

func queryTitle(q *profile.Profile) string {
	how := duration(q.Elapsed)
	if q.State != profile.Succeeded {
		how = string(q.State)
	}
	return fmt.Sprintf("%d (%s) %s", q.ID, how, clip(q.Description))
}

func (p *page) failures(queries []*doctor.Query) {
	failed := slices.DeleteFunc(slices.Clone(queries), func(q *doctor.Query) bool {
		return q.Profile.State != profile.Failed
	})
	for _, q := range failed[:min(len(failed), failuresListed)] {
		first, _, _ := strings.Cut(strings.TrimSpace(q.Profile.Failure), "\n")
		p.line(0, "Query %d failed: %s", q.Profile.ID, clipTo(first, 3*maxTitle))
	}
	if more := len(failed) - failuresListed; more > 0 {
		p.line(0, "%d more failed.", more)
	}
}

func (p *page) finding(number int, q *doctor.Query, f *doctor.Finding) {
	p.section("%d. %s: %s", number, f.Cause, f.Summary)
	p.line(1, "Query  %s", queryTitle(q.Profile))
	if f.Join != nil {
		p.line(1, "Join   %s", joinTitle(f.Join))
	}
	if f.Cost > 0 {
		p.line(1, "Cost   about %s", duration(f.Cost))
	}
	for _, evidence := range f.Evidence {
		p.line(1, "- %s", evidence)
	}
}

func sameFixes(a, b *doctor.Finding) bool {
	return len(a.Fixes) > 0 && slices.EqualFunc(a.Fixes, b.Fixes, func(x, y *doctor.Fix) bool {
		return x.Title == y.Title && x.SQL == y.SQL && x.PySpark == y.PySpark && x.Proof == nil && y.Proof == nil
	})
}

func (p *page) fixes(fixes []*doctor.Fix) {
	leftOut := false
	for i, fix := range fixes {
		p.fix(i, fix)
		leftOut = leftOut || fix.PySpark != "" && !showsPySpark(i, fix)
	}
	if leftOut {
		p.WriteString("\n")
		p.line(1, "--format html or json has every fix as PySpark too.")
	}
}

// showsPySpark is false for most alternatives, which in both languages would fill the screen.
func showsPySpark(index int, fix *doctor.Fix) bool { return index == 0 || fix.SQL == "" }

func (p *page) fix(index int, fix *doctor.Fix) {
	lead := "Fix"
	warning := ""
	if index > 0 {
		lead = "Or"
	}
	if fix.ChangesRows {
		warning = " (this changes the rows)"
	}
	p.WriteString("\n")
	p.line(1, "%s%s: %s", lead, warning, fix.Title)
	if fix.SQL != "" {
		p.code(2, fix.SQL)
	}
	if fix.PySpark != "" && showsPySpark(index, fix) {
		p.code(2, "# PySpark\n"+fix.PySpark)
	}
	if fix.Proof != nil {
		p.proof(fix.Proof)
	}
}

func (p *page) proof(proof *doctor.Proof) {
	if proof.Failure != "" {
		p.line(1, "Not tried: %s", proof.Failure)
		return
	}
	p.line(1, "Tried: %s", map[doctor.Verdict]string{
		doctor.SameRows:      "the rows are the same",
		doctor.DifferentRows: "THE ROWS DIFFER",
		doctor.Undecided:     "the rows cannot be compared, as " + proof.Reason,
	}[proof.Verdict])
	row := func(name string, r doctor.Run) []string {
		return []string{
			name, duration(r.Elapsed), r.Strategy, count(r.LargestTask), size(r.Spilled), count(r.Rows), r.Checksum,
		}
	}
	header := []string{"", "time", "strategy", "largest task", "spill", "rows", "checksum"}
	p.table(2, header, row("before", proof.Before), row("after", proof.After))
}

// joins lists those of the longest queries, and all whose data was looked at.
func (p *page) joins(joins []located[*doctor.Join]) {
	if len(joins) == 0 {
		return
	}
	slices.SortStableFunc(joins, func(a, b located[*doctor.Join]) int {
		return cmp.Compare(b.query.Profile.Elapsed, a.query.Profile.Elapsed)
	})
	p.section("Joins")
	var last *doctor.Query
	omitted := 0
	for i, entry := range joins {
		j := entry.item
		if i >= joinsListed && j.Data == nil {
			omitted++
			continue
		}
		if entry.query != last {
			last = entry.query
			p.line(1, "Query %s", queryTitle(last.Profile))
		}
		p.line(2, "%s", joinTitle(j))
		if max(j.Rows, j.Sides[0].Rows, j.Sides[1].Rows) >= 0 {
			p.line(3, "rows: %s left, %s right, %s out", count(j.Sides[0].Rows), count(j.Sides[1].Rows), count(j.Rows))
		}
		if j.Data != nil {
			p.data(j.Data)
		}
	}
	if omitted > 0 {
		p.line(1, "and %d more, which --format json or html has", omitted)
	}
}

func joinTitle(j *doctor.Join) string {
	described := j.Node.Join
	on := ""
	if terms := j.Terms(); terms != nil {
		on = " on " + clip(withoutIDs(strings.Join(terms, " AND ")))
	}
	return fmt.Sprintf("%s with %s%s (%s, %s)",
		sideName(j.Sides[0]), sideName(j.Sides[1]), on, described.Type, described.Strategy)
}

func sideName(side doctor.Side) string {
	switch sources := slices.Concat(side.Tables, side.Generated); len(sources) {
	case 0:
		return side.Name()
	case 1:
		return clip(sources[0])
	}
	return "(" + clip(side.Name()) + ")"
}

func (p *page) data(d *doctor.Data) {
	p.line(3, "%s, giving %s rows. %s", cmp.Or(d.Relationship, "no keys match"), count(d.Rows), d.Bound)
	row := func(name string, k doctor.KeyCounts) []string {
		return []string{name, count(k.Rows), count(k.Distinct), share(k.Nulls, k.Rows), share(k.Placeholders, k.Rows)}
	}
	p.table(3, []string{"", "rows", "keys", "NULL", "placeholder"}, row("left", d.Sides[0]), row("right", d.Sides[1]))
	p.keys("hot key", d.HotKeys)
	p.keys("multiplying key", d.Multipliers)
	for _, sentence := range slices.Concat(d.NearMisses, d.Notes) {
		p.line(3, "- %s", sentence)
	}
}

func (p *page) keys(kind string, keys []doctor.Key) {
	for _, key := range keys {
		remark := ""
		if key.Placeholder {
			remark = "; it looks like a placeholder"
		}
		p.line(3, "%s %s: %s left, %s right%s", kind, clip(key.Value), count(key.Rows[0]), count(key.Rows[1]), remark)
	}
}

func (p *page) notChecked(sentences []string) {
	seen := map[string]bool{}
	for _, sentence := range sentences {
		if len(seen) == 0 {
			p.section("Not checked")
		}
		if !seen[sentence] {
			seen[sentence] = true
			p.line(1, "- %s", sentence)
		}
	}
}

func (p *page) comparison(c *doctor.Comparison) {
	p.section("Comparison")
	p.line(1, "before  %s", applicationTitle(c.Before.Application))
	p.line(1, "after   %s", applicationTitle(c.After.Application))
	if len(c.Pairs) == 0 {
		p.line(1, "Neither has a join.")
	}
	for _, pair := range c.Pairs {
		p.WriteString("\n")
		p.line(1, "%s", joinTitle(cmp.Or(pair.After, pair.Before).Join))
		header := []string{"", "query", "strategy", "join's stages", "largest task", "spill", "rows", "findings"}
		p.table(2, header, outcomeRow("before", pair.Before), outcomeRow("after", pair.After))
	}
}

func outcomeRow(name string, o *doctor.Outcome) []string {
	if o == nil {
		return []string{name, "absent"}
	}
	q := o.Query.Profile
	return []string{
		name, fmt.Sprintf("%d (%s)", q.ID, duration(q.Elapsed)), o.Join.Node.Join.Strategy, duration(o.Time),
		count(o.LargestTask), size(o.Spilled),
		count(o.Join.Rows), cmp.Or(strings.Join(causesOf(o), ", "), "none"),
	}
}

func causesOf(o *doctor.Outcome) []string {
	return each(o.Findings, func(f *doctor.Finding) string { return string(f.Cause) })
}

// Runs writes a line for each stored run, the latest first, with its longest query.
func Runs(w io.Writer, runs []*profile.Application) error {
	var p page
	rows := [][]string{{"run", "id", "time", "queries", "longest"}}
	for i, run := range runs {
		row := []string{fmt.Sprint("@", i+1), "@" + run.ID, duration(run.Elapsed), fmt.Sprint(len(run.Queries)), run.Damage}
		if len(run.Queries) > 0 {
			byTime := func(a, b *profile.Profile) int { return cmp.Compare(a.Elapsed, b.Elapsed) }
			row[4] = slices.MaxFunc(run.Queries, byTime).Description
		}
		rows = append(rows, row)
	}
	p.table(0, rows...)
	_, err := io.WriteString(w, p.String())
	return err
}
