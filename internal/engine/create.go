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
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/table/output"
	"github.com/dovetail/dovetail/internal/table/warehouse"
	"github.com/dovetail/dovetail/internal/value/types"
)

// A creation is what CREATE does about a table or a view that has its name.
type creation struct {
	name                 warehouse.Name
	kind                 warehouse.Kind
	ifNotExists, replace bool
	keepsOtherPartitions bool // see syntax.CreateTable
}

var errNothingToDo = errors.New("it exists already")

// allows returns errNothingToDo where IF NOT EXISTS applies.
func (c creation) allows(present *warehouse.Version) error {
	switch {
	case present == nil:
		return nil
	case c.ifNotExists:
		return errNothingToDo
	case !c.replace:
		return sqlerr.TableOrViewAlreadyExists.New("`%s` exists already; drop it, or write OR REPLACE or IF NOT EXISTS", c.name)
	case (present.Kind == warehouse.View) != (c.kind == warehouse.View):
		return sqlerr.ExpectViewNotTableNoAlternative.New("a view cannot replace a table, nor a table a view; drop `%s` first", c.name)
	}
	return nil
}

// checkEarly spares the work of a creation that its commit would refuse.
func (s *statement) checkEarly(c creation) error {
	if err := cmp.Or(warehouse.CheckName(c.name.Table), s.catalog().RequireDatabase(c.name.Database)); err != nil {
		return err
	}
	present, err := s.catalog().Load(c.name)
	defer present.Release()
	return cmp.Or(err, c.allows(present))
}

// define commits a definition that has no files of its own.
func (s *statement) define(name warehouse.Name, decide func(*warehouse.Version) (warehouse.Decision, error)) error {
	change, err := s.catalog().Begin(name, output.Create)
	if err != nil {
		return err
	}
	defer change.Abort()
	defer s.release()
	return change.Commit(decide)
}

func (s *statement) createView(ctx context.Context, c *syntax.CreateView) error {
	name, err := s.nameOf(append(slices.Clip(c.Database), c.Name))
	how := creation{name: name, kind: warehouse.View, ifNotExists: c.IfNotExists, replace: c.Replace}
	if err = cmp.Or(err, s.checkEarly(how)); err != nil {
		return err
	}
	fields, q, err := bind.DefineStoredView(ctx, name.String(), c, s.bindOptions())
	if err != nil {
		return err
	}
	view := warehouse.Table{Kind: warehouse.View, Created: time.Now().UTC(), Columns: columnsOf(fields), Query: &warehouse.Query{
		SQL: q.Text, Columns: q.Sources, Database: q.Database, Zone: q.Zone.String(), ANSI: q.Dialect == expr.ANSI, NullHasNoSize: q.NullHasNoSize,
	}}
	view.Comment = c.Comment
	for i, column := range view.Columns {
		view.Columns[i].Comment = c.ColumnComments[column.Name]
	}
	return s.define(name, func(present *warehouse.Version) (warehouse.Decision, error) {
		return warehouse.Decision{Table: view}, how.allows(present)
	})
}

