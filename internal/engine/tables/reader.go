// Package tables turns what a statement names into a table that a plan can scan.
//
// An [Opener] asks a provider for the table at some paths, or for that of a catalog's definition. A [Reader] adds the
// session's catalog: it completes names, loads their definitions, and gives a table of files the statistics and the
// buckets that the catalog has for it.
//
// A statement sees each table of the catalog once. Its [Loaded] set keeps the first version that it met, so a self-join
// reads one list of files, and those files stay until the set is released. A query that runs later than it was bound
// calls [Loaded.Hold] to learn whether its versions are still the present ones.
//
// This package knows nothing of temporary views, DataFrames or caches. Its values belong to one statement, and are for
// one goroutine at a time.
package tables

import (
	"context"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// A Reader is one statement's view of the session's catalog.
type Reader struct {
	Opener
	Catalog  catalog.Writable
	Database string // that a bare name is in
	// IsTempView reports whether a temporary view has a name, which is in lower case.
	IsTempView func(name string) bool
	Loaded     Loaded
}

// Stored is a table or a view of the catalog, as a statement first saw it.
type Stored struct {
	Version *catalog.Version
	View    *bind.View     // what the binder reads, also for a table
	Table   table.Table    // nil for a view
	Files   *dataset.Table // the table, if it is made of files
}

// Loaded is all that a statement has read of the catalog.
type Loaded map[catalog.Name]*Stored

// Release lets the files of the versions go, once others have replaced them. It may be called again.
func (l Loaded) Release() {
	for _, stored := range l {
		stored.Version.Release()
	}
}

// Hold reports whether the versions are still the present ones. If so, their files stay until release is called.
// The caller must call it in any case.
func (l Loaded) Hold(from catalog.Reader) (arePresent bool, release func(), err error) {
	var held []*catalog.Version
	release = func() {
		for _, version := range held {
			version.Release()
		}
	}
	for name, stored := range l {
		present, err := from.Load(name)
		held = append(held, present)
		if err != nil || !present.Same(stored.Version) {
			return false, release, err
		}
	}
	return true, release, nil
}

// Name completes the name of a table.
func (r *Reader) Name(parts []string) (name catalog.Name, err error) {
	name.Database, name.Table, err = bind.SplitName(parts, r.Database)
	return name, err
}

// DatabaseOrCurrent is DatabaseName, but gives the current database for no parts.
func (r *Reader) DatabaseOrCurrent(parts []string) (string, error) {
	name, err := r.Name(append(slices.Clip(parts), ""))
	return name.Database, err
}

// DatabaseName returns the name of a database, without that of the session's catalog before it.
func DatabaseName(parts []string) (string, error) {
	database, _, err := bind.SplitName(append(slices.Clip(parts), ""), "")
	return database, err
}

// IsHidden reports whether a name stands for a temporary view, whatever the catalog has.
func (r *Reader) IsHidden(parts []string) bool {
	return len(parts) == 1 && r.IsTempView(strings.ToLower(parts[0]))
}

// Find returns a table or a view, or nil if there is none.
func (r *Reader) Find(ctx context.Context, name catalog.Name) (*Stored, error) {
	if stored := r.Loaded[name]; stored != nil {
		return stored, nil
	}
	version, err := r.Catalog.Load(name)
	if version == nil {
		return nil, err
	}
	stored, err := r.openStored(ctx, version)
	if err != nil {
		version.Release()
		return nil, err
	}
	r.Loaded[name] = stored
	return stored, nil
}

// Table is Find for a statement that needs a table, and not a view. Errors call the statement by its verb.
func (r *Reader) Table(ctx context.Context, parts []string, verb string) (*Stored, error) {
	version, err := r.Definition(parts, verb)
	if err != nil {
		return nil, err
	}
	stored, err := r.Find(ctx, version.Name)
	if err != nil {
		return nil, err
	}
	if stored == nil || stored.Table == nil {
		return nil, ConcurrentWrite(version.Name)
	}
	return stored, nil
}

// TableOfFiles is Table for a statement that works on the table's files.
func (r *Reader) TableOfFiles(ctx context.Context, parts []string, verb string) (*Stored, error) {
	stored, err := r.Table(ctx, parts, verb)
	if err != nil {
		return nil, err
	}
	if stored.Files == nil {
		return nil, sqlerr.Unsupported("%s for the format %s", verb, stored.Version.Format)
	}
	return stored, nil
}

// Definition returns the present version of a table that is not a view, and neither lists nor keeps its files.
func (r *Reader) Definition(parts []string, verb string) (*catalog.Version, error) {
	name, err := r.Name(parts)
	if err != nil {
		return nil, err
	}
	version, err := r.Catalog.Load(name)
	if err != nil {
		return nil, err
	}
	version.Release()
	isStoredView := version != nil && version.Kind == catalog.View
	if isStoredView || r.IsHidden(parts) {
		return nil, sqlerr.ExpectTableNotViewNoAlternative.New("%s needs a table, and `%s` is a view", verb, name.Table)
	}
	if version == nil {
		return nil, r.NotFound(name)
	}
	return version, nil
}

// Suggestions returns the names in a database, as far as they can be had.
func (r *Reader) Suggestions(database string) []string {
	names, _ := r.Catalog.Tables(database)
	return names
}

// NotFound returns the error for a name that the catalog does not have.
func (r *Reader) NotFound(name catalog.Name) error {
	advice := sqlerr.DidYouMean(name.Table, r.Suggestions(name.Database))
	return sqlerr.TableOrViewNotFound.New("no table or view `%s`%s", name, advice)
}

// ConcurrentWrite returns the error for a table that is no longer what a statement has seen of it.
func ConcurrentWrite(name catalog.Name) error {
	return sqlerr.ConcurrentWrite.New(
		"another writer changed the table %s while this statement ran, so it changed nothing; run it again", name)
}

// RequireSameTable fails if a table has gone since a statement saw it, or has other columns.
func RequireSameTable(seen, present *catalog.Version) error {
	if present == nil || !present.Created.Equal(seen.Created) || len(present.Columns) != len(seen.Columns) {
		return ConcurrentWrite(seen.Name)
	}
	return nil
}
