package engine

import (
	"context"
	"crypto/sha256"
	"strings"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/frame"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/optimize"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// PrepareTree is Prepare for a statement that has no text. Its profiles get the description.
func (s *Session) PrepareTree(ctx context.Context, tree syntax.Statement, description string, params Params) (q *Query, err error) {
	err = parallel.Guard(func() error {
		statement := s.newStatement(params)
		defer statement.release()
		statement.description = description
		q, err = statement.prepare(ctx, tree)
		return err
	})
	return q, err
}

// Parse returns the tree of a statement, after variables have been put into it: those of a step or,
// if that is nil, the session's.
func (s *Session) Parse(text string, step *frame.Step) (syntax.Statement, error) {
	span, err := s.newStatement(Params{Step: step}).substituteAsMade(sqlerr.Span{Text: text, End: len(text)})
	if err != nil {
		return nil, err
	}
	return syntax.ParseSpan(span)
}

// ParseExpr is Parse for an expression.
func (s *Session) ParseExpr(text string, step *frame.Step) (syntax.Expr, error) {
	if !strings.Contains(text, "${") { // A plan can have thousands, and a statement for each would be slow.
		return syntax.ParseExpr(text)
	}
	span, err := s.newStatement(Params{Step: step}).substituteAsMade(sqlerr.Span{Text: text, End: len(text)})
	if err != nil {
		return nil, err
	}
	return syntax.ParseExpr(span.Text[span.Start:span.End])
}

// Outline returns the query's columns, for the next step of a DataFrame to be checked over. It is nil for a command.
func (q *Query) Outline() *bind.Outline { return q.outline }

// Metadata returns the JSON that a DataFrame has attached to each column, or "". It is nil for a command.
func (q *Query) Metadata() []string { return q.metadata }

// Identity returns a digest that is equal for queries which compute the same thing in the same way, under any names.
func (q *Query) Identity() [sha256.Size]byte { return plan.IdentityOf(q.plan) }

// IsRepeatable reports whether another query over the same files is sure to get the same rows from the query's plan.
func (q *Query) IsRepeatable() bool { return optimize.IsRepeatable(q.plan) }

// InputFiles returns the paths of the files that the query's tables have.
func (q *Query) InputFiles() []string { return inputsOf(q.plan, nil) }

// Argument binds the value of a parameter marker.
func (s *Session) Argument(ctx context.Context, value syntax.Expr) (*expr.Expr, error) {
	statement := s.newStatement(Params{})
	defer statement.release()
	return bind.Argument(ctx, value, statement.bindOptions())
}
