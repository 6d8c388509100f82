package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dovetail/dovetail/internal/storage"
)

// A directory is a run in a file system. It and its files have the permissions of the scratch folder,
// whatever the umask: executors may run as another user, and nobody else may gain by that.
type directory string

func (d directory) path(name string) string { return filepath.Join(string(d), name) }

func (d directory) make() error {
	parent := filepath.Dir(string(d))
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(parent)
	if err != nil {
		return err
	}
	if err := os.Mkdir(string(d), 0o700); err != nil {
		return err
	}
	_ = os.Chmod(string(d), info.Mode()&(fs.ModePerm|fs.ModeSetgid|fs.ModeSticky)) // Some file systems have no modes.
	return nil
}

// Create makes no folder, so a worker that outlives its run can leave nothing behind.
func (d directory) Create(name string) (Writer, error) {
	info, err := os.Stat(string(d))
	if err != nil {
		return nil, err
	}
	out, err := storage.Local{}.Create(d.path(name))
	if err != nil {
		return nil, err
	}
	_ = os.Chmod(d.path(name), info.Mode()&0o644)
	return localFile{out}, nil
}

type localFile struct{ storage.Writer }

// Abort leaves the bytes, which no report names, for the driver to remove.
func (f localFile) Abort() { _ = f.Close() }

func (d directory) Open(name string, _ int64) (storage.Reader, error) {
	return storage.Local{}.Open(d.path(name))
}

func (d directory) stat(name string) (storage.Object, error) {
	info, err := os.Stat(d.path(name))
	if err != nil {
		return storage.Object{}, err
	}
	return storage.Object{Path: d.path(name), Modified: info.ModTime()}, nil
}

func (d directory) list(prefix string) (files []storage.Object, err error) {
	entries, err := os.ReadDir(string(d))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			if file, err := d.stat(entry.Name()); err == nil {
				files = append(files, file)
			}
		}
	}
	return files, err
}

// touch writes, and does not set a time, so that the time is the file server's.
func (d directory) touch(name string) error {
	if out, err := d.Create(name); err == nil {
		return out.Close()
	}
	out, err := os.OpenFile(d.path(name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = out.WriteString("\n")
	return errors.Join(err, out.Close())
}

func (d directory) RemoveAll(prefix string) error {
	files, err := d.list(prefix)
	for _, file := range files {
		err = errors.Join(err, os.RemoveAll(file.Path))
	}
	return err
}

func (d directory) remove() (err error) {
	const tries = 5 // A worker may make a file just as the last is removed.
	for range tries {
		if err = os.RemoveAll(string(d)); err == nil {
			break
		}
	}
	return err
}
