package command

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/value/types"
)

// show is SHOW DATABASES, SHOW TABLES and SHOW VIEWS.
func show(_ context.Context, env *Env, c *syntax.Show) (*result, error) {
	if c.Databases {
		return showDatabases(env, c.Pattern)
	}
	database, err := env.Tables.DatabaseOrCurrent(c.In)
	if err != nil {
		return nil, err
	}
	stored, err := namesIn(env, database, c.Views)
	if err != nil {
		return nil, err
	}
	rows := newResult("namespace", "tableName")
	if c.Views {
		rows = newResult("namespace", "viewName")
	}
	rows.fields = append(rows.fields, types.Field{Name: "isTemporary", Type: types.Of(types.Boolean)})
	add := func(database string, names []string, isTemporary bool) {
		for _, name := range Matching(names, c.Pattern) {
			rows.addValues(types.Value{Str: database}, types.Value{Str: name}, types.BoolValue(isTemporary))
		}
	}
	add(database, stored, database == bind.GlobalViews)
	add("", env.Views.Names(false), true)
	return rows, nil
}

func showDatabases(env *Env, pattern string) (*result, error) {
	names, err := env.Catalog.Databases()
	if err != nil {
		return nil, err
	}
	rows := newResult("namespace")
	for _, name := range Matching(names, pattern) {
		rows.add(name)
	}
	return rows, nil
}

// namesIn returns those of the tables and views in a database, or only of the views.
func namesIn(env *Env, database string, onlyViews bool) ([]string, error) {
	if database == bind.GlobalViews {
		return env.Views.Names(true), nil
	}
	names, err := env.Catalog.Tables(database)
	if err != nil || !onlyViews {
		return names, err
	}
	var views []string
	for _, name := range names {
		version, err := env.Catalog.Load(catalog.Name{Database: database, Table: name})
		if err != nil {
			return nil, err
		}
		version.Release()
		if version != nil && version.Kind == catalog.View {
			views = append(views, name)
		}
	}
	return views, nil
}

// Matching returns the names that a pattern of SHOW matches, and may overwrite the others. In a pattern, * stands for
// any text and | parts alternatives. As in Spark, one that is not valid matches nothing.
func Matching(names []string, pattern string) []string {
	quoted := regexp.QuoteMeta(strings.TrimSpace(pattern))
	alternatives := strings.NewReplacer(`\*`, ".*", `\|`, "|").Replace(quoted)
	matches, err := regexp.Compile("(?i)^(?:" + alternatives + ")$")
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(names, func(name string) bool { return !matches.MatchString(name) })
}

// showColumns is SHOW COLUMNS.
func showColumns(ctx context.Context, env *Env, c *syntax.TableCommand) (*result, error) {
	query, err := env.bindTable(ctx, c.Origin, c.Name)
	if err != nil {
		return nil, err
	}
	rows := newResult("col_name")
	for _, name := range outputNames(query.Plan) {
		rows.add(name)
	}
	return rows, nil
}

// showPartitions is SHOW PARTITIONS. A partition exists when it has files.
func showPartitions(ctx context.Context, env *Env, c *syntax.TableCommand) (*result, error) {
	stored, err := env.Tables.TableOfFiles(ctx, c.Name, string(c.Verb))
	if err != nil {
		return nil, err
	}
	version := stored.Version
	files := stored.Files
	if version.Folders == 0 && len(files.PartitionFields) == 0 {
		return nil, sqlerr.InvalidPartitionOperationPartitionSchemaIsEmpty.New(
			"the table %s is not partitioned", version.Name)
	}
	var spec partitionSpec // which matches all
	if c.Partitions != nil {
		if !env.traits(version.Format).Listed {
			return nil, sqlerr.Unsupported("SHOW PARTITIONS with PARTITION for the format %s", version.Format)
		}
		if spec, err = bindPartition(ctx, env, &version.Table, c.Partitions[0]); err != nil {
			return nil, err
		}
	}
	partitions := map[string]bool{}
	for i := range files.NumFiles() {
		if folders := foldersOf(env, files, files.PartitionOf(i)); spec.matches(folders) {
			partitions[strings.TrimSuffix(strings.Join(folders, ""), "/")] = true
		}
	}
	rows := newResult("partition")
	for _, partition := range slices.Sorted(maps.Keys(partitions)) {
		rows.add(partition)
	}
	return rows, nil
}
