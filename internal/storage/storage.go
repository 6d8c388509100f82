// Package storage is the one way to files, so that a test can fail any call and another
// kind of store can stand behind the same paths.
//
// A path is the system's or a URL. The system's go to a [FileSystem]. A URL goes by its scheme to an object store:
// a [Registry] has a [Driver] for each kind, an engine has a [Client] of each that it has used, and a statement has
// [Objects] from that. A [Router] is the [Store] that joins the two sides for a statement.
package storage

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"syscall"
)

// A Store holds files in folders. Errors name the path, and match fs.ErrNotExist or fs.ErrExist where those apply.
type Store interface {
	Open(path string) (Reader, error)
	// Create makes a file that does not exist yet.
	Create(path string) (Writer, error)
	// Stat follows symbolic links.
	Stat(path string) (fs.FileInfo, error)
	// Lstat describes a symbolic link itself, and anything else as Stat does.
	Lstat(path string) (fs.FileInfo, error)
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
	// ObjectStore returns where URLs go. A store of files alone returns one that refuses them all.
	ObjectStore() Objects
}

// A FileSystem is a Store with symbolic links and locks on folders, which a warehouse is built from.
type FileSystem interface {
	Store
	// Symlink makes a link at a path that does not exist yet.
	Symlink(target, path string) error
	// Readlink returns a link's target. If something else is at the path, the error satisfies IsNotLink.
	Readlink(path string) (string, error)
	// Replace moves a file or a link to a path, in one step that removes any file or link there.
	Replace(from, to string) error
	// LockFolder takes a lock that lasts until it is closed or the process ends.
	LockFolder(dir string, mode LockMode) (io.Closer, error)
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

// IsNotLink reports whether an error of Readlink says that what is at the path is no symbolic link.
func IsNotLink(err error) bool { return errors.Is(err, syscall.EINVAL) }

// ReadFile returns the whole of a small file.
func ReadFile(store Store, path string) ([]byte, error) {
	file, err := store.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // It was only read.
	return io.ReadAll(io.NewSectionReader(file, 0, math.MaxInt64))
}

// WriteFile makes a file that does not exist yet. If it fails, the file may be there with part of the text.
func WriteFile(store Store, path string, text []byte) error {
	file, err := store.Create(path)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}
