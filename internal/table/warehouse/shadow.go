package warehouse

import (
	"cmp"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/catalog"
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
	shadow := &Catalog{root: dir, fs: c.fs, store: overlay, parseType: c.parseType, original: c, overlay: overlay}
	databases, err := c.Databases()
	if err != nil {
		return nil, err
	}
	if err := shadow.initialize(); err != nil {
		return nil, err
	}
	for _, database := range databases {
		if err := shadow.borrowDatabase(database); err != nil {
			return nil, err
		}
	}
	return shadow, nil
}

func (c *Catalog) borrowDatabase(database string) error {
	tables, err := c.original.names("tables", database)
	if err != nil {
		return err
	}
	if err := c.fs.MkdirAll(c.path("tables", database)); err != nil {
		return err
	}
	for _, table := range tables {
		if err := c.borrow(catalog.Name{Database: database, Table: table}); err != nil {
			return err
		}
	}
	return nil
}

// borrow links a shadow's table to the original's present version.
func (c *Catalog) borrow(name catalog.Name) error {
	id, err := c.original.presentID(name)
	if err != nil { // Only a statement that reads a damaged entry should fail.
		return storage.WriteFile(c.fs, c.entry(name), nil)
	}
	if id == "" {
		return nil
	}
	if err := c.fs.Symlink(c.original.path("versions", id), c.path("versions", id)); err != nil {
		return err
	}
	return c.fs.Symlink(entryTarget(id), c.entry(name))
}

// unshare gives a shadow a copy of its own of a table's present version, so that it can amend that.
func (c *Catalog) unshare(name catalog.Name) error {
	if c.original == nil {
		return nil
	}
	dir, err := c.presentDir(name)
	if err != nil || dir == "" {
		return err
	}
	borrowed, err := c.fs.Readlink(dir)
	if storage.IsNotLink(err) { // It is the shadow's own.
		return nil
	}
	if err != nil {
		return err
	}
	if err := c.fs.Remove(dir); err != nil {
		return err
	}
	if err := c.overlay.Mirror(borrowed, dir); err != nil {
		return err
	}
	isManaged, err := c.original.isShown(name)
	if err != nil || !isManaged {
		return err
	}
	return c.show(name)
}

// visible returns the catalog whose folders the user knows.
func (c *Catalog) visible() *Catalog { return cmp.Or(c.original, c) }

// redirect has a table's outer link in the original read as that of the shadow, whether or not the shadow has one.
// It reports false if something else has that path.
func (c *Catalog) redirect(name catalog.Name) (bool, error) {
	if c.original == nil {
		return true, nil
	}
	isShown, err := c.original.isShown(name)
	if err != nil {
		return false, err
	}
	path, _ := c.original.shownLink(name)
	if !isShown {
		if _, err := c.store.Stat(path); err == nil {
			return false, nil
		}
	}
	own, _ := c.shownLink(name)
	c.overlay.Redirect(path, own)
	return true, nil
}
