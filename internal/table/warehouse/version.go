package warehouse

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dovetail/dovetail/internal/storage"
)

const definitionFile = "_table.json"

// A Version is a table as it was when it was loaded. The files that are listed in it stay until it is released.
type Version struct {
	Table
	Name Name
	Dir  string // has a managed table's files

	id   string
	lock *os.File
}

// Release lets the version be removed, once another has replaced it. It does nothing to nil.
func (v *Version) Release() {
	if v != nil && v.lock != nil {
		unlock(v.lock)
		v.lock = nil
	}
}

// Same reports whether the versions, of which either may be nil, are one.
func (v *Version) Same(other *Version) bool {
	return v == other || v != nil && other != nil && v.id == other.id && v.Revision == other.Revision
}

// presentID returns the version that a name leads to, or "".
func (c *Catalog) presentID(name Name) (string, error) {
	target, err := os.Readlink(c.path("tables", name.Database, name.Table))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("the warehouse's entry for %s is damaged, as by a copy that does not keep symbolic links: %w", name, err)
	}
	return filepath.Base(target), nil
}

// Load returns the present version of a table or a view, which the caller must release, or nil if there is none.
func (c *Catalog) Load(name Name) (*Version, error) {
	if exists, err := c.checkFormat(); !exists || name.check() != nil {
		return nil, err
	}
	id, err := c.presentID(name)
	for id != "" && err == nil {
		v := &Version{Name: name, Dir: c.path("versions", id), id: id}
		failure := v.read(c.parseType)
		if failure == nil {
			return v, nil
		}
		v.Release()
		if id, err = c.presentID(name); id == v.id { // Otherwise it was replaced and removed just now.
			return nil, fmt.Errorf("the warehouse's entry for %s is damaged: %w", name, failure)
		}
	}
	return nil, err
}

func (v *Version) read(parseType TypeParser) (err error) {
	if v.lock, err = storage.LockFolder(v.Dir, syscall.LOCK_SH); err != nil {
		return err
	}
	text, err := os.ReadFile(filepath.Join(v.Dir, definitionFile))
	if err == nil {
		err = json.Unmarshal(text, &v.Table)
	}
	if err == nil {
		err = v.parseTypes(parseType)
	}
	if err == nil {
		err = v.validate()
	}
	return err
}
