package storage

import (
	"errors"
	"io/fs"
	"strings"
)

// A Router is the Store that sends URLs to object stores, and all other paths to a file system.
// Through it a URL can only be read: objects are written by their own rules, with ObjectsAt.
type Router struct {
	Files   Store
	Objects Objects
}

// ObjectsAt returns the object store that a path is in, if it is a URL.
func ObjectsAt(store Store, path string) (Objects, bool) {
	if !IsURL(path) {
		return nil, false
	}
	return store.ObjectStore(), true
}

// ObjectStore implements Store.
func (r Router) ObjectStore() Objects { return r.Objects }

// Open implements Store.
func (r Router) Open(path string) (Reader, error) {
	if IsURL(path) {
		return OpenObject(r.Objects, path)
	}
	return r.Files.Open(path)
}

// Stat implements Store.
func (r Router) Stat(path string) (fs.FileInfo, error) {
	if !IsURL(path) {
		return r.Files.Stat(path)
	}
	listing, err := Find(r.Objects, path, FirstOnly)
	if err != nil {
		return nil, err
	}
	return listing.Stat(path)
}

// Lstat implements Store.
func (r Router) Lstat(path string) (fs.FileInfo, error) {
	if IsURL(path) {
		return r.Stat(path)
	}
	return r.Files.Lstat(path)
}

// List implements Store.
func (r Router) List(dir string) ([]fs.DirEntry, error) {
	if !IsURL(dir) {
		return r.Files.List(dir)
	}
	listing, err := r.Objects.List(AsPrefix(dir), OneLevel)
	if err != nil {
		return nil, err
	}
	return Listing(listing).List(dir)
}

// Resolve implements Store. A URL has no links, so it is not looked up.
func (r Router) Resolve(path string) (string, error) {
	if IsURL(path) {
		return strings.TrimRight(path, "/"), nil
	}
	return r.Files.Resolve(path)
}

// Create implements Store.
func (r Router) Create(path string) (Writer, error) {
	if err := refuseURLs("create", path); err != nil {
		return nil, err
	}
	return r.Files.Create(path)
}

// MkdirAll implements Store.
func (r Router) MkdirAll(dir string) error { return onFile("mkdir", r.Files.MkdirAll, dir) }

// Rename implements Store.
func (r Router) Rename(from, to string) error { return onFiles("rename", r.Files.Rename, from, to) }

// Swap implements Store.
func (r Router) Swap(a, b string) error { return onFiles("swap", r.Files.Swap, a, b) }

// Remove implements Store.
func (r Router) Remove(path string) error { return onFile("remove", r.Files.Remove, path) }

// RemoveAll implements Store.
func (r Router) RemoveAll(path string) error { return onFile("remove", r.Files.RemoveAll, path) }

// Sync implements Store.
func (r Router) Sync(path string) error { return onFile("sync", r.Files.Sync, path) }

// CreateLock implements Store.
func (r Router) CreateLock(path string) (LockFile, error) {
	if err := refuseURLs("lock", path); err != nil {
		return nil, err
	}
	return r.Files.CreateLock(path)
}

// SeizeLock implements Store.
func (r Router) SeizeLock(path string) (LockFile, error) {
	if err := refuseURLs("lock", path); err != nil {
		return nil, err
	}
	return r.Files.SeizeLock(path)
}

func onFile(op string, do func(string) error, path string) error {
	if err := refuseURLs(op, path); err != nil {
		return err
	}
	return do(path)
}

func onFiles(op string, do func(a, b string) error, a, b string) error {
	if err := refuseURLs(op, a, b); err != nil {
		return err
	}
	return do(a, b)
}

func refuseURLs(op string, paths ...string) error {
	for _, path := range paths {
		if IsURL(path) {
			return &fs.PathError{Op: op, Path: path, Err: errors.ErrUnsupported}
		}
	}
	return nil
}
