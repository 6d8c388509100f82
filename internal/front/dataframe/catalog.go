package dataframe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/engine/command"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
)

const sessionCatalog = "spark_catalog"

// catalog carries out a call of spark.catalog, and returns its result as rows.
func (t *translator) catalog(c *pb.Catalog, common *pb.RelationCommon) (syntax.Relation, error) {
	session := t.session.engine
	switch k := c.GetCatType().(type) {
	case *pb.Catalog_CurrentCatalog:
		return oneValue("value", types.String, types.Value{Str: sessionCatalog}), nil
	case *pb.Catalog_ListCatalogs:
		rows := &syntax.Rows{Fields: stringFields("name", "description")}
		for _, name := range command.Matching([]string{sessionCatalog}, patternOf(k.ListCatalogs.Pattern)) {
			rows.Values = append(rows.Values, stringValues(name, ""))
		}
		return rows, nil
	case *pb.Catalog_CurrentDatabase:
		return oneValue("value", types.String, types.Value{Str: session.Database()}), nil
	case *pb.Catalog_ListDatabases:
		names, err := session.Databases()
		if err != nil {
			return nil, err
		}
		return t.databaseRows(command.Matching(names, patternOf(k.ListDatabases.Pattern))...)
	case *pb.Catalog_GetDatabase:
		return t.databaseRows(k.GetDatabase.GetDbName())
	case *pb.Catalog_DatabaseExists:
		_, err := t.databaseRows(k.DatabaseExists.GetDbName())
		return existence(err)
	case *pb.Catalog_ListTables:
		tables, err := session.Tables(nameParts(k.ListTables.DbName), patternOf(k.ListTables.Pattern))
		return tableRows(tables...), err
	case *pb.Catalog_GetTable:
		table, err := t.findTable(k.GetTable.GetTableName(), k.GetTable.DbName)
		return tableRows(table), err
	case *pb.Catalog_TableExists:
		_, err := t.findTable(k.TableExists.GetTableName(), k.TableExists.DbName)
		return existence(err)
	case *pb.Catalog_ListColumns:
		return t.columnRows(k.ListColumns)
	case *pb.Catalog_ListFunctions:
		_, err := t.databaseRows(cmp.Or(k.ListFunctions.GetDbName(), session.Database()))
		return functionRows(command.Matching(t.functionNames(), patternOf(k.ListFunctions.Pattern))...), err
	case *pb.Catalog_GetFunction:
		name, err := t.findFunction(k.GetFunction.GetFunctionName(), k.GetFunction.DbName)
		return functionRows(name), err
	case *pb.Catalog_FunctionExists:
		_, err := t.findFunction(k.FunctionExists.GetFunctionName(), k.FunctionExists.DbName)
		return existence(err)
	case *pb.Catalog_CreateTable:
		return t.createTable(k.CreateTable, common)
	case *pb.Catalog_CreateExternalTable:
		e := k.CreateExternalTable
		create := &pb.CreateTable{
			TableName: e.GetTableName(), Path: e.Path, Source: e.Source, Schema: e.GetSchema(), Options: e.GetOptions(),
		}
		return t.createTable(create, common)
	case *pb.Catalog_DropTempView:
		return truth(session.DropView(k.DropTempView.GetViewName(), false)), nil
	case *pb.Catalog_DropGlobalTempView:
		return truth(session.DropView(k.DropGlobalTempView.GetViewName(), true)), nil
	case *pb.Catalog_IsCached:
		table, err := t.findTable(k.IsCached.GetTableName(), nil)
		_, isCached := session.TableLevel(table)
		return truth(isCached), err
	}
	return &syntax.Rows{}, t.changeCatalog(c)
}

