package engine

import (
	"context"

	"github.com/dovetail/dovetail/internal/schedule"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/storage/s3"
)

// store returns the statement's way to every path that a user can name.
func (s *statement) store(ctx context.Context) storage.Store {
	e := s.session.engine
	options := s3.Options{Settings: s.settings.All(), Budget: e.budget, BufferBytes: schedule.RemoteBufferBytes(e.options.Memory, e.options.Threads)}
	objects := e.s3.NewStore(ctx, options)
	if o := s.rehearsal.overlay; o != nil {
		return storage.Router{Files: o, Objects: o.Objects(objects)}
	}
	return storage.Router{Files: e.options.Store, Objects: objects}
}

// Store returns the session's way to paths, with its present settings for object stores.
func (s *Session) Store(ctx context.Context) storage.Store {
	return s.newStatement(Params{}).store(ctx)
}
