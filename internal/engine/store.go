package engine

import (
	"context"
	"iter"

	"github.com/dovetail/dovetail/internal/run/schedule"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/commit"
)

// Store returns the session's way to paths, with its present settings for object stores.
func (s *Session) Store(ctx context.Context) storage.Store {
	return s.newStatement(Params{}).store(ctx)
}

// store returns the statement's way to every path that a user can name.
func (s *statement) store(ctx context.Context) storage.Store {
	e := s.session.engine
	if s.session.sandbox == nil {
		return e.store(ctx, s.settings.All())
	}
	store := s.session.sandbox.Store(e.objects(ctx, s.settings.All()))
	store.Files = commit.WithRetained{Store: store.Files}
	return store
}

// store returns the way to the real files and objects, whose requests end with ctx.
func (e *Engine) store(ctx context.Context, settings iter.Seq2[string, string]) storage.Router {
	return storage.Router{Files: commit.WithRetained{Store: e.options.Store}, Objects: e.objects(ctx, settings)}
}

func (e *Engine) objects(ctx context.Context, settings iter.Seq2[string, string]) storage.Objects {
	return e.stores.NewStore(ctx, storage.Options{
		Settings:    settings,
		Budget:      e.budget,
		BufferBytes: schedule.RemoteBufferBytes(e.options.Memory, e.options.Threads),
	})
}
