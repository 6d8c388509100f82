package output

import (
	"sync"

	"github.com/dovetail/dovetail/internal/storage"
)

const (
	// writeBehindBytes is how much a file grows between two syncs.
	writeBehindBytes = 16 << 20
	// minWriteBehindBytes spares the ends of small files a sync each, since the commit syncs many at once.
	minWriteBehindBytes = 256 << 10
)

// A writeBehind syncs files in the background as they grow, so that the commit's own sync finds little to do.
// Only starting the system's writeback would leave the bytes in the disk's cache, which on a
// virtual machine can hold a second's worth.
type writeBehind struct {
	store   storage.Store
	slots   chan struct{} // one for each sync under way
	running sync.WaitGroup
}

func newWriteBehind(store storage.Store) *writeBehind {
	return &writeBehind{store: store, slots: make(chan struct{}, storage.ConcurrentRequests)}
}

// start syncs a file, unless the disk is behind already.
// A failure is the file's, since the system reports it only once.
func (w *writeBehind) start(f *file) {
	select {
	case w.slots <- struct{}{}:
	default:
		return
	}
	w.running.Go(func() {
		defer func() { <-w.slots }()
		_ = f.fail(w.store.Sync(f.staged)) // Close returns it.
	})
}
