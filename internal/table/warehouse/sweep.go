package warehouse

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/commit"
)

// A pendingMark names the table that a version may belong to. A dropped table's mark is its link instead,
// moved there, which needs no room on a full disk.
type pendingMark struct{ Name Name }

// mark says that a version of a table may become garbage, or hold some.
func (c *Catalog) mark(id string, name Name) error {
	text, err := json.Marshal(pendingMark{name})
	if err != nil {
		return err
	}
	// A copy of the warehouse may have lost its empty folders.
	if err := os.MkdirAll(c.path("pending"), 0o777); err != nil {
		return err
	}
	return os.WriteFile(c.path("pending", id), text, 0o666)
}

// sweep removes what dead writers and finished readers left. The catalog must be locked. What it
// cannot remove stays marked, for the next sweep.
func (c *Catalog) sweep() {
	if c.original != nil {
		return
	}
	entries, _ := os.ReadDir(c.path("pending"))
	for _, entry := range entries {
		if c.collect(entry) == nil {
			_ = os.Remove(c.path("pending", entry.Name()))
		}
	}
}

// collect removes a marked version or, if it is the present one, the files that were removed from it.
func (c *Catalog) collect(entry fs.DirEntry) error {
	id := entry.Name()
	dir := c.path("versions", id)
	lock, err := storage.LockFolder(dir, syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock(lock)
	if entry.Type() == fs.ModeSymlink {
		return c.removeVersion(dir, c.path("pending"))
	}
	var mark pendingMark
	text, err := os.ReadFile(c.path("pending", id))
	if err != nil || json.Unmarshal(text, &mark) != nil || mark.Name.check() != nil {
		return err // A mark is whole before anything is done on its word.
	}
	present, err := c.presentID(mark.Name)
	if err != nil {
		return err
	}
	if present != id {
		return c.removeVersion(dir, c.path("tables", mark.Name.Database))
	}
	if err := commit.Recover(c.store, dir); err != nil {
		return err
	}
	return commit.Purge(c.store, dir)
}

// removeVersion removes a version, given the folder whose change has made it garbage.
func (c *Catalog) removeVersion(dir, changed string) error {
	// Whoever made that change may have died before it was durable.
	if err := c.sync(changed); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A reader that comes too late must not find the definition of files that are gone.
	if err := os.Remove(filepath.Join(dir, definitionFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return c.store.RemoveAll(dir)
}
