package table

import (
	"sync"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/storage"
)

// A Query is what one query lends to its tables, on one machine, from planning to its last read.
// It is safe for concurrent use.
type Query struct {
	Store  storage.Store
	Memory int64 // the query's budget; 0 if it is not known
	// OnWorker says that the tables were opened on another machine: a cluster's driver.
	OnWorker bool

	mu     sync.Mutex
	caches []Cache
}

// A Cache is what the tables of one kind keep for the length of a query, such as the footers of files.
// It must be safe for concurrent use.
type Cache interface {
	// Charge reserves the memory that the cache holds. It may drop what the budget has no room for.
	Charge(account *memory.Account) error
}

// CacheOf returns the query's cache of type C, which the first call makes with create.
func CacheOf[C Cache](q *Query, create func(*Query) C) C {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, cache := range q.caches {
		if found, ok := cache.(C); ok {
			return found
		}
	}
	cache := create(q)
	q.caches = append(q.caches, cache)
	return cache
}

// Charge charges an account for all the query's caches. Each stage does so as it starts.
func (q *Query) Charge(account *memory.Account) error {
	q.mu.Lock()
	caches := q.caches
	q.mu.Unlock()
	for _, cache := range caches {
		if err := cache.Charge(account); err != nil {
			return err
		}
	}
	return nil
}
