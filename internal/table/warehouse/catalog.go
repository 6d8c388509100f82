// Package warehouse keeps databases, tables and views in a warehouse folder that several processes can share.
//
//	.dovetail/format             the format's version
//	.dovetail/versions/ID/       a table: _table.json, and a managed table's files
//	.dovetail/tables/DB/NAME     a link to the table's present version
//	.dovetail/pending/ID         says that a version may be garbage, or hold some
//	NAME, DB.db/NAME             for a managed table, a link to that link, for other programs to read
//
// To create or replace a table, a change makes a new version, syncs it, and renames a new link over the old.
// Any other change amends the present version: package commit adds and removes its files, and _table.json
// is replaced. So a crash leaves the old table or the new one, and so does every reader see. Changes take
// turns under a lock on .dovetail.
//
// Whoever reads or writes a version holds a shared lock on its folder. A version, or a file that was
// removed from it, goes only if the version is marked as pending and nobody holds it.
package warehouse

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// FormatVersion is that of the warehouses that this code writes, and the newest that it reads.
const FormatVersion = 1

// A Catalog is a warehouse, which need not exist until something is written to it. It is a [catalog.Writable].
type Catalog struct {
	root      string
	fs        storage.FileSystem // for the catalog's own links, locks and marks
	store     storage.Store      // for the files of versions, and for syncing: fs, or a shadow's overlay
	parseType catalog.TypeParser

	original *Catalog // nil unless this is a shadow
	overlay  Overlay

	refusal error // nil unless the warehouse cannot be used
}

// Refusing returns a catalog whose tables and databases can be neither read nor changed, for the reason given.
func Refusing(reason error, fileSystem storage.FileSystem) *Catalog {
	return &Catalog{fs: fileSystem, store: fileSystem, refusal: reason}
}

// Open returns the catalog in a local folder.
func Open(dir string, fileSystem storage.FileSystem, parseType catalog.TypeParser) (*Catalog, error) {
	if storage.IsURL(dir) {
		return nil, sqlerr.Unsupported("a warehouse that is not a local folder; give its tables a LOCATION instead")
	}
	root, err := filepath.Abs(dir)
	return &Catalog{root: root, fs: fileSystem, store: fileSystem, parseType: parseType}, err
}

func (c *Catalog) path(names ...string) string {
	return filepath.Join(append([]string{c.root, ".dovetail"}, names...)...)
}

// Folder returns where the managed tables of a database can be read, and what a relative LOCATION is relative to.
func (c *Catalog) Folder(database string) string { return c.visible().folder(database) }

func (c *Catalog) folder(database string) string {
	if database == catalog.DefaultDatabase {
		return c.root
	}
	return filepath.Join(c.root, database+".db")
}

// CheckLocation is CheckUnmanaged for an external table, which must not hold the warehouse either.
func (c *Catalog) CheckLocation(location string) error {
	if !storage.IsURL(location) && strings.HasPrefix(c.resolved(c.visible().root), c.resolved(location)) {
		return sqlerr.LocationAlreadyExists.New("%s holds the warehouse; give the table another LOCATION", location)
	}
	return c.CheckUnmanaged(location)
}

// CheckUnmanaged refuses a path in a managed table of any warehouse. Only the catalog changes those.
func (c *Catalog) CheckUnmanaged(path string) error {
	if storage.IsURL(path) {
		return nil
	}
	absolute, err := filepath.Abs(path)
	if err == nil && strings.Contains(c.resolved(absolute), "/.dovetail/versions/") {
		return sqlerr.LocationAlreadyExists.New(
			"%s belongs to a managed table; use INSERT on that table, or another folder", path)
	}
	return err
}

// resolved follows the links in as much of an absolute path as exists, and puts a slash after it.
func (c *Catalog) resolved(path string) string {
	if found, err := c.store.Resolve(path); err == nil || filepath.Dir(path) == path {
		return strings.TrimSuffix(found, "/") + "/"
	}
	return c.resolved(filepath.Dir(filepath.Clean(path))) + filepath.Base(path) + "/"
}

// checkFormat reports whether the warehouse exists, and refuses one that a later release wrote.
func (c *Catalog) checkFormat() (exists bool, err error) {
	if c.refusal != nil {
		return false, c.refusal
	}
	text, err := storage.ReadFile(c.fs, c.path("format"))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	format := strings.TrimSpace(string(text))
	version, err := strconv.Atoi(format)
	if err != nil || version < 1 || version > FormatVersion {
		return false, sqlerr.UnsupportedWarehouseFormat.New(
			"the warehouse %s has format %.20q, and this dovetail reads up to %d; use a newer dovetail",
			c.root, format, FormatVersion)
	}
	return true, nil
}

