package warehouse

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// shownLink returns the path of a managed table's outer link, and what that holds.
func (c *Catalog) shownLink(name catalog.Name) (path, target string) {
	target = filepath.Join(".dovetail", "tables", name.Database, name.Table)
	if name.Database != catalog.DefaultDatabase {
		target = filepath.Join("..", target)
	}
	return filepath.Join(c.folder(name.Database), name.Table), target
}

// isShown reports whether a table's outer link is there. Anything else at its path is the user's.
func (c *Catalog) isShown(name catalog.Name) (bool, error) {
	path, target := c.shownLink(name)
	found, err := c.fs.Readlink(path)
	if storage.IsAbsent(err) || storage.IsNotLink(err) {
		return false, nil
	}
	return found == target, err
}

// show makes a managed table's outer link.
func (c *Catalog) show(name catalog.Name) error {
	isShown, err := c.isShown(name)
	if err != nil || isShown {
		return err
	}
	isFree, err := c.redirect(name)
	if err != nil {
		return err
	}
	if !isFree {
		return c.inTheWay(name)
	}
	path, target := c.shownLink(name)
	err = c.fs.MkdirAll(filepath.Dir(path))
	if err == nil {
		err = c.fs.Symlink(target, path)
	}
	if errors.Is(err, fs.ErrExist) {
		return c.inTheWay(name)
	}
	return err
}

func (c *Catalog) inTheWay(name catalog.Name) error {
	path, _ := c.visible().shownLink(name)
	return sqlerr.LocationAlreadyExists.New(
		"%s is in the way of the table %s; move it, or make it the table's LOCATION", path, name)
}

// hide removes a table's outer link, if it has one.
func (c *Catalog) hide(name catalog.Name) error {
	isShown, err := c.isShown(name)
	if err != nil {
		return err
	}
	if !isShown {
		_, err := c.redirect(name) // A shadow has no link for a table that it has only borrowed.
		return err
	}
	path, _ := c.shownLink(name)
	return c.fs.Remove(path)
}

// hideAfterChange is hide for a name that has just ceased to be a managed table's. Its error says so.
func (c *Catalog) hideAfterChange(name catalog.Name) error {
	if err := c.hide(name); err != nil {
		return sqlerr.CommitStateUnknown.New("the change to %s is made, but its old link may remain: %w", name, err)
	}
	return nil
}

// Drop removes a table or a view if allow, which is told its version or nil, returns no error.
// The files of an external table stay.
func (c *Catalog) Drop(name catalog.Name, allow func(*catalog.Version) error) error {
	exists, err := c.checkFormat()
	if err != nil {
		return err
	}
	if !exists {
		return allow(nil)
	}
	return c.locked(func() error {
		defer c.sweep()
		present, err := c.Load(name)
		if err != nil {
			return err
		}
		present.Release() // The sweep could not remove a version that is held.
		if err := allow(present); err != nil {
			return err
		}
		if present == nil {
			return nil
		}
		return c.unlink(name)
	})
}

// unlink makes a table's entry the mark of its version.
func (c *Catalog) unlink(name catalog.Name) error {
	id, err := c.presentID(name)
	if err != nil {
		return err
	}
	if err := c.fs.MkdirAll(c.path("pending")); err != nil {
		return err
	}
	if err := c.fs.Replace(c.entry(name), c.path("pending", id)); err != nil {
		return err
	}
	syncErr := c.syncChange(name.String(), c.path("tables", name.Database))
	hideErr := c.hideAfterChange(name)
	return cmp.Or(syncErr, hideErr)
}

// Rename gives a table or a view another name in its database, in one step, if allow returns no error.
// That is told the versions that have the names, or nil.
func (c *Catalog) Rename(from catalog.Name, table string, allow func(present, taken *catalog.Version) error) error {
	to := catalog.Name{Database: from.Database, Table: table}
	exists, err := c.checkFormat()
	if err != nil {
		return err
	}
	if !exists {
		return allow(nil, nil)
	}
	return c.locked(func() error {
		c.sweep()
		present, err := c.Load(from)
		if err != nil {
			return err
		}
		defer present.Release()
		taken, err := c.Load(to)
		if err != nil {
			return err
		}
		defer taken.Release()
		if err := to.Check(); err != nil {
			return err
		}
		if err := allow(present, taken); err != nil {
			return err
		}
		return c.moveEntry(present, to)
	})
}

// moveEntry gives a present version a name that is free.
func (c *Catalog) moveEntry(v *catalog.Version, to catalog.Name) error {
	// A mark has the old name, by which a sweep would take the version for garbage.
	if err := c.unmark(v.ID); err != nil {
		return err
	}
	if v.Kind == catalog.Managed {
		if err := c.show(to); err != nil {
			return err
		}
	}
	if err := c.fs.Rename(c.entry(v.Name), c.entry(to)); err != nil {
		_ = c.hide(to) // The error that led here is the one to report.
		return err
	}
	syncErr := c.syncChange(v.Name.String(), c.path("tables", to.Database))
	if syncErr == nil { // If a crash could bring the old name back, a mark with the new one would lose the table.
		_ = c.mark(v.ID, to) // Without it, files that were replaced only stay for longer.
	}
	hideErr := c.hideAfterChange(v.Name)
	return cmp.Or(syncErr, hideErr)
}
