// Package output makes a result folder that appears whole or not at all.
//
// Files are written in a hidden sibling of the folder, which gets a _SUCCESS marker and is then
// renamed. To replace a folder, the new files are synced, the two folders are swapped in one step,
// and only once that is durable are the old files removed. When nothing is replaced nothing is
// synced, as in Spark: a crash can then lose only what running the query again restores.
//
// A run that is killed leaves its staging folder, .NAME.dovetail-ID. Readers of Spark's
// conventions skip it, and it never hinders another run. It is not removed for the user, because
// nothing tells it from that of a run on another machine.
//
// An object store has no renaming, so it has a protocol of its own: see objectFolder.
package output

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

const (
	successMarker = "_SUCCESS"
	stagingInfix  = ".dovetail-"
	// maxStagingPrefix keeps a staging folder's name within the 255 bytes that file systems allow.
	maxStagingPrefix = 128
)

var errEnded = errors.New("the output was already committed or aborted")

// Options say what a result may replace.
type Options struct {
	Overwrite bool
	Inputs    []string // the files that the query reads
	// Keeps, if not nil, adds the result to a folder that exists. It says which of the files there
	// stay, by their path within it; the others are replaced, if Overwrite allows.
	Keeps func(path string) bool
	// Durable syncs the result even if it replaces nothing.
	Durable bool
}

// A Folder is a result in the making. It is safe for concurrent use.
type Folder interface {
	// Create makes the file for a part.
	Create(part Part) (storage.Writer, error)
	// Commit closes any open files and puts the folder in its place. If it fails, the place is as it
	// was, unless the error says otherwise.
	Commit() error
	// Abort removes all that Begin and Create made. After Commit it does nothing, so it can be deferred.
	Abort()
}

// A stagedFolder is a Folder in a file system.
type stagedFolder struct {
	store   storage.Store
	options Options
	target  target
	id      string
	staging string

	mu         sync.Mutex
	files      []*file
	subfolders map[string]bool // of the staging folder, each with a slash after it
	ended      bool
}

// Begin starts a result that is to appear at dir. The caller must Commit or Abort it.
func Begin(store storage.Store, dir string, options Options) (Folder, error) {
	id := strings.ToLower(rand.Text())
	if objects, ok := storage.ObjectsAt(store, dir); ok {
		t, err := inspectObjects(store, objects, dir, options)
		if err != nil {
			return nil, err
		}
		return &objectFolder{objectTarget: t, id: id}, nil
	}
	t, err := inspect(store, dir, options)
	if err != nil {
		return nil, err
	}
	f := &stagedFolder{store: store, options: options, target: t, id: id, subfolders: map[string]bool{}}
	name := filepath.Base(t.path)
	name = strings.ToValidUTF8(name[:min(len(name), maxStagingPrefix)], "")
	f.staging = filepath.Join(filepath.Dir(t.path), "."+name+stagingInfix+f.id)
	if err := store.MkdirAll(f.staging); err != nil {
		f.Abort()
		return nil, writeError(dir, fmt.Errorf("making a staging folder beside it: %w", withoutPath(err)))
	}
	return f, nil
}

// Create implements Folder.
func (f *stagedFolder) Create(part Part) (storage.Writer, error) {
	return f.create(part.Folder, part.Name(f.id))
}

func (f *stagedFolder) create(folder, name string) (storage.Writer, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ended {
		return nil, errEnded
	}
	name = folder + name
	created := &file{staged: filepath.Join(f.staging, name), shown: filepath.Join(f.target.shown, name)}
	err := f.makeSubfolder(folder)
	if err == nil {
		created.out, err = f.store.Create(created.staged)
	}
	if err != nil {
		return nil, writeError(created.shown, withoutPath(err))
	}
	f.files = append(f.files, created)
	return created, nil
}

func (f *stagedFolder) makeSubfolder(folder string) error {
	if folder == "" || f.subfolders[folder] {
		return nil
	}
	for i, c := range folder {
		if c == '/' {
			f.subfolders[folder[:i+1]] = true
		}
	}
	return f.store.MkdirAll(filepath.Join(f.staging, folder))
}

// Commit implements Folder.
func (f *stagedFolder) Commit() error {
	_, err := f.create("", successMarker)
	if !f.end() {
		return errEnded
	}
	if err = cmp.Or(err, f.closeFiles()); err != nil {
		f.discard()
		return err
	}
	// The query may have run for hours, so what is there now is looked at again.
	now, err := inspect(f.store, f.target.shown, f.options)
	switch {
	case err == nil && now.path != f.target.path:
		err = writeError(f.target.shown, fmt.Errorf("it led to %s when the query began, and now leads to %s", f.target.path, now.path))
	case err == nil && now.exists:
		return f.replace()
	case err == nil && f.options.Durable:
		if err = f.syncStaging(); err == nil {
			err = f.moveIn()
		}
		if err == nil {
			return writeError(f.target.shown, f.store.Sync(filepath.Dir(f.target.path)))
		}
	case err == nil:
		err = f.moveIn()
	}
	if err != nil {
		f.discard()
	}
	return err
}

// Abort implements Folder.
func (f *stagedFolder) Abort() {
	if f.end() {
		_ = f.closeFiles() // Their contents no longer matter.
		f.discard()
	}
}

// end reports whether this is the first call.
func (f *stagedFolder) end() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	first := !f.ended
	f.ended = true
	return first
}

func (f *stagedFolder) closeFiles() (err error) {
	for _, file := range f.files {
		err = cmp.Or(err, file.Close())
	}
	return err
}

// discard is as thorough as it can be: the error that led here is the one to report.
func (f *stagedFolder) discard() {
	_ = f.store.RemoveAll(f.staging)
	for _, parent := range slices.Backward(f.target.missingParents) {
		_ = f.store.Remove(parent) // It stays if another has put something in it.
	}
}

func (f *stagedFolder) moveIn() error {
	err := f.store.Rename(f.staging, f.target.path)
	if errors.Is(err, fs.ErrExist) {
		return sqlerr.New(existsCondition, "something else made %s while the query ran", f.target.shown)
	}
	return writeError(f.target.shown, withoutPath(err))
}
