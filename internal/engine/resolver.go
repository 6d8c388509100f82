package engine

import (
	"context"
	"fmt"

	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/warehouse"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A resolver is the binder's catalog. It is the statement's, but for what CACHE TABLE has cached and what the
// step being bound has recorded.
type resolver struct {
	*statement
	step *Step // nil outside a DataFrame
}

// StepOptions implements bind.Sources.
func (s *statement) StepOptions(pinned any) bind.Options {
	step := pinned.(*Step)
	options := s.asOfStep(step).bindOptions()
	options.Catalog = resolver{s, step}
	options.Sources = resolver{s, step}
	options.IDs = &s.ids
	drawn := map[int]int{}
	options.NextSeed = func(position int) int64 {
		drawn[position]++
		return step.seedAt(position, drawn[position])
	}
	return options
}

// View implements bind.Catalog.
func (r resolver) View(name string) (*bind.View, bool) {
	key := tableKey{Table: name}
	view := r.temporaryView(key)
	if view == nil {
		return nil, false
	}
	r.sources.views[view] = true
	return r.throughCache(key, view), true
}

// Stored implements bind.Catalog.
func (r resolver) Stored(ctx context.Context, database, table string) (*bind.View, error) {
	name := warehouse.Name{Database: database, Table: table}
	if database == bind.GlobalViews {
		view := r.temporaryView(name)
		if view == nil {
			return nil, nil
		}
		r.sources.views[view] = true
		return r.throughCache(name, view), nil
	}
	found, err := r.read(ctx, name) // First, as the comments of a recorded view's columns come from it too.
	if recorded := r.step.storedView(name); recorded != nil {
		return r.readStoredView(name, recorded), nil
	}
	if found == nil {
		return nil, err
	}
	if r.step != nil && r.views[table] == nil { // No temporary view that is made later may hide the table.
		r.recordView(tableKey{Table: table}, nil)
	}
	if found.version.Kind == warehouse.View {
		definition := fmt.Sprint(*found.version.Query, types.StructOf(found.version.Fields()...))
		present := &definedView{view: found.view, definition: definition}
		return r.readStoredView(name, r.step.recordStoredView(name, present)), nil
	}
	r.sources.addTable(name, found.version.Location)
	if r.step == nil {
		return r.throughCache(name, found.view), nil
	}
	return r.throughCache(name, r.listedTable(name, found)), nil
}

// readStoredView returns a view of the catalog, through its cache unless that is of another definition.
func (r resolver) readStoredView(name warehouse.Name, defined *definedView) *bind.View {
	r.sources.addTable(name, "")
	if entry := r.session.caches.named(name); entry != nil {
		if cached := entry.step.storedView(name); cached != nil && cached.definition != defined.definition {
			return defined.view
		}
	}
	return r.throughCache(name, defined.view)
}

// temporaryView returns the view that a name means, or nil.
func (r resolver) temporaryView(name tableKey) *bind.View {
	present := r.views[name.Table]
	if name.Database == bind.GlobalViews {
		present = r.session.engine.globalView(name.Table)
	}
	if r.step == nil {
		return present
	}
	r.step.mu.Lock()
	recorded, isRecorded := r.step.views[name]
	r.step.mu.Unlock()
	if isRecorded || present == nil {
		return recorded
	}
	return r.recordView(name, present)
}

// recordView returns what the step has recorded for a name, which is the view unless another query was quicker.
func (r resolver) recordView(name tableKey, view *bind.View) *bind.View {
	holds := r.session.holdsOf(name, view)
	step := r.step
	step.mu.Lock()
	defer step.mu.Unlock()
	// If the rows have just gone, reading them says so.
	if !step.released && r.session.engine.keeper.hold(holds...) == nil {
		step.holds = append(step.holds, holds...)
	}
	return recordOnce(&step.views, name, view)
}

// OpenFiles implements bind.Catalog.
func (r resolver) OpenFiles(
	ctx context.Context, format string, options map[string]string, schema []types.Field,
) (*dataset.Table, error) {
	return r.OpenPaths(ctx, &syntax.Files{Format: format, Options: options, Schema: schema})
}

// OpenPaths implements bind.Sources. It returns the files that the step first found, but opens a table of
// Delta Lake or Iceberg for each statement.
func (r resolver) OpenPaths(ctx context.Context, files *syntax.Files) (*dataset.Table, error) {
	if r.step == nil {
		r.sources.addPaths(rootsOf(files)...)
		return r.openPaths(ctx, files)
	}
	key := listingKey(files)
	l := r.step.listingOf(key, files)
	if l == nil {
		r.sources.addPaths(rootsOf(files)...)
		return r.openSnapshot(ctx, key, files)
	}
	r.sources.listings[l] = true
	table, err := l.open(files, func(files *syntax.Files) (*dataset.Table, error) {
		table, err := r.openAsMade(ctx, files)
		if err == nil {
			r.session.frames.steps.growth.Add(int64(len(table.Files) * bytesPerFile))
		}
		return table, err
	})
	if err != nil {
		return nil, err
	}
	r.sources.addPaths(l.roots()...)
	return inZone(table, r.values.Zone), nil
}

// openAsMade opens files under the settings of the step, but for credentials, which may have been renewed.
func (r resolver) openAsMade(ctx context.Context, files *syntax.Files) (*dataset.Table, error) {
	then := r.asOfStep(r.step)
	then.settings = r.settings
	return then.openPaths(ctx, files)
}

// openSnapshot gives every use of a lake table within a statement the same snapshot.
func (r resolver) openSnapshot(ctx context.Context, key string, files *syntax.Files) (*dataset.Table, error) {
	if r.snapshots[key] != nil {
		return r.snapshots[key], nil
	}
	table, err := r.openAsMade(ctx, files)
	if err == nil {
		r.snapshots[key] = table
	}
	return table, err
}

// OpenNamed implements bind.Catalog.
func (r resolver) OpenNamed(ctx context.Context, name []string, options map[string]string) (*dataset.Table, error) {
	key := fmt.Sprintf("%q %q", name, options)
	if r.snapshots[key] != nil {
		return r.snapshots[key], nil
	}
	table, err := r.statement.OpenNamed(ctx, name, options)
	if table != nil {
		r.snapshots[key] = table
		r.sources.addPaths(table.Path)
	}
	return table, err
}

// throughCache returns the view that reads the rows which CACHE TABLE has for a name, or else the view itself.
func (r resolver) throughCache(name tableKey, view *bind.View) *bind.View {
	if rows := r.cachedRows(name); rows != nil {
		return view.Through(rows)
	}
	return view
}

// CachedPath implements bind.Sources.
func (r resolver) CachedPath(name []string) syntax.Relation { return r.cachedRows(outsideKey(name)) }

// cachedRows returns the relation that CACHE TABLE has made for a name, or nil.
func (r resolver) cachedRows(name tableKey) syntax.Relation {
	entry := r.session.caches.named(name)
	if entry == nil || r.step == entry.step {
		return nil
	}
	for name, cachedFrom := range entry.step.recordedViews() {
		if cachedFrom != nil && r.temporaryView(name) != cachedFrom {
			return nil
		}
	}
	return entry.tree
}
