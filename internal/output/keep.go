package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/dovetail/dovetail/internal/storage"
)

// EachFile visits the files under a folder by their paths within it, and returns its subfolders, the deepest first.
func EachFile(store storage.Store, root string, visit func(path string) error) (folders []string, err error) {
	var walk func(folder string) error
	walk = func(folder string) error {
		entries, err := store.List(filepath.Join(root, folder))
		for i := 0; i < len(entries) && err == nil; i++ {
			if path := folder + entries[i].Name(); entries[i].IsDir() {
				err = walk(path + "/")
			} else {
				err = visit(path)
			}
		}
		folders = append(folders, folder)
		return err
	}
	err = walk("")
	return folders, err
}

// linkKept gives the staging folder a link to each old file that stays, so that one swap still
// changes all or nothing. It returns all the old files.
func (f *stagedFolder) linkKept() (old []string, err error) {
	_, err = EachFile(f.store, f.target.path, func(path string) error {
		if old = append(old, path); path == successMarker || !f.options.Keeps(path) {
			return nil
		}
		folder, _ := filepath.Split(path)
		if err := f.makeSubfolder(folder); err != nil {
			return err
		}
		return f.store.Link(filepath.Join(f.target.path, path), filepath.Join(f.staging, path))
	})
	return old, err
}

// removeKnown removes the old folder, unless it has gained a file since the known ones were listed.
func (f *stagedFolder) removeKnown(old string, known []string) error {
	slices.Sort(known)
	_, err := EachFile(f.store, old, func(path string) error {
		if _, ok := slices.BinarySearch(known, path); !ok {
			return &fs.PathError{Op: "keep", Path: path, Err: errors.New("something else added it during the commit")}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return f.store.RemoveAll(old)
}

// TakeTurn waits until no other caller is committing beside a local folder, and holds them off until done is called.
// Where the parent cannot be locked, removeKnown still keeps another writer's files.
func TakeTurn(f Folder) (done func()) {
	staged, ok := f.(*stagedFolder)
	if !ok {
		return func() {}
	}
	parent, err := os.Open(filepath.Dir(staged.target.path))
	if err != nil {
		return func() {}
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(parent.Fd()), syscall.LOCK_EX)
	}
	return func() { _ = parent.Close() } // Nothing was written through it.
}

// Staging returns the local folders that a result leaves behind if its process is killed.
func Staging(f Folder) []string {
	if staged, ok := f.(*stagedFolder); ok {
		return []string{staged.staging}
	}
	return nil
}
