package warehouse

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
)

// shownLink returns the path of a managed table's outer link, and what that holds.
func (c *Catalog) shownLink(name Name) (path, target string) {
	if target = filepath.Join(".dovetail", "tables", name.Database, name.Table); name.Database != DefaultDatabase {
		target = filepath.Join("..", target)
	}
	return filepath.Join(c.folder(name.Database), name.Table), target
}

func (c *Catalog) show(name Name) error {
	path, target := c.shownLink(name)
	if has, _ := os.Readlink(path); has == target {
		return nil
	}
	err := fs.ErrExist
	if c.redirect(name) {
		err = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.Symlink(target, path))
	}
	if errors.Is(err, fs.ErrExist) {
		path, _ = c.visible().shownLink(name)
		return sqlerr.LocationAlreadyExists.New("%s is in the way of the table %s; move it, or make it the table's LOCATION", path, name)
	}
	return err
}

func (c *Catalog) hide(name Name) error {
	path, target := c.shownLink(name)
	if has, _ := os.Readlink(path); has != target {
		c.redirect(name) // A shadow has no link for a table that it has only borrowed.
		return nil
	}
	return os.Remove(path)
}

// Drop removes a table or a view if allow, which is told its version or nil, returns no error.
// The files of an external table stay.
func (c *Catalog) Drop(name Name, allow func(*Version) error) error {
	if exists, err := c.checkFormat(); !exists {
		return cmp.Or(err, allow(nil))
	}
	return c.locked(func() error {
		defer c.sweep()
		present, err := c.Load(name)
		if present.Release(); err != nil {
			return err
		}
		if err := allow(present); err != nil || present == nil {
			return err
		}
		return c.unlink(name)
	})
}

// Rename gives a table or a view another name in its database, in one step, if allow returns no error.
// That is told the versions that have the names, or nil.
func (c *Catalog) Rename(from Name, table string, allow func(present, taken *Version) error) error {
	to := Name{from.Database, table}
	if exists, err := c.checkFormat(); !exists {
		return cmp.Or(err, allow(nil, nil))
	}
	return c.locked(func() error {
		c.sweep()
		present, err := c.Load(from)
		defer present.Release()
		taken, failure := c.Load(to)
		defer taken.Release()
		if err = cmp.Or(err, failure, to.check(), allow(present, taken)); err != nil {
			return err
		}
		// A mark has the old name, by which a sweep would take the version for garbage.
		err = cmp.Or(os.RemoveAll(c.path("pending", present.id)), os.MkdirAll(c.path("pending"), 0o777), c.sync(c.path("pending")))
		if err == nil && present.Kind == Managed {
			err = c.show(to)
		}
		if err == nil {
			err = os.Rename(c.path("tables", from.Database, from.Table), c.path("tables", to.Database, to.Table))
		}
		if err != nil {
			return err
		}
		if err := c.sync(c.path("tables", from.Database)); err != nil {
			return err
		}
		_ = c.mark(present.id, to) // Without it, files that were replaced only stay for longer.
		return c.hide(from)
	})
}

func (c *Catalog) unlink(name Name) error {
	id, err := c.presentID(name)
	if err = cmp.Or(err, os.MkdirAll(c.path("pending"), 0o777)); err != nil {
		return err
	}
	if err := os.Rename(c.path("tables", name.Database, name.Table), c.path("pending", id)); err != nil {
		return err
	}
	return cmp.Or(c.sync(c.path("tables", name.Database)), c.hide(name))
}
