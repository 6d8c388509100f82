package commit

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/dovetail/dovetail/internal/storage"
)

// A retained file stays in its folder, whose permissions go on guarding it, under a name that no reader lists.
const retainedSuffix = ".replaced"

func retainedPath(path string) string {
	dir, name := filepath.Split(path)
	return dir + "." + name + retainedSuffix
}

// WithRetained is a file system in which a file that a commit has removed and retained still opens.
type WithRetained struct{ storage.Store }

// Open implements storage.Store.
func (s WithRetained) Open(path string) (storage.Reader, error) {
	file, err := s.Store.Open(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if retained, err := s.Store.Open(retainedPath(path)); !errors.Is(err, fs.ErrNotExist) {
		return retained, err
	}
	return nil, err
}

// Purge removes the retained files under a folder, and the subfolders that have nothing else.
func Purge(store storage.Store, dir string) error {
	entries, err := store.List(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir():
			err = Purge(store, path)
		case strings.HasPrefix(entry.Name(), ".") && strings.HasSuffix(entry.Name(), retainedSuffix):
			err = store.Remove(path)
		}
		if err != nil {
			return err
		}
	}
	if len(entries) > 0 && IsPartition(filepath.Base(dir)) {
		fileSystem{store}.prune(dir)
	}
	return nil
}
