package output

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/commit"
)

// maxAttempts bounds how often a step starts again because another writer made or removed a folder under it.
const maxAttempts = 20

// errStartAgain says that another writer has done that.
var errStartAgain = errors.New("other writers keep replacing it")

// A localFolder is a Folder in a file system.
type localFolder struct {
	*Draft
	options Options
	target  target
	staging *staging // nil once the write has ended
}

func beginLocal(ctx context.Context, store storage.Store, dir string, options Options) (Folder, error) {
	for attempt := 1; ; attempt++ {
		t, err := inspect(ctx, store, dir, options)
		if err != nil {
			return nil, err
		}
		f := &localFolder{options: options, target: t}
		err = f.stage(ctx, store)
		if err == nil {
			return f, nil
		}
		_ = f.discard(store) // The error that led here is the one to report.
		if !errors.Is(err, fs.ErrNotExist) || attempt == maxAttempts {
			return nil, writeError(dir, fmt.Errorf("making a staging folder: %w", withoutPath(err)))
		}
	}
}

func (f *localFolder) stage(ctx context.Context, store storage.Store) (err error) {
	path := f.target.path
	parent := filepath.Dir(f.target.path)
	if err := f.makeParents(store); err != nil {
		return err
	}
	sweep(store, parent)
	sweepEntry(store, filepath.Join(path, innerStaging))

	id := commit.NewID(f.options.Mode == Append)
	if !f.target.exists || f.options.Mode == Replace && f.target.canBeRenamed(store) {
		f.staging, err = stageBeside(store, path, id)
	} else {
		f.staging, err = stageInside(store, path, id)
	}
	if err != nil {
		return err
	}
	if f.target.exists {
		storage.PrepareToReplace(f.staging.dir, path)
	} else {
		followTable(f.staging.dir, path)
	}
	f.Draft = NewDraft(store, DraftOptions{Dir: f.staging.dir, ID: id, Shown: f.target.shown, Flat: f.staging.isInside()})

	// A commit that began before the staging folder was there may swap it away. Later ones see it, and do not.
	if err := commit.Await(ctx, store, path); err != nil {
		return err
	}
	return f.staging.confirm()
}

func (f *localFolder) makeParents(store storage.Store) error {
	for _, parent := range f.target.missingParents {
		if err := store.MkdirAll(parent); err != nil {
			return err
		}
		followTable(parent, parent)
	}
	return nil
}

// followTable keeps a new folder as private as its table, if the path that it is for is that of a partition.
func followTable(dir, path string) {
	if commit.IsPartition(filepath.Base(path)) {
		storage.KeepAsPrivateAs(dir, filepath.Dir(path))
	}
}

// Commit implements Folder.
func (f *localFolder) Commit(ctx context.Context, change Change) (Outcome, error) {
	if f.staging == nil {
		return Outcome{}, errEnded
	}
	outcome, err := f.commit(ctx, change)
	if err != nil {
		f.Abort()
		return Outcome{}, err
	}
	f.target.missingParents = nil
	outcome.Leftover = errors.Join(outcome.Leftover, f.discard(f.store))
	return outcome, nil
}

func (f *localFolder) commit(ctx context.Context, change Change) (Outcome, error) {
	model := ""
	if mayExist(f.store, f.target.path) {
		model = f.target.path
	}
	if err := f.Sync(model); err != nil {
		return Outcome{}, err
	}
	for attempt := 1; ; attempt++ {
		// The query may have run for hours, so what is there now is looked at again.
		now, err := resolveTarget(f.store, f.target.shown)
		if err != nil {
			return Outcome{}, err
		}
		var outcome Outcome
		switch {
		case now.path != f.target.path:
			err = fmt.Errorf("it led to %s when the query began, and now leads to %s", f.target.path, now.path)
		case now.exists:
			outcome, err = f.commitToExisting(ctx, change)
		default:
			err = f.commitAsNew(ctx, change)
		}
		if !errors.Is(err, errStartAgain) || attempt == maxAttempts {
			return outcome, writeError(f.target.shown, err)
		}
	}
}

