package storage

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Local is the machine's file system.
type Local struct{}

// ObjectStore implements Store.
func (Local) ObjectStore() Objects { return noObjects() }

// Open opens a file for reading.
func (Local) Open(path string) (Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Create makes a file that does not exist yet.
func (Local) Create(path string) (Writer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return localWriter{file}, nil
}

// Stat describes a path, following symbolic links.
func (Local) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// Lstat describes a path, which may be a symbolic link.
func (Local) Lstat(path string) (fs.FileInfo, error) { return os.Lstat(path) }

// List returns a folder's entries in name order.
func (Local) List(dir string) ([]fs.DirEntry, error) { return os.ReadDir(dir) }

// Resolve returns the absolute path, free of symbolic links, of something that exists.
func (Local) Resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		// filepath.Abs would cancel ".." against a name that may be a link.
		workDir, err := os.Getwd()
		if err != nil {
			return "", &fs.PathError{Op: "resolve", Path: path, Err: err}
		}
		path = workDir + string(filepath.Separator) + path
	}
	return filepath.EvalSymlinks(path)
}

// MkdirAll makes a folder and its missing parents.
func (Local) MkdirAll(dir string) error { return os.MkdirAll(dir, 0o777) }

// Rename moves from to a path that does not exist.
func (Local) Rename(from, to string) error {
	err := renameExclusive(from, to)
	if !errors.Is(err, errors.ErrUnsupported) {
		return linkError("rename", from, to, err)
	}
	// Some network file systems cannot check and move in one step.
	if _, err := os.Lstat(to); err == nil {
		return linkError("rename", from, to, fs.ErrExist)
	}
	return os.Rename(from, to)
}

// Replace moves a file or a link to a path, in place of any that is there.
func (Local) Replace(from, to string) error { return os.Rename(from, to) }

// Symlink makes a symbolic link.
func (Local) Symlink(target, path string) error { return os.Symlink(target, path) }

// Readlink returns the target of a symbolic link.
func (Local) Readlink(path string) (string, error) { return os.Readlink(path) }

// Swap exchanges two paths in one step. Where the file system cannot, the error matches errors.ErrUnsupported.
func (Local) Swap(a, b string) error { return linkError("swap", a, b, exchange(a, b)) }

// Remove removes a file or an empty folder.
func (Local) Remove(path string) error { return os.Remove(path) }

// RemoveAll removes a path and all below it. A missing path is no error.
func (Local) RemoveAll(path string) error { return os.RemoveAll(path) }

// Sync makes a file's bytes, or a folder's entries, durable.
func (Local) Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	err = file.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil // Some network and shared file systems have nothing to sync, for a folder in particular.
	}
	return errors.Join(err, file.Close())
}

func linkError(op, from, to string, err error) error {
	if err == nil {
		return nil
	}
	return &os.LinkError{Op: op, Old: from, New: to, Err: err}
}

type localWriter struct{ *os.File }

func (w localWriter) CopyFrom(src Reader, offset, n int64) error {
	if pinned, ok := src.(*pinnedFile); ok {
		return pinned.copyTo(w, offset, n)
	}
	var copied int64
	if file, ok := src.(*os.File); ok {
		copied = copyInKernel(w.File, file, offset, n)
	}
	if copied == n {
		return nil
	}
	// Whatever stopped the kernel, reading and writing either works or says which file is at fault.
	return Copy(w.File, src, offset+copied, n-copied)
}

const copyBufferBytes = 128 << 10

// Copy writes n bytes of src, from offset, to dst through memory. It is CopyFrom for stores that have no better way.
func Copy(dst io.Writer, src io.ReaderAt, offset, n int64) error {
	buffer := make([]byte, max(1, min(n, copyBufferBytes)))
	// The wrapper hides dst's ReadFrom, which would ignore the buffer.
	copied, err := io.CopyBuffer(struct{ io.Writer }{dst}, io.NewSectionReader(src, offset, n), buffer)
	if err == nil && copied < n {
		return io.ErrUnexpectedEOF
	}
	return err
}
