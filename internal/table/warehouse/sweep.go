package warehouse

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/commit"
)

// A pendingMark names the table that a version may belong to. A dropped table's mark is its link instead,
// moved there, which needs no room on a full disk.
type pendingMark struct{ Name catalog.Name }

// mark says that a version of a table may become garbage, or hold some.
func (c *Catalog) mark(id string, name catalog.Name) error {
	text, err := json.Marshal(pendingMark{name})
	if err != nil {
		return err
	}
	// A copy of the warehouse may have lost its empty folders.
	if err := c.fs.MkdirAll(c.path("pending")); err != nil {
		return err
	}
	path := c.path("pending", id)
	err = storage.WriteFile(c.fs, path, text)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	// The mark that is there may have been cut short.
	if err := c.fs.Remove(path); err != nil {
		return err
	}
	return storage.WriteFile(c.fs, path, text)
}

// unmark durably removes a version's mark, if it has one.
func (c *Catalog) unmark(id string) error {
	if err := c.fs.RemoveAll(c.path("pending", id)); err != nil {
		return err
	}
	if err := c.fs.MkdirAll(c.path("pending")); err != nil {
		return err
	}
	return c.sync(c.path("pending"))
}

func parseMark(text []byte) (name catalog.Name, isWhole bool) {
	var mark pendingMark
	err := json.Unmarshal(text, &mark)
	return mark.Name, err == nil && mark.Name.Check() == nil
}

// sweep removes what dead writers and finished readers left. The catalog must be locked. What it
// cannot remove stays marked, for the next sweep.
func (c *Catalog) sweep() {
	if c.original != nil {
		return
	}
	entries, _ := c.fs.List(c.path("pending"))
	for _, entry := range entries {
		if c.collect(entry) == nil {
			_ = c.fs.Remove(c.path("pending", entry.Name()))
		}
	}
}

// collect removes a marked version or, if it is the present one, the files that were removed from it.
func (c *Catalog) collect(entry fs.DirEntry) error {
	id := entry.Name()
	dir := c.path("versions", id)
	lock, err := c.fs.LockFolder(dir, storage.TryExclusive)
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
	text, err := storage.ReadFile(c.fs, c.path("pending", id))
	if err != nil {
		return err
	}
	name, isWhole := parseMark(text)
	if !isWhole {
		return nil // A mark is whole before anything is done on its word.
	}
	present, err := c.presentID(name)
	if err != nil {
		return err
	}
	if present == "" {
		// A table's outer link is made before the table is, so a failed CREATE may have left it.
		if err := c.hide(name); err != nil {
			return err
		}
	}
	if present != id {
		return c.removeVersion(dir, c.path("tables", name.Database))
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
	if err := c.fs.Remove(filepath.Join(dir, definitionFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return c.store.RemoveAll(dir)
}
