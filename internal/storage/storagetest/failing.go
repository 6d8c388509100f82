// Package storagetest has a store that fails on demand, so that a test can try every error path:
//
//	for n := 1; ; n++ {
//		store := storagetest.FailNth(storage.Local{}, n)
//		err := run(store)
//		if !store.Failed() {
//			break // run makes fewer than n calls.
//		}
//		// Check err, and what run left behind.
//	}
package storagetest

import (
	"errors"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/storage"
)

// ErrInjected is the cause of the failed call's error.
var ErrInjected = errors.New("injected failure")

// A Call is one use of a store or of one of its files.
type Call struct {
	Op   string // the method's name
	Path string // its first path
}

// A Store passes calls on to another, but for one. It is safe for concurrent use.
type Store struct {
	inner storage.FileSystem
	nth   int
	stays bool
	open  atomic.Int64

	mu    sync.Mutex
	calls []Call
}

// FailNth returns a store whose nth call fails, counting from 1 and including calls on its files. With 0 none does.
func FailNth(inner storage.FileSystem, n int) *Store { return &Store{inner: inner, nth: n} }

// FailFrom returns a store whose calls fail from the nth on.
// It leaves the files as a process would that was killed there.
func FailFrom(inner storage.FileSystem, n int) *Store {
	return &Store{inner: inner, nth: n, stays: true}
}

// Failed reports whether the nth call was reached.
func (s *Store) Failed() bool { return s.nth > 0 && len(s.Calls()) >= s.nth }

// Calls returns the calls so far, in order.
func (s *Store) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[:len(s.calls):len(s.calls)]
}

// OpenFiles returns how many files have not been closed.
func (s *Store) OpenFiles() int { return int(s.open.Load()) }

func (s *Store) do(op, path string, call func() error) error {
	s.mu.Lock()
	s.calls = append(s.calls, Call{op, path})
	fail := len(s.calls) == s.nth || s.stays && len(s.calls) > s.nth
	s.mu.Unlock()
	if fail {
		return &fs.PathError{Op: op, Path: path, Err: ErrInjected}
	}
	return call()
}

func get[T any](s *Store, op, path string, call func(string) (T, error)) (result T, err error) {
	err = s.do(op, path, func() error {
		result, err = call(path)
		return err
	})
	return result, err
}

// ObjectStore implements storage.Store. Its calls never fail on demand.
func (s *Store) ObjectStore() storage.Objects { return s.inner.ObjectStore() }

// Open implements storage.Store.
func (s *Store) Open(path string) (storage.Reader, error) {
	inner, err := get(s, "Open", path, s.inner.Open)
	if err != nil {
		return nil, err
	}
	return &reader{s.track(path, inner.Close), inner}, nil
}

// Create implements storage.Store.
func (s *Store) Create(path string) (storage.Writer, error) {
	inner, err := get(s, "Create", path, s.inner.Create)
	if err != nil {
		return nil, err
	}
	return &writer{s.track(path, inner.Close), inner}, nil
}

// Stat implements storage.Store.
func (s *Store) Stat(path string) (fs.FileInfo, error) { return get(s, "Stat", path, s.inner.Stat) }

// Lstat implements storage.Store.
func (s *Store) Lstat(path string) (fs.FileInfo, error) { return get(s, "Lstat", path, s.inner.Lstat) }

// List implements storage.Store.
func (s *Store) List(dir string) ([]fs.DirEntry, error) { return get(s, "List", dir, s.inner.List) }

// Resolve implements storage.Store.
func (s *Store) Resolve(path string) (string, error) { return get(s, "Resolve", path, s.inner.Resolve) }

// MkdirAll implements storage.Store.
func (s *Store) MkdirAll(dir string) error {
	return s.do("MkdirAll", dir, func() error { return s.inner.MkdirAll(dir) })
}

