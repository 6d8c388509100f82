package web

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dovetail/dovetail/internal/doctor"
	"github.com/dovetail/dovetail/internal/run/profile"
)

const (
	maxTopOperators = 10
	openJoins       = 6 // Further joins are folded away, unless they have findings.
)

type queryView struct {
	*query
	Findings []findingView
	Joins    []joinView
	// OpenJoins and FoldedJoins divide Joins.
	OpenJoins, FoldedJoins []joinView

	Operators []*operator // in the order of the plan
	Top       []*operator // the slowest
	Time      time.Duration
	Spilled   int64
	Graph     *graph
	Change    *planChange // nil if the plan stayed as it was
	Stages    stageList
	Picker    *picker
}

// An operator is a node of the final plan.
type operator struct {
	*profile.Node
	Anchor string // of its box in the graph
	Causes []doctor.Cause
	// Original is the operator whose result this one reads again, if any.
	Original *operator
}

type joinView struct {
	*doctor.Join
	Operator *operator // nil if the plan lacks it
	Anchor   string
}

type findingView struct {
	*doctor.Finding
	Join joinView
}

func (s *site) queryPage(q *query, picker *picker) page {
	v := &queryView{query: q, Picker: picker}
	p := q.Profile
	operators := map[*profile.Node]*operator{}
	byID := map[int]*operator{}
	if p.Plan != nil {
		p.Plan.Walk(func(n *profile.Node) {
			o := &operator{Node: n, Anchor: fmt.Sprintf("%s-op-%d", q.Page, len(v.Operators))}
			operators[n] = o
			byID[n.ID] = o
			v.Operators = append(v.Operators, o)
			if o.Time() > 0 {
				v.Top = append(v.Top, o)
				v.Time += o.Time()
			}
		})
		v.Spilled = p.Spilled()
	}
	for _, o := range v.Operators {
		if o.Name == profile.Reused && byID[o.Reuses] != o {
			o.Original = byID[o.Reuses]
		}
	}
	slices.SortStableFunc(v.Top, func(a, b *operator) int { return cmp.Compare(b.Time(), a.Time()) })
	v.Top = first(v.Top, maxTopOperators)

	joins := map[*doctor.Join]joinView{}
	for i, j := range q.Joins {
		joins[j] = joinView{j, operators[j.Node], fmt.Sprintf("%s-join-%d", q.Page, i)}
		v.Joins = append(v.Joins, joins[j])
	}
	for _, f := range q.Findings {
		j := joins[f.Join]
		v.Findings = append(v.Findings, findingView{f, j})
		if j.Operator != nil && !slices.Contains(j.Operator.Causes, f.Cause) {
			j.Operator.Causes = append(j.Operator.Causes, f.Cause)
		}
	}
	for _, j := range v.Joins {
		if len(v.OpenJoins) < openJoins || j.Operator != nil && j.Operator.Causes != nil {
			v.OpenJoins = append(v.OpenJoins, j)
		} else {
			v.FoldedJoins = append(v.FoldedJoins, j)
		}
	}
	if p.Plan != nil {
		v.Graph = measuredGraph(v.Operators)
		v.Change = comparePlans(p.Initial, p.Plan)
	}
	v.Stages = listStages(p.Stages, byID)
	return page{ID: q.Page, Title: q.Title, Home: s.home(), Parent: q.Application, Query: v, running: q.Running}
}

// Time is 0 if it was not measured.
func (o *operator) Time() time.Duration {
	if o.Metrics == nil {
		return 0
	}
	return o.Metrics.Time
}

// Tone is the gravest tone of the operator's causes, or "" if it has none.
func (o *operator) Tone() (gravest string) {
	for _, cause := range o.Causes {
		if gravest != fault {
			gravest = tone(cause)
		}
	}
	return gravest
}

// Subject says in a line what the operator works on.
func (o *operator) Subject() string {
	switch {
	case o.Join != nil:
		return withoutIDs(describeJoin(o.Join))
	case o.Table != "":
		return o.Table
	}
	return withoutIDs(o.Arguments)
}

// Measures says in a line what came out of the operator or, if it has not run, what is expected to.
func (o *operator) Measures() string {
	var parts []string
	if m := o.Metrics; m != nil {
		if m.Rows >= 0 {
			parts = append(parts, shortCount(m.Rows)+" "+noun(m.Rows, "row", "rows"))
		}
		if m.Bytes > 0 {
			parts = append(parts, formatBytes(m.Bytes))
		}
		if m.Time > 0 {
			parts = append(parts, formatDuration(m.Time))
		}
	} else if o.Estimate != nil {
		parts = append(parts, "estimated "+o.Estimate.String())
	}
	return strings.Join(parts, " · ")
}

var columnID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b#\d+L?\b`) })

// withoutIDs makes room for the names in a line. An operator's details keep its columns' IDs.
func withoutIDs(text string) string { return columnID().ReplaceAllString(clip(text, 400), "") }

func describeJoin(j *profile.Join) string {
	var terms []string
	for i := range min(len(j.Keys[0]), len(j.Keys[1])) {
		terms = append(terms, j.Keys[0][i]+" = "+j.Keys[1][i])
	}
	if j.Condition != "" {
		terms = append(terms, j.Condition)
	}
	if terms == nil {
		return j.Type
	}
	return j.Type + " on " + strings.Join(terms, " AND ")
}

func sideName(s doctor.Side) string {
	if len(s.Generated) == 0 && len(s.Tables) > 0 {
		return tableNames(s.Tables)
	}
	return clip(s.Name(), 240)
}

// tableNames lists the first few tables, without their folders. A scan's details have the whole path.
func tableNames(tables []string) string {
	const shown = 4
	var names []string
	for _, table := range tables {
		if name := clipStart(shortPath(table), 60); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	list := strings.Join(first(names, shown), ", ")
	if len(names) > shown {
		list += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return list
}

// shortPath drops the folders of an absolute path or a URL. Any other name stays whole.
func shortPath(name string) string {
	if strings.HasPrefix(name, "/") || strings.Contains(name, ":/") {
		return path.Base(name)
	}
	return name
}

func sideSize(s doctor.Side) string {
	var parts []string
	if s.Rows >= 0 {
		parts = append(parts, formatCount(s.Rows)+" "+noun(s.Rows, "row", "rows"))
	}
	if s.Bytes >= 0 {
		parts = append(parts, formatBytes(s.Bytes))
	}
	return cmp.Or(strings.Join(parts, " · "), "size unknown")
}
