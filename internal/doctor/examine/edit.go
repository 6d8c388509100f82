package examine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// An edit replaces a span of the user's text, which is empty for an insertion.
type edit struct {
	at   sqlerr.Span
	text string
}

func before(s sqlerr.Span, text string) edit {
	s.End = s.Start
	return edit{s, text}
}

func after(s sqlerr.Span, text string) edit {
	s.Start = s.End
	return edit{s, text}
}

func textOf(s sqlerr.Span) string { return s.Text[s.Start:s.End] }

// apply returns a statement with edits made. Those at one position keep their order.
func apply(statement sqlerr.Span, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.at.Start, b.at.Start) })
	var out strings.Builder
	for _, e := range edits {
		out.WriteString(statement.Text[statement.Start:e.at.Start] + e.text)
		statement.Start = e.at.End
	}
	return out.String() + textOf(statement)
}

// statementAt returns the whole statement that a span is part of.
func statementAt(s sqlerr.Span) sqlerr.Span {
	for _, statement := range syntax.Split(s.Text) {
		if s.Start < statement.End {
			return statement
		}
	}
	return s
}

// A source is a query whose text can be edited.
type source struct {
	probe    *engine.Probe
	fields   []types.Field
	baseline *trial // nil until a fix is tried
}

func newSource(ctx context.Context, probe *engine.Probe) (*source, error) {
	if probe.Text.IsZero() {
		return nil, errors.New("the query has no text")
	}
	s := &source{probe: probe}
	q, err := probe.Try(ctx, s.text())
	if err != nil {
		return nil, err
	}
	s.fields = q.Fields()
	return s, nil
}

func (s *source) text() string { return textOf(statementAt(s.probe.Text)) }

// script returns what to run in place of the query: itself with the edits or, if they are in a temporary view,
// a new definition of that and then the query. It fails unless the result binds and has the query's columns.
func (s *source) script(ctx context.Context, edits []edit) (string, error) {
	edited := statementAt(edits[0].at)
	script := apply(edited, edits)
	if edited != statementAt(s.probe.Text) {
		parsed, _ := syntax.ParseSpan(edited)
		view, ok := parsed.(*syntax.CreateView)
		if !ok || view.Stored {
			return "", errors.New("the join is written in a stored view or in another statement")
		}
		if !view.Replace {
			script = "CREATE OR REPLACE" + script[len("CREATE"):]
		}
		script += ";\n" + s.text()
	}
	q, err := s.probe.Try(ctx, script)
	if err != nil {
		return "", fmt.Errorf("the query cannot be edited so: %w", err)
	}
	isSame := func(a, b types.Field) bool { return a.Name == b.Name && a.Type.AsNullable().Equal(b.Type.AsNullable()) }
	if !slices.EqualFunc(q.Fields(), s.fields, isSame) {
		return "", errors.New("the edit would change the query's columns")
	}
	return script, nil
}

// A site is where in the text a join of the plan is written.
type site struct {
	bind.WrittenJoin
	swapped bool // the plan's left side is written on the right
}

// written returns where a side of the plan's join is written: 0 on the left, or 1.
func (s site) written(side int) int {
	if s.swapped {
		return 1 - side
	}
	return side
}

func (s site) relation(written int) syntax.Relation {
	return [2]syntax.Relation{s.Syntax.Left, s.Syntax.Right}[written]
}

// single reports whether a written side is one relation, rather than a join of several, and returns its name, if any.
func (s site) single(written int) (name string, ok bool) {
	switch s.relation(written).(type) {
	case *syntax.Table, *syntax.Aliased, *syntax.TableFunction:
		if columns := s.Columns(written); len(columns) > 0 {
			return columns[0].Qualifier, true
		}
	}
	return "", false
}

// locate finds the written join that has on each side the columns which the plan's join reads from it.
func (j *examined) locate() (site, error) {
	reads := expr.ColumnSet{}
	for _, key := range j.keys {
		reads.AddReads(key.Sides[0]).AddReads(key.Sides[1])
	}
	if len(j.keys) == 0 && j.plan.Condition != nil {
		reads.AddReads(j.plan.Condition)
	}
	holds := func(written []bind.WrittenColumn, columns []expr.Column) bool {
		ids := expr.SetOf(mapEach(written, func(c bind.WrittenColumn) expr.Column { return c.Column }))
		wanted := 0
		for _, c := range columns {
			if _, isRead := reads[c.ID]; isRead || len(reads) == 0 {
				if _, ok := ids[c.ID]; !ok {
					return false
				}
				wanted++
			}
		}
		return wanted > 0
	}
	for _, written := range j.probe.Written {
		for first := range 2 {
			holdsLeft := holds(written.Columns(first), j.plan.Sides[0].Output())
			if holdsLeft && holds(written.Columns(1-first), j.plan.Sides[1].Output()) {
				return site{written, first == 1}, nil
			}
		}
	}
	return site{}, errors.New("the join is not written as a JOIN of these sides; it comes of a subquery, " +
		"a set operation or another order of joins")
}

// hinted returns the query with a hint on a side of the join, in place of any that named just that side.
func (j *examined) hinted(ctx context.Context, hint string, side int) (string, error) {
	at, err := j.locate()
	if err != nil {
		return "", err
	}
	text := at.Syntax.Text.Sides[at.written(side)]
	name, ok := at.single(at.written(side))
	switch {
	case !ok:
		return "", errors.New("the side is itself a join, which a hint cannot name; make it a subquery")
	case name == "" || at.Block == nil:
		return j.source.script(ctx, []edit{before(text, "(SELECT /*+ "+hint+" */ * FROM "), after(text, ")"+alias(name))})
	}
	call := hint + "(" + quoteName(name) + ")"
	for _, old := range at.Hints() {
		arg, ok := old.Args[0].(*syntax.Column)
		if ok && len(old.Args) == 1 && strings.EqualFold(strings.Join(arg.Name, "."), name) {
			return j.source.script(ctx, []edit{{old.Span, call}})
		}
	}
	keyword := at.Block.Select.Span
	keyword.End = keyword.Start + len("SELECT")
	return j.source.script(ctx, []edit{after(keyword, " /*+ "+call+" */")})
}

func alias(name string) string {
	if name == "" {
		return ""
	}
	return " AS " + quoteName(name)
}
