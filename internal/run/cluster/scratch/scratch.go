// Package scratch is the storage through which a driver and the workers on a cluster pass files.
//
// Each run of a query has one flat folder, dovetail-run-ID, in the folder or the S3 prefix that the user
// named. Its driver holds a lease on it, a file that it writes again every few seconds. A run whose lease is
// older than the term is dead: its workers stop, and the next run removes it. Ages are told by the
// storage's own times or by one machine's clock, so no two clocks are compared.
package scratch

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/storage"
)

// LeaseTerm is how long a driver can be silent before its run counts as dead.
const LeaseTerm = 2 * time.Minute

const (
	runPrefix = "dovetail-run-"
	leaseName = "lease"
)

// A Folder is the files of a run, as its driver or a worker sees them. It is safe for concurrent use.
type Folder struct {
	Path string
	medium
}

// A medium is what a file system and an object store do differently.
type medium interface {
	// Create starts a file, which others may read once it is closed.
	Create(name string) (Writer, error)
	// Open opens a file of a known size.
	Open(name string, size int64) (storage.Reader, error)
	// RemoveAll removes the files whose names start with the prefix.
	RemoveAll(prefix string) error

	list(prefix string) ([]storage.Object, error)
	stat(name string) (storage.Object, error)
	touch(name string) error
	make() error
	remove() error
}

// A Writer is a new file.
type Writer interface {
	storage.Writer
	// Abort gives it up. After Close it does nothing.
	Abort()
}

// At returns the folder of a run that exists.
func At(store storage.Store, path string) Folder {
	if objects, ok := storage.ObjectsAt(store, path); ok {
		return Folder{path, prefix{objects, storage.AsPrefix(path)}}
	}
	return Folder{path, directory(path)}
}

// Readers returns how many of its files are worth reading side by side.
func (f Folder) Readers() int {
	if storage.IsURL(f.Path) {
		return storage.ConcurrentRequests
	}
	return 1
}

// A File is a whole file of a run.
type File struct {
	Name string
	Size int64
}

// Write makes a file of the data.
func (f Folder) Write(name string, data []byte) (File, error) {
	out, err := f.Create(name)
	if err != nil {
		return File{}, err
	}
	defer out.Abort()
	if _, err := out.Write(data); err != nil {
		return File{}, err
	}
	return File{name, int64(len(data))}, out.Close()
}

// maxWholeBytes is far more than the plan of a stage or the report of a task.
const maxWholeBytes = 1 << 30

// Read returns the data of a file.
func (f Folder) Read(file File) ([]byte, error) {
	if strings.Contains(file.Name, "/") || file.Size < 0 || file.Size > maxWholeBytes {
		return nil, &fs.PathError{Op: "read", Path: storage.Join(f.Path, file.Name), Err: fs.ErrInvalid}
	}
	in, err := f.Open(file.Name, file.Size)
	if err != nil {
		return nil, err
	}
	data := make([]byte, file.Size)
	_, err = io.ReadFull(io.NewSectionReader(in, 0, file.Size), data)
	return data, errors.Join(err, in.Close())
}
