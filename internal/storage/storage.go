// Package storage is the one way to files, so that a test can fail any call and another
// kind of store can stand behind the same paths.
package storage

import (
	"errors"
	"io"
	"io/fs"
	"syscall"
)

// A Store holds files in folders. Errors name the path, and match fs.ErrNotExist or fs.ErrExist where those apply.
type Store interface {
	Open(path string) (Reader, error)
	// Create makes a file that does not exist yet.
	Create(path string) (Writer, error)
	// Stat follows symbolic links.
	Stat(path string) (fs.FileInfo, error)
	// List returns a folder's entries in name order.
	List(dir string) ([]fs.DirEntry, error)
	// Resolve returns the absolute path, free of symbolic links, of something that exists.
	Resolve(path string) (string, error)
	MkdirAll(dir string) error
	// Rename moves from to a path that does not exist.
	Rename(from, to string) error
	// Swap exchanges two paths in one step, or fails with errors.ErrUnsupported.
	Swap(a, b string) error
	// Remove removes a file or an empty folder.
	Remove(path string) error
	RemoveAll(path string) error
	// Sync makes a file's bytes, or a folder's entries, durable.
	Sync(path string) error
	// CreateLock makes a file that does not exist yet, and holds it.
	CreateLock(path string) (LockFile, error)
	// SeizeLock holds a file from CreateLock whose holder has gone, or fails with ErrLocked.
	SeizeLock(path string) (LockFile, error)
}

// A Reader is an open file. ReadAt is safe for concurrent use.
type Reader interface {
	io.ReaderAt
	io.Closer
}

// A Writer is a new file.
type Writer interface {
	io.WriteCloser
	// CopyFrom appends n bytes of src from offset, without bringing them into memory where the system can.
	CopyFrom(src Reader, offset, n int64) error
}

// IsAbsent reports whether an error says that nothing is at a path.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
