package dataset

import (
	"fmt"

	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/storage"
)

// listed returns the version of a file that its table's listing saw.
func (f *Files) listed(file *File) storage.Object {
	object := storage.Object{Path: file.Path, Size: file.Size, Version: file.Version}
	if f.listedElsewhere {
		object.Version = storage.Portable(object.Version)
	}
	return object
}

// pinOf returns the pin for the query's reads of a file.
//
// A listing may be hours old, and much that leaves a local file's bytes alone moves its ctime. So the ctime counts
// only from the query's first read on, and the query keeps the pin for as long as it may use what it has read.
func (f *Files) pinOf(file *File) *storage.Pin {
	object := f.listed(file)
	if !hasCtime(file) {
		return storage.NewPin(object)
	}
	object.Version = storage.WithoutStatus(object.Version)
	pin, ok := f.pins.Load(object)
	if !ok {
		pin, _ = f.pins.LoadOrStore(object, storage.NewPin(object))
	}
	return pin.(*storage.Pin)
}

// hasCtime reports whether a file is local, and was listed and not named by a log.
func hasCtime(file *File) bool { return storage.WithoutStatus(file.Version) != file.Version }

// pinned returns a store in which the query can read only one version of a file.
func (f *Files) pinned(file *File) storage.Store { return f.pinOf(file).In(f.store) }

// isUntouched reports whether not even a file's ctime moved between its listing and the query's first read.
func (f *Files) isUntouched(file *File) bool {
	if !hasCtime(file) || f.listedElsewhere {
		return true // Any change that can be seen fails the read.
	}
	pin := f.pinOf(file)
	if opened, err := pin.Open(f.store); err == nil {
		_ = opened.Close() // Opening it has settled the pin.
	}
	return pin.Object().Version == file.Version
}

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
		return nil, storage.ReadError(file.Path, fmt.Errorf(mismatch, info.Size(), rows, file.Size, file.Entry.Rows))
	}
	return footer, nil
}
