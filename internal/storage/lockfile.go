package storage

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// ErrLocked says that a lock's holder is alive, or may be.
var ErrLocked = errors.New("another process holds it")

// A LockFile is a file that one process holds, until it closes the file or dies. Only its holder may remove it.
type LockFile interface {
	// Append durably adds text to a file from CreateLock. If it fails, the file ends as before, if that can be done.
	Append(text []byte) error
	Close() error
}

// CreateLock implements Store.
func (Local) CreateLock(path string) (LockFile, error) {
	for {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return nil, err
		}
		shareWithFolder(file)
		// On a file system with no locks, nobody can seize the file either.
		if err := flock(file, syscall.LOCK_EX); err != nil && !lacksLocks(err) {
			return nil, errors.Join(err, file.Close())
		}
		if isStillAt(file, path) {
			return &lockFile{file: file}, nil
		}
		// Before it was locked, another process took it for a dead one's.
		if err := file.Close(); err != nil {
			return nil, err
		}
	}
}

// shareWithFolder lets those read a lock file who can read its folder, whatever the umask.
func shareWithFolder(file *os.File) {
	if folder, err := AccessOf(filepath.Dir(file.Name())); err == nil {
		giveTo(file.Name(), folder.Owner, folder.Group)
		_ = file.Chmod(0o600 | folder.Mode&0o064) // Some file systems have no modes.
	}
}

// SeizeLock implements Store.
func (Local) SeizeLock(path string) (LockFile, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0) // NFS locks only a file that is open for writing.
	if errors.Is(err, fs.ErrPermission) {
		file, err = os.Open(path)
	}
	if errors.Is(err, fs.ErrPermission) { // A new one has its holder's umask for a moment.
		if info, _ := os.Stat(path); info != nil && time.Since(info.ModTime()) < time.Minute {
			err = &fs.PathError{Op: "lock", Path: path, Err: ErrLocked}
		}
	}
	if err != nil {
		return nil, err
	}
	err = flock(file, syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil && isStillAt(file, path) {
		return &lockFile{file: file}, nil
	}
	if err == nil || errors.Is(err, syscall.EWOULDBLOCK) || lacksLocks(err) {
		err = &fs.PathError{Op: "lock", Path: path, Err: ErrLocked}
	}
	_ = file.Close() // Nothing was written through it.
	return nil, err
}

// flock takes the system's lock on an open file or folder.
func flock(file *os.File, how int) error {
	for {
		err := syscall.Flock(int(file.Fd()), how)
		if err == nil {
			return nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return &fs.PathError{Op: "lock", Path: file.Name(), Err: err}
		}
	}
}

// A LockMode says who else may hold a folder's lock, and whether to wait for it.
type LockMode int

// The modes.
const (
	Shared       LockMode = syscall.LOCK_SH
	Exclusive    LockMode = syscall.LOCK_EX
	TryExclusive LockMode = syscall.LOCK_EX | syscall.LOCK_NB // fails at once if anybody holds the lock
)

// LockFolder implements FileSystem.
func (Local) LockFolder(dir string, mode LockMode) (io.Closer, error) {
	lock, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := flock(lock, int(mode)); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func lacksLocks(err error) bool {
	return errors.Is(err, syscall.ENOLCK) || errors.Is(err, errors.ErrUnsupported)
}

func isStillAt(file *os.File, path string) bool {
	opened, errOpened := file.Stat()
	present, errPresent := os.Stat(path)
	return errOpened == nil && errPresent == nil && os.SameFile(opened, present)
}

type lockFile struct {
	file *os.File
	size int64
}

func (l *lockFile) Append(text []byte) error {
	_, err := l.file.WriteAt(text, l.size)
	if err == nil {
		err = l.file.Sync()
	}
	if err != nil {
		return errors.Join(err, l.file.Truncate(l.size))
	}
	l.size += int64(len(text))
	return nil
}

func (l *lockFile) Close() error { return l.file.Close() }
