// Package overlay lets paths seem to be written while they stay as they are. What is written goes
// to a private folder, and reads through the overlay see it in place of what is really there.
//
// A local folder is covered as a whole, by a copy of links to its files that the writer then changes.
// Objects are covered one by one.
package overlay

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/storage"
)

// An Overlay is safe for concurrent use.
type Overlay struct {
	under  storage.Store
	root   string    // free of links
	lock   io.Closer // on root, which tells it from that of a dead process
	places atomic.Int64

	mu      sync.RWMutex
	covers  map[string]string  // the private folder for a path that is free of links
	objects map[string]*object // by canonical URL; nil for one that was removed
}

// New returns an overlay with a folder of its own in dir, which Close removes.
// So it does those that killed processes left.
func New(under storage.Store, dir string) (*Overlay, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	dir, err := storage.Local{}.Resolve(dir)
	if err != nil {
		return nil, err
	}
	// No sweep may come between making a folder and locking it.
	turn, err := storage.Local{}.LockFolder(dir, storage.Exclusive)
	if err != nil {
		return nil, err
	}
	defer func() { _ = turn.Close() }()
	sweep(dir)
	o := &Overlay{under: under, covers: map[string]string{}, objects: map[string]*object{}}
	if o.root, err = os.MkdirTemp(dir, rootPrefix); err != nil {
		return nil, err
	}
	o.lock, err = storage.Local{}.LockFolder(o.root, storage.Exclusive)
	if err != nil {
		return nil, errors.Join(err, os.Remove(o.root))
	}
	return o, nil
}

const rootPrefix = ".dovetail-overlay-"

// sweep removes the private folders of dead processes.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), rootPrefix) {
			continue
		}
		root := filepath.Join(dir, entry.Name())
		lock, err := storage.Local{}.LockFolder(root, storage.TryExclusive)
		if err != nil {
			continue
		}
		_ = os.RemoveAll(root) // What stays is for the next sweep.
		_ = lock.Close()
	}
}

// NewPlace returns a path in the private folder that nothing has yet.
func (o *Overlay) NewPlace() string {
	return filepath.Join(o.root, strconv.FormatInt(o.places.Add(1), 10))
}

// Holds reports whether a file is one that was written, and so is not really at its path. A URL is one of under's.
func (o *Overlay) Holds(under storage.Objects, path string) bool {
	if storage.IsURL(path) {
		found, _ := objects{o, under}.find(path)
		return found != nil
	}
	return o.isPrivate(o.source(path))
}

// Close removes all that was written.
func (o *Overlay) Close() error { return errors.Join(os.RemoveAll(o.root), o.lock.Close()) }