// changeCatalog carries out the calls that have no result.
func (t *translator) changeCatalog(c *pb.Catalog) error {
	switch k := c.GetCatType().(type) {
	case *pb.Catalog_SetCurrentCatalog:
		if name := k.SetCurrentCatalog.GetCatalogName(); !strings.EqualFold(name, sessionCatalog) {
			return sqlerr.CatalogNotFound.New(
				"only %s can be the current catalog; write %s before the names of its tables", sessionCatalog, name)
		}
		return nil
	case *pb.Catalog_SetCurrentDatabase:
		return t.runStatement(&syntax.Use{Name: nameParts(&k.SetCurrentDatabase.DbName)}, "setCurrentDatabase")
	case *pb.Catalog_CacheTable:
		table, err := t.findTable(k.CacheTable.GetTableName(), nil)
		if err != nil {
			return err
		}
		return t.session.engine.CacheTable(t.ctx, table, k.CacheTable.GetStorageLevel())
	case *pb.Catalog_UncacheTable:
		return t.actOnTable(syntax.Uncache, k.UncacheTable.GetTableName())
	case *pb.Catalog_ClearCache:
		return t.runStatement(&syntax.TableCommand{Verb: syntax.ClearCache}, "clearCache")
	case *pb.Catalog_RefreshTable:
		return t.actOnTable(syntax.Refresh, k.RefreshTable.GetTableName())
	case *pb.Catalog_RecoverPartitions:
		return t.actOnTable(syntax.Refresh, k.RecoverPartitions.GetTableName())
	case *pb.Catalog_RefreshByPath:
		return t.session.engine.RefreshPath(k.RefreshByPath.GetPath())
	}
	return sqlerr.Unsupported("the catalog call %s", kindOf(c, "cat_type"))
}

func (t *translator) actOnTable(verb syntax.Verb, table string) error {
	return t.runStatement(&syntax.TableCommand{Verb: verb, Name: nameParts(&table)}, string(verb))
}

// nameParts takes what is not written as a name with dots for one part, as Spark's catalog does.
func nameParts(name *string) []string {
	if name == nil {
		return nil
	}
	if parts, err := syntax.ParseTableName(*name); err == nil {
		return parts
	}
	return []string{*name}
}

func patternOf(pattern *string) string { return *cmp.Or(pattern, new("*")) }

func (t *translator) findTable(name string, database *string) (engine.TableInfo, error) {
	return t.session.engine.FindTable(append(nameParts(database), nameParts(&name)...))
}

func (t *translator) functionNames() []string {
	return bind.FunctionNames(t.session.engine.Functions())
}

func (t *translator) findFunction(name string, database *string) (string, error) {
	if database != nil || !slices.Contains(t.functionNames(), strings.ToLower(name)) {
		return "", sqlerr.UnresolvedRoutine.New("no function `%s`", name)
	}
	return strings.ToLower(name), nil
}

func truth(b bool) syntax.Relation { return oneValue("value", types.Boolean, types.BoolValue(b)) }

// existence turns the error of a look-up into an answer, if it says that there is no such thing.
func existence(err error) (syntax.Relation, error) {
	if sqlerr.Is(err, sqlerr.TableOrViewNotFound, sqlerr.SchemaNotFound,
		sqlerr.UnresolvedRoutine, sqlerr.RequiresSinglePartNamespace) {
		return truth(false), nil
	}
	return truth(true), err
}

func stringFields(names ...string) (fields []types.Field) {
	for _, name := range names {
		fields = append(fields, types.Field{Name: name, Type: types.Of(types.String), Nullable: true})
	}
	return fields
}

func withFlags(fields []types.Field, names ...string) []types.Field {
	for _, name := range names {
		fields = append(fields, types.Field{Name: name, Type: types.Of(types.Boolean)})
	}
	return fields
}

// stringValues returns NULL for an empty string.
func stringValues(texts ...string) (values []types.Value) {
	for _, s := range texts {
		values = append(values, types.Value{Str: s, Null: s == ""})
	}
	return values
}

