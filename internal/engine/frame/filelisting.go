package frame

import (
	"fmt"
	"sync"

	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A FileListing is the files that a DataFrame's reader found. They are listed again only after a refresh, and the
// columns stay even then. So does what a glob matched, as in Spark.
type FileListing struct {
	paths  []string // as the reader was given them
	growth *growth

	// mu guards the fields below. It is held while the files are listed, so that all bindings get the same ones.
	mu      sync.Mutex
	table   *dataset.Table // nil until it has been listed
	isStale bool
}

// ReaderKey is equal for readers that are alike.
func ReaderKey(files *syntax.Files) string {
	return fmt.Sprintf("%q %q %q %s", files.Format, files.Paths, files.Options, types.StructOf(files.Schema...))
}

// ReaderPaths returns the paths that a reader was given.
func ReaderPaths(files *syntax.Files) []string {
	if path, ok := files.Options["path"]; ok {
		return []string{path}
	}
	return files.Paths
}

// FileListing returns the step's listing for a reader, which is made at first sight.
func (s *Step) FileListing(files *syntax.Files) *FileListing {
	key := ReaderKey(files)
	s.mu.Lock()
	defer s.mu.Unlock()
	return recordOnce(&s.files, key, &FileListing{paths: ReaderPaths(files), growth: s.growth})
}

// RecordFiles gives a new step the files that have just been listed for a reader.
func (s *Step) RecordFiles(files *syntax.Files, table *dataset.Table) {
	listing := &FileListing{paths: ReaderPaths(files), growth: s.growth, table: table}
	s.mu.Lock()
	defer s.mu.Unlock()
	recordOnce(&s.files, ReaderKey(files), listing)
}

// HasFiles reports whether the step has a listing for a reader.
func (s *Step) HasFiles(files *syntax.Files) bool {
	key := ReaderKey(files)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.files[key] != nil
}

// Open returns the files. If they must be listed it calls list, with the columns to read them as or with nil for those
// that the reader gives them.
func (l *FileListing) Open(list func(columns []types.Field) (*dataset.Table, error)) (*dataset.Table, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	earlier := l.table
	if earlier != nil && !l.isStale {
		return earlier, nil
	}
	table, err := list(nil)
	if earlier != nil && (err != nil || !types.SameColumns(table.Fields, earlier.Fields)) {
		table, err = list(earlier.Fields)
	}
	if err != nil {
		return nil, err
	}
	l.growth.add(len(table.Files) * bytesPerFile)
	if earlier != nil && earlier.Matches != nil {
		table = table.Among(earlier.Matches)
	}
	l.table = table
	l.isStale = false
	return table, nil
}

// Roots returns the reader's paths, or what they matched if they have globs.
func (l *FileListing) Roots() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.table != nil && l.table.Matches != nil {
		return l.table.Matches
	}
	return l.paths
}

// MarkStale has the next Open list the files again.
func (l *FileListing) MarkStale() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isStale = true
}

// size returns how many files the listing keeps in memory.
func (l *FileListing) size() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.table == nil {
		return 0
	}
	return len(l.table.Files)
}
