package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A creation is what CREATE does about a table or a view that has its name.
type creation struct {
	name                 catalog.Name
	kind                 catalog.Kind
	ifNotExists, replace bool
	keepsOtherPartitions bool // see syntax.CreateTable
}

var errNothingToDo = errors.New("it exists already")

// allows returns errNothingToDo where IF NOT EXISTS applies.
func (c creation) allows(present *catalog.Version) error {
	switch {
	case present == nil:
		return nil
	case c.ifNotExists:
		return errNothingToDo
	case !c.replace:
		return sqlerr.TableOrViewAlreadyExists.New("`%s` exists already; drop it, or write OR REPLACE or IF NOT EXISTS", c.name)
	case (present.Kind == catalog.View) != (c.kind == catalog.View):
		return sqlerr.ExpectViewNotTableNoAlternative.New("a view cannot replace a table, nor a table a view; drop `%s` first", c.name)
	}
	return nil
}

// checkEarly spares the work of a creation that its commit would refuse.
func (s *statement) checkEarly(c creation) error {
	if err := cmp.Or(catalog.CheckName(c.name.Table), catalog.RequireDatabase(s.catalog(), c.name.Database)); err != nil {
		return err
	}
	present, err := s.catalog().Load(c.name)
	defer present.Release()
	return cmp.Or(err, c.allows(present))
}

// define commits a definition that has no files of its own.
func (s *statement) define(how creation, t catalog.Table) error {
	s.release() // So that the version that this one replaces can go.
	return s.catalog().Create(how.name, t, how.allows)
}

func (s *statement) createView(ctx context.Context, c *syntax.CreateView) error {
	name, err := s.nameOf(append(slices.Clip(c.Database), c.Name))
	how := creation{name: name, kind: catalog.View, ifNotExists: c.IfNotExists, replace: c.Replace}
	if err = cmp.Or(err, s.checkEarly(how)); err != nil {
		return err
	}
	fields, q, err := bind.DefineStoredView(ctx, name.String(), c, s.bindOptions())
	if err != nil {
		return err
	}
	view := catalog.Table{Kind: catalog.View, Created: time.Now().UTC(), Columns: columnsOf(fields), Query: &catalog.Query{
		SQL: q.Text, Columns: q.Sources, Database: q.Database, Zone: q.Zone.String(), ANSI: q.Dialect == expr.ANSI, NullHasNoSize: q.NullHasNoSize,
	}}
	view.Comment = c.Comment
	for i, column := range view.Columns {
		view.Columns[i].Comment = c.ColumnComments[column.Name]
	}
	return s.define(how, view)
}

func columnsOf(fields []types.Field) (columns []catalog.Column) {
	for _, field := range fields {
		columns = append(columns, catalog.Column{Name: field.Name, Type: catalog.Type{Type: field.Type}})
	}
	return columns
}

func (s *statement) createTable(ctx context.Context, c *syntax.CreateTable) error {
	name, err := s.nameOf(c.Name)
	if err != nil {
		return err
	}
	for _, given := range []map[string]string{c.Options, c.Properties} {
		for key, value := range given {
			s.session.noteSecret(key, value)
		}
	}
	if c.Like != nil {
		if c, err = s.spellOutLike(ctx, *c); err != nil {
			return err
		}
	}
	t, err := s.newTable(name, c)
	how := creation{name: name, kind: t.Kind, ifNotExists: c.IfNotExists, replace: c.Replace}
	how.keepsOtherPartitions = c.KeepsOtherPartitions
	if err = cmp.Or(err, s.checkEarly(how)); err != nil {
		return err
	}
	if t.Location != "" && c.Replace { // The table that goes would take the files with it.
		if err := s.catalog().CheckLocation(t.Location); err != nil {
			return err
		}
	}
	var query *Query
	if c.Query != nil {
		if query, err = s.bind(ctx, c.Query); err != nil {
			return err
		}
	}
	if err := s.settleColumns(ctx, &t, c, query); err != nil {
		return err
	}
	if err := settleBuckets(&t, c, s.traits(t.Format)); err != nil {
		return err
	}
	if query != nil {
		return s.fillNewTable(ctx, how, t, query)
	}
	if t.Kind == catalog.Managed {
		t.Statistics = &catalog.Statistics{}
		err = s.checkWritable(&t)
	} else {
		var opened table.Table
		opened, err = s.tableOf(ctx, &catalog.Version{Table: t, Name: name})
		if files, isFiles := opened.(table.Files); isFiles && files.NumFiles() == 0 {
			// From here on, each write adds to the statistics.
			t.Statistics = &catalog.Statistics{}
		}
	}
	if err != nil {
		return err
	}
	return s.define(how, t)
}

