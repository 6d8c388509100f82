package engine

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A fileListing is the files that a DataFrame's reader found. They are listed again only after a refresh, and the
// columns stay even then. So does what a glob matched, as in Spark.
type fileListing struct {
	paths []string // as the reader was given them

	mu      sync.Mutex
	table   *dataset.Table // nil until it has been listed
	isStale bool
}

// open returns the files, which it lists if it must.
func (l *fileListing) open(
	files *syntax.Files, list func(*syntax.Files) (*dataset.Table, error),
) (*dataset.Table, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.table != nil && !l.isStale {
		return l.table, nil
	}
	table, err := list(files)
	if l.table != nil && !isLake(files.Format) && (err != nil || !sameFields(table.Fields, l.table.Fields)) {
		withColumns := *files
		withColumns.Schema = l.table.Fields
		table, err = list(&withColumns)
	}
	if err != nil {
		return nil, err
	}
	if l.table != nil && l.table.Matches != nil {
		table = table.Among(l.table.Matches)
	}
	l.table = table
	l.isStale = false
	return table, nil
}

// roots returns the paths, or what they matched if they have globs.
func (l *fileListing) roots() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.table != nil && l.table.Matches != nil {
		return l.table.Matches
	}
	return l.paths
}

func (l *fileListing) markStale() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isStale = true
}

// contents returns the columns and the files, or none if it has not been listed.
func (l *fileListing) contents() ([]types.Field, []dataset.File) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.table == nil {
		return nil, nil
	}
	return l.table.Fields, l.table.Files
}

// rootsOf returns the paths that a reader was given.
func rootsOf(files *syntax.Files) []string {
	if path, ok := files.Options["path"]; ok {
		return []string{path}
	}
	return files.Paths
}

// inZone returns text files that are read in a time zone, unless their options name one.
// Spark parses them in the zone of the action, whenever they were listed.
func inZone(table *dataset.Table, zone *time.Location) *dataset.Table {
	if table.Text == nil || table.Text.Zone == zone.String() || slices.Contains(table.Text.Given, "timezone") {
		return table
	}
	text := *table.Text
	text.Zone = zone.String()
	zoned := *table
	zoned.Text = &text
	return &zoned
}

// refreshable returns a view of files that a refresh lists again, as it does a DataFrame's.
func (s *Session) refreshable(view *bind.View, files *syntax.Files) *bind.View {
	files.Name = view.Name
	step := s.NewStep(nil)
	step.columns = view.Fields
	recordOnce(&step.listings, listingKey(files), &fileListing{paths: rootsOf(files), table: view.Table()})
	return view.Through(&syntax.Pinned{Step: step, Input: files, IsSource: true})
}

// following returns a view of a lake table that has the latest snapshot for each statement, as a DataFrame does.
func (s *Session) following(view *bind.View, files *syntax.Files) *bind.View {
	files.Name = view.Name
	step := s.NewStep(nil)
	step.columns = view.Fields
	return view.Through(&syntax.Pinned{Step: step, Input: files, IsSource: true})
}

// listingOf returns a step's listing for a reader, or nil for a lake table that it opens for each statement.
func (step *Step) listingOf(key string, files *syntax.Files) *fileListing {
	step.mu.Lock()
	defer step.mu.Unlock()
	if isLake(files.Format) {
		return step.listings[key]
	}
	return recordOnce(&step.listings, key, &fileListing{paths: rootsOf(files)})
}

// listingKey is equal for readers that are alike.
func listingKey(files *syntax.Files) string {
	return fmt.Sprintf("%q %q %q %s", files.Format, files.Paths, files.Options, types.StructOf(files.Schema...))
}
