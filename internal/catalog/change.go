package catalog

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/dovetail/dovetail/internal/output"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
)

// A Change is the next version of a table, in the making. It is safe for concurrent use until it ends.
type Change struct {
	catalog *Catalog
	version *Version

	mu      sync.Mutex
	files   []*file
	folders map[string]bool // within the version, each with a slash after it
}

// Begin starts a version, which the caller must Abort, also after a Commit.
func (c *Catalog) Begin(name Name) (*Change, error) {
	if err := cmp.Or(name.check(), c.RequireDatabase(name.Database)); err != nil {
		return nil, err
	}
	id := strings.ToLower(rand.Text())
	v := &Version{Name: name, Dir: c.path("versions", id), id: id}
	err := c.locked(func() (err error) {
		c.sweep()
		// A copy of the warehouse may have lost its empty folders.
		if err := cmp.Or(os.MkdirAll(c.path("pending"), 0o777), c.mark(id, name), os.MkdirAll(v.Dir, 0o777)); err != nil {
			return err
		}
		v.lock, err = lockFolder(v.Dir, syscall.LOCK_SH)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &Change{catalog: c, version: v, folders: map[string]bool{"": true}}, nil
}

// Dir returns the folder of the files that Create makes.
func (ch *Change) Dir() string { return ch.version.Dir }

// A file can be closed twice.
type file struct {
	storage.Writer
	path  string
	close func() error
}

func (f *file) Close() error { return f.close() }

// Create makes a data file.
func (ch *Change) Create(part output.Part) (storage.Writer, error) {
	return ch.create(part.Folder, part.Name(ch.version.id))
}

func (ch *Change) create(folder, name string) (storage.Writer, error) {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	if err := ch.makeFolder(folder); err != nil {
		return nil, err
	}
	path := filepath.Join(ch.Dir(), folder, name)
	out, err := ch.catalog.store.Create(path)
	if err != nil {
		return nil, err
	}
	ch.files = append(ch.files, &file{Writer: out, path: path, close: sync.OnceValue(out.Close)})
	return ch.files[len(ch.files)-1], nil
}

func (ch *Change) makeFolder(folder string) error {
	if ch.folders[folder] {
		return nil
	}
	for i, c := range folder {
		if c == '/' {
			ch.folders[folder[:i+1]] = true
		}
	}
	return ch.catalog.store.MkdirAll(filepath.Join(ch.Dir(), folder))
}

// Owns has a later sweep remove the staging folders of an external table, if this process dies before it says otherwise.
func (ch *Change) Owns(staging ...string) error {
	return ch.catalog.mark(ch.version.id, ch.version.Name, staging...)
}

// A Decision is what a commit makes of a table.
type Decision struct {
	Table Table
	// Keeps says which files of the present version stay, by their path within it. If it is nil, none do.
	Keeps func(path string) bool
}

// Commit makes the change the table's present version. Decide is told the one before, or nil,
// and no other commit comes between.
func (ch *Change) Commit(decide func(present *Version) (Decision, error)) error {
	c, name := ch.catalog, ch.version.Name
	if err := ch.syncFiles(); err != nil {
		return err
	}
	return c.locked(func() error {
		present, err := c.Load(name)
		if err = cmp.Or(err, c.RequireDatabase(name.Database)); err != nil {
			return err
		}
		defer present.Release()
		d, err := decide(present)
		if err == nil && present != nil {
			err = cmp.Or(c.mark(present.id, name), ch.keep(present, d.Keeps))
		}
		if err == nil {
			err = ch.finish(d.Table)
		}
		if err == nil && d.Table.Kind == Managed {
			err = c.show(name)
		}
		if err != nil {
			return err
		}
		if err := ch.publish(); err != nil || d.Table.Kind == Managed {
			return err
		}
		return c.hide(name)
	})
}

func (ch *Change) syncFiles() error {
	for _, f := range ch.files {
		if err := cmp.Or(f.Close(), ch.catalog.sync(f.path)); err != nil {
			return err
		}
	}
	ch.files = nil
	return nil
}

func (ch *Change) keep(present *Version, keeps func(string) bool) error {
	if keeps == nil {
		return nil
	}
	_, err := output.EachFile(ch.catalog.store, present.Dir, func(path string) error {
		if folder, _ := filepath.Split(path); path != definitionFile && keeps(path) {
			return cmp.Or(ch.makeFolder(folder), ch.catalog.store.Link(filepath.Join(present.Dir, path), filepath.Join(ch.Dir(), path)))
		}
		return nil
	})
	return err
}

// finish adds the definition, and makes the whole version durable.
func (ch *Change) finish(t Table) error {
	text, err := json.MarshalIndent(t, "", " ")
	if err != nil {
		return err
	}
	out, err := ch.create("", definitionFile)
	if err != nil {
		return err
	}
	if _, err := out.Write(append(text, '\n')); err != nil {
		return err
	}
	paths := []string{ch.catalog.path("versions")}
	for _, folder := range slices.Sorted(maps.Keys(ch.folders)) {
		paths = append(paths, filepath.Join(ch.Dir(), folder))
	}
	return cmp.Or(ch.syncFiles(), ch.catalog.sync(paths...))
}

func (ch *Change) publish() error {
	c, name := ch.catalog, ch.version.Name
	database, draft := c.path("tables", name.Database), filepath.Join(ch.Dir(), ".link")
	if err := cmp.Or(os.MkdirAll(database, 0o777), os.Symlink("../../versions/"+ch.version.id, draft)); err != nil {
		return err
	}
	if err := os.Rename(draft, filepath.Join(database, name.Table)); err != nil {
		return err
	}
	if err := c.sync(database); err != nil {
		ch.version.Release() // Without a sweep: the old version is what a crash may come back to.
		return sqlerr.New("TASK_WRITE_FAILED", "the change to %s is made, but may not survive a crash: %w", name, err)
	}
	return nil
}

// Abort ends the change. Unless it was committed its files are removed, and if it was, those that it replaced.
func (ch *Change) Abort() {
	if ch.version.lock == nil {
		return
	}
	for _, f := range ch.files {
		_ = f.Close() // Its contents no longer matter.
	}
	ch.version.Release()
	_ = ch.catalog.locked(func() error { // If it cannot be locked now, the next change sweeps.
		ch.catalog.sweep()
		return nil
	})
}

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
		return sqlerr.New("LOCATION_ALREADY_EXISTS", "%s is in the way of the table %s; move it, or make it the table's LOCATION", path, name)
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
		return cmp.Or(c.sync(c.path("tables", from.Database)), c.hide(from))
	})
}

func (c *Catalog) unlink(name Name) error {
	id, err := c.presentID(name)
	if err = cmp.Or(err, os.MkdirAll(c.path("pending"), 0o777)); err != nil {
		return err
	}
	if err := c.mark(id, name); err != nil {
		return err
	}
	if err := os.Remove(c.path("tables", name.Database, name.Table)); err != nil {
		return err
	}
	return cmp.Or(c.sync(c.path("tables", name.Database)), c.hide(name))
}