// locked makes the warehouse if need be, and runs change while no other process changes it.
func (c *Catalog) locked(change func() error) error {
	if c.refusal != nil {
		return c.refusal
	}
	if err := c.fs.MkdirAll(c.path()); err != nil {
		return fmt.Errorf("cannot make the warehouse: %w", err)
	}
	lock, err := c.fs.LockFolder(c.path(), storage.Exclusive)
	if err != nil {
		return err
	}
	defer unlock(lock)
	exists, err := c.checkFormat()
	if err != nil {
		return err
	}
	if !exists {
		if err := c.initialize(); err != nil {
			return err
		}
	}
	return change()
}

func (c *Catalog) initialize() error {
	for _, dir := range []string{"versions", "pending", "tables/" + catalog.DefaultDatabase} {
		if err := c.fs.MkdirAll(c.path(dir)); err != nil {
			return err
		}
	}
	draft := c.path("format.new")
	if err := c.fs.RemoveAll(draft); err != nil { // A dead writer's.
		return err
	}
	if err := storage.WriteFile(c.fs, draft, fmt.Appendln(nil, FormatVersion)); err != nil {
		return err
	}
	if err := c.sync(draft, c.path("tables")); err != nil {
		return err
	}
	if err := c.fs.Replace(draft, c.path("format")); err != nil {
		return err
	}
	return c.sync(c.path(), c.root, filepath.Dir(c.root))
}

func (c *Catalog) sync(paths ...string) error {
	for _, path := range paths {
		if err := c.store.Sync(path); err != nil {
			return err
		}
	}
	return nil
}

// syncChange makes a change durable that others can see already, so a failure cannot mean that it was not made.
func (c *Catalog) syncChange(what, dir string) error {
	if err := c.sync(dir); err != nil {
		return sqlerr.CommitStateUnknown.New("the change to %s is made, but may not survive a crash: %w", what, err)
	}
	return nil
}

func unlock(lock io.Closer) { _ = lock.Close() } // Nothing was written through it.

// names returns the entries of one of the catalog's folders that can be a table's or a database's.
func (c *Catalog) names(dir ...string) (names []string, err error) {
	if exists, err := c.checkFormat(); !exists {
		return nil, err
	}
	entries, err := c.fs.List(c.path(dir...))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if catalog.CheckName(entry.Name()) == nil {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Databases returns the names of the databases, in order.
func (c *Catalog) Databases() ([]string, error) {
	names, err := c.names("tables")
	return slices.Compact(slices.Sorted(slices.Values(append(names, catalog.DefaultDatabase)))), err
}

// Tables returns the names of a database's tables and views, in order.
func (c *Catalog) Tables(database string) ([]string, error) {
	if err := catalog.RequireDatabase(c, database); err != nil {
		return nil, err
	}
	return c.names("tables", database)
}

// CreateDatabase makes an empty database.
func (c *Catalog) CreateDatabase(database string, mayExist bool) error {
	if err := catalog.CheckName(database); err != nil {
		return err
	}
	return c.locked(func() error {
		dir := c.path("tables", database)
		_, err := c.fs.Lstat(dir)
		if err == nil && !mayExist {
			return sqlerr.SchemaAlreadyExists.New("the database `%s` exists already", database)
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = c.fs.MkdirAll(dir)
		}
		if err != nil {
			return err
		}
		return c.syncChange(database, c.path("tables"))
	})
}

// DropDatabase removes a database and, with cascade, its tables.
func (c *Catalog) DropDatabase(database string, cascade bool) error {
	if database == catalog.DefaultDatabase {
		return sqlerr.UnsupportedFeatureDropDatabase.New("the default database cannot be dropped")
	}
	if err := catalog.RequireDatabase(c, database); err != nil {
		return err
	}
	return c.locked(func() error {
		defer c.sweep()
		tables, err := c.Tables(database)
		if err != nil {
			return err
		}
		if len(tables) > 0 && !cascade {
			return sqlerr.SchemaNotEmpty.New("the database `%s` has tables; drop them, or add CASCADE", database)
		}
		for _, table := range tables {
			if err := c.unlink(catalog.Name{Database: database, Table: table}); err != nil {
				return err
			}
		}
		if err := c.fs.Remove(c.path("tables", database)); err != nil {
			return err
		}
		_ = c.fs.Remove(c.folder(database)) // It stays if it holds the files of an external table.
		return c.syncChange(database, c.path("tables"))
	})
}
