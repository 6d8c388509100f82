package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/estimate"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// explain returns the query of EXPLAIN. Its one row is computed at each run, from the tables as they are then.
func (s *statement) explain(ctx context.Context, c *syntax.Explain) (*Query, error) {
	explained, err := s.bind(ctx, c.Query)
	if err != nil {
		return nil, err
	}
	column := expr.Column{ID: s.ids.Next(), Name: "plan", Type: types.Of(types.String)}
	q := s.newQuery(&plan.Values{Columns: []expr.Column{column}})
	q.explanation = func(ctx context.Context) (text string, err error) {
		err = explained.onPresentTables(ctx, func(q *Query) error {
			text, err = q.explain(ctx, c)
			return err
		})
		return text, err
	}
	return q, nil
}

func (q *Query) explain(ctx context.Context, c *syntax.Explain) (string, error) {
	if c.Mode == syntax.ExplainAnalyze {
		if err := q.execute(ctx, toProfile, func(e *schedule.Execution) error { return e.Discard(ctx) }); err != nil {
			return "", err
		}
		return q.Profile().Text(), nil
	}
	p, err := q.planOnly(ctx)
	if err != nil {
		return "", err
	}
	physical := p.planner.Profile(nil)
	physical.AddNotes(q.Warnings())
	switch c.Mode {
	case syntax.ExplainFormatted:
		return physical.Formatted(), nil
	case syntax.ExplainCost:
		return logicalSection("Optimized", logicalText(p.optimized, p.model)) + physical.Text(), nil
	case syntax.ExplainExtended:
		span := c.Query.Span
		parsed := cmp.Or(span.Text[span.Start:span.End], q.statement.description)
		return logicalSection("Parsed", parsed+"\n") +
			logicalSection("Analyzed", schemaText(q.Fields())+"\n"+logicalText(q.plan, nil)) +
			logicalSection("Optimized", logicalText(p.optimized, nil)) +
			physical.Text(), nil
	default:
		return physical.Text(), nil
	}
}

func logicalSection(phase, body string) string {
	return fmt.Sprintf("== %s Logical Plan ==\n%s\n", phase, body)
}

func schemaText(fields []types.Field) string {
	var columns []string
	for _, field := range fields {
		columns = append(columns, field.Name+": "+field.Type.String())
	}
	return strings.Join(columns, ", ")
}

// logicalText draws a logical plan, with the model's estimates unless that is nil.
func logicalText(root plan.Node, model estimate.Model) string {
	return profile.Tree(logicalTree(root, model))
}

func logicalTree(n plan.Node, model estimate.Model) *profile.Node {
	described := &profile.Node{}
	described.Name, described.Arguments = n.Describe()
	if model != nil {
		size := model.Size(n)
		described.Estimate = &profile.Size{Rows: size.Rows, Bytes: size.Bytes}
		described.Reason = size.Source
	}
	for _, input := range n.Inputs() {
		described.Inputs = append(described.Inputs, logicalTree(input, model))
	}
	return described
}
