package output

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/commit"
)

// A transaction is a commit that holds its folder's lock.
type transaction struct {
	lock    *commit.Lock
	journal commit.Journal
	found   contents // empty if the mode did not need a look
}

// prepare waits for the commits in the partitions that a write changes, and works out which files come and go.
// list looks at the whole folder, which an append never does.
func (t *transaction) prepare(ctx context.Context, mode Mode, change Change, list func() (contents, error)) error {
	var err error
	if mode == Append {
		err = t.lock.AwaitInner(ctx, commit.FoldersOf(t.journal.AddedPaths()))
	} else {
		t.found, err = t.listSettled(ctx, list)
	}
	if err != nil {
		return err
	}
	for _, file := range t.found.files {
		folder, _ := filepath.Split(file.path)
		isReplaced := mode == Replace || mode == ReplacePartitions && change.Replaces(folder)
		if !isReplaced || file.path == commit.SuccessMarker {
			continue
		}
		removed, err := commit.NewRemoved(file.path, file.version)
		if err != nil {
			return err
		}
		t.journal.Removed = append(t.journal.Removed, removed)
	}
	if change.Verify != nil {
		if err := change.Verify(); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// listSettled lists a folder after the commits in its partitions have ended. One that was under way when the lock
// was taken either shows its marker in a first listing or ends during it, so a second listing has it whole.
func (t *transaction) listSettled(ctx context.Context, list func() (contents, error)) (contents, error) {
	found, err := list()
	if err != nil || !found.hasSubfolders {
		return found, err
	}
	if err := t.lock.AwaitInner(ctx, found.committing); err != nil {
		return found, err
	}
	return list()
}

// commit makes the write happen, and releases the lock.
func (t *transaction) commit(publish func() error) (Outcome, error) {
	if err := t.lock.Commit(t.journal, publish); err != nil {
		return Outcome{}, err
	}
	return Outcome{Removed: t.removedDataFiles(), Leftover: t.lock.Release()}, nil
}

func (t *transaction) removedDataFiles() (count int) {
	for _, file := range t.journal.Removed {
		if isDataFile(storage.Base(file.Path)) {
			count++
		}
	}
	return count
}

// end undoes a write that has not happened. What it cannot undo stays hidden by the marker, and the
// error that led here is the one to report.
func (t *transaction) end() { _ = t.lock.Release() }

func newJournal(id string, files []*file) commit.Journal {
	journal := commit.Journal{Write: id}
	for _, path := range pathsOf(files) {
		journal.Added = append(journal.Added, commit.Added{Path: path})
	}
	return journal
}

// moveInto commits the draft's files to a local folder, one by one.
func (d *Draft) moveInto(dir string, t *transaction) (Outcome, error) {
	if err := checkRemovable(dir, t.journal); err != nil {
		return Outcome{}, err
	}
	missing, err := d.missingFolders(dir)
	if err != nil {
		return Outcome{}, err
	}
	t.journal.NewFolders = missing
	return t.commit(func() error {
		for _, folder := range t.journal.NewFolders {
			path := filepath.Join(dir, folder)
			if err := d.store.MkdirAll(path); err != nil {
				return err
			}
			storage.KeepAsPrivateAs(path, filepath.Dir(path))
		}
		for _, file := range d.files {
			if err := d.move(file.staged, filepath.Join(dir, file.path)); err != nil {
				return writeError(file.shown, withoutPath(err))
			}
		}
		return nil
	})
}

// missingFolders returns the folders of the draft's files that dir does not have yet.
func (d *Draft) missingFolders(dir string) (missing []string, err error) {
	for _, folder := range commit.FoldersOf(pathsOf(d.files)) {
		_, err := d.store.Lstat(filepath.Join(dir, folder))
		if errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, folder)
		} else if err != nil {
			first := slices.IndexFunc(d.files, func(f *file) bool { return strings.HasPrefix(f.path, folder) })
			return nil, writeError(d.files[first].shown, withoutPath(err))
		}
	}
	return missing, nil
}

// move renames a file or, into a partition that lies on another disk, copies it.
func (d *Draft) move(from, to string) error {
	err := d.store.Rename(from, to)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	info, err := d.store.Stat(from)
	if err != nil {
		return err
	}
	in, err := d.store.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }() // It was only read.
	out, err := d.store.Create(to)
	if err != nil {
		return err
	}
	storage.KeepAsPrivateAs(to, filepath.Dir(to))
	if err := errors.Join(out.CopyFrom(in, 0, info.Size()), out.Close()); err != nil {
		return err
	}
	return d.store.Sync(to)
}

// checkRemovable fails if an old file cannot go. After the decision it would be too late to find that.
func checkRemovable(dir string, journal commit.Journal) error {
	for _, file := range journal.Removed {
		if err := storage.CheckRemovable(filepath.Join(dir, file.Path)); err != nil {
			return err
		}
	}
	return nil
}

// AddTo commits a draft, after Sync, to the folder of a table that dovetail alone writes. The mode is Append or
// ReplacePartitions. Replaced files are retained, until the caller's commit.Purge.
func (d *Draft) AddTo(ctx context.Context, dir string, mode Mode, change Change) (Outcome, error) {
	lock, err := commit.Acquire(ctx, d.store, dir, 0)
	if err != nil {
		return Outcome{}, writeError(d.options.Shown, err)
	}
	t := &transaction{lock: lock, journal: newJournal(d.options.ID, d.files)}
	defer t.end()
	t.journal.Retain = true
	err = t.prepare(ctx, mode, change, func() (contents, error) { return listManaged(d.store, dir) })
	if err != nil {
		return Outcome{}, writeError(d.options.Shown, err)
	}
	outcome, err := d.moveInto(dir, t)
	return outcome, writeError(d.options.Shown, err)
}
