package engine

import (
	"context"
	"strings"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/frame"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
)

// Prepare parses and binds a statement. A command is carried out at once; a query runs when its rows are asked for.
// A command that fails may return a query too, which has its profile and its warnings.
func (s *Session) Prepare(ctx context.Context, text sqlerr.Span, params Params) (q *Query, err error) {
	err = s.withParsed(text, params, func(statement *statement, parsed syntax.Statement) error {
		q, err = statement.prepare(ctx, parsed)
		return err
	})
	return q, err
}

// PrepareTree is Prepare for a statement that has no text. Its profiles get the description.
func (s *Session) PrepareTree(
	ctx context.Context, tree syntax.Statement, description string, params Params,
) (q *Query, err error) {
	err = parallel.Guard(func() error {
		statement := s.newStatement(params)
		defer statement.release()
		statement.description = description
		q, err = statement.prepare(ctx, tree)
		return err
	})
	return q, err
}

// withParsed begins a statement, which lasts for the call of use.
func (s *Session) withParsed(text sqlerr.Span, params Params, use func(*statement, syntax.Statement) error) error {
	return parallel.Guard(func() error {
		statement := s.newStatement(params)
		defer statement.release()
		text, err := statement.substituteAsMade(text)
		if err != nil {
			return err
		}
		statement.text = text.Text[text.Start:text.End]
		parsed, err := syntax.ParseSpan(text)
		if err != nil {
			return err
		}
		return use(statement, parsed)
	})
}

func (s *statement) prepare(ctx context.Context, parsed syntax.Statement) (*Query, error) {
	switch c := parsed.(type) {
	case *syntax.Query:
		return s.bind(ctx, c)
	case *syntax.Explain:
		return s.explain(ctx, c)
	default:
		return s.runCommand(ctx, parsed)
	}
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

// Argument binds the value of a parameter marker.
func (s *Session) Argument(ctx context.Context, value syntax.Expr) (*expr.Expr, error) {
	statement := s.newStatement(Params{})
	defer statement.release()
	return bind.Argument(ctx, value, statement.bindOptions())
}
