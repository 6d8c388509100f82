package bind

import (
	"context"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A View is what a name in FROM stands for: a table, or a query that is bound anew at each use. It is immutable.
type View struct {
	Name   string
	Fields []types.Field // its columns, as they were when it was defined

	table  table.Table
	plan   plan.Node
	source syntax.Relation // what is read in place of the table or the query, or nil

	parts int
	files int

	query    syntax.Relation
	sources  []string          // the query's name for each field
	comments map[string]string // that the definition gives to fields, by name
	// The query means what it did when it was defined.
	database      string
	stored        bool
	text          string              // of a stored one
	frozen        map[[2]string]*View // the temporary views under it, unless they are looked up anew
	dialect       expr.Dialect
	nullHasNoSize bool
	zone          *time.Location
	named         map[string]*expr.Expr
	positional    []*expr.Expr
}

// TableView returns the view of a table.
func TableView(name string, t table.Table) *View {
	return &View{Name: name, Fields: t.Schema(), table: t, files: table.NumFiles(t)}
}

// PlanView returns the view of a bound plan. A query may read it once, and must go on from the plan's column ids.
func PlanView(name string, node plan.Node) *View { return &View{Name: name, plan: node} }

// Through returns the view with its rows read from another relation, which has the same columns.
func (v *View) Through(source syntax.Relation) *View {
	redirected := *v
	redirected.source = source
	return &redirected
}

// Size returns how many columns and expression nodes the view has, and how many files it reads.
func (v *View) Size() (parts, files int) { return v.parts, v.files }

// Table returns the table as it was when the view was defined, or nil if the view is a query.
func (v *View) Table() table.Table { return v.table }

// DefineView checks a view's definition against the catalog, and returns the view for the caller to add to it.
func DefineView(ctx context.Context, definition *syntax.CreateView, options Options) (*View, error) {
	if _, exists := options.Catalog.View(strings.ToLower(definition.Name)); exists && !definition.Replace {
		return nil, sqlerr.TempTableOrViewAlreadyExists.New(
			"the view `%s` exists; write CREATE OR REPLACE to replace it", definition.Name).At(definition.Span)
	}
	define := (*binder).defineQueryView
	if definition.Query == nil {
		define = (*binder).defineTableView
	}
	view, err := define(newBinder(ctx, options), definition)
	return view, sqlerr.Locate(err, definition.Span)
}

func (b *binder) defineTableView(definition *syntax.CreateView) (*View, error) {
	_, hasPath := definition.Options["path"]
	if !hasPath && !b.Catalog.Traits(definition.Format).NoPath {
		return nil, sqlerr.UnableToInferSchema.New("the view names no files; add OPTIONS (path '...')")
	}
	names := make([]string, len(definition.Schema))
	for i, field := range definition.Schema {
		names[i] = field.Name
	}
	if err := requireUnique(names); err != nil {
		return nil, err
	}
	table, err := b.Catalog.OpenFiles(b.ctx, definition.Format, definition.Options, definition.Schema)
	if err != nil {
		return nil, err
	}
	return TableView(definition.Name, table), nil
}

func (b *binder) defineQueryView(definition *syntax.CreateView) (*View, error) {
	var frozen map[[2]string]*View
	b.defining = strings.ToLower(definition.Name)
	if definition.Frozen {
		frozen = map[[2]string]*View{}
		b.defining = ""
		b.Catalog = frozenViews{Catalog: b.Catalog, views: frozen, recording: true}
	}
	r, err := b.relation(definition.Query, frame{})
	if err != nil {
		return nil, err
	}
	view := &View{
		Name:          definition.Name,
		database:      b.Database,
		query:         definition.Query,
		dialect:       b.Dialect,
		nullHasNoSize: b.NullHasNoSize,
		zone:          b.Env.Zone,
		named:         b.Named,
		positional:    b.Positional,
		frozen:        frozen,
		parts:         b.size,
		files:         b.filesScanned,
	}
	view.comments = definition.ColumnComments
	for _, c := range r.visible {
		view.sources = append(view.sources, c.Name)
	}
	names := definition.Columns
	if names == nil {
		names = view.sources
	}
	if len(names) != len(r.visible) {
		return nil, sqlerr.CreateViewColumnArityMismatch.New(
			"the query has %d columns, and the view %d names for them", len(r.visible), len(names))
	}
	for i, c := range r.visible {
		view.Fields = append(view.Fields, types.Field{Name: names[i], Type: c.Type, Nullable: c.Nullable})
	}
	if err := requireUnique(names); err != nil && !definition.Frozen {
		return nil, err
	}
	return view, nil
}

func requireUnique(names []string) error {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[strings.ToLower(name)] {
			return sqlerr.ColumnAlreadyExists.New("the view would have two columns named `%s`; rename one", name)
		}
		seen[strings.ToLower(name)] = true
	}
	return nil
}

