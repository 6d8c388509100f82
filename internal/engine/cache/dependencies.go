package cache

import (
	"github.com/dovetail/dovetail/internal/engine/frame"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// Dependencies are all that a statement has read while it was bound. They decide which changes reach a cache.
// One binding fills them in, and after that they are only read.
type Dependencies struct {
	paths         map[string]bool // as readers and tables name them
	tables        map[catalog.Name]bool
	views         map[*bind.View]bool
	fileListings  map[*frame.FileListing]bool
	tableListings map[*frame.TableListing]bool
	rows          []*Rows // not held
}

// NewDependencies returns those of a statement that has read nothing yet.
func NewDependencies() *Dependencies {
	return &Dependencies{
		paths:         map[string]bool{},
		tables:        map[catalog.Name]bool{},
		views:         map[*bind.View]bool{},
		fileListings:  map[*frame.FileListing]bool{},
		tableListings: map[*frame.TableListing]bool{},
	}
}

// AddPaths notes files, folders or globs.
func (d *Dependencies) AddPaths(paths ...string) {
	for _, path := range paths {
		d.paths[path] = true
	}
}

// AddTable notes a table or a view of the catalog. Only an external table has a location.
func (d *Dependencies) AddTable(name catalog.Name, location string) {
	d.tables[name] = true
	if location != "" {
		d.AddPaths(location)
	}
}

// AddView notes a temporary view.
func (d *Dependencies) AddView(view *bind.View) { d.views[view] = true }

// AddFileListing notes the files that a DataFrame's step has for a reader.
func (d *Dependencies) AddFileListing(listing *frame.FileListing) { d.fileListings[listing] = true }

// AddTableListing notes the files that a DataFrame's step has for a table.
func (d *Dependencies) AddTableListing(listing *frame.TableListing) { d.tableListings[listing] = true }

// AddRows notes a checkpoint or a local relation.
func (d *Dependencies) AddRows(rows *Rows) { d.rows = append(d.rows, rows) }

// HoldRows takes holds on all that AddRows has noted. It fails if some are gone.
func (d *Dependencies) HoldRows() (Holds, error) { return Hold(d.rows) }

func (d *Dependencies) hasPath(matches func(path string) bool) bool {
	for path := range d.paths {
		if matches(path) {
			return true
		}
	}
	return false
}

func (d *Dependencies) hasDatabase(database string) bool {
	for name := range d.tables {
		if name.Database == database {
			return true
		}
	}
	return false
}
