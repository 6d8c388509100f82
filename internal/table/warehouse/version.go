package warehouse

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/dovetail/dovetail/internal/storage"
)

const definitionFile = "_table.json"

// A Version is a table as it was when it was loaded. The files that are listed in it stay until it is released.
type Version struct {
	Table
	Name Name
	Dir  string // has a managed table's files

	id   string
	lock io.Closer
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
	return v == other || v != nil && other != nil && v.id == other.id && v.Revision == other.Revision
}

// entry returns the path of the link from a table's name to its present version.
func (c *Catalog) entry(name Name) string { return c.path("tables", name.Database, name.Table) }

// entryTarget returns what an entry holds that leads to a version.
func entryTarget(id string) string { return "../../versions/" + id }

// presentID returns the version that a name leads to, or "".
func (c *Catalog) presentID(name Name) (string, error) {
	target, err := c.fs.Readlink(c.entry(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf(
			"the warehouse's entry for %s is damaged, as by a copy that does not keep symbolic links: %w", name, err)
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
		failure := c.read(v)
		if failure == nil {
			return v, nil
		}
		v.Release()
		id, err = c.presentID(name)
		if id == v.id { // Otherwise it was replaced and removed just now.
			return nil, fmt.Errorf("the warehouse's entry for %s is damaged: %w", name, failure)
		}
	}
	return nil, err
}

// read holds a version, and reads its definition. The caller releases it, also after an error.
func (c *Catalog) read(v *Version) (err error) {
	v.lock, err = c.fs.LockFolder(v.Dir, storage.Shared)
	if err != nil {
		return err
	}
	text, err := storage.ReadFile(c.fs, filepath.Join(v.Dir, definitionFile))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &v.Table); err != nil {
		return err
	}
	if err := v.parseTypes(c.parseType); err != nil {
		return err
	}
	return v.validate()
}
