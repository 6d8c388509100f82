package engine

import (
	"context"

	"github.com/dovetail/dovetail/internal/parallel"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/syntax"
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

// Parse returns the tree of a statement, after the session's variables have been put into it.
func (s *Session) Parse(text string) (syntax.Statement, error) {
	span, err := s.newStatement(Params{}).substitute(sqlerr.Span{Text: text, End: len(text)})
	if err != nil {
		return nil, err
	}
	return syntax.ParseSpan(span)
}
