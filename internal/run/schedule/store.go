package schedule

import (
	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/exec/shuffle"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/profile"
)

// A Store is the rows of an exchange. Only the execution that opened it may close it.
type Store struct {
	*shuffle.Store
	account *memory.Account
	space   *spill.Space
	metrics *profile.Metrics
	readers int
}

// unplannedID is the ID of a store or a node that is no part of the plan.
const unplannedID = 0

// Readers returns how many exchanges in the plan read the store. There are several if an exchange is reused.
func (s *Store) Readers() int { return s.readers }

// AddEvent counts an event in the profile of the store's exchange.
func (s *Store) AddEvent(phrase string) { s.metrics.Events[phrase]++ }

// newStore opens an empty store, whose memory counts for the node with the owner's ID.
// It closes any store of that ID, which an earlier attempt at the stage has left.
func (e *Execution) newStore(id, owner int, columns []expr.Column, partitions int) *Store {
	e.closeStore(id)
	s := &Store{
		account: e.host.Budget.NewAccount("an exchange"),
		space:   spill.NewSpace(e.host.Disk),
		metrics: e.metricsOf(owner),
	}
	s.Store = shuffle.NewStore(columns, partitions, s.account, s.space)
	e.stores[id] = s
	return s
}

// closeUnreadStores tells each store how many readers the plan has for it, and closes those with none.
func (e *Execution) closeUnreadStores(readers map[int]int) {
	for id, s := range e.stores {
		s.readers = readers[id]
		if s.readers == 0 {
			e.closeStore(id)
		}
	}
}

func (e *Execution) closeStore(id int) {
	s := e.stores[id]
	if s == nil {
		return
	}
	s.Close()
	if e.host.Cluster != nil {
		e.host.Cluster.Forget(s)
	}
	s.metrics.PeakMemory += s.account.Peak()
	s.metrics.Spilled += s.space.Written()
	s.account.Close()
	delete(e.stores, id)
}
