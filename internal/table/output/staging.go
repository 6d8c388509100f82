package output

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/commit"
)

// A staging folder has a name that readers of Spark's conventions skip, and lies beside its target or inside it:
//
//	.NAME.dovetail-ID                      for a folder that may be renamed into place
//	NAME/.dovetail-staging/.dovetail-ID    for files that will be moved in
//
// Its writer holds a lock on a file of the same name and ".lock", which comes first and goes last. So
// whoever can take that lock may remove both.
const (
	stagingInfix = ".dovetail-"
	// innerStaging spares an append from listing the table to find what dead writers left.
	innerStaging = ".dovetail-staging"
	lockSuffix   = ".lock"
	// maxStagingPrefix keeps a staging folder's name within the 255 bytes that file systems allow.
	maxStagingPrefix = 128
)

type staging struct {
	store storage.Store
	dir   string
	lock  storage.LockFile
}

func stageBeside(store storage.Store, target, id string) (*staging, error) {
	name := filepath.Base(target)
	name = strings.ToValidUTF8(name[:min(len(name), maxStagingPrefix)], "")
	return newStaging(store, filepath.Join(filepath.Dir(target), "."+name+stagingInfix+id))
}

func stageInside(store storage.Store, target, id string) (*staging, error) {
	parent := filepath.Join(target, innerStaging)
	if err := store.MkdirAll(parent); err != nil {
		return nil, err
	}
	storage.CopyAccess(parent, target)
	s, err := newStaging(store, filepath.Join(parent, stagingInfix+id))
	if err != nil {
		_ = store.Remove(parent) // It stays if another writer uses it.
	}
	return s, err
}

func newStaging(store storage.Store, dir string) (*staging, error) {
	lock, err := store.CreateLock(dir + lockSuffix)
	if err != nil {
		return nil, err
	}
	s := &staging{store: store, dir: dir, lock: lock}
	if err := store.MkdirAll(dir); err != nil {
		_ = s.remove() // What stays is for the next sweep.
		return nil, err
	}
	return s, nil
}

func (s *staging) isInside() bool { return filepath.Base(filepath.Dir(s.dir)) == innerStaging }

// confirm fails if a folder above the staging folder has been replaced since that was made.
func (s *staging) confirm() error {
	_, err := s.store.Stat(s.dir + lockSuffix)
	return err
}

// remove removes the folder and all that it still has.
func (s *staging) remove() error {
	err := s.store.RemoveAll(s.dir)
	if err == nil {
		err = s.store.RemoveAll(s.dir + lockSuffix)
	}
	err = errors.Join(err, s.lock.Close())
	if s.isInside() {
		_ = s.store.Remove(filepath.Dir(s.dir)) // It stays if another writer uses it.
	}
	return err
}

// isStaging reports whether a name is that of a staging folder, of its lock, or of the folder for inner ones.
func isStaging(name string) bool {
	at := strings.LastIndex(name, stagingInfix)
	if at < 0 || name[0] != '.' {
		return false
	}
	return name == innerStaging || commit.IsID(strings.TrimSuffix(name[at+len(stagingInfix):], lockSuffix))
}

// sweep removes the staging folders that dead writers have left in a folder.
// What it cannot remove is for a later sweep.
func sweep(store storage.Store, dir string) {
	entries, _ := store.List(dir)
	for _, entry := range entries {
		if isStaging(entry.Name()) && strings.HasSuffix(entry.Name(), lockSuffix) {
			sweepEntry(store, filepath.Join(dir, entry.Name()))
		}
	}
}

// sweepEntry removes a path whose name isStaging, unless a live writer has it. It reports whether the path is gone.
func sweepEntry(store storage.Store, path string) bool {
	if filepath.Base(path) == innerStaging {
		sweep(store, path)
		_ = store.Remove(path)
	} else {
		dir := strings.TrimSuffix(path, lockSuffix)
		if lock, err := store.SeizeLock(dir + lockSuffix); err == nil {
			_ = (&staging{store: store, dir: dir, lock: lock}).remove()
		}
	}
	return !mayExist(store, path)
}
