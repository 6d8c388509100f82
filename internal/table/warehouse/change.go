package warehouse

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/commit"
	"github.com/dovetail/dovetail/internal/table/output"
)

// A newVersion is the warehouse's [catalog.Change]: new files of a table, in a version of their own. Commit makes
// that the present version, or else AddTo moves the files into the present one.
type newVersion struct {
	warehouse *Catalog
	version   *catalog.Version
	draft     *output.Draft
}

// Create implements catalog.Catalog.
func (c *Catalog) Create(name catalog.Name, t catalog.Table, allow func(present *catalog.Version) error) error {
	change, err := c.Begin(name, output.Create)
	if err != nil {
		return err
	}
	defer change.Abort()
	return change.Commit(func(present *catalog.Version) (catalog.Decision, error) {
		return catalog.Decision{Table: t}, allow(present)
	})
}

// Begin starts a change, which the caller must Abort, also after a Commit.
func (c *Catalog) Begin(name catalog.Name, mode output.Mode) (catalog.Change, error) {
	return c.begin(name, mode, false)
}

// BeginScratch starts a change that will not be committed: a folder of files that go when it is aborted or its
// process dies.
func (c *Catalog) BeginScratch(name catalog.Name) (catalog.Change, error) {
	return c.begin(name, output.Create, true)
}

func (c *Catalog) begin(name catalog.Name, mode output.Mode, isScratch bool) (catalog.Change, error) {
	if err := cmp.Or(name.Check(), catalog.RequireDatabase(c, name.Database)); err != nil {
		return nil, err
	}
	id := commit.NewID(mode == output.Append)
	v := &catalog.Version{Name: name, Dir: c.path("versions", id), ID: id}
	err := c.locked(func() error {
		c.sweep()
		return c.makeVersion(v)
	})
	if err != nil {
		return nil, err
	}
	shown, _ := c.visible().shownLink(name)
	options := output.DraftOptions{Dir: v.Dir, ID: id, Shown: shown, Scratch: isScratch}
	return &newVersion{warehouse: c, version: v, draft: output.NewDraft(c.store, options)}, nil
}

// makeVersion makes and holds the folder of a new version. The mark comes first, so that a sweep finds any remains.
func (c *Catalog) makeVersion(v *catalog.Version) error {
	present, err := c.presentDir(v.Name)
	if err != nil {
		return err
	}
	if err := c.mark(v.ID, v.Name); err != nil {
		return err
	}
	if err := c.fs.MkdirAll(v.Dir); err != nil {
		return err
	}
	if present != "" {
		storage.PrepareToReplace(v.Dir, present)
	}
	v.Hold, err = c.fs.LockFolder(v.Dir, storage.Shared)
	return err
}

// presentDir returns the folder of a table's present version, or "".
func (c *Catalog) presentDir(name catalog.Name) (string, error) {
	id, err := c.presentID(name)
	if id == "" {
		return "", err
	}
	return c.path("versions", id), nil
}

// Dir returns the folder of the files that Create makes.
func (ch *newVersion) Dir() string { return ch.version.Dir }

// Create makes a data file.
func (ch *newVersion) Create(part output.Part) (storage.Writer, error) { return ch.draft.Create(part) }

// Commit makes the change the table's present version. Decide is told the one before, or nil,
// and no other commit comes between.
func (ch *newVersion) Commit(decide func(present *catalog.Version) (catalog.Decision, error)) error {
	c := ch.warehouse
	name := ch.version.Name
	if err := ch.Sync(); err != nil {
		return err
	}
	return c.locked(func() error {
		present, err := c.Load(name)
		if err != nil {
			return err
		}
		defer present.Release()
		if err := catalog.RequireDatabase(c, name.Database); err != nil {
			return err
		}
		d, err := decide(present)
		if err != nil {
			return err
		}
		if present != nil {
			storage.CopyAccess(ch.Dir(), present.Dir)
			if err := c.mark(present.ID, name); err != nil {
				return err
			}
		}
		if err := ch.finish(d); err != nil {
			return err
		}
		if err := ch.publish(); err != nil {
			return err
		}
		if d.Table.Kind == catalog.Managed {
			return nil
		}
		return c.hideAfterChange(name)
	})
}

// Sync makes the files durable. It may take long, so it comes before the catalog is locked.
func (ch *newVersion) Sync() error {
	present, err := ch.warehouse.presentDir(ch.version.Name)
	if err != nil {
		return err
	}
	return ch.draft.Sync(present)
}

// finish adds the definition, and makes the whole version durable.
func (ch *newVersion) finish(d catalog.Decision) error {
	c := ch.warehouse
	if err := c.writeDefinition(filepath.Join(ch.Dir(), definitionFile), d.Table); err != nil {
		return err
	}
	if err := ch.draft.SyncFolders(); err != nil {
		return err
	}
	if err := c.sync(c.path("versions")); err != nil {
		return err
	}
	if d.Table.Kind == catalog.Managed {
		if err := c.show(ch.version.Name); err != nil {
			return err
		}
	}
	if d.Before == nil {
		return nil
	}
	return d.Before()
}

// writeDefinition makes a durable file.
func (c *Catalog) writeDefinition(path string, t catalog.Table) error {
	text, err := t.Encode()
	if err != nil {
		return err
	}
	out, err := c.store.Create(path)
	if err != nil {
		return err
	}
	storage.KeepAsPrivateAs(path, filepath.Dir(path))
	_, err = out.Write(text)
	closeErr := out.Close()
	if err := cmp.Or(err, closeErr); err != nil {
		return err
	}
	return c.sync(path)
}

// publish points the table's name at the version.
func (ch *newVersion) publish() error {
	c := ch.warehouse
	name := ch.version.Name
	database := c.path("tables", name.Database)
	if err := c.fs.MkdirAll(database); err != nil {
		return err
	}
	link := filepath.Join(ch.Dir(), ".link")
	if err := c.fs.Symlink(entryTarget(ch.version.ID), link); err != nil {
		return err
	}
	if err := c.fs.Replace(link, c.entry(name)); err != nil {
		return err
	}
	if err := c.syncChange(name.String(), database); err != nil {
		ch.version.Release() // Without a sweep: the old version is what a crash may come back to.
		return err
	}
	return nil
}

// AddTo commits the files, after Sync, to the version that Amend has passed to its caller.
func (ch *newVersion) AddTo(
	ctx context.Context, present *catalog.Version, mode output.Mode, change output.Change,
) (output.Outcome, error) {
	if mode.Removes() {
		if err := ch.warehouse.mark(present.ID, present.Name); err != nil {
			return output.Outcome{}, err
		}
	}
	return ch.draft.AddTo(ctx, present.Dir, mode, change)
}

// Abort ends the change. Unless it was committed its files are removed, and if it was, those that it replaced.
func (ch *newVersion) Abort() {
	if ch.version.Hold == nil {
		return
	}
	_ = ch.draft.Close() // The files' contents no longer matter.
	ch.version.Release()
	_ = ch.warehouse.locked(func() error { // If it cannot be locked now, the next change sweeps.
		ch.warehouse.sweep()
		return nil
	})
}
