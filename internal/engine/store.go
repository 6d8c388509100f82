package engine

import (
	"context"
	"iter"

	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/s3"
	"github.com/dovetail/dovetail/internal/table/commit"
)

// store returns the statement's way to every path that a user can name.
func (s *statement) store(ctx context.Context) storage.Store {
	store := s.session.engine.store(ctx, s.settings.All())
	if o := s.rehearsal.overlay; o != nil {
		return storage.Router{Files: commit.WithRetained{Store: o}, Objects: o.Objects(store.Objects)}
	}
	return store
}

func (e *Engine) store(ctx context.Context, settings iter.Seq2[string, string]) storage.Router {
	options := s3.Options{Settings: settings, Budget: e.budget, BufferBytes: schedule.RemoteBufferBytes(e.options.Memory, e.options.Threads)}
	return storage.Router{Files: commit.WithRetained{Store: e.options.Store}, Objects: e.s3.NewStore(ctx, options)}
}

// Store returns the session's way to paths, with its present settings for object stores.
func (s *Session) Store(ctx context.Context) storage.Store {
	return s.newStatement(Params{}).store(ctx)
}
