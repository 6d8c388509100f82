package engine

import (
	"context"
	"errors"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/engine/cache"
	"github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// maxKeptRowGroupBytes bounds the memory in which a client's rows wait to be written.
const maxKeptRowGroupBytes = 16 << 20

// Checkpoint runs the query and holds its rows, in their order and partitions, until Release or the session's end.
func (q *Query) Checkpoint(ctx context.Context) (*syntax.Kept, error) {
	var rows *cache.Rows
	err := q.onPresentTables(ctx, func(q *Query) (err error) {
		rows, err = q.materialize(ctx, "checkpoint")
		return err
	})
	if err != nil {
		return nil, err
	}
	return q.statement.session.adopt(rows)
}

// materialize runs the query, and returns its rows with a hold for the caller.
func (q *Query) materialize(ctx context.Context, name string) (*cache.Rows, error) {
	q = q.copy()
	s := q.statement
	draft := s.session.engine.keptRows.NewDraft(name, q.Fields())
	defer draft.Abort()
	node := draft.Write(q.plan, &s.ids)
	q.plan = node.Input
	written, err := s.writer().Files(ctx, q.forWrite(), node, draft.Begin)
	if err != nil {
		return nil, err
	}
	return draft.Finish(ctx, s.tables().ListFiles, &written)
}

// CanKeep reports whether Keep takes rows of the fields.
func (s *Session) CanKeep(fields []types.Field) bool {
	return s.engine.keptRows.CanWriteBatches(fields)
}

// Keep holds the batches that produce emits, until Release or the session's end. They take no memory meanwhile.
func (s *Session) Keep(
	ctx context.Context, fields []types.Field, produce func(*vector.Arena, vector.Emit) error,
) (*syntax.Kept, error) {
	draft := s.engine.keptRows.NewDraft("local rows", fields)
	defer draft.Abort()
	if err := parallel.Guard(func() error { return s.engine.writeBatches(ctx, draft, produce) }); err != nil {
		return nil, err
	}
	rows, err := draft.Finish(ctx, s.newStatement(Params{}).tables().ListFiles, nil)
	if err != nil {
		return nil, err
	}
	return s.adopt(rows)
}

// writeBatches fills a draft in the statement's turn, and within its grant.
func (e *Engine) writeBatches(
	ctx context.Context, draft *cache.Draft, produce func(*vector.Arena, vector.Emit) error,
) error {
	release, err := e.admission.Admit(ctx)
	if err != nil {
		return err
	}
	defer release()
	account := e.budget.NewAccount("rows from the client")
	defer account.Close()
	space := spill.NewSpace(e.disk)
	defer space.Close()
	bufferBytes := min(e.admission.Granted(ctx)/8, maxKeptRowGroupBytes)
	return draft.WriteBatches(ctx, format.Resources{Account: account, BufferBytes: bufferBytes, Spill: space}, produce)
}

// adopt takes over the hold on new rows, even if it fails.
func (s *Session) adopt(rows *cache.Rows) (*syntax.Kept, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		rows.Release()
		return nil, errors.New("the session is closed")
	}
	s.checkpoints[rows.ID] = rows
	return &syntax.Kept{ID: rows.ID}, nil
}

// Release lets go of kept rows. Their files stay while a view or a running query reads them.
func (s *Session) Release(kept *syntax.Kept) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if rows := s.checkpoints[kept.ID]; rows != nil {
		rows.Release()
		delete(s.checkpoints, kept.ID)
	}
}
