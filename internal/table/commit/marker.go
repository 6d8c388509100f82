package commit

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// A medium is what differs between a file system and an object store.
type medium interface {
	// fresh returns the medium without what it remembers of a marker.
	fresh() medium
	// claim makes a marker, or fails with fs.ErrExist.
	claim(marker string) (heldMarker, error)
	// read returns what a marker records, or fails with fs.ErrNotExist.
	read(marker string) (Journal, error)
	// seize takes the marker of a dead writer. It fails with storage.ErrLocked if the writer
	// may be alive, and with fs.ErrNotExist if there is no marker.
	seize(marker string) (heldMarker, Journal, error)

	// version returns what changes when a file is written again.
	version(path string) (string, error)
	// withdraw removes a new file, and sees to it that it cannot appear later.
	withdraw(path, upload string) error
	// remove and retain take an old file out of its folder. As with withdraw, a missing one is no error.
	remove(path string) error
	retain(path string) error
	// touch makes an empty file, unless it is there.
	touch(path string) error
	// prune removes a folder if it is empty.
	prune(dir string)
	// sync makes a folder's entries durable, if it still exists.
	sync(dir string) error
}

// A heldMarker is a marker that this process holds.
type heldMarker interface {
	// record durably replaces the journal. After an error the marker may have either.
	record(Journal) error
	// release removes the marker.
	release() error
	// abandon leaves the marker as if this process had died.
	abandon()
}

// errSeized is the error of a writer that was silent for so long that another took it for dead.
// It comes before any attempt to write the marker.
var errSeized = errors.New("it was silent for longer than its lease, so another writer took over its commit")

// mediumOf returns the medium of a path, in which markers that this process holds have the lease.
func mediumOf(store storage.Store, path string, lease time.Duration) medium {
	if objects, ok := storage.ObjectsAt(store, path); ok {
		return newObjectStore(objects, lease)
	}
	return fileSystem{store}
}

// Enclosing returns the folders above a resolved one whose commits can reach into it, innermost first.
func Enclosing(dir string) (folders []string) {
	for IsPartition(storage.Base(dir)) && dir != storage.Dir(dir) {
		dir = storage.Dir(dir)
		folders = append(folders, dir)
	}
	return folders
}

func markerOf(dir string) string { return storage.Join(dir, Marker) }

// recoverDead finishes or undoes the commit in a folder if its writer is dead, and fails with storage.ErrLocked if not.
func recoverDead(m medium, dir string) error {
	marker, journal, err := m.seize(markerOf(dir))
	if storage.IsAbsent(err) {
		return nil
	}
	if err != nil {
		return err
	}
	lock := &Lock{medium: m, dir: dir, marker: marker, journal: journal, isRecovery: true}
	return lock.Release()
}

// Recover finishes or undoes the commit in a folder if its writer is known to be dead. It does not wait.
func Recover(store storage.Store, dir string) error {
	return recoverDead(mediumOf(store, dir, 0), dir)
}

// The pause between two looks at a marker doubles from the first to the longest.
const (
	firstPause   = time.Millisecond
	longestPause = 250 * time.Millisecond
)

// patience is how long a writer waits for a live one's commit.
const patience = 5 * time.Minute

func outOfPatience(dir string) error {
	return sqlerr.ConcurrentWrite.New("other writers have been committing to %s for %s; "+
		"nothing was changed, so try again", dir, patience)
}

// whyEnded returns outOfPatience if that ended a wait, and otherwise the context's own error.
func whyEnded(ctx context.Context) error {
	if cause := context.Cause(ctx); sqlerr.Is(cause, sqlerr.ConcurrentWrite) {
		return cause
	}
	return ctx.Err()
}

// await returns once the folder has been without a marker.
func await(ctx context.Context, m medium, dir string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, outOfPatience(dir))
	defer cancel()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := recoverDead(m, dir)
		if !errors.Is(err, storage.ErrLocked) {
			return err
		}
		select {
		case <-ctx.Done():
			return whyEnded(ctx)
		case <-time.After(pause):
		}
	}
}

// Await waits for the commits under way that can reach into a resolved folder from it or from above, and
// recovers those of dead writers.
func Await(ctx context.Context, store storage.Store, dir string) error {
	m := mediumOf(store, dir, 0)
	if err := await(ctx, m, dir); err != nil {
		return err
	}
	for _, outer := range Enclosing(dir) {
		if err := unlessForbidden(await(ctx, m, outer), outer); err != nil {
			return err
		}
	}
	return nil
}

// unlessForbidden drops the error for a folder of an object store that lies outside what the user may see.
func unlessForbidden(err error, outer string) error {
	if storage.IsURL(outer) && errors.Is(err, fs.ErrPermission) && !errors.Is(err, errUnsettled) {
		return nil
	}
	return err
}
