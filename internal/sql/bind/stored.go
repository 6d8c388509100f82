package bind

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/types"
)

// sessionCatalog is Spark's name for the catalog that has the databases.
const sessionCatalog = "spark_catalog"

// SplitName returns the database and the table that a name of up to three parts means, in lower case.
func SplitName(parts []string, current string) (database, table string, err error) {
	if len(parts) == 3 && strings.EqualFold(parts[0], sessionCatalog) {
		parts = parts[1:]
	}
	if len(parts) > 2 {
		return "", "", sqlerr.RequiresSinglePartNamespace.New("%s has too many parts for the name of a table", quoted(parts))
	}
	if len(parts) == 2 {
		current = parts[0]
	}
	return strings.ToLower(current), strings.ToLower(parts[len(parts)-1]), nil
}

// A StoredQuery is what the catalog keeps of a view.
type StoredQuery struct {
	Text          string
	Sources       []string // the query's name for each of the view's columns
	Database      string
	Zone          *time.Location
	Dialect       expr.Dialect
	NullHasNoSize bool
}

// StoredView returns a view of the catalog, whose name has its database in it.
func StoredView(name string, fields []types.Field, q StoredQuery) (*View, error) {
	parsed, err := syntax.Parse(q.Text)
	query, ok := parsed.(*syntax.Query)
	if !ok {
		return nil, sqlerr.InvalidViewText.New("the stored query of the view `%s` is no query: %v", name, err)
	}
	return &View{
		Name:          name,
		Fields:        fields,
		query:         query.Relation,
		sources:       q.Sources,
		database:      q.Database,
		stored:        true,
		text:          q.Text,
		zone:          q.Zone,
		dialect:       q.Dialect,
		nullHasNoSize: q.NullHasNoSize,
	}, nil
}

// DefineStoredView checks the definition of a view that is to have the name, and returns what to keep of it.
func DefineStoredView(
	ctx context.Context, name string, definition *syntax.CreateView, options Options,
) ([]types.Field, StoredQuery, error) {
	options.Named = nil
	options.Positional = nil
	options.storing = true
	named := *definition
	named.Name = name
	v, err := newBinder(ctx, options).defineQueryView(&named)
	if err != nil {
		return nil, StoredQuery{}, sqlerr.Locate(err, definition.Span)
	}
	return v.Fields, StoredQuery{
		Text:          definition.Text,
		Sources:       v.sources,
		Database:      v.database,
		Zone:          v.zone,
		Dialect:       v.dialect,
		NullHasNoSize: v.nullHasNoSize,
	}, nil
}

// stored returns a table or a view of the catalog, or nil if there is none of that name.
func (b *binder) stored(name []string) (*relation, error) {
	database, table, err := SplitName(name, b.Database)
	if err != nil {
		return nil, err
	}
	view, err := b.Catalog.Stored(b.ctx, database, table)
	if view == nil {
		return nil, err
	}
	r, err := b.view(view)
	if err != nil {
		return nil, err
	}
	r = r.as(name[len(name)-1])
	metadata := b.Catalog.StoredMetadata(database, table)
	for i, c := range r.visible {
		r.visible[i].database = database
		r.visible[i].metadata = cmp.Or(metadata[c.Name], c.metadata)
	}
	return r, nil
}

// withinDatabase returns, for a name that starts with the database and the table of some columns,
// those and the rest of the name.
func (r *relation) withinDatabase(name []string) (*relation, []string) {
	if len(name) < 2 {
		return nil, nil
	}
	if len(name) > 2 && strings.EqualFold(name[0], sessionCatalog) {
		name = name[1:]
	}
	isOther := func(c column) bool {
		return c.database == "" || !strings.EqualFold(c.database, name[0]) || !strings.EqualFold(c.qualifier, name[1])
	}
	if !slices.ContainsFunc(r.visible, func(c column) bool { return !isOther(c) }) {
		return nil, nil
	}
	within := &relation{
		visible: slices.DeleteFunc(slices.Clone(r.visible), isOther),
		hidden:  slices.DeleteFunc(slices.Clone(r.hidden), isOther),
	}
	for i := range within.visible {
		within.visible[i].database = ""
	}
	return within, name[1:]
}

// Constant returns the value of an expression that reads no column.
func Constant(ctx context.Context, node syntax.Expr, options Options) (*expr.Expr, error) {
	e, err := newBinder(ctx, options).scope(&relation{}, otherClause("PARTITION")).bind(node)
	if err == nil && !e.IsConstant() {
		return nil, sqlerr.InvalidPartitionValue.New("a partition's value must be a constant").At(node.Where())
	}
	return e, err
}