func columnsOf(fields []types.Field) (columns []warehouse.Column) {
	for _, field := range fields {
		columns = append(columns, warehouse.Column{Name: field.Name, Type: warehouse.Type{Type: field.Type}})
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
	if t.Kind == warehouse.External && c.Replace { // The table that goes would take the files with it.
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
	if err := settleBuckets(&t, c); err != nil {
		return err
	}
	if query != nil {
		return s.fillNewTable(ctx, how, t, query)
	}
	if t.Kind == warehouse.Managed {
		t.Statistics = &warehouse.Statistics{}
		err = s.checkWritable(&t)
	} else {
		var files *dataset.Table
		files, err = s.filesOf(ctx, &warehouse.Version{Table: t, Name: name})
		if err == nil && files.NumFiles() == 0 { // From here on, each write adds to the statistics.
			t.Statistics = &warehouse.Statistics{}
		}
	}
	if err != nil {
		return err
	}
	return s.define(name, func(present *warehouse.Version) (warehouse.Decision, error) {
		return warehouse.Decision{Table: t}, how.allows(present)
	})
}

// spellOutLike returns the statement with the columns and the layout of the table that it is like.
func (s *statement) spellOutLike(ctx context.Context, c syntax.CreateTable) (*syntax.CreateTable, error) {
	r, err := s.readTable(ctx, c.Like, "CREATE TABLE LIKE")
	if err != nil {
		return nil, err
	}
	source := r.version.Table
	if !types.SameColumns(source.Fields(), r.files.Fields) { // An Iceberg or Delta table has changed its schema.
		source.Columns = columnsOf(r.files.Fields)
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

func namesAt(t *warehouse.Table, places []int) (names []string) {
	for _, place := range places {
		names = append(names, t.Columns[place].Name)
	}
	return names
}

func (s *statement) newTable(name warehouse.Name, c *syntax.CreateTable) (warehouse.Table, error) {
	t := warehouse.Table{
		Kind: warehouse.Managed, Created: time.Now().UTC(), Comment: c.Comment, Properties: c.Properties,
		Format: cmp.Or(c.Format, s.formats().Default().Info().Name), Options: maps.Clone(c.Options), IsHive: c.IsHive,
	}
	location, isExternal := t.Options["path"]
	switch delete(t.Options, "path"); {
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
	location, err := dataset.StorePath(location)
	if t.Kind, t.Location = warehouse.External, location; !storage.IsURL(location) && !filepath.IsAbs(location) {
		t.Location = filepath.Join(s.catalog().Folder(name.Database), location)
	}
	return t, err
}

// settleColumns takes the columns from the statement, the query or the files, and moves the partition columns to the end.
func (s *statement) settleColumns(ctx context.Context, t *warehouse.Table, c *syntax.CreateTable, query *Query) error {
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
	case t.Columns == nil && t.Kind == warehouse.Managed:
		return sqlerr.UnableToInferSchema.New("the table needs columns, a query or a LOCATION")
	case t.Columns == nil || t.Kind == warehouse.External && c.PartitionedBy == nil && !describesItself(t.Format):
		files, err := s.openFolder(ctx, t, t.Location)
		if err != nil {
			return err
		}
		for _, column := range columnsOf(files.Fields) {
			if t.Place(column.Name) < 0 {
				t.Columns = append(t.Columns, column)
			}
		}
		for i := 0; c.PartitionedBy == nil && !describesItself(t.Format) && i < len(files.PartitionFields); i++ {
			if err := partitionBy(t, files.Fields[files.PartitionFields[i]].Name); err != nil {
				return err
			}
		}
	}
	for _, d := range c.PartitionedBy {
		if err := partitionBy(t, d.Name); err != nil {
			return err
		}
	}
	return requireDistinctColumns(t)
}

func definedColumn(d syntax.ColumnDefinition) warehouse.Column {
	return warehouse.Column{Name: d.Name, Type: warehouse.Type{Type: *d.Type}, MaxLength: d.MaxLength, Comment: d.Comment}
}

func requireDistinctColumns(t *warehouse.Table) error {
	for i, column := range t.Columns {
		if t.Place(column.Name) != i {
			return sqlerr.ColumnAlreadyExists.New("the table would have two columns named `%s`; rename one", column.Name)
		}
	}
	return nil
}

func partitionBy(t *warehouse.Table, name string) error {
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

func settleBuckets(t *warehouse.Table, c *syntax.CreateTable) error {
	if c.ClusteredBy == nil {
		return nil
	}
	if describesItself(t.Format) {
		return sqlerr.Unsupported("CLUSTERED BY for the format %s, which says itself how it is laid out", t.Format)
	}
	if c.Buckets < 1 || c.Buckets > warehouse.MaxBuckets {
		return sqlerr.InvalidBucketCount.New("a table can have 1 to %d buckets", warehouse.MaxBuckets)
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
	t.Buckets = &warehouse.Buckets{Count: c.Buckets, Columns: places[:len(c.ClusteredBy)], SortedBy: places[len(c.ClusteredBy):]}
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
	return s.catalog().Drop(name, func(present *warehouse.Version) error {
		switch {
		case present == nil && !c.IfExists:
			return s.notFound(name)
		case present != nil && (present.Kind == warehouse.View) != (c.Verb == syntax.DropView):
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
		if err = cmp.Or(err, s.catalog().RequireDatabase(database)); err != nil {
			return err
		}
		s.session.use(database)
	}
	return nil
}
