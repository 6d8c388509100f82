// Package lake knows the folders of tables whose log, and not their listing, says which files and rows
// they have. It also has what the providers of those tables share.
package lake

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/dovetail/dovetail/internal/storage"
)

// A Format is a kind of table, by the name that USING gives it.
type Format string

// The formats.
const (
	Delta     Format = "delta"
	Iceberg   Format = "iceberg"
	Hudi      Format = "hudi"
	Streaming Format = "streaming"
)

// The folders that mark them.
const (
	DeltaFolder     = "_delta_log"
	IcebergFolder   = "metadata"
	hudiFolder      = ".hoodie"
	streamingFolder = "_spark_metadata"
)

// A Table is a folder that is marked as one.
type Table struct {
	Format Format
	Dir    string
}

// String describes the table, as in "the Hudi table at /data/t".
func (t Table) String() string {
	kind := map[Format]string{
		Delta:     "Delta Lake table",
		Iceberg:   "Iceberg table",
		Hudi:      "Hudi table",
		Streaming: "Structured Streaming sink",
	}
	return "the " + kind[t.Format] + " at " + t.Dir
}

// MarkedBy returns the table that dir is because it has an entry of the name, or nil.
func MarkedBy(store storage.Store, dir, name string) (*Table, error) {
	switch name {
	case DeltaFolder:
		return &Table{Delta, dir}, nil
	case hudiFolder:
		return &Table{Hudi, dir}, nil
	case streamingFolder:
		return &Table{Streaming, dir}, nil
	case IcebergFolder:
		entries, err := store.List(storage.Join(dir, name))
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return IsIcebergMetadata(e.Name()) }) {
			return &Table{Iceberg, dir}, nil
		}
		return nil, unlessOutOfSight(err)
	}
	return nil, nil
}

// unlessOutOfSight drops the error for a marker that is absent, or in a folder that is none of the user's business.
func unlessOutOfSight(err error) error {
	for _, harmless := range []error{fs.ErrNotExist, fs.ErrPermission, syscall.ENOTDIR, syscall.ENAMETOOLONG} {
		if errors.Is(err, harmless) {
			return nil
		}
	}
	return err
}

// IsIcebergMetadata reports whether a path is named as one of Iceberg's metadata files is.
func IsIcebergMetadata(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(path, ".gz"), ".metadata.json")
}

// At returns the Delta Lake, Iceberg or Hudi table that a folder is, or nil.
func At(store storage.Store, dir string) (*Table, error) {
	for _, name := range []string{DeltaFolder, hudiFolder, IcebergFolder} {
		if _, err := store.Stat(storage.Join(dir, name)); err != nil {
			if unlessOutOfSight(err) != nil {
				return nil, err
			}
			continue
		}
		if t, err := MarkedBy(store, dir, name); t != nil || err != nil {
			return t, err
		}
	}
	return nil, nil
}

// Is reports whether a folder is a table of the format that has the marker. It is false after an error.
func Is(store storage.Store, dir string, format Format, marker string) bool {
	// Most folders have no marker, which one look settles.
	if _, err := store.Stat(storage.Join(dir, marker)); err != nil {
		return false
	}
	// A folder with several markers counts as one kind only.
	t, _ := At(store, dir)
	return t != nil && t.Format == format
}

// SinkAmong returns the first of the folders that is a Structured Streaming sink, or nil. Unlike a table's, the
// files of a sink can be read by their own paths, so At and Around pass over it.
func SinkAmong(store storage.Store, folders []string) (*Table, error) {
	for _, dir := range folders {
		_, err := store.Stat(storage.Join(dir, streamingFolder))
		if err == nil {
			return &Table{Streaming, dir}, nil
		}
		if err := unlessOutOfSight(err); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// Around returns the table that a resolved path is, or is inside, or nil.
// It passes over the folders in seen, and adds to them.
func Around(store storage.Store, path string, seen map[string]bool) (*Table, error) {
	// The root is its own parent, so the walk ends there too.
	for ; !seen[path]; path = storage.Dir(path) {
		seen[path] = true
		if t, err := At(store, path); t != nil || err != nil {
			return t, err
		}
	}
	return nil, nil
}
