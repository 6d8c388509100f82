package cache

import (
	"context"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/engine/frame"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// A Refresher passes on what a session has changed to its caches, and to the listings of its DataFrames.
//
// It always marks listings before it drops rows, or a query could fill a cache from the old listings.
type Refresher struct {
	Caches    *Set
	Refreshes *frame.Refreshes
	Catalog   Catalog
}

// A Catalog answers a Refresher's questions about tables. It reports no errors: whoever reads the table next will.
type Catalog interface {
	// Location returns where an external table is, or "".
	Location(name catalog.Name) string
	// Files returns the present files of a table, or nil if DataFrames keep no list of them.
	Files(ctx context.Context, name catalog.Name) *dataset.Table
}

// PathWritten has the caches that read a folder, or a path under it, list it again and compute their rows again.
// As in Spark, a DataFrame that no cache is made from keeps its files.
func (r Refresher) PathWritten(path string) error { return r.refreshFolder(path, nil) }

// TableWritten refreshes what reads a table, by its name or by its location.
func (r Refresher) TableWritten(ctx context.Context, name catalog.Name) {
	r.refreshTable(ctx, name)
	if len(r.Caches.Keys()) == 0 {
		return // This spares a look at the catalog.
	}
	if location := r.Catalog.Location(name); location != "" {
		_ = r.refreshFolder(location, map[catalog.Name]bool{name: true}) // The write has checked the path.
	}
}

// TableAnalyzed has the DataFrames that have seen no write of a table keep the files that they have.
func (r Refresher) TableAnalyzed(ctx context.Context, name catalog.Name) {
	r.Refreshes.Freeze(name, func() *dataset.Table { return r.Catalog.Files(ctx, name) })
}

// TableDropped ends the caches that read a table or a view of the catalog, whose name now means another or none.
func (r Refresher) TableDropped(name catalog.Name) {
	r.Refreshes.MarkStale(name)
	r.Caches.removeIf(func(entry *Entry) bool { return entry.dependencies.tables[name] })
}

// DatabaseDropped ends the caches that read anything in a database.
func (r Refresher) DatabaseDropped(database string) {
	r.Caches.removeIf(func(entry *Entry) bool { return entry.dependencies.hasDatabase(database) })
}

// Refresh lists again all that one binding has read, and refreshes every cache that reads any of it.
func (r Refresher) Refresh(ctx context.Context, read *Dependencies) {
	for name := range read.tables {
		r.refreshTable(ctx, name)
	}
	for listing := range read.tableListings {
		listing.MarkStale()
	}
	for listing := range read.fileListings {
		listing.MarkStale()
	}
	r.refreshPaths(func(path string) bool { return read.paths[path] }, read.tables)
}

// refreshTable shows a table's present rows to the caches that read it by its name, and to the DataFrames that have
// seen no write of it.
func (r Refresher) refreshTable(ctx context.Context, name catalog.Name) {
	isAffected := func(entry *Entry) bool { return entry.dependencies.tables[name] }
	for _, read := range r.Caches.dependenciesIf(isAffected) {
		for listing := range read.tableListings {
			if listing.Name == name {
				listing.AwaitRefresh(r.Refreshes)
			}
		}
	}
	r.Refreshes.Update(name, func() *dataset.Table { return r.Catalog.Files(ctx, name) })
	r.Caches.invalidateIf(isAffected)
}

// refreshFolder is refreshPaths for all under a path.
func (r Refresher) refreshFolder(path string, refreshed map[catalog.Name]bool) error {
	folder, err := storage.FromFileURL(path)
	if err != nil {
		return err
	}
	r.refreshPaths(func(path string) bool { return isWithin(folder, path) }, refreshed)
	return nil
}

// refreshPaths refreshes the caches that read a path which matches, and their listings of it.
// It leaves the listings of the tables that have just been refreshed.
func (r Refresher) refreshPaths(matches func(path string) bool, refreshed map[catalog.Name]bool) {
	isAffected := func(entry *Entry) bool { return entry.dependencies.hasPath(matches) }
	for _, read := range r.Caches.dependenciesIf(isAffected) {
		for listing := range read.fileListings {
			if slices.ContainsFunc(listing.Roots(), matches) {
				listing.MarkStale()
			}
		}
		for listing := range read.tableListings {
			if refreshed[listing.Name] {
				continue
			}
			if location := r.Catalog.Location(listing.Name); location != "" && matches(location) {
				listing.MarkStale()
				r.Refreshes.MarkStale(listing.Name)
			}
		}
	}
	r.Caches.invalidateIf(isAffected)
}

// isWithin reports whether a reader's path is a folder or lies under it.
// A glob does if the part before its first wildcard is above the folder.
func isWithin(folder, path string) bool {
	path, err := storage.FromFileURL(path)
	if err != nil {
		return false
	}
	if _, ok := dataset.Within(folder, path); ok {
		return true
	}
	wildcard := strings.IndexAny(path, "*?[{")
	if wildcard < 0 {
		return false
	}
	fixedFolders := path[:strings.LastIndex(path[:wildcard], "/")+1]
	_, ok := dataset.Within(fixedFolders, folder)
	return ok
}