// spellOutLike returns the statement with the columns and the layout of the table that it is like.
func (s *statement) spellOutLike(ctx context.Context, c syntax.CreateTable) (*syntax.CreateTable, error) {
	r, err := s.readTable(ctx, c.Like, "CREATE TABLE LIKE")
	if err != nil {
		return nil, err
	}
	source := r.version.Table
	if !types.SameColumns(source.Fields(), r.table.Schema()) { // It has a schema of its own, which has changed.
		source.Columns = columnsOf(r.table.Schema())
	}
	for place, column := range source.Columns {
		c.Columns = append(c.Columns, syntax.ColumnDefinition{Name: column.Name, Type: &column.Type.Type, MaxLength: column.MaxLength, Comment: column.Comment})
		if place >= len(source.Columns)-source.Folders {
			c.PartitionedBy = append(c.PartitionedBy, syntax.ColumnDefinition{Name: column.Name})
		}
	}
	if b := source.Buckets; b != nil {
		c.Buckets, c.ClusteredBy, c.SortedBy = b.Count, namesAt(&source, b.Columns), namesAt(&source, b.SortedBy)
	}
	if c.Format == "" {
		c.IsHive = source.IsHive
	}
	if c.Format = cmp.Or(c.Format, source.Format); c.Format == source.Format {
		given := c.Options
		c.Options = map[string]string{}
		maps.Copy(c.Options, source.Options)
		maps.Copy(c.Options, given)
	}
	return &c, nil
}

func namesAt(t *catalog.Table, places []int) (names []string) {
	for _, place := range places {
		names = append(names, t.Columns[place].Name)
	}
	return names
}

func (s *statement) newTable(name catalog.Name, c *syntax.CreateTable) (catalog.Table, error) {
	t := catalog.Table{
		Kind: catalog.Managed, Created: time.Now().UTC(), Comment: c.Comment, Properties: c.Properties,
		Format: cmp.Or(c.Format, s.formats().Default().Info().Name), Options: maps.Clone(c.Options), IsHive: c.IsHive,
	}
	location, isExternal := t.Options["path"]
	delete(t.Options, "path")
	switch {
	case !isExternal && s.traits(t.Format).NoPath: // Its rows are elsewhere, and stay when it is dropped.
		t.Kind = catalog.External
		return t, nil
	case !isExternal && c.External:
		return t, sqlerr.InvalidEmptyLocation.New("an EXTERNAL table needs a LOCATION")
	case !isExternal:
		return t, nil
	case location == "":
		return t, sqlerr.InvalidEmptyLocation.New("the table's LOCATION is empty")
	}
	if err := s.settings.CheckPath(location); err != nil {
		return t, err
	}
	location, err := s.session.engine.options.Registry.Stores.ParsePath(location)
	if t.Kind, t.Location = catalog.External, location; !storage.IsURL(location) && !filepath.IsAbs(location) {
		t.Location = filepath.Join(s.catalog().Folder(name.Database), location)
	}
	return t, err
}

// settleColumns takes the columns from the statement, the query or the files, and moves the partition columns to the end.
func (s *statement) settleColumns(ctx context.Context, t *catalog.Table, c *syntax.CreateTable, query *Query) error {
	for _, d := range slices.Concat(c.Columns, c.PartitionedBy) {
		if d.Type != nil {
			t.Columns = append(t.Columns, definedColumn(d))
		}
	}
	switch {
	case query != nil && t.Columns != nil:
		return sqlerr.InvalidSQLSyntaxCreateTableAsSelect.New("CREATE TABLE AS takes its columns and their types from the query")
	case query != nil:
		t.Columns = query.columns()
	case t.Columns == nil && t.Kind == catalog.Managed:
		return sqlerr.UnableToInferSchema.New("the table needs columns, a query or a LOCATION")
	default:
		if err := s.discoverColumns(ctx, t, c); err != nil {
			return err
		}
	}
	for _, d := range c.PartitionedBy {
		if err := partitionBy(t, d.Name); err != nil {
			return err
		}
	}
	return requireDistinctColumns(t)
}

// discoverColumns adds to an external table the columns that its definition leaves to the data: all of them if it
// lists none, and those of key=value folders unless it has PARTITIONED BY.
func (s *statement) discoverColumns(ctx context.Context, t *catalog.Table, c *syntax.CreateTable) error {
	findsFolders := t.Kind == catalog.External && c.PartitionedBy == nil && s.traits(t.Format).Listed
	if t.Columns != nil && !findsFolders {
		return nil
	}
	opened, err := s.openDefinition(ctx, t, t.Location)
	if err != nil {
		return err
	}
	fields := opened.Schema()
	for _, column := range columnsOf(fields) {
		if t.Place(column.Name) < 0 {
			t.Columns = append(t.Columns, column)
		}
	}
	if !findsFolders {
		return nil
	}
	for _, field := range opened.Layout().PartitionFields {
		if err := partitionBy(t, fields[field].Name); err != nil {
			return err
		}
	}
	return nil
}

