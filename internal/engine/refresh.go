package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/warehouse"
)

// sources is all that a statement has read while it was bound. It decides which refreshes reach a cache.
type sources struct {
	paths    map[string]bool // as readers and tables name them
	tables   map[warehouse.Name]bool
	views    map[*bind.View]bool
	listings map[*fileListing]bool

	tableListings map[*tableListing]warehouse.Name
}

func newSources() *sources {
	return &sources{
		paths:    map[string]bool{},
		tables:   map[warehouse.Name]bool{},
		views:    map[*bind.View]bool{},
		listings: map[*fileListing]bool{},

		tableListings: map[*tableListing]warehouse.Name{},
	}
}

func (s *sources) addPaths(paths ...string) {
	for _, path := range paths {
		s.paths[path] = true
	}
}

func (s *sources) addTable(name warehouse.Name, location string) {
	s.tables[name] = true
	if location != "" {
		s.addPaths(location)
	}
}

// isWithin reports whether a reader's path is a folder or lies under it.
// A glob does if the part before its first wildcard is above the folder.
func isWithin(folder, path string) bool {
	path, err := dataset.StorePath(path)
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
	_, ok := dataset.Within(path[:strings.LastIndex(path[:wildcard], "/")+1], folder)
	return ok
}

// RefreshPath has the caches that read a folder, or a path under it, list it again and compute their rows again.
// As in Spark, a DataFrame that no cache is made from keeps its files.
func (s *Session) RefreshPath(path string) error { return s.refreshFolder(path, nil) }

// refreshFolder is RefreshPath, but for the listings of some tables that have just been refreshed.
func (s *Session) refreshFolder(path string, refreshed map[warehouse.Name]bool) error {
	folder, err := dataset.StorePath(path)
	if err != nil {
		return err
	}
	s.refreshReaders(func(path string) bool { return isWithin(folder, path) }, refreshed)
	return nil
}

// refreshReaders refreshes the caches that read a path which matches, and their listings of it.
// It leaves the listings of the tables that have just been refreshed.
func (s *Session) refreshReaders(matches func(path string) bool, refreshed map[warehouse.Name]bool) {
	isAffected := func(entry *cacheEntry) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(entry.sources.paths)), matches)
	}
	for _, read := range s.caches.sourcesOf(isAffected) {
		for l := range read.listings {
			if slices.ContainsFunc(l.roots(), matches) {
				l.markStale()
			}
		}
		for l, name := range read.tableListings {
			if refreshed[name] {
				continue
			}
			if location := s.locationOf(name); location != "" && matches(location) {
				l.markStale()
				s.markTableStale(name)
			}
		}
	}
	s.caches.refresh(isAffected) // Last, or a query could fill one from the old listings.
}

// locationOf returns where an external table is, or "".
func (s *Session) locationOf(name warehouse.Name) string {
	version, _ := s.catalog.Load(name) // Whoever reads the table next reports what is wrong with it.
	if version == nil {
		return ""
	}
	defer version.Release()
	return version.Location
}

// refreshTable has the caches that read a table see its present rows, and the DataFrames that have seen no write of it.
func (s *Session) refreshTable(ctx context.Context, name warehouse.Name) {
	isAffected := func(entry *cacheEntry) bool { return entry.sources.tables[name] }
	for _, read := range s.caches.sourcesOf(isAffected) {
		for l, listed := range read.tableListings {
			if listed == name {
				l.await(s.nextRefresh(name))
			}
		}
	}
	s.updateListings(ctx, name)
	s.caches.refresh(isAffected)
}

// refresh is REFRESH TABLE. For a view it reaches all that the view reads.
func (s *statement) refresh(ctx context.Context, c *syntax.TableCommand) error {
	if _, err := s.bindTable(ctx, c.Origin, c.Name); err != nil {
		return err
	}
	read := s.sources
	for name := range read.tables {
		s.session.refreshTable(ctx, name)
	}
	for l := range read.tableListings {
		l.markStale()
	}
	for l := range read.listings {
		l.markStale()
	}
	s.session.refreshReaders(func(path string) bool { return read.paths[path] }, read.tables)
	return nil
}

// refreshAfter refreshes what a command that has succeeded has changed. One that only writes
// what is not there yet changes nothing that was read.
func (s *statement) refreshAfter(ctx context.Context, command syntax.Statement) {
	switch c := command.(type) {
	case *syntax.Save:
		if c.Mode == syntax.SkipIfExists {
			return
		}
		if c.Table != nil {
			s.refreshWritten(ctx, c.Table)
		} else if path := c.Options["path"]; path != "" && c.Format != "noop" {
			_ = s.session.RefreshPath(path) // The write has checked the path.
		}
	case *syntax.InsertDirectory:
		_ = s.session.RefreshPath(c.Options["path"])
	case *syntax.Insert:
		s.refreshWritten(ctx, c.Name)
	case *syntax.CreateTable:
		if !c.IfNotExists && (c.Query != nil || c.Replace) {
			s.refreshWritten(ctx, c.Name)
		}
	case *syntax.CreateView:
		if c.Stored && c.Replace {
			s.uncacheStored(append(slices.Clip(c.Database), c.Name))
		}
	case *syntax.Analyze:
		if name, err := s.nameOf(c.Name); err == nil {
			s.session.freezeListings(ctx, name)
		}
	case *syntax.DropDatabase:
		s.uncacheDatabase(c.Name)
	case *syntax.TableCommand:
		switch c.Verb {
		case syntax.Truncate, syntax.DropPartition, syntax.AddPartition, syntax.AddColumns:
			s.refreshWritten(ctx, c.Name)
		case syntax.DropTable, syntax.DropView, syntax.Rename:
			if len(c.Name) > 1 || s.views[strings.ToLower(c.Name[0])] == nil {
				s.uncacheStored(c.Name)
			}
		}
	}
}

func (s *statement) refreshWritten(ctx context.Context, parts []string) {
	name, err := s.nameOf(parts)
	if err != nil {
		return
	}
	s.session.refreshTable(ctx, name)
	if len(s.session.CacheKeys()) == 0 {
		return
	}
	if location := s.session.locationOf(name); location != "" {
		_ = s.session.refreshFolder(location, map[warehouse.Name]bool{name: true})
	}
}

// uncacheStored ends the caches that read a table or a view which has gone.
func (s *statement) uncacheStored(parts []string) {
	name, err := s.nameOf(parts)
	if err != nil {
		return
	}
	s.session.markTableStale(name)
	s.session.caches.remove(func(entry *cacheEntry) bool { return entry.sources.tables[name] })
}

func (s *statement) uncacheDatabase(parts []string) {
	database, err := databaseName(parts)
	if err != nil {
		return
	}
	s.session.caches.remove(func(entry *cacheEntry) bool {
		for name := range entry.sources.tables {
			if name.Database == database {
				return true
			}
		}
		return false
	})
}
