package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/warehouse"
)

// In Spark, the DataFrames that are made from a table between two of the session's writes share one list of its files.
// The next write, or REFRESH TABLE, updates that list and gives later DataFrames a new one. So a DataFrame sees one
// write, and then keeps its files, unless a cache that reads it is refreshed. ANALYZE TABLE gives later DataFrames
// a new list too, but leaves the old one as it is.

// A tableRefresh is the session's next write or refresh of a table.
type tableRefresh struct {
	isDone atomic.Bool
	// after is the table just after it, or nil if DataFrames go on to follow the table.
	after atomic.Pointer[dataset.Table]
	// listsNothing is set for ANALYZE TABLE, which does not show DataFrames the files that other programs have added.
	listsNothing atomic.Bool
}

// A tableListing decides which files a step reads for a table of the catalog.
type tableListing struct {
	mu      sync.Mutex
	version *warehouse.Version // nil until it has been listed, and when it must be again
	files   *dataset.Table     // of an external table, to which other programs may add
	refresh *tableRefresh
	follows bool // it sees every write, since Spark's would have failed or has no fixed files
}

// listedTable returns a table with the files that the step has for it.
func (r resolver) listedTable(name warehouse.Name, found *reading) *bind.View {
	if describesItself(found.version.Format) {
		return found.view
	}
	r.step.mu.Lock()
	l := recordOnce(&r.step.tables, name, &tableListing{})
	r.step.mu.Unlock()
	r.sources.tableListings[l] = name

	next := r.session.nextRefresh(name)
	l.mu.Lock()
	defer l.mu.Unlock()
	kept := l.keptFiles(found)
	if kept == nil {
		l.reset(found, next)
		r.session.frames.steps.growth.Add(int64(l.countFiles() * bytesPerFile))
		return found.view
	}
	// A write knows the table that it replaces by its address.
	if hasSameFiles(kept, found.files) {
		return found.view
	}
	return bind.FileView(found.view.Name, kept)
}

// keptFiles returns the files to read in place of the present ones, or nil if those are to be listed.
// It needs the lock.
func (l *tableListing) keptFiles(found *reading) *dataset.Table {
	if l.version == nil {
		return nil
	}
	if !l.refresh.isDone.Load() {
		if !l.version.Same(found.version) {
			return nil
		}
		return l.files
	}
	// Where a file has gone Spark fails, and the present rows serve a job better.
	after := l.refresh.after.Load()
	if after != nil && l.files != nil && l.refresh.listsNothing.Load() {
		after = l.files
	}
	isReplaced := !l.version.Created.Equal(found.version.Created)
	if l.follows || after == nil || isReplaced || !hasAllFiles(found.files, after) {
		l.follows = true
		return nil
	}
	return after
}

// reset starts again from a table's present files. It needs the lock.
func (l *tableListing) reset(found *reading, next *tableRefresh) {
	l.version = found.version
	l.refresh = next
	l.files = nil
	if found.version.Kind == warehouse.External {
		l.files = found.files
	}
}

// await has the listing take the files of one more refresh, as it does when a cache reads it.
func (l *tableListing) await(refresh *tableRefresh) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refresh = refresh
	l.follows = false
}

func (l *tableListing) markStale() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.version = nil
}

// size returns how many files the listing keeps in memory.
func (l *tableListing) size() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.countFiles()
}

// countFiles is size for a caller that has the lock.
func (l *tableListing) countFiles() (count int) {
	if l.files != nil {
		count = len(l.files.Files)
	}
	if l.refresh == nil {
		return count
	}
	if after := l.refresh.after.Load(); after != nil {
		count += len(after.Files)
	}
	return count
}

// hasSameFiles reports whether two listings differ at most as they would after a chmod or a new hard link.
func hasSameFiles(table, other *dataset.Table) bool {
	return slices.EqualFunc(table.Files, other.Files, func(a, b dataset.File) bool {
		return a.Path == b.Path && a.Size == b.Size && storage.SameFile(a.Version, b.Version)
	})
}

func hasAllFiles(table, earlier *dataset.Table) bool {
	versions := make(map[string]string, len(table.Files))
	for _, file := range table.Files {
		versions[file.Path] = file.Version
	}
	return !slices.ContainsFunc(earlier.Files, func(file dataset.File) bool {
		version, isThere := versions[file.Path]
		return !isThere || !storage.SameFile(version, file.Version)
	})
}

func (s *Session) nextRefresh(name warehouse.Name) *tableRefresh {
	s.mu.Lock()
	defer s.mu.Unlock()
	return recordOnce(&s.frames.refreshes, name, &tableRefresh{})
}

// takeRefresh returns the refresh that DataFrames are waiting for, or nil if none has read the table since the last.
func (s *Session) takeRefresh(name warehouse.Name) *tableRefresh {
	s.mu.Lock()
	defer s.mu.Unlock()
	refresh := s.frames.refreshes[name]
	delete(s.frames.refreshes, name)
	return refresh
}

// markTableStale has the DataFrames that have seen no write of a table list it again.
func (s *Session) markTableStale(name warehouse.Name) {
	if refresh := s.takeRefresh(name); refresh != nil {
		refresh.isDone.Store(true)
	}
}

// freezeListings has the DataFrames that have seen no write of a table keep the files that they have.
func (s *Session) freezeListings(ctx context.Context, name warehouse.Name) {
	s.mu.Lock()
	refresh := s.frames.refreshes[name]
	s.mu.Unlock()
	if refresh != nil {
		refresh.listsNothing.Store(true)
		s.updateListings(ctx, name)
	}
}

// updateListings gives the DataFrames that have seen no write of a table its present files, to keep.
func (s *Session) updateListings(ctx context.Context, name warehouse.Name) {
	refresh := s.takeRefresh(name)
	if refresh == nil {
		return
	}
	defer refresh.isDone.Store(true)
	version, _ := s.catalog.Load(name) // Whoever reads the table next reports what is wrong with it.
	if version == nil {
		return
	}
	defer version.Release()
	// Spark asks its catalog for the partitions at each action, so it does not keep those.
	if version.Kind == warehouse.View || version.Folders > 0 || describesItself(version.Format) {
		return
	}
	lister := s.newStatement(Params{})
	defer lister.release()
	if files, err := lister.filesOf(ctx, version); err == nil {
		refresh.after.Store(files)
		s.frames.steps.growth.Add(int64(len(files.Files) * bytesPerFile))
	}
}
