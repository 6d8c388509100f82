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
		for pause(ctx, term/renewals) {
			_ = r.touch(leaseName) // If it goes on failing, the workers stop and say why.
		}
	})
	if own, err := r.stat(leaseName); err == nil {
		sweep(store, root, own.Modified.Add(-term))
	}
	return r, nil
}

// pause waits, and reports whether the context is still alive.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// End removes the run's files.
func (r *Run) End() error {
	r.stop()
	r.renewing.Wait()
	return r.remove()
}

// sweep removes the runs that have been silent since a time. What it cannot remove is left to the next run.
func sweep(store storage.Store, root string, since time.Time) {
	isRecent := func(file storage.Object) bool { return file.Modified.After(since) }
	entries, _ := store.List(root)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), runPrefix) {
			continue
		}
		run := At(store, storage.Join(root, entry.Name()))
		lease, err := run.stat(leaseName)
		signs := []storage.Object{lease}
		if errors.Is(err, fs.ErrNotExist) { // It is just starting or ending, or its driver died at that.
			signs, err = run.list("")
			if itself, statErr := run.stat(""); statErr == nil {
				signs = append(signs, itself)
			}
		}
		if err == nil && !slices.ContainsFunc(signs, isRecent) {
			_ = run.remove()
		}
	}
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
	var written time.Time
	for renewed, checked := time.Now(), time.Now(); pause(ctx, interval); {
		if _, err := f.stat(name); errors.Is(err, fs.ErrNotExist) {
			return ErrWithdrawn
		}
		if time.Since(checked) < term/renewals {
			continue
		}
		checked = time.Now()
		if lease, err := f.stat(leaseName); err == nil && !lease.Modified.Equal(written) {
			written, renewed = lease.Modified, checked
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
