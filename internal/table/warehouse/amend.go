package warehouse

import (
	"path/filepath"

	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// Amend gives a table's present version the definition that amend returns. That is told the version, and must
// fail for nil. It may change the table's files: no other change comes between.
func (c *Catalog) Amend(name catalog.Name, amend func(present *catalog.Version) (catalog.Table, error)) error {
	return c.locked(func() error {
		if err := c.unshare(name); err != nil {
			return err
		}
		present, err := c.Load(name)
		if err != nil {
			return err
		}
		defer present.Release()
		t, err := amend(present)
		if err != nil {
			return err
		}
		t.Revision = present.Revision + 1
		return c.replaceDefinition(present, t)
	})
}

func (c *Catalog) replaceDefinition(v *catalog.Version, t catalog.Table) error {
	path := filepath.Join(v.Dir, definitionFile)
	draft := path + ".new"
	if err := c.store.RemoveAll(draft); err != nil { // A dead writer's.
		return err
	}
	if err := c.writeDefinition(draft, t); err != nil {
		_ = c.store.Remove(draft) // The next change tries again.
		return err
	}
	storage.CopyAccess(draft, path)
	if err := c.fs.Replace(draft, path); err != nil {
		return err
	}
	return c.syncChange(v.Name.String(), v.Dir)
}
