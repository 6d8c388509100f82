package engine

import (
	"context"
	"sync"

	queue "github.com/dovetail/dovetail/internal/engine/admission"
	"github.com/dovetail/dovetail/internal/engine/cache"
)

// This file joins engine.go to the packages cache and admission, until it names them itself.

type (
	admission  = queue.Queue
	globalView = *tempView
)

func newAdmission(budget int64) *admission { return queue.NewQueue(budget) }

type keeper struct {
	once  sync.Once
	store *cache.Store
}

func (e *Engine) keptRows() *cache.Store {
	e.keeper.once.Do(func() { e.keeper.store = cache.NewStore(e.scratch, e.options.Registry.Formats.Scratch()) })
	return e.keeper.store
}

func (e *Engine) globalViewNames() []string { return e.global.names() }

func (e *Engine) dropGlobalView(name string) { e.global.drop(name) }

// Waiting returns how many statements are waiting for their turn.
func (e *Engine) Waiting() int { return e.admission.Waiting() }

func (e *Engine) granted(ctx context.Context) int64 { return e.admission.Granted(ctx) }
