package commit

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/dovetail/dovetail/internal/storage"
)

// A fileSystem is the medium in which a marker is a locked file, to which each state of the journal is appended.
type fileSystem struct{ store storage.Store }

func (f fileSystem) fresh() medium { return f }

func (f fileSystem) claim(marker string) (heldMarker, error) {
	file, err := f.store.CreateLock(marker)
	if err != nil {
		return nil, err
	}
	return &lockedMarker{store: f.store, path: marker, file: file}, nil
}

func (f fileSystem) read(marker string) (Journal, error) {
	text, err := storage.ReadFile(f.store, marker)
	if errors.Is(err, fs.ErrPermission) { // A new marker has its writer's umask for a moment.
		if info, _ := f.store.Stat(marker); info != nil && info.Size() == 0 {
			return Journal{}, nil
		}
	}
	if err != nil {
		return Journal{}, err
	}
	last, err := decode(marker, text)
	return last.Journal, err
}

func (f fileSystem) seize(marker string) (heldMarker, Journal, error) {
	file, err := f.store.SeizeLock(marker)
	if err != nil {
		return nil, Journal{}, err
	}
	held := &lockedMarker{store: f.store, path: marker, file: file}
	journal, err := f.read(marker)
	if err == nil && journal.Decided {
		// Its writer may have died before the decision was durable.
		err = f.store.Sync(marker)
	}
	if err == nil {
		err = f.refuseLinks(marker, journal)
	}
	if err != nil {
		held.abandon()
		return nil, Journal{}, err
	}
	return held, journal, nil
}

// refuseLinks fails for a journal that would remove a file outside its folder, as no writer of ours records.
func (f fileSystem) refuseLinks(marker string, journal Journal) error {
	dir, err := f.store.Resolve(filepath.Dir(marker))
	if err != nil {
		return err
	}
	for _, folder := range FoldersOf(journal.removedPaths()) {
		path := filepath.Join(dir, folder)
		resolved, err := f.store.Resolve(path)
		if err == nil && resolved != path {
			return foreignMarker(marker)
		}
		if err := ignoreAbsent(err); err != nil {
			return err
		}
	}
	return nil
}

func (f fileSystem) version(path string) (string, error) {
	info, err := f.store.Stat(path)
	if err != nil {
		return "", err
	}
	return storage.VersionOf(info), nil
}

func (f fileSystem) withdraw(path, _ string) error {
	err := f.remove(path)
	if err == nil {
		return nil
	}
	// What kept the file from arriving, such as a read-only disk, can also fail its removal.
	if _, missing := f.store.Stat(path); missing != nil && ignoreAbsent(missing) == nil {
		return nil
	}
	return err
}

func (f fileSystem) remove(path string) error { return ignoreAbsent(f.store.Remove(path)) }

func (f fileSystem) retain(path string) error {
	return ignoreAbsent(f.store.Rename(path, retainedPath(path)))
}

func (f fileSystem) touch(path string) error {
	file, err := f.store.Create(path)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	storage.KeepAsPrivateAs(path, filepath.Dir(path))
	if err := file.Close(); err != nil {
		return err
	}
	return f.store.Sync(filepath.Dir(path))
}

// MarkSuccess durably gives a local folder its _SUCCESS.
func MarkSuccess(store storage.Store, dir string) error {
	return fileSystem{store}.touch(filepath.Join(dir, SuccessMarker))
}

func (f fileSystem) prune(dir string) { _ = f.store.Remove(dir) } // It fails unless the folder is empty.

func (f fileSystem) sync(dir string) error { return ignoreAbsent(f.store.Sync(dir)) }

func ignoreAbsent(err error) error {
	if storage.IsAbsent(err) || errors.Is(err, syscall.ENAMETOOLONG) {
		return nil
	}
	return err
}

type lockedMarker struct {
	store       storage.Store
	path        string
	file        storage.LockFile
	nameIsSaved bool // the marker's entry in its folder is durable
}

func (m *lockedMarker) record(journal Journal) error {
	line, err := entry{Journal: journal}.encode()
	if err != nil {
		return err
	}
	if err := m.file.Append(line); err != nil || m.nameIsSaved {
		return err
	}
	m.nameIsSaved = true
	return m.store.Sync(filepath.Dir(m.path))
}

func (m *lockedMarker) release() error {
	defer m.abandon()
	return ignoreAbsent(m.store.Remove(m.path))
}

func (m *lockedMarker) abandon() { _ = m.file.Close() } // All that was appended is synced.
