package engine

import (
	"context"

	"github.com/dovetail/dovetail/internal/storage"
)

// store returns the statement's way to every path that a user can name.
func (s *statement) store(context.Context) storage.Store { return s.session.engine.options.Store }
