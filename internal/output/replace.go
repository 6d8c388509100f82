package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// replace exchanges the staging folder with the old result, and removes that.
func (f *stagedFolder) replace() error {
	removeOld := f.store.RemoveAll
	if f.options.Keeps != nil {
		known, err := f.linkKept()
		if err != nil {
			f.discard()
			return writeError(f.target.shown, err)
		}
		removeOld = func(old string) error { return f.removeKnown(old, known) }
	}
	if info, err := f.store.Stat(f.target.path); err == nil { // A private folder stays private.
		_ = os.Chmod(f.staging, info.Mode()|0o700) // Some file systems have no modes.
	} else if !errors.Is(err, fs.ErrNotExist) {
		f.discard()
		return writeError(f.target.shown, err)
	}
	if err := f.syncStaging(); err != nil {
		f.discard()
		return err
	}
	old, err := f.exchange()
	if err != nil {
		f.discard()
		return writeError(f.target.shown, err)
	}
	if err := f.store.Sync(filepath.Dir(f.target.path)); err != nil {
		if f.store.Swap(old, f.target.path) == nil {
			_ = f.store.RemoveAll(old) // It now holds the new files.
			return writeError(f.target.shown, err)
		}
		return f.leftoverError(old, err)
	}
	if err := removeOld(old); err != nil {
		return f.leftoverError(old, err)
	}
	return nil
}

func (f *stagedFolder) syncStaging() error {
	for _, file := range f.files {
		if err := f.store.Sync(file.staged); err != nil {
			return writeError(file.shown, withoutPath(err))
		}
	}
	for folder := range f.subfolders {
		if err := f.store.Sync(filepath.Join(f.staging, folder)); err != nil {
			return writeError(f.target.shown, withoutPath(err))
		}
	}
	return writeError(f.target.shown, withoutPath(f.store.Sync(f.staging)))
}

// exchange puts the new folder in place and returns where the old one now is.
func (f *stagedFolder) exchange() (old string, err error) {
	path := f.target.path
	if err = f.store.Swap(f.staging, path); !errors.Is(err, errors.ErrUnsupported) {
		return f.staging, withoutPath(err)
	}
	// Network file systems need two steps, between which there is no folder.
	old = f.staging + ".old"
	if err := f.store.Rename(path, old); err != nil {
		return "", withoutPath(err)
	}
	if err = withoutPath(f.store.Rename(f.staging, path)); err != nil && f.store.Rename(old, path) != nil {
		err = fmt.Errorf("%w; its earlier contents are in %s", err, old)
	}
	return old, err
}

func (f *stagedFolder) leftoverError(old string, err error) error {
	return fmt.Errorf("the result is in %s, but what it replaced is left in %s: %w", f.target.shown, old, err)
}
