package warehouse

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/commit"
	"github.com/dovetail/dovetail/internal/table/output"
)

// A Change is new files of a table, in a version of their own. Commit makes that the present version, or else
// AddTo moves the files into the present one. Create is safe for concurrent use.
type Change struct {
	catalog *Catalog
	version *Version
	draft   *output.Draft
}

// Begin starts a change, which the caller must Abort, also after a Commit.
func (c *Catalog) Begin(name Name, mode output.Mode) (*Change, error) {
	return c.begin(name, mode, false)
}

// BeginScratch starts a change that will not be committed: a folder of files that go when it is aborted or its
// process dies.
func (c *Catalog) BeginScratch(name Name) (*Change, error) {
	return c.begin(name, output.Create, true)
}

func (c *Catalog) begin(name Name, mode output.Mode, isScratch bool) (*Change, error) {
	if err := cmp.Or(name.check(), c.RequireDatabase(name.Database)); err != nil {
		return nil, err
	}
	id := commit.NewID(mode == output.Append)
	v := &Version{Name: name, Dir: c.path("versions", id), id: id}
	err := c.locked(func() error {
		c.sweep()
		return c.makeVersion(v)
	})
	if err != nil {
		return nil, err
	}
	shown, _ := c.visible().shownLink(name)
	options := output.DraftOptions{Dir: v.Dir, ID: id, Shown: shown, Scratch: isScratch}
	return &Change{catalog: c, version: v, draft: output.NewDraft(c.store, options)}, nil
}

// makeVersion makes and holds the folder of a new version. The mark comes first, so that a sweep finds any remains.
func (c *Catalog) makeVersion(v *Version) error {
	present, err := c.presentDir(v.Name)
	if err != nil {
		return err
	}
	if err := c.mark(v.id, v.Name); err != nil {
		return err
	}
	if err := c.fs.MkdirAll(v.Dir); err != nil {
		return err
	}
	if present != "" {
		storage.PrepareToReplace(v.Dir, present)
	}
	v.lock, err = c.fs.LockFolder(v.Dir, storage.Shared)
	return err
}

// presentDir returns the folder of a table's present version, or "".
func (c *Catalog) presentDir(name Name) (string, error) {
	id, err := c.presentID(name)
	if id == "" {
		return "", err
	}
	return c.path("versions", id), nil
}

// Dir returns the folder of the files that Create makes.
func (ch *Change) Dir() string { return ch.version.Dir }

// Create makes a data file.
func (ch *Change) Create(part output.Part) (storage.Writer, error) { return ch.draft.Create(part) }

// A Decision is what a commit makes of a table.
type Decision struct {
	Table Table
	// Before, if not nil, is called when nothing is left to do but to point the table's name at the version.
	Before func() error
}

// Commit makes the change the table's present version. Decide is told the one before, or nil,
// and no other commit comes between.
func (ch *Change) Commit(decide func(present *Version) (Decision, error)) error {
	c := ch.catalog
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
		if err := c.RequireDatabase(name.Database); err != nil {
			return err
		}
		d, err := decide(present)
		if err != nil {
			return err
		}
		if present != nil {
			storage.CopyAccess(ch.Dir(), present.Dir)
			if err := c.mark(present.id, name); err != nil {
				return err
			}
		}
		if err := ch.finish(d); err != nil {
			return err
		}
		if err := ch.publish(); err != nil {
			return err
		}
		if d.Table.Kind == Managed {
			return nil
		}
		return c.hideAfterChange(name)
	})
}

// Sync makes the files durable. It may take long, so it comes before the catalog is locked.
func (ch *Change) Sync() error {
	present, err := ch.catalog.presentDir(ch.version.Name)
	if err != nil {
		return err
	}
	return ch.draft.Sync(present)
}

// finish adds the definition, and makes the whole version durable.
func (ch *Change) finish(d Decision) error {
	c := ch.catalog
	if err := c.writeDefinition(filepath.Join(ch.Dir(), definitionFile), d.Table); err != nil {
		return err
	}
	if err := ch.draft.SyncFolders(); err != nil {
		return err
	}
	if err := c.sync(c.path("versions")); err != nil {
		return err
	}
	if d.Table.Kind == Managed {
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
func (c *Catalog) writeDefinition(path string, t Table) error {
	text, err := json.MarshalIndent(t, "", " ")
	if err != nil {
		return err
	}
	out, err := c.store.Create(path)
	if err != nil {
		return err
	}
	storage.KeepAsPrivateAs(path, filepath.Dir(path))
	_, err = out.Write(append(text, '\n'))
	closeErr := out.Close()
	if err := cmp.Or(err, closeErr); err != nil {
		return err
	}
	return c.sync(path)
}

// publish points the table's name at the version.
func (ch *Change) publish() error {
	c := ch.catalog
	name := ch.version.Name
	database := c.path("tables", name.Database)
	if err := c.fs.MkdirAll(database); err != nil {
		return err
	}
	link := filepath.Join(ch.Dir(), ".link")
	if err := c.fs.Symlink(entryTarget(ch.version.id), link); err != nil {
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
func (ch *Change) AddTo(
	ctx context.Context, present *Version, mode output.Mode, change output.Change,
) (output.Outcome, error) {
	if mode.Removes() {
		if err := ch.catalog.mark(present.id, present.Name); err != nil {
			return output.Outcome{}, err
		}
	}
	return ch.draft.AddTo(ctx, present.Dir, mode, change)
}

// Abort ends the change. Unless it was committed its files are removed, and if it was, those that it replaced.
func (ch *Change) Abort() {
	if ch.version.lock == nil {
		return
	}
	_ = ch.draft.Close() // The files' contents no longer matter.
	ch.version.Release()
	_ = ch.catalog.locked(func() error { // If it cannot be locked now, the next change sweeps.
		ch.catalog.sweep()
		return nil
	})
}