func definedColumn(d syntax.ColumnDefinition) catalog.Column {
	return catalog.Column{Name: d.Name, Type: catalog.Type{Type: *d.Type}, MaxLength: d.MaxLength, Comment: d.Comment}
}

func requireDistinctColumns(t *catalog.Table) error {
	for i, column := range t.Columns {
		if t.Place(column.Name) != i {
			return sqlerr.ColumnAlreadyExists.New("the table would have two columns named `%s`; rename one", column.Name)
		}
	}
	return nil
}

func partitionBy(t *catalog.Table, name string) error {
	place := t.Place(name)
	if place < 0 {
		return undefinedColumn("PARTITIONED BY", name)
	}
	switch column := t.Columns[place]; {
	case place >= len(t.Columns)-t.Folders:
		return sqlerr.ColumnAlreadyExists.New("PARTITIONED BY has `%s` twice", name)
	case name == "":
		return sqlerr.InvalidPartitionValue.New("a partition column needs a name, for its key=value folders")
	case t.Folders == len(t.Columns)-1:
		return sqlerr.AllPartitionColumnsNotAllowed.New("PARTITIONED BY must leave a column for the files")
	case column.Type.IsNested() || column.Type.Kind == types.Null || column.Type.Kind == types.Binary:
		return sqlerr.InvalidPartitionColumnDataType.New("a table cannot be partitioned by `%s`, which is %s", name, column.Type.SQL())
	default:
		t.Columns, t.Folders = append(slices.Delete(t.Columns, place, place+1), column), t.Folders+1
	}
	return nil
}

func undefinedColumn(clause, name string) error {
	return sqlerr.ColumnNotDefinedInTable.New("%s has `%s`, which is no column of the table", clause, name)
}

func settleBuckets(t *catalog.Table, c *syntax.CreateTable, traits table.Traits) error {
	if c.ClusteredBy == nil {
		return nil
	}
	if !traits.Listed {
		return sqlerr.Unsupported("CLUSTERED BY for the format %s, which says itself how it is laid out", t.Format)
	}
	if c.Buckets < 1 || c.Buckets > catalog.MaxBuckets {
		return sqlerr.InvalidBucketCount.New("a table can have 1 to %d buckets", catalog.MaxBuckets)
	}
	var places []int
	for _, name := range slices.Concat(c.ClusteredBy, c.SortedBy) {
		switch place := t.Place(name); {
		case place < 0:
			return undefinedColumn("CLUSTERED BY or SORTED BY", name)
		case place >= len(t.Columns)-t.Folders || t.Columns[place].Type.Kind == types.Map:
			return sqlerr.InvalidBucketColumnDataType.New("a partition column or a map cannot be in CLUSTERED BY or SORTED BY, and `%s` is one", name)
		default:
			places = append(places, place)
		}
	}
	t.Buckets = &catalog.Buckets{Count: c.Buckets, Columns: places[:len(c.ClusteredBy)], SortedBy: places[len(c.ClusteredBy):]}
	return nil
}

func (s *statement) drop(c *syntax.TableCommand) error {
	if len(c.Name) == 1 && s.session.dropView(c.Name[0], false) != nil {
		return nil
	}
	name, err := s.nameOf(c.Name)
	if err != nil {
		return err
	}
	if name.Database == bind.GlobalViews && s.session.dropView(name.Table, true) != nil {
		return nil
	}
	return s.catalog().Drop(name, func(present *catalog.Version) error {
		switch {
		case present == nil && !c.IfExists:
			return s.notFound(name)
		case present != nil && (present.Kind == catalog.View) != (c.Verb == syntax.DropView):
			return sqlerr.WrongCommandForObjectType.New("%s cannot drop `%s`, whose kind is %s", c.Verb, name, present.Kind)
		}
		return nil
	})
}

func databaseName(parts []string) (string, error) {
	database, _, err := bind.SplitName(append(slices.Clip(parts), ""), "")
	return database, err
}

func (s *statement) changeDatabases(command syntax.Statement) error {
	switch c := command.(type) {
	case *syntax.CreateDatabase:
		database, err := databaseName(c.Name)
		if err != nil {
			return err
		}
		if database == bind.GlobalViews {
			return sqlerr.ReservedDatabaseName.New("%s is kept for global temporary views; choose another name", database)
		}
		return s.catalog().CreateDatabase(database, c.IfNotExists)
	case *syntax.DropDatabase:
		database, err := databaseName(c.Name)
		if err == nil {
			err = s.catalog().DropDatabase(database, c.Cascade)
		}
		if c.IfExists && sqlerr.Is(err, sqlerr.SchemaNotFound) {
			return nil
		}
		return err
	case *syntax.Use:
		database, err := databaseName(c.Name)
		if err = cmp.Or(err, catalog.RequireDatabase(s.catalog(), database)); err != nil {
			return err
		}
		s.session.use(database)
	}
	return nil
}
