package warehouse

import (
	"cmp"
	"errors"
	"os"

	"github.com/dovetail/dovetail/internal/storage"
)

// An Overlay is a store in which one path can be read in place of another.
type Overlay interface {
	storage.Store
	Redirect(path, to string)
	// Mirror makes a copy of a folder, in which a change leaves the original alone.
	Mirror(from, to string) error
}

// Shadow returns a catalog in a new folder that starts with the same tables, and whose changes stay there.
// Its versions are links to the original's, so it never sweeps: the caller removes the folder.
// Through the overlay, a managed table's path in the original shows what the shadow has.
func (c *Catalog) Shadow(dir string, overlay Overlay) (*Catalog, error) {
	if c.refusal != nil {
		return c, nil
	}
	shadow := &Catalog{root: dir, store: overlay, parseType: c.parseType, original: c, overlay: overlay}
	databases, err := c.Databases()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(os.MkdirAll(shadow.path(), 0o700), shadow.initialize()); err != nil {
		return nil, err
	}
	for _, database := range databases {
		tables, err := c.names("tables", database)
		err = cmp.Or(err, os.MkdirAll(shadow.path("tables", database), 0o700))
		for i := 0; i < len(tables) && err == nil; i++ {
			err = shadow.borrow(Name{database, tables[i]})
		}
		if err != nil {
			return nil, err
		}
	}
	return shadow, nil
}

func (c *Catalog) borrow(name Name) error {
	entry := c.path("tables", name.Database, name.Table)
	id, err := c.original.presentID(name)
	switch {
	case err != nil: // Only a statement that reads a damaged entry should fail.
		return os.WriteFile(entry, nil, 0o600)
	case id == "":
		return nil
	}
	return errors.Join(os.Symlink(c.original.path("versions", id), c.path("versions", id)), os.Symlink("../../versions/"+id, entry))
}

// unshare gives a shadow a copy of its own of a table's present version, so that it can amend that.
func (c *Catalog) unshare(name Name) error {
	if c.original == nil {
		return nil
	}
	dir := c.presentDir(name)
	borrowed, err := os.Readlink(dir)
	if err != nil { // It has none, or its own.
		return nil
	}
	if err := os.Remove(dir); err != nil {
		return err
	}
	if err := c.overlay.Mirror(borrowed, dir); err != nil {
		return err
	}
	path, target := c.original.shownLink(name)
	if has, _ := os.Readlink(path); has != target { // It is not a managed table.
		return nil
	}
	return c.show(name)
}

// visible returns the catalog whose folders the user knows.
func (c *Catalog) visible() *Catalog { return cmp.Or(c.original, c) }

// redirect has a table's outer link in the original read as that of the shadow, whether or not the shadow has one.
// It reports false if something else has that path.
func (c *Catalog) redirect(name Name) bool {
	if c.original == nil {
		return true
	}
	path, target := c.original.shownLink(name)
	if has, _ := os.Readlink(path); has != target {
		if _, err := c.store.Stat(path); err == nil {
			return false
		}
	}
	own, _ := c.shownLink(name)
	c.overlay.Redirect(path, own)
	return true
}