func (b *binder) view(v *View) (*relation, error) {
	if b.defining != "" && strings.ToLower(v.Name) == b.defining {
		return nil, sqlerr.RecursiveView.New("the view `%s` would read itself", v.Name)
	}
	if v.source != nil {
		return b.relation(v.source, frame{})
	}
	if v.table != nil {
		return b.scan(v.Name, v.table)
	}
	if v.plan != nil {
		return leaf(v.plan), nil
	}
	// The query is bound under the settings that it was defined with, and the reader's are then put back.
	outer := b.Options
	seeds := b.seeds
	traces := b.traces
	b.seeds = map[syntax.Node]int64{}
	b.inView = true
	b.Dialect = v.dialect
	b.Env.Zone = v.zone
	b.Named = v.named
	b.Positional = v.positional
	b.NullHasNoSize = v.nullHasNoSize
	b.Database = v.database
	b.inStoredView = v.stored
	if v.frozen != nil {
		b.Catalog = frozenViews{Catalog: b.Catalog, views: v.frozen}
	}
	r, err := b.relation(v.query, frame{})
	b.Options = outer
	b.seeds = seeds
	b.traces = traces
	if err != nil {
		return nil, err
	}
	return b.conform(r, v)
}

// conform gives a view the columns that it was defined with, though views under it may have been replaced since.
func (b *binder) conform(r *relation, v *View) (*relation, error) {
	byName := map[string][]column{}
	for _, c := range r.visible {
		byName[strings.ToLower(c.Name)] = append(byName[strings.ToLower(c.Name)], c)
	}
	project := &plan.Project{Input: r.node}
	var sources []column
	unchanged := len(r.visible) == len(v.Fields)
	for i, field := range v.Fields {
		key := strings.ToLower(v.sources[i])
		if len(byName[key]) == 0 {
			return nil, sqlerr.IncompatibleViewSchemaChange.New(
				"the query of the view `%s` no longer has the column `%s`; define the view again", v.Name, v.sources[i])
		}
		c := byName[key][0]
		byName[key] = byName[key][1:]
		if comment, ok := v.comments[field.Name]; ok {
			c.metadata = CommentMetadata(comment)
			unchanged = false
		}
		sources = append(sources, c)
		if !widensTo(c.Type, field.Type) {
			return nil, sqlerr.CannotUpCastDatatype.New(
				"the column `%s` of the view `%s` was %s and is now %s; define the view again",
				field.Name, v.Name, field.Type.SQL(), c.Type.SQL())
		}
		unchanged = unchanged && c.ID == r.visible[i].ID && c.Name == field.Name && c.Type.Equal(field.Type)
		project.Columns = append(project.Columns, b.define(field.Name, expr.Coerce(expr.Ref(c.Column), field.Type)))
	}
	if unchanged {
		return r, nil
	}
	return leaf(project).withMetadata(sources), nil
}

// widensTo reports whether every value of one type has a value in the other.
func widensTo(from, to types.Type) bool {
	if to.Kind == types.String || from.Kind == types.String {
		return to.Kind == types.String && !from.IsNested()
	}
	common, ok := expr.CommonType(from, to)
	return ok && common.Equal(to)
}
