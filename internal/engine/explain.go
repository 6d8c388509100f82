package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/dovetail/dovetail/internal/run/profile"
	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/sql/estimate"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

func (s *statement) explain(ctx context.Context, c *syntax.Explain) (*Query, error) {
	explained, err := s.bind(ctx, c.Query)
	if err != nil {
		return nil, err
	}
	q := s.list(nil, "plan")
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
		if err := q.execute(ctx, analyzed, func(e *schedule.Execution) error { return e.Discard(ctx) }); err != nil {
			return "", err
		}
		return q.Profile().Text(), nil
	}
	p, err := q.prepareRun(ctx, collected)
	if err != nil {
		return "", err
	}
	physical := p.planner.Profile(nil)
	physical.AddNotes(q.Warnings())
	switch c.Mode {
	case syntax.ExplainFormatted:
		return physical.Formatted(), nil
	case syntax.ExplainCost:
		return fmt.Sprintf("== Optimized Logical Plan ==\n%s\n%s", profile.Tree(logicalTree(p.optimized, p.model)), physical.Text()), nil
	case syntax.ExplainExtended:
		var schema []string
		for _, field := range q.Fields() {
			schema = append(schema, field.Name+": "+field.Type.String())
		}
		span := c.Query.Span
		return fmt.Sprintf("== Parsed Logical Plan ==\n%s\n\n== Analyzed Logical Plan ==\n%s\n%s\n== Optimized Logical Plan ==\n%s\n%s",
			cmp.Or(span.Text[span.Start:span.End], q.statement.description), strings.Join(schema, ", "), profile.Tree(logicalTree(q.plan, nil)),
			profile.Tree(logicalTree(p.optimized, nil)), physical.Text()), nil
	}
	return physical.Text(), nil
}

// logicalTree describes a logical plan, with the model's estimates unless that is nil.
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
