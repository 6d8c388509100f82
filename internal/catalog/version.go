package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const definitionFile = "_table.json"

// A Version is one state of a table. Its files stay until it is released.
type Version struct {
	Table
	Name Name
	Dir  string // has a managed table's files

	id   string
	lock *os.File
}

// Release lets the version be removed, once another has replaced it. It does nothing to nil.
func (v *Version) Release() {
	if v != nil && v.lock != nil {
		unlock(v.lock)
		v.lock = nil
	}
}

// Same reports whether the versions, of which either may be nil, are one.
func (v *Version) Same(other *Version) bool {
	return v == other || v != nil && other != nil && v.id == other.id
}

// presentID returns the version that a name leads to, or "".
func (c *Catalog) presentID(name Name) (string, error) {
	target, err := os.Readlink(c.path("tables", name.Database, name.Table))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("the warehouse's entry for %s is damaged, as by a copy that does not keep symbolic links: %w", name, err)
	}
	return filepath.Base(target), nil
}

// Load returns the present version of a table or a view, which the caller must release, or nil if there is none.
func (c *Catalog) Load(name Name) (*Version, error) {
	if exists, err := c.checkFormat(); !exists || name.check() != nil {
		return nil, err
	}
	id, err := c.presentID(name)
	for id != "" && err == nil {
		v := &Version{Name: name, Dir: c.path("versions", id), id: id}
		failure := v.read()
		if failure == nil {
			return v, nil
		}
		v.Release()
		if id, err = c.presentID(name); id == v.id { // Otherwise it was replaced and removed just now.
			return nil, fmt.Errorf("the warehouse's entry for %s is damaged: %w", name, failure)
		}
	}
	return nil, err
}

func (v *Version) read() (err error) {
	if v.lock, err = lockFolder(v.Dir, syscall.LOCK_SH); err != nil {
		return err
	}
	text, err := os.ReadFile(filepath.Join(v.Dir, definitionFile))
	if err == nil {
		err = json.Unmarshal(text, &v.Table)
	}
	if err == nil {
		err = v.validate()
	}
	return err
}

// mark says that a version of a table may become garbage, and with it any other paths.
func (c *Catalog) mark(id string, name Name, paths ...string) error {
	text, err := json.Marshal(pendingMark{name, paths})
	if err != nil {
		return err
	}
	return os.WriteFile(c.path("pending", id), text, 0o666)
}

type pendingMark struct {
	Name  Name
	Paths []string
}

// sweep removes what dead writers and finished readers left. The catalog must be locked. What it
// cannot remove stays marked, for the next sweep.
func (c *Catalog) sweep() {
	if c.original != nil {
		return
	}
	entries, _ := os.ReadDir(c.path("pending"))
	for _, entry := range entries {
		if c.removeIfGarbage(entry.Name()) == nil {
			_ = os.Remove(c.path("pending", entry.Name()))
		}
	}
}

func (c *Catalog) removeIfGarbage(id string) error {
	dir := c.path("versions", id)
	lock, err := lockFolder(dir, syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock(lock)
	var mark pendingMark
	text, err := os.ReadFile(c.path("pending", id))
	if err != nil || json.Unmarshal(text, &mark) != nil || mark.Name.check() != nil {
		return err // A mark is whole before anything is done on its word.
	}
	for _, path := range mark.Paths {
		if strings.Contains(filepath.Base(path), ".dovetail-") {
			err = errors.Join(err, c.store.RemoveAll(path))
		}
	}
	present, failure := c.presentID(mark.Name)
	if err = errors.Join(err, failure); err != nil || present == id {
		return err
	}
	if err := c.sync(c.path("tables", mark.Name.Database)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err // Its writer may have died before the new link was durable.
	}
	// A reader that comes too late must not find the definition of files that are gone.
	if err := os.Remove(filepath.Join(dir, definitionFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return c.store.RemoveAll(dir)
}
