package frame

import (
	"sync"

	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
)

// A TableListing decides which files a step reads for a table of the catalog. [Refreshes] has the rules.
type TableListing struct {
	Name catalog.Name

	// mu guards the fields below. No lock is taken under it.
	mu      sync.Mutex
	version *catalog.Version // nil until it has been listed, and when it must be again
	files   *dataset.Table   // of an external table, to which other programs may add
	refresh *refresh
	follows bool // it sees every write, since Spark's would have failed or has no fixed files
}

// TableListing returns the step's listing of a table, which is made at first sight.
func (s *Step) TableListing(name catalog.Name) *TableListing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return recordOnce(&s.tables, name, &TableListing{Name: name})
}

// Files returns the files to read, given the table's present version and files. It returns those very files unless the
// listing has others, since a write knows the table that it replaces by its address.
func (l *TableListing) Files(version *catalog.Version, present *dataset.Table, refreshes *Refreshes) *dataset.Table {
	next := refreshes.next(l.Name)
	l.mu.Lock()
	defer l.mu.Unlock()
	if earlier := l.earlierFiles(version, present); earlier != nil {
		if tables.SameFiles(earlier, present) {
			return present
		}
		return earlier
	}
	l.version = version
	l.refresh = next
	l.files = nil
	if version.Kind == catalog.External {
		l.files = present
	}
	refreshes.growth.add(l.countFiles() * bytesPerFile)
	return present
}

// earlierFiles returns the files to read in place of the present ones, or nil if the listing is to start again from
// those. The caller has the lock.
func (l *TableListing) earlierFiles(version *catalog.Version, present *dataset.Table) *dataset.Table {
	if l.version == nil {
		return nil
	}
	outcome := l.refresh.outcome.Load()
	if outcome == nil {
		if !l.version.Same(version) {
			return nil
		}
		return l.files
	}
	files := outcome.files
	if files != nil && l.files != nil && outcome.hidesOutsideWrites {
		files = l.files
	}
	// Where a file has gone Spark fails, and the present rows serve a job better.
	isReplaced := !l.version.Created.Equal(version.Created)
	if l.follows || files == nil || isReplaced || !hasAllFiles(present, files) {
		l.follows = true
		return nil
	}
	return files
}

// AwaitRefresh has the listing take the files of one more refresh, as it does when a cache reads it.
func (l *TableListing) AwaitRefresh(refreshes *Refreshes) {
	next := refreshes.next(l.Name)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refresh = next
	l.follows = false
}

// MarkStale has the listing start again from the table's present files.
func (l *TableListing) MarkStale() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.version = nil
}

// size returns how many files the listing keeps in memory.
func (l *TableListing) size() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.countFiles()
}

// countFiles is size for a caller that has the lock.
func (l *TableListing) countFiles() int {
	count := 0
	if l.files != nil {
		count = len(l.files.Files)
	}
	if l.refresh == nil {
		return count
	}
	if outcome := l.refresh.outcome.Load(); outcome != nil && outcome.files != nil {
		count += len(outcome.files.Files)
	}
	return count
}

func hasAllFiles(table, earlier *dataset.Table) bool {
	versions := make(map[string]string, len(table.Files))
	for _, file := range table.Files {
		versions[file.Path] = file.Version
	}
	for _, file := range earlier.Files {
		version, isThere := versions[file.Path]
		if !isThere || !storage.SameFile(version, file.Version) {
			return false
		}
	}
	return true
}
