package catalog

import (
	"context"
	"io"

	"github.com/dovetail/dovetail/internal/table"
)

// A Version is a table as it was when it was loaded. The files that are listed in it stay until it is released.
type Version struct {
	Table
	Name Name
	// ID tells the version from those that it replaced, and that replace it.
	ID string
	// Dir has a managed table's files.
	Dir string
	// Hold, if not nil, keeps the files until it is closed.
	Hold io.Closer
	// Open, if not nil, opens the table from what the catalog has sent with it, rather than from its location.
	// The options are those of an AS OF, if any.
	Open func(ctx context.Context, env table.Env, asOf map[string]string) (table.Table, error)
}

// Folder returns where the table's files are.
func (v *Version) Folder() string {
	if v.Kind == Managed {
		return v.Dir
	}
	return v.Location
}

// Release lets the version be removed, once another has replaced it. It does nothing to nil, or a second time.
func (v *Version) Release() {
	if v == nil || v.Hold == nil {
		return
	}
	_ = v.Hold.Close() // Nothing was written through it.
	v.Hold = nil
}

// Same reports whether the versions, of which either may be nil, are one.
func (v *Version) Same(other *Version) bool {
	if v == nil || other == nil {
		return v == other
	}
	return v.ID == other.ID && v.Revision == other.Revision
}