func (t *translator) databaseRows(names ...string) (syntax.Relation, error) {
	rows := &syntax.Rows{Fields: stringFields("name", "catalog", "description", "locationUri")}
	for _, given := range names {
		name, location, err := t.session.engine.FindDatabase(nameParts(&given))
		if err != nil {
			return nil, err
		}
		row := stringValues(name, sessionCatalog, "default database", location)
		if name != "default" {
			row[2].Str = ""
		}
		rows.Values = append(rows.Values, row)
	}
	return rows, nil
}

// namespacedRows returns no rows of things that have a catalog and a namespace. kindColumn names their fifth column.
func namespacedRows(kindColumn string) *syntax.Rows {
	fields := withFlags(stringFields("name", "catalog", "namespace", "description", kindColumn), "isTemporary")
	fields[2].Type = types.ArrayOf(types.Of(types.String), true)
	return &syntax.Rows{Fields: fields}
}

func tableRows(tables ...engine.TableInfo) syntax.Relation {
	rows := namespacedRows("tableType")
	for _, table := range tables {
		isTemporary := table.Kind == engine.Temporary
		var namespace []types.Value
		if table.Database != "" {
			namespace = stringValues(table.Database)
		}
		row := stringValues(table.Name, sessionCatalog, "", table.Comment, string(table.Kind))
		row[1].Null = isTemporary // A temporary view is in no catalog.
		row[2] = nested.Of(rows.Fields[2].Type, namespace...)
		rows.Values = append(rows.Values, append(row, types.BoolValue(isTemporary)))
	}
	return rows
}

func functionRows(names ...string) syntax.Relation {
	rows := namespacedRows("className")
	for _, name := range names {
		rows.Values = append(rows.Values, append(stringValues(name, "", "", "", ""), types.BoolValue(true)))
	}
	return rows
}

func (t *translator) columnRows(c *pb.ListColumns) (syntax.Relation, error) {
	table, err := t.findTable(c.GetTableName(), c.DbName)
	if err != nil {
		return nil, err
	}
	columns, err := t.session.engine.Columns(t.ctx, table)
	if err != nil {
		return nil, err
	}
	fields := stringFields("name", "description", "dataType")
	rows := &syntax.Rows{Fields: withFlags(fields, "nullable", "isPartition", "isBucket", "isCluster")}
	for _, column := range columns {
		row := stringValues(column.Name, column.Comment, column.Type.String())
		if column.MaxLength > 0 {
			row[2].Str = fmt.Sprintf("varchar(%d)", column.MaxLength)
		}
		for _, flag := range []bool{column.Nullable, column.IsPartition, column.IsBucket, false} {
			row = append(row, types.BoolValue(flag))
		}
		rows.Values = append(rows.Values, row)
	}
	return rows, nil
}

// createTable makes the table once, though the client sends the same plan again
// for each use of the DataFrame that it returned.
func (t *translator) createTable(c *pb.CreateTable, common *pb.RelationCommon) (_ syntax.Relation, err error) {
	create := &syntax.CreateTable{Format: strings.ToLower(c.GetSource()), Comment: c.GetDescription()}
	if create.Name, err = syntax.ParseTableName(c.GetTableName()); err != nil {
		return nil, err
	}
	call := fmt.Sprint(common.GetPlanId(), " ", c.GetTableName())
	if _, done := t.session.tables.created.Load(call); done {
		return &syntax.Table{Name: create.Name}, nil
	}
	if create.Options, err = lowerKeys(c.GetOptions()); err != nil {
		return nil, err
	}
	if c.Path != nil {
		create.Options["path"] = c.GetPath()
	}
	if c.Schema != nil {
		schema, err := typeOf(c.GetSchema())
		if err != nil {
			return nil, err
		}
		for _, field := range schema.Fields {
			create.Columns = append(create.Columns, syntax.ColumnDefinition{Name: field.Name, Type: &field.Type})
		}
	}
	if err := t.runStatement(create, "createTable"); err != nil {
		return nil, err
	}
	if common != nil && common.PlanId != nil {
		t.session.tables.created.Store(call, true)
	}
	return &syntax.Table{Name: create.Name}, nil
}
