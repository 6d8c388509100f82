package engine

import (
	"context"
	"fmt"

	"github.com/dovetail/dovetail/internal/engine/frame"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A resolver tells the binder what names and paths stand for. That is what the statement sees, but for what the step
// being bound has recorded and what CACHE TABLE has cached. It notes all that it finds in the statement's dependencies.
type resolver struct {
	*statement
	step *frame.Step // nil outside a DataFrame
}

// StepOptions implements bind.Sources.
func (r resolver) StepOptions(pinned any) bind.Options {
	step := pinned.(*frame.Step)
	options := r.asOfStep(step).bindOptions()
	options.Catalog = resolver{r.statement, step}
	options.Sources = resolver{r.statement, step}
	options.IDs = &r.ids
	drawn := map[int]int{}
	options.NextSeed = func(position int) int64 {
		drawn[position]++
		return step.Seed(position, drawn[position])
	}
	return options
}

// FirstColumns implements bind.Sources.
func (resolver) FirstColumns(pinned any, present []types.Field) []types.Field {
	return pinned.(*frame.Step).RecordColumns(present)
}

// KeptRows implements bind.Sources.
func (r resolver) KeptRows(id int64) (table.Table, []types.Field, error) {
	rows, err := r.session.engine.keptRows.Find(id)
	if err != nil {
		return nil, nil, err
	}
	r.dependencies.AddRows(rows)
	return rows.Table, rows.Fields, nil
}

// ViewNames implements bind.Catalog.
func (r resolver) ViewNames() []string { return r.views.names() }

// StoredNames implements bind.Catalog.
func (r resolver) StoredNames(database string) []string { return r.tables().Suggestions(database) }

// StoredMetadata implements bind.Catalog.
func (r resolver) StoredMetadata(database, table string) map[string]string {
	stored := r.loaded[catalog.Name{Database: database, Table: table}]
	if stored == nil {
		return nil
	}
	metadata := map[string]string{}
	for _, column := range stored.Version.Columns {
		metadata[column.Name] = bind.CommentMetadata(column.Comment)
	}
	return metadata
}

// Traits implements bind.Catalog.
func (r resolver) Traits(provider string) table.Traits { return r.session.Providers().Traits(provider) }

// ReadsPaths implements bind.Catalog.
func (r resolver) ReadsPaths(name string) bool { return r.session.Providers().ReadsPaths(name) }

// View implements bind.Catalog.
func (r resolver) View(name string) (*bind.View, bool) {
	view := r.readTemporaryView(catalog.Name{Table: name})
	return view, view != nil
}

// readTemporaryView returns what to read for the name of a temporary view, or nil.
func (r resolver) readTemporaryView(name catalog.Name) *bind.View {
	view := r.temporaryView(name)
	if view == nil {
		return nil
	}
	r.dependencies.AddView(view)
	return r.throughCache(name, view)
}

// temporaryView returns the view that a name means, or nil. The name of a session's own view has no database.
func (r resolver) temporaryView(name catalog.Name) *bind.View {
	if r.step != nil {
		if recorded, isRecorded := r.step.View(name); isRecorded {
			return recorded
		}
	}
	present := r.views[name.Table]
	if name.Database == bind.GlobalViews {
		present = r.session.engine.globalViews.find(name.Table)
	}
	if present == nil {
		return nil
	}
	if r.step == nil {
		return present.View
	}
	for _, rows := range present.holds {
		if rows.TryHold() { // If they have just gone, reading them says so.
			r.step.TakeHold(rows)
		}
	}
	return r.step.RecordView(name, present.View)
}

// Stored implements bind.Catalog.
func (r resolver) Stored(ctx context.Context, database, table string) (*bind.View, error) {
	name := catalog.Name{Database: database, Table: table}
	if database == bind.GlobalViews {
		return r.readTemporaryView(name), nil
	}
	found, err := r.tables().Find(ctx, name) // First, as the comments of a recorded view's columns come from it too.
	if r.step != nil {
		if recorded := r.step.StoredView(name); recorded != nil {
			return r.readStoredView(name, recorded), nil
		}
	}
	if found == nil {
		return nil, err
	}
	if r.step != nil && r.views[table] == nil {
		// No temporary view that is made later may hide the table.
		r.step.RecordView(catalog.Name{Table: table}, nil)
	}
	if found.Version.Kind == catalog.View {
		definition := fmt.Sprint(*found.Version.Query, types.StructOf(found.Version.Fields()...))
		stored := &frame.StoredView{View: found.View, Definition: definition}
		if r.step != nil {
			stored = r.step.RecordStoredView(name, stored)
		}
		return r.readStoredView(name, stored), nil
	}
	r.dependencies.AddTable(name, found.Version.Location)
	return r.throughCache(name, r.listedTable(name, found)), nil
}

// readStoredView returns a view of the catalog, through its cache unless that is of another definition.
func (r resolver) readStoredView(name catalog.Name, stored *frame.StoredView) *bind.View {
	r.dependencies.AddTable(name, "")
	if entry := r.session.caches.Named(name); entry != nil {
		if cached := entry.Step.StoredView(name); cached != nil && cached.Definition != stored.Definition {
			return stored.View
		}
	}
	return r.throughCache(name, stored.View)
}

// listedTable returns a table with the files that the step has for it.
func (r resolver) listedTable(name catalog.Name, found *tables.Stored) *bind.View {
	if r.step == nil || !r.Traits(found.Version.Format).Listed {
		return found.View
	}
	listing := r.step.TableListing(name)
	r.dependencies.AddTableListing(listing)
	files := listing.Files(found.Version, found.Files, &r.session.steps.Refreshes)
	if files == found.Files {
		return found.View
	}
	return bind.TableView(found.View.Name, files)
}

// OpenFiles implements bind.Catalog.
func (r resolver) OpenFiles(
	ctx context.Context, format string, options map[string]string, schema []types.Field,
) (table.Table, error) {
	return r.OpenPaths(ctx, &syntax.Files{Format: format, Options: options, Schema: schema})
}

// OpenPaths implements bind.Sources. It returns the files that the step first found, but opens a table that is
// not listed anew for each statement.
func (r resolver) OpenPaths(ctx context.Context, files *syntax.Files) (table.Table, error) {
	if r.step == nil {
		r.dependencies.AddPaths(frame.ReaderPaths(files)...)
		return r.openPaths(ctx, files)
	}
	isListed := r.Traits(files.Format).Listed
	if !isListed && !r.step.HasFiles(files) {
		r.dependencies.AddPaths(frame.ReaderPaths(files)...)
		return r.openSnapshot(ctx, files)
	}
	listing := r.step.FileListing(files)
	r.dependencies.AddFileListing(listing)
	opened, err := listing.Open(func(columns []types.Field) (*dataset.Table, error) {
		reader := *files
		if columns != nil && isListed {
			reader.Schema = columns
		}
		return tables.AsFiles(r.openAsMade(ctx, &reader))
	})
	if err != nil {
		return nil, err
	}
	r.dependencies.AddPaths(listing.Roots()...)
	return opened.InZone(r.values.Zone), nil
}

// openAsMade opens files under the settings of the step, but for credentials, which may have been renewed.
func (r resolver) openAsMade(ctx context.Context, files *syntax.Files) (table.Table, error) {
	then := r.asOfStep(r.step)
	then.settings = r.settings
	return then.openPaths(ctx, files)
}

// openSnapshot gives every use of a table that is not listed within a statement the same snapshot.
func (r resolver) openSnapshot(ctx context.Context, files *syntax.Files) (table.Table, error) {
	key := frame.ReaderKey(files)
	if opened := r.snapshots[key]; opened != nil {
		return opened, nil
	}
	opened, err := r.openAsMade(ctx, files)
	if err != nil {
		return nil, err
	}
	r.snapshots[key] = opened
	return opened, nil
}

// OpenNamed implements bind.Catalog.
func (r resolver) OpenNamed(ctx context.Context, name []string, asOf map[string]string) (table.Table, error) {
	key := fmt.Sprintf("%q %q", name, asOf)
	if opened := r.snapshots[key]; opened != nil {
		return opened, nil
	}
	opened, err := r.tables().OpenNamed(ctx, name, asOf)
	if opened != nil {
		r.snapshots[key] = opened
		r.dependencies.AddPaths(opened.Describe().Location)
	}
	return opened, err
}

// IsCached implements bind.Sources.
func (r resolver) IsCached(key string) bool { return r.session.caches.Find(key) != nil }

// CachedPath implements bind.Sources.
func (r resolver) CachedPath(name []string) syntax.Relation { return r.cachedRows(outsideName(name)) }

// throughCache returns the view that reads the rows which CACHE TABLE has for a name, or else the view itself.
func (r resolver) throughCache(name catalog.Name, view *bind.View) *bind.View {
	if rows := r.cachedRows(name); rows != nil {
		return view.Through(rows)
	}
	return view
}

// cachedRows returns the relation that CACHE TABLE has made for a name. That is nil if there is none, while the cache's
// own tree is being bound, and where a temporary view under it means another to this resolver.
func (r resolver) cachedRows(name catalog.Name) syntax.Relation {
	entry := r.session.caches.Named(name)
	if entry == nil || r.step == entry.Step {
		return nil
	}
	for viewName, cachedFrom := range entry.Step.Views() {
		if cachedFrom != nil && r.temporaryView(viewName) != cachedFrom {
			return nil
		}
	}
	return entry.Tree
}
