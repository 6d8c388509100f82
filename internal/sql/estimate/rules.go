package estimate

import "github.com/dovetail/dovetail/internal/sql/plan"

// footerRules is the plan.Visitor that derives each node's estimate for the Footers model.
type footerRules struct{ m *Footers }

func (r footerRules) Scan(n *plan.Scan) *stats           { return r.m.scanned(n) }
func (r footerRules) Filter(n *plan.Filter) *stats       { return r.m.filtered(n) }
func (r footerRules) Join(n *plan.Join) *stats           { return r.m.joined(n) }
func (r footerRules) Aggregate(n *plan.Aggregate) *stats { return r.m.grouped(n) }
func (r footerRules) Generate(n *plan.Generate) *stats   { return r.m.extended(n, collectionEntries) }
func (r footerRules) Expand(n *plan.Expand) *stats       { return r.m.extended(n, float64(len(n.Rows))) }

func (footerRules) Values(n *plan.Values) *stats {
	return unknown(n.Columns, float64(len(n.Rows)), "the query's text")
}

func (footerRules) Range(n *plan.Range) *stats {
	s := unknown(n.Output(), float64(n.Len()), "the query's text")
	id := s.columns[n.Column.ID]
	id.lo = float64(min(n.Start, n.End))
	id.hi = float64(max(n.Start, n.End))
	s.columns[n.Column.ID] = id
	return s
}

func (r footerRules) Project(n *plan.Project) *stats {
	in := r.m.stats(n.Input)
	return &stats{rows: in.rows, columns: in.define(n.Columns), source: in.source}
}

func (r footerRules) Limit(n *plan.Limit) *stats {
	s := *r.m.stats(n.Input)
	s.rows = max(s.rows-float64(n.Offset), 0)
	if n.Count != plan.NoLimit {
		s.rows = min(s.rows, float64(n.Count))
	}
	return &s
}

func (r footerRules) Union(n *plan.Union) *stats {
	rows := 0.0
	for _, branch := range n.Branches {
		rows += r.m.stats(branch).rows
	}
	return unknown(n.Columns, rows, r.m.stats(n.Branches[0]).source)
}

func (r footerRules) Recursion(n *plan.Recursion) *stats {
	return unknown(n.Columns, r.m.stats(n.Anchor).rows+r.m.stats(n.Step).rows, "a guess at a recursion")
}

func (footerRules) LastLevel(n *plan.LastLevel) *stats {
	return unknown(n.Columns, levelRows, "a guess at a recursion")
}

// These have a row for each row of their input.

func (r footerRules) Window(n *plan.Window) *stats           { return r.m.extended(n, 1) }
func (r footerRules) Sort(n *plan.Sort) *stats               { return r.m.extended(n, 1) }
func (r footerRules) Repartition(n *plan.Repartition) *stats { return r.m.extended(n, 1) }
func (r footerRules) Hint(n *plan.Hint) *stats               { return r.m.extended(n, 1) }
func (r footerRules) Shared(n *plan.Shared) *stats           { return r.m.extended(n, 1) }
func (r footerRules) Cached(n *plan.Cached) *stats           { return r.m.extended(n, 1) }
func (r footerRules) Write(n *plan.Write) *stats             { return r.m.extended(n, 1) }
