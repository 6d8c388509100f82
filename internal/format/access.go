package format

import (
	"context"
	"runtime"
	"sync"

	"github.com/dovetail/dovetail/internal/base/parallel"
	"github.com/dovetail/dovetail/internal/storage"
)

// An Access is one query's way to its files. It holds each file to one version, and remembers the footers that have
// been parsed. It is safe for concurrent use, once it is set up.
type Access struct {
	store           storage.Store
	listedElsewhere bool
	budget          int64 // of the query; 0 if it is not known

	pins    sync.Map // a *storage.Pin for each storage.Object of a listed local file; see Pin
	footers footerCache
}

// NewAccess returns a handle on the store's files.
func NewAccess(store storage.Store) *Access {
	return &Access{store: store, footers: footerCache{limit: minCachedBytes, loaders: map[footerKey]any{}}}
}

// SetBudget fits the cache and the parallelism to a query that has so much memory. It comes before any other use.
func (a *Access) SetBudget(bytes int64) {
	a.budget = bytes
	a.footers.limit = min(max(bytes/16, minCachedBytes), maxCachedBytes)
}

// SetListedElsewhere says that the files were listed on another machine, as a cluster's driver does for its workers.
// It comes before any other use.
func (a *Access) SetListedElsewhere() { a.listedElsewhere = true }

// Store returns the store, in which files may change between reads.
func (a *Access) Store() storage.Store { return a.store }

// Pinned returns a store in which the query can read only one version of a file.
func (a *Access) Pinned(file *File) storage.Store { return a.Pin(file).In(a.store) }

// Pin returns the pin for the query's reads of a file.
//
// A listing may be hours old, and much that leaves a local file's bytes alone moves its ctime. So the ctime counts
// only from the query's first read on, and the query keeps the pin for as long as it may use what it has read.
func (a *Access) Pin(file *File) *storage.Pin {
	object := a.listed(file)
	if !KeepsPin(file.Version) {
		return storage.NewPin(object)
	}
	object.Version = storage.WithoutStatus(object.Version)
	pin, ok := a.pins.Load(object)
	if !ok {
		pin, _ = a.pins.LoadOrStore(object, storage.NewPin(object))
	}
	return pin.(*storage.Pin)
}

// ExactPin returns a pin for a file that must be just what was listed, down to its ctime.
func (a *Access) ExactPin(file *File) *storage.Pin { return storage.NewPin(a.listed(file)) }

// KeepsPin reports whether an Access keeps a pin for a file of a version. That is so if the version has a ctime:
// the file is local, and was listed and not named by a log.
func KeepsPin(version string) bool { return storage.WithoutStatus(version) != version }

// listed returns the version of a file that its table's listing saw.
func (a *Access) listed(file *File) storage.Object {
	object := storage.Object{Path: file.Path, Size: file.Size, Version: file.Version}
	if a.listedElsewhere {
		object.Version = storage.Portable(object.Version)
	}
	return object
}

// IsUntouched reports whether not even a file's ctime moved between its listing and the query's first read.
func (a *Access) IsUntouched(file *File) bool {
	if !KeepsPin(file.Version) || a.listedElsewhere {
		return true // Any change that can be seen fails the read.
	}
	pin := a.Pin(file)
	if opened, err := pin.Open(a.store); err == nil {
		_ = opened.Close() // Opening it has settled the pin.
	}
	return pin.Object().Version == file.Version
}

// InParallel calls do for n files that lie near a path, on all cores or, if it will wait for requests, on more.
// It stops at a failure.
func (a *Access) InParallel(ctx context.Context, near string, n int, do func(i int) error) error {
	workers := runtime.GOMAXPROCS(0)
	if a.budget > 0 {
		// Parsing a footer makes garbage, outside the budget, and many cores make it faster than it is collected.
		const bytesPerWorker = 16 << 20
		workers = min(workers, max(int(a.budget/bytesPerWorker), 1))
	}
	if storage.IsURL(near) {
		workers = max(workers, storage.ConcurrentRequests)
	}
	return parallel.For(ctx, workers, n, func(_ context.Context, _, i int) error { return do(i) })
}
