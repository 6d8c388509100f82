package scratch

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dovetail/dovetail/internal/storage"
)

// renewals is how often a lease is renewed in a term.
const renewals = 12

// A Run is a folder and the lease on it.
type Run struct {
	Folder
	stop     context.CancelFunc
	renewing sync.WaitGroup
}

// Begin makes a run in the scratch folder, and removes those that are dead. The caller must End it.
// The store must outlast a cancelled query.
func Begin(store storage.Store, root string, term time.Duration) (*Run, error) {
	r := &Run{Folder: At(store, storage.Join(root, runPrefix+strings.ToLower(rand.Text())))}
	if err := r.make(); err != nil {
		return nil, err
	}
	if err := r.touch(leaseName); err != nil {
		_ = r.remove()
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	r.stop = stop
	r.renewing.Go(func() {
		for range ticks(ctx, term/renewals) {
			_ = r.touch(leaseName) // If it goes on failing, the workers stop and say why.
		}
	})
	// The new lease tells the time by the storage's own clock.
	if own, err := r.stat(leaseName); err == nil {
		sweep(store, root, own.Modified.Add(-term))
	}
	return r, nil
}

// ticks yields after each pause, until the context ends.
func ticks(ctx context.Context, pause time.Duration) func(yield func() bool) {
	return func(yield func() bool) {
		for {
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
			if ctx.Err() != nil || !yield() {
				return
			}
		}
	}
}

// End removes the run's files.
func (r *Run) End() error {
	r.stop()
	r.renewing.Wait()
	return r.remove()
}

// sweep removes the runs that have been silent since a time. What it cannot remove is left to the next run.
func sweep(store storage.Store, root string, since time.Time) {
	entries, _ := store.List(root)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), runPrefix) {
			continue
		}
		run := At(store, storage.Join(root, entry.Name()))
		if run.isSilentSince(since) {
			_ = run.remove()
		}
	}
}

// isSilentSince reports whether a run has surely shown no sign of life since a time.
func (f Folder) isSilentSince(since time.Time) bool {
	isRecent := func(file storage.Object) bool { return file.Modified.After(since) }
	lease, err := f.stat(leaseName)
	if !errors.Is(err, fs.ErrNotExist) {
		return err == nil && !isRecent(lease)
	}
	// It is just starting or ending, or its driver died at that. Its other files tell, and the folder itself.
	files, err := f.list("")
	if err != nil {
		return false
	}
	if itself, err := f.stat(""); err == nil {
		files = append(files, itself)
	}
	return !slices.ContainsFunc(files, isRecent)
}

// Why a worker is no longer wanted.
var (
	ErrWithdrawn = errors.New("the driver has withdrawn the task")
	ErrExpired   = errors.New("the driver's lease on the scratch folder has expired")
)

// Watch returns when the named file is removed, the lease expires, or the context ends.
func (f Folder) Watch(ctx context.Context, name string, term time.Duration) error {
	interval := 200 * time.Millisecond
	if storage.IsURL(f.Path) {
		interval = time.Second
	}
	// The lease's time is only compared with itself, to see that it changes. Its age is told by this machine's clock.
	var written time.Time
	renewed := time.Now()
	checked := renewed
	for range ticks(ctx, interval) {
		if !f.Has(name) {
			return ErrWithdrawn
		}
		if time.Since(checked) < term/renewals {
			continue
		}
		checked = time.Now()
		lease, err := f.stat(leaseName)
		if err == nil && !lease.Modified.Equal(written) {
			written = lease.Modified
			renewed = checked
		} else if time.Since(renewed) > term {
			return ErrExpired
		}
	}
	return ctx.Err()
}

// Has reports whether the named file is there, or may be.
func (f Folder) Has(name string) bool {
	_, err := f.stat(name)
	return !errors.Is(err, fs.ErrNotExist)
}