// Rename implements storage.Store.
func (s *Store) Rename(from, to string) error {
	return s.do("Rename", from, func() error { return s.inner.Rename(from, to) })
}

// Swap implements storage.Store.
func (s *Store) Swap(a, b string) error {
	return s.do("Swap", a, func() error { return s.inner.Swap(a, b) })
}

// Remove implements storage.Store.
func (s *Store) Remove(path string) error {
	return s.do("Remove", path, func() error { return s.inner.Remove(path) })
}

// RemoveAll implements storage.Store.
func (s *Store) RemoveAll(path string) error {
	return s.do("RemoveAll", path, func() error { return s.inner.RemoveAll(path) })
}

// Sync implements storage.Store.
func (s *Store) Sync(path string) error {
	return s.do("Sync", path, func() error { return s.inner.Sync(path) })
}

// Symlink implements storage.FileSystem.
func (s *Store) Symlink(target, path string) error {
	return s.do("Symlink", path, func() error { return s.inner.Symlink(target, path) })
}

// Readlink implements storage.FileSystem.
func (s *Store) Readlink(path string) (string, error) {
	return get(s, "Readlink", path, s.inner.Readlink)
}

// Replace implements storage.FileSystem.
func (s *Store) Replace(from, to string) error {
	return s.do("Replace", from, func() error { return s.inner.Replace(from, to) })
}

// LockFolder implements storage.FileSystem. The lock counts as an open file.
func (s *Store) LockFolder(dir string, mode storage.LockMode) (io.Closer, error) {
	lock, err := get(s, "LockFolder", dir, func(dir string) (io.Closer, error) { return s.inner.LockFolder(dir, mode) })
	if err != nil {
		return nil, err
	}
	return s.track(dir, lock.Close), nil
}

type file struct {
	store   *Store
	path    string
	release func() error
}

func (s *Store) track(path string, closeFile func() error) file {
	s.open.Add(1)
	return file{s, path, sync.OnceValue(func() error {
		s.open.Add(-1)
		return closeFile()
	})}
}

// Close releases the file even when it fails, as the system's close does.
func (f file) Close() error {
	err := f.release()
	return f.store.do("Close", f.path, func() error { return err })
}

type reader struct {
	file
	inner storage.Reader
}

func (r *reader) ReadAt(p []byte, offset int64) (int, error) {
	return get(r.store, "ReadAt", r.path, func(string) (int, error) { return r.inner.ReadAt(p, offset) })
}

type writer struct {
	file
	inner storage.Writer
}

func (w *writer) Write(p []byte) (int, error) {
	return get(w.store, "Write", w.path, func(string) (int, error) { return w.inner.Write(p) })
}

func (w *writer) CopyFrom(src storage.Reader, offset, n int64) error {
	return w.store.do("CopyFrom", w.path, func() error { return w.inner.CopyFrom(src, offset, n) })
}

// CreateLock implements storage.Store.
func (s *Store) CreateLock(path string) (storage.LockFile, error) {
	return s.lock("CreateLock", path, s.inner.CreateLock)
}

// SeizeLock implements storage.Store.
func (s *Store) SeizeLock(path string) (storage.LockFile, error) {
	return s.lock("SeizeLock", path, s.inner.SeizeLock)
}

func (s *Store) lock(op, path string, take func(string) (storage.LockFile, error)) (storage.LockFile, error) {
	inner, err := get(s, op, path, take)
	if err != nil {
		return nil, err
	}
	return &lockFile{s.track(path, inner.Close), inner}, nil
}

type lockFile struct {
	file
	inner storage.LockFile
}

func (l *lockFile) Append(text []byte) error {
	return l.store.do("Append", l.path, func() error { return l.inner.Append(text) })
}

// Unsynced is the machine's file system, sparing the disk for a test that tries no crash of the machine.
type Unsynced struct{ storage.Local }

// Sync implements storage.Store.
func (Unsynced) Sync(string) error { return nil }
