package dataset

import (
	"github.com/dovetail/dovetail/internal/storage"
)

// OnAnotherMachine says that the tables to be read were listed elsewhere, as a cluster's driver does for its workers.
// It returns f, and must come before any other use of it.
func (f *Files) OnAnotherMachine() *Files {
	f.listedElsewhere = true
	return f
}

// listed returns the version of a file that its table's listing saw.
func (f *Files) listed(file *File) storage.Object {
	object := storage.Object{Path: file.Path, Size: file.Size, Version: file.Version}
	if f.listedElsewhere {
		object.Version = storage.Portable(object.Version)
	}
	return object
}

// pinned returns a store in which a file can be read only as it was listed.
func (f *Files) pinned(file *File) storage.Store { return storage.NewPin(f.listed(file)).In(f.store) }
