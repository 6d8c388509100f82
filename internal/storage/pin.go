package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"
)

// ErrChanged is the cause of a failed read of a file that is no longer the one that was first seen.
var ErrChanged = errors.New(
	"it was replaced or rewritten after it was listed; run the query again, and make its view or DataFrame anew")

// A Pin holds all the reads of a file to one version of it. It is safe for concurrent use.
type Pin struct {
	mu     sync.Mutex
	object Object
}

// NewPin returns a pin of an object or a local file. What its Version leaves open, the first read settles,
// or for a local file the first Open.
func NewPin(object Object) *Pin { return &Pin{object: object} }

// Object returns what is known of the pinned version.
func (p *Pin) Object() Object {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.object
}

// Check returns ErrChanged unless a read saw the pinned version. The version is empty if the store gave none.
func (p *Pin) Check(size int64, version string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch pinned := p.object.Version; {
	case size != p.object.Size:
		return ErrChanged
	case version == "" || version == pinned:
		return nil
	case pinned == "" || pinned == Portable(version) || pinned == WithoutStatus(version):
		p.object.Version = version
		return nil
	}
	return ErrChanged
}

// moveTo pins another version that has the same bytes.
func (p *Pin) moveTo(version string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.object.Version = version
}

// Open opens the file. Either it or a read fails with ErrChanged, rather than give a byte of another version.
func (p *Pin) Open(store Store) (Reader, error) {
	path := p.Object().Path
	if objects, ok := ObjectsAt(store, path); ok {
		return objects.OpenPinned(p)
	}
	file, err := store.Open(path)
	if err != nil {
		return nil, err
	}
	local, ok := file.(localReader)
	if !ok {
		return file, nil
	}
	pinned := &pinnedFile{localReader: local, pin: p}
	if statusOf(p.Object().Version).ctime == "" {
		// Settled only after the first read, the pin would miss a rewrite during it. That read reports any error.
		_ = pinned.compare()
	}
	return pinned, nil
}

// In returns a store for the readers of the pinned file, whose Open is the pin's.
func (p *Pin) In(store Store) Store { return pinnedStore{Store: store, pin: p} }

type pinnedStore struct {
	Store
	pin *Pin
}

func (s pinnedStore) Open(path string) (Reader, error) {
	if path != s.pin.Object().Path {
		return s.Store.Open(path)
	}
	return s.pin.Open(s.Store)
}

type localReader interface {
	Reader
	Stat() (fs.FileInfo, error)
}

// A pinnedFile checks a local file after each read, since it can be rewritten while it is open.
// The system moves a file's time before it changes its bytes.
type pinnedFile struct {
	localReader
	pin *Pin
}

func (f *pinnedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.localReader.ReadAt(p, offset)
	if err := f.check(); err != nil {
		return 0, err
	}
	return n, err
}

// statusDelay is how long the system may take to show a new link or name, after it has moved the file's ctime.
const statusDelay = 20 * time.Millisecond

func (f *pinnedFile) check() error {
	err := f.compare()
	if errors.Is(err, ErrChanged) {
		time.Sleep(statusDelay)
		return f.compare()
	}
	return err
}

func (f *pinnedFile) compare() error {
	pinned := f.pin.Object() // It is taken first, so that it is never newer than what Stat finds.
	info, err := f.Stat()
	if err != nil {
		return err
	}
	version := VersionOf(info)
	switch {
	case info.Size() != pinned.Size:
		return ErrChanged
	case version == pinned.Version:
		return nil
	case pinned.Version == Portable(pinned.Version) || pinned.Version == WithoutStatus(version):
		return f.pin.Check(info.Size(), version)
	case Portable(version) != Portable(pinned.Version):
		return ErrChanged
	case !keepsInodes(pinned.Path):
		return nil
	case !SameFile(version, pinned.Version):
		return ErrChanged
	}
	// A rewrite that puts the old time back moves only the ctime. So does a change of the attributes or the name.
	was := statusOf(pinned.Version)
	now := statusOf(version)
	switch {
	case now.ctime == was.ctime:
		return nil
	case now.attributes == was.attributes && isAt(pinned.Path, info):
		const cause = "only its ctime has moved since its first read, which a chmod to the same mode does too"
		return fmt.Errorf("%w (%s)", ErrChanged, cause)
	}
	f.pin.moveTo(version)
	return nil
}

func isAt(path string, file fs.FileInfo) bool {
	found, err := os.Stat(path)
	return err == nil && os.SameFile(found, file)
}

// copyTo is CopyFrom with the file itself as the source, which lets the kernel copy it.
func (f *pinnedFile) copyTo(w Writer, offset, n int64) error {
	err := w.CopyFrom(f.localReader, offset, n)
	if changed := f.check(); changed != nil {
		return &fs.PathError{Op: "read", Path: f.pin.Object().Path, Err: changed}
	}
	return err
}
