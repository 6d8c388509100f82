package warehouse

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

const definitionFile = "_table.json"

// entry returns the path of the link from a table's name to its present version.
func (c *Catalog) entry(name catalog.Name) string { return c.path("tables", name.Database, name.Table) }

// entryTarget returns what an entry holds that leads to a version.
func entryTarget(id string) string { return "../../versions/" + id }

// presentID returns the version that a name leads to, or "".
func (c *Catalog) presentID(name catalog.Name) (string, error) {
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
func (c *Catalog) Load(name catalog.Name) (*catalog.Version, error) {
	if exists, err := c.checkFormat(); !exists || name.Check() != nil {
		return nil, err
	}
	id, err := c.presentID(name)
	for id != "" && err == nil {
		v := &catalog.Version{Name: name, Dir: c.path("versions", id), ID: id}
		failure := c.read(v)
		if failure == nil {
			return v, nil
		}
		v.Release()
		id, err = c.presentID(name)
		if id == v.ID { // Otherwise it was replaced and removed just now.
			return nil, fmt.Errorf("the warehouse's entry for %s is damaged: %w", name, failure)
		}
	}
	return nil, err
}

// read holds a version, and reads its definition. The caller releases it, also after an error.
func (c *Catalog) read(v *catalog.Version) (err error) {
	v.Hold, err = c.fs.LockFolder(v.Dir, storage.Shared)
	if err != nil {
		return err
	}
	text, err := storage.ReadFile(c.fs, filepath.Join(v.Dir, definitionFile))
	if err != nil {
		return err
	}
	v.Table, err = catalog.Decode(text, c.parseType)
	return err
}
