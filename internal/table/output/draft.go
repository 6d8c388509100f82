package output

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/commit"
)

// DraftOptions say where a draft's files lie, and what they are for.
type DraftOptions struct {
	Dir   string // which exists
	ID    string // from commit.NewID
	Shown string // what errors call the folder
	// Flat puts the files side by side, under names that no program takes for data. They can then only be moved
	// into a folder. Otherwise Dir is laid out as the result.
	Flat bool
	// Scratch says that the files will not be synced, so that the disk is left alone.
	Scratch bool
}

// A Draft is the files of a write in a local folder that no reader sees. Create is safe for concurrent use.
type Draft struct {
	store   storage.Store
	options DraftOptions
	behind  *writeBehind

	mu      sync.Mutex
	files   []*file
	folders map[string]bool // those of parts, which exist
	closed  bool
}

// NewDraft returns a draft with no files. Its folder is the caller's to remove.
func NewDraft(store storage.Store, options DraftOptions) *Draft {
	return &Draft{store: store, options: options, behind: newWriteBehind(store), folders: map[string]bool{"": true}}
}

// Dir returns the folder of the files.
func (d *Draft) Dir() string { return d.options.Dir }

// Create makes the file for a part.
func (d *Draft) Create(part Part) (storage.Writer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil, errEnded
	}
	path := part.Folder + part.Name(d.options.ID)
	created := &file{
		path:   path,
		staged: filepath.Join(d.Dir(), path),
		shown:  filepath.Join(d.options.Shown, path),
	}
	if !d.options.Scratch {
		created.behind = d.behind
	}
	if d.options.Flat {
		created.staged = filepath.Join(d.Dir(), fmt.Sprint(len(d.files), ".tmp"))
	} else if !d.folders[part.Folder] {
		if err := d.store.MkdirAll(filepath.Dir(created.staged)); err != nil {
			return nil, writeError(created.shown, withoutPath(err))
		}
		d.folders[part.Folder] = true
	}
	var err error
	if created.out, err = d.store.Create(created.staged); err != nil {
		return nil, writeError(created.shown, withoutPath(err))
	}
	d.files = append(d.files, created)
	return created, nil
}

// Close closes the files, and returns the first error that any of them has had.
func (d *Draft) Close() (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	for _, file := range d.files {
		_ = file.Close() // It returns the same again, or the error of a sync that ends later.
	}
	d.behind.running.Wait()
	for _, file := range d.files {
		err = cmp.Or(err, file.Close())
	}
	return err
}

// Sync closes the files and makes them durable. Each is made no more open than the folder that it is for, in
// the model or, if that is "", in the draft. The draft's folders get the access of the model's.
func (d *Draft) Sync(model string) error {
	if err := d.Close(); err != nil {
		return err
	}
	for _, folder := range d.subfolders() {
		staged := filepath.Join(d.Dir(), folder)
		if model != "" && mayExist(d.store, filepath.Join(model, folder)) {
			storage.CopyAccess(staged, filepath.Join(model, folder))
		} else {
			storage.KeepAsPrivateAs(staged, d.nearestFolder(cmp.Or(model, d.Dir()), folder))
		}
	}
	err := storage.Each(d.files, func(f *file) error {
		storage.KeepAsPrivateAs(f.staged, d.nearestFolder(cmp.Or(model, d.Dir()), f.path))
		return writeError(f.shown, withoutPath(d.store.Sync(f.staged)))
	})
	if model != "" && !d.options.Flat {
		storage.CopyAccess(d.Dir(), model) // Last, as it may open the draft to others.
	}
	return err
}

// SyncFolders makes the draft durable as a folder, after Sync.
func (d *Draft) SyncFolders() error {
	return storage.Each(append(d.subfolders(), ""), func(folder string) error {
		return writeError(d.options.Shown, withoutPath(d.store.Sync(filepath.Join(d.Dir(), folder))))
	})
}

// hasAccessOf reports whether the draft, put in a folder's place, would let the same users do the same.
func (d *Draft) hasAccessOf(model string) bool {
	for _, folder := range append(d.subfolders(), "") {
		old := filepath.Join(model, folder)
		if mayExist(d.store, old) && !storage.SameAccess(filepath.Join(d.Dir(), folder), old) {
			return false
		}
	}
	return true
}

// subfolders returns those of the draft's own folder, each before those within it.
func (d *Draft) subfolders() []string {
	if d.options.Flat {
		return nil
	}
	return commit.FoldersOf(pathsOf(d.files))
}

// mayExist reports false only if nothing is at a path, not even a link that leads nowhere.
func mayExist(store storage.Store, path string) bool {
	_, err := store.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// nearestFolder returns the innermost folder that exists above a path within root.
func (d *Draft) nearestFolder(root, path string) string {
	for folder := filepath.Dir(path); folder != "."; folder = filepath.Dir(folder) {
		if mayExist(d.store, filepath.Join(root, folder)) {
			return filepath.Join(root, folder)
		}
	}
	return root
}
