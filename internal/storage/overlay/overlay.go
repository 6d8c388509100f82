// Package overlay lets paths seem to be written while they stay as they are. What is written goes
// to a private folder, and reads through the overlay see it in place of what is really there.
//
// A local folder is covered as a whole, by a copy of links to its files that the writer then changes.
// Objects are covered one by one.
package overlay

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/dovetail/dovetail/internal/storage"
)

// An Overlay is safe for concurrent use.
type Overlay struct {
	under  storage.Store
	root   string   // free of links
	lock   *os.File // on root, which tells it from that of a dead process
	places atomic.Int64

	mu      sync.RWMutex
	covers  map[string]string  // the private folder for a path that is free of links
	objects map[string]*object // by bucket and key; nil for one that was removed
}

// New returns an overlay with a folder of its own in dir, which Close removes. So it does those that killed processes left.
func New(under storage.Store, dir string) (*Overlay, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	dir, err := storage.Local{}.Resolve(dir)
	if err != nil {
		return nil, err
	}
	turn, err := storage.LockFolder(dir, syscall.LOCK_EX) // No sweep may come between making a folder and locking it.
	if err != nil {
		return nil, err
	}
	defer func() { _ = turn.Close() }()
	sweep(dir)
	o := &Overlay{under: under, covers: map[string]string{}, objects: map[string]*object{}}
	if o.root, err = os.MkdirTemp(dir, rootPrefix); err != nil {
		return nil, err
	}
	if o.lock, err = storage.LockFolder(o.root, syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, os.Remove(o.root))
	}
	return o, nil
}

const rootPrefix = ".dovetail-overlay-"

func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if matches, _ := filepath.Match(rootPrefix+"*", entry.Name()); !matches {
			continue
		}
		if lock, err := storage.LockFolder(filepath.Join(dir, entry.Name()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			_ = os.RemoveAll(lock.Name()) // What stays is for the next sweep.
			_ = lock.Close()
		}
	}
}

// NewPlace returns a path in the private folder that nothing has yet.
func (o *Overlay) NewPlace() string {
	return filepath.Join(o.root, strconv.FormatInt(o.places.Add(1), 10))
}

// Holds reports whether a file is one that was written, and so is not really at its path.
func (o *Overlay) Holds(path string) bool {
	if storage.IsURL(path) {
		found, _ := objects{overlay: o}.find(path)
		return found != nil
	}
	return o.isPrivate(o.source(path))
}

// Close removes all that was written.
func (o *Overlay) Close() error { return errors.Join(os.RemoveAll(o.root), o.lock.Close()) }
