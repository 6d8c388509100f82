package dataset

import (
	"fmt"

	"github.com/dovetail/dovetail/internal/format/parquet"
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

// footerOf returns a file's footer. If a log gives the file a wrong size, as after a tool has rewritten it
// in place, the file is taken as it is, provided that it has as many rows as the log says.
func (f *Files) footerOf(file *File) (*parquet.File, error) {
	footer, err := f.footer(file)
	if err == nil || file.Entry == nil || file.Entry.Rows < 0 {
		return footer, err
	}
	info, statErr := f.store.Stat(file.Path)
	if statErr != nil || info.Size() == file.Size || !info.Mode().IsRegular() {
		return nil, err
	}
	footer, err = f.footer(&File{Path: file.Path, Size: info.Size(), Version: storage.VersionOf(info)})
	if err != nil {
		return nil, err
	}
	if rows := rowsBefore(footer, footer.NumGroups()); rows != file.Entry.Rows {
		const mismatch = "it has %d bytes and %d rows, and its table's log says %d and %d"
		return nil, parquet.ReadError(file.Path, fmt.Errorf(mismatch, info.Size(), rows, file.Size, file.Entry.Rows))
	}
	return footer, nil
}
