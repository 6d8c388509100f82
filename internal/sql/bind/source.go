package bind

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/expr/fn"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// Sources are the rows that a DataFrame can start from, and that have no name.
type Sources interface {
	OpenPaths(ctx context.Context, files *syntax.Files) (table.Table, error)
	// KeptRows returns the files of a syntax.Kept, and the columns that their fields stand for.
	KeptRows(id int64) (table.Table, []types.Field, error)
	IsCached(key string) bool
	// CachedPath returns what to read for a cached path or table of another catalog, or nil if the name is none.
	CachedPath(name []string) syntax.Relation
	// StepOptions returns the options under which the Step of a syntax.Pinned was made.
	StepOptions(step any) Options
	// FirstColumns returns the columns that the step was first bound with, which may be these.
	FirstColumns(step any, present []types.Field) []types.Field
}

func (b *binder) paths(n *syntax.Files) (*relation, error) {
	opened, err := b.Sources.OpenPaths(b.ctx, n)
	if err != nil {
		return nil, err
	}
	return b.scan(cmp.Or(n.Name, opened.Describe().Location), opened)
}

func (b *binder) rows(n *syntax.Rows) (*relation, error) {
	if err := b.grow((len(n.Values) + 1) * len(n.Fields)); err != nil {
		return nil, err
	}
	values := &plan.Values{Columns: b.columnsFor(n.Fields), Rows: make([][]*expr.Expr, len(n.Values))}
	for i, row := range n.Values {
		values.Rows[i] = make([]*expr.Expr, len(row))
		for k, value := range row {
			values.Rows[i][k] = expr.Literal(n.Fields[k].Type, value)
		}
	}
	return leaf(values), nil
}

func (b *binder) columnsFor(fields []types.Field) []expr.Column {
	columns := make([]expr.Column, len(fields))
	for i, field := range fields {
		columns[i] = expr.Column{ID: b.IDs.Next(), Name: field.Name, Type: field.Type, Nullable: field.Nullable}
	}
	return columns
}

func (b *binder) kept(n *syntax.Kept) (*relation, error) {
	table, fields, err := b.Sources.KeptRows(n.ID)
	if err != nil {
		return nil, err
	}
	return leaf(plan.ScanAs(table, b.columnsFor(fields), b.IDs)), b.grow(len(fields))
}

// cached leaves the names as they are, so that a query means the same with a cache and without.
func (b *binder) cached(n *syntax.Cached, f frame) (*relation, error) {
	r, err := b.relation(n.Input, f)
	if err != nil || !b.Sources.IsCached(n.Key) {
		return r, err
	}
	marked := r.over(r.node)
	if r.source == nil || r.source.group == nil { // The node may still return columns that were dropped.
		if marked, err = b.extend(marked, r.visible, nil); err != nil {
			return nil, err
		}
		marked.traces = r.traces
	}
	return marked.over(&plan.Cached{Input: marked.node, Key: n.Key, Columns: slices.Clone(marked.node.Output())}), nil
}

// at returns a column by its index, which was taken from an earlier binding.
func (r *relation) at(index int) (column, error) {
	if index >= len(r.visible) {
		return column{}, sqlerr.IncompatibleViewSchemaChange.New(
			"a DataFrame has lost columns since it was made; make it again")
	}
	return r.visible[index], nil
}

func (sel *selection) addColumnAt(index int) error {
	c, err := sel.input.at(index)
	sel.items = append(sel.items, &item{Named: expr.Keep(c.Column), qualifier: c.qualifier, metadata: c.metadata})
	return err
}

// FunctionNames returns the names of the functions that a query can call, sorted: a catalog's, and the generators.
func FunctionNames(functions *fn.Catalog) []string {
	names := slices.AppendSeq(functions.Names(), maps.Keys(generatorFunctions()))
	slices.Sort(names)
	return slices.Compact(names)
}

// GlobalViews is the database of the temporary views that all sessions share.
const GlobalViews = "global_temp"

// frozenViews is a catalog whose temporary views are those that a DataFrame had when it was made a view.
type frozenViews struct {
	Catalog
	views     map[[2]string]*View // by database and name
	recording bool
}

func (c frozenViews) View(name string) (*View, bool) {
	key := [2]string{"", name}
	if c.recording {
		c.views[key], _ = c.Catalog.View(name)
	}
	return c.views[key], c.views[key] != nil
}

func (c frozenViews) Stored(ctx context.Context, database, table string) (_ *View, err error) {
	if database != GlobalViews {
		return c.Catalog.Stored(ctx, database, table)
	}
	key := [2]string{database, table}
	if c.recording {
		c.views[key], err = c.Catalog.Stored(ctx, database, table)
	}
	return c.views[key], err
}

// CacheKey returns the key under which the whole of a DataFrame's view is cached, or "" for any other view.
func (v *View) CacheKey() string {
	if cached, ok := v.query.(*syntax.Cached); ok {
		return cached.Key
	}
	return ""
}