// commitAsNew renames the staging folder.
func (f *localFolder) commitAsNew(ctx context.Context, change Change) error {
	path := f.target.path
	parent := filepath.Dir(f.target.path)
	marker, err := f.completeFolder()
	if err != nil {
		return err
	}
	defer func() { _ = marker.Close() }() // Nothing was written through it.

	if commit.IsPartition(filepath.Base(path)) { // A commit to its table could be making the same folder.
		lock, err := commit.Acquire(ctx, f.store, parent, 0)
		if err != nil {
			return err
		}
		defer func() { _ = lock.Release() }() // A marker that records nothing does no harm.
	}
	if change.Verify != nil {
		if err := change.Verify(); err != nil {
			return err
		}
	}
	if err := f.store.Rename(f.Dir(), path); err != nil {
		if errors.Is(err, fs.ErrExist) && f.store.Remove(filepath.Join(f.Dir(), commit.Marker)) == nil {
			return errStartAgain
		}
		return withoutPath(err)
	}
	err = f.syncName(func() error { return f.store.Rename(path, f.Dir()) })
	if err == nil {
		_ = f.store.Remove(filepath.Join(path, commit.Marker))
	}
	return err
}

// completeFolder makes the staging folder a whole and durable result, and takes its commit marker. That keeps
// other writers from building on the folder until its new name is durable.
func (f *localFolder) completeFolder() (marker storage.LockFile, err error) {
	if err := f.staging.confirm(); err != nil {
		return nil, fmt.Errorf("looking for its staging folder: %w", withoutPath(err))
	}
	if !f.options.NoSuccessMarker {
		if err := commit.MarkSuccess(f.store, f.Dir()); err != nil {
			return nil, withoutPath(err)
		}
	}
	if err := f.SyncFolders(); err != nil {
		return nil, err
	}
	marker, err = f.store.CreateLock(filepath.Join(f.Dir(), commit.Marker))
	return marker, withoutPath(err)
}

// syncName makes the path of a folder that was just renamed durable, and otherwise undoes the renaming.
func (f *localFolder) syncName(undo func() error) error {
	err := storage.Each(append(slices.Clip(f.target.missingParents), f.target.path), func(dir string) error {
		err := f.store.Sync(filepath.Dir(dir))
		if errors.Is(err, fs.ErrPermission) { // A folder can be writable without being readable.
			return f.store.Sync(dir)
		}
		return err
	})
	if err != nil && undo() != nil {
		return sqlerr.CommitStateUnknown.New("the result is there, but may not survive a crash: %w", err)
	}
	return err
}

func (f *localFolder) commitToExisting(ctx context.Context, change Change) (Outcome, error) {
	path := f.target.path
	mode := f.options.Mode
	if err := f.target.check(f.store, f.options); err != nil {
		return Outcome{}, err
	}
	lock, err := commit.Acquire(ctx, f.store, path, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return Outcome{}, errStartAgain
	}
	if err != nil {
		return Outcome{}, err
	}
	t := &transaction{lock: lock, journal: newJournal(f.Draft.options.ID, f.files)}
	defer t.end()
	if err := t.prepare(ctx, mode, change, func() (contents, error) { return listLocal(f.store, path) }); err != nil {
		return Outcome{}, err
	}
	if err := checkContents(f.target.shown, mode, t.found); err != nil {
		return Outcome{}, err
	}
	if mode == Replace && !f.staging.isInside() && !t.found.mustStay && f.hasAccessOf(path) {
		if err := f.swap(t); !errors.Is(err, errCannotSwap) {
			return Outcome{Removed: t.removedDataFiles()}, err
		}
	}
	t.journal.HidesSuccess = mode == Replace && t.found.has(commit.SuccessMarker)
	t.journal.AddsSuccess = !f.options.NoSuccessMarker
	return f.moveInto(path, t)
}

var errCannotSwap = errors.New("the folders cannot be swapped")

// swap exchanges the staging folder with the target, whose files then go with the staging folder.
func (f *localFolder) swap(t *transaction) error {
	path := f.target.path
	if err := checkRemovable(path, t.journal); err != nil {
		return err
	}
	// The lock's marker goes with the old folder, so the new one brings its own.
	marker, err := f.completeFolder()
	if err != nil {
		return err
	}
	defer func() { _ = marker.Close() }() // Nothing was written through it.
	exchange := func() error { return f.store.Swap(f.Dir(), path) }
	if exchange() != nil { // Network file systems have no such step, and container layers refuse it.
		return errCannotSwap
	}
	defer t.end()
	return f.syncName(exchange)
}

// Abort implements Folder.
func (f *localFolder) Abort() {
	if f.staging != nil {
		_ = f.Close()          // Their contents no longer matter.
		_ = f.discard(f.store) // What stays is for the next sweep.
	}
}

// discard removes the staging folder, and the folders that were made for it.
func (f *localFolder) discard(store storage.Store) (err error) {
	if f.staging != nil {
		err = f.staging.remove()
		f.staging = nil
	}
	for _, parent := range slices.Backward(f.target.missingParents) {
		_ = store.Remove(parent) // It stays if another has put something in it.
	}
	return err
}
