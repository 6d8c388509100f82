package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// A Lock is the right to commit to a folder.
type Lock struct {
	medium     medium
	dir        string
	marker     heldMarker // nil once it is released
	journal    Journal    // what the marker has, or may have
	isRecovery bool       // the journal is a dead writer's
}

// Acquire waits for its turn to commit to a resolved folder. In an object store, others will take
// the caller for dead if it is silent for the lease, or DefaultLease if that is 0.
//
// Commits to a table and to one of its partitions overlap. Each writer makes its own marker before it
// looks for the other's, so at least one sees the other. The inner one then gives way, here. The outer one
// keeps its marker, and must call AwaitInner for the partitions that it changes.
func Acquire(ctx context.Context, store storage.Store, dir string, lease time.Duration) (*Lock, error) {
	m := mediumOf(store, dir, lease)
	ctx, cancel := context.WithTimeoutCause(ctx, patience, outOfPatience(dir))
	defer cancel()
	for ctx.Err() == nil {
		marker, err := m.claim(markerOf(dir))
		if errors.Is(err, fs.ErrExist) {
			if err := await(ctx, m, dir); err != nil {
				return nil, err
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		outer, err := busyAbove(m, dir)
		if outer == "" && err == nil {
			return &Lock{medium: m, dir: dir, marker: marker}, nil
		}
		if err := errors.Join(err, marker.release()); err != nil {
			return nil, err
		}
		if err := await(ctx, m, outer); err != nil {
			return nil, err
		}
	}
	return nil, whyEnded(ctx)
}

// busyAbove returns an enclosing folder that has a marker, or "".
func busyAbove(m medium, dir string) (string, error) {
	for _, outer := range Enclosing(dir) {
		_, err := m.read(markerOf(outer))
		if err == nil {
			return outer, nil
		}
		if err = unlessForbidden(err, outer); err != nil && !storage.IsAbsent(err) {
			return "", err
		}
	}
	return "", nil
}

// AwaitInner waits for the commits under way in subfolders, given by their paths within the folder. No other
// can begin there while the lock is held.
func (l *Lock) AwaitInner(ctx context.Context, folders []string) error {
	return storage.Each(folders, func(folder string) error {
		// A medium remembers what it has seen of a marker, so each wait has its own.
		return await(ctx, l.medium.fresh(), l.path(folder))
	})
}

func (l *Lock) path(within string) string { return storage.Join(l.dir, within) }

// Commit carries out a journal up to its decision, with publish to put the new files in place. If it returns nil the
// write has happened and is durable. Otherwise it has not, unless the error says that this is not known.
// Either way, Release does the rest.
func (l *Lock) Commit(journal Journal, publish func() error) error {
	l.journal = journal
	if err := l.marker.record(journal); err != nil {
		return err
	}
	if journal.HidesSuccess {
		if err := l.medium.remove(l.path(SuccessMarker)); err != nil {
			return err
		}
	}
	if err := publish(); err != nil {
		return err
	}
	if err := l.syncFolders(journal.AddedPaths()); err != nil {
		return err
	}
	return l.decide()
}

func (l *Lock) decide() error {
	decided := l.journal
	decided.Decided = true
	failure := l.marker.record(decided)
	if failure == nil {
		l.journal = decided
		return nil
	}
	// The marker may say "decided" all the same, and must not while the new files are withdrawn.
	if errors.Is(failure, errSeized) || l.marker.record(l.journal) == nil {
		return failure
	}
	l.marker.abandon()
	l.marker = nil
	return sqlerr.CommitStateUnknown.New("the write may or may not have happened: %w; the next command "+
		"on the folder leaves it whole or absent, so look for files with %s in their names before you repeat it",
		failure, l.journal.Write)
}

// errUnsettled is part of the error of a commit that could be neither finished nor undone.
var errUnsettled = errors.New("its marker stays, so that dovetail reads the folder whole")

func unsettledError(dir string, cause error) error {
	return fmt.Errorf("cannot clean up after a commit to %s: %w; %w", dir, cause, errUnsettled)
}

// Release finishes a decided commit, undoes any other, and removes the marker. If it fails, the next command on the
// folder does that. It does nothing the second time.
func (l *Lock) Release() error {
	marker := l.marker
	if marker == nil {
		return nil
	}
	l.marker = nil
	var err error
	if l.journal.Decided {
		err = l.finish()
	} else {
		err = l.undo()
	}
	if err != nil {
		marker.abandon()
	} else {
		err = marker.release()
	}
	if err != nil {
		return unsettledError(l.dir, err)
	}
	return nil
}
