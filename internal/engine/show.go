package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/bind"
	"github.com/dovetail/dovetail/internal/sql/plan"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/table/dataset"
	"github.com/dovetail/dovetail/internal/value/types"
)

func text(s string) *expr.Expr { return expr.Literal(types.Of(types.String), types.Value{Str: s}) }

// A listing is rows that a command shows.
type listing [][]*expr.Expr

func (l *listing) add(cells ...string) {
	row := make([]*expr.Expr, len(cells))
	for i, cell := range cells {
		row[i] = text(cell)
	}
	*l = append(*l, row)
}

// list returns a query of the rows, whose columns are strings.
func (s *statement) list(rows listing, names ...string) *Query {
	values := &plan.Values{Rows: rows}
	for i, name := range names {
		nullable := slices.ContainsFunc(rows, func(row []*expr.Expr) bool { return row[i].Nullable })
		values.Columns = append(values.Columns, expr.Column{ID: s.ids.Next(), Name: name, Type: types.Of(types.String), Nullable: nullable})
	}
	return s.newQuery(values)
}

func (l *listing) addColumns(columns []catalog.Column) {
	for _, c := range columns {
		if l.add(c.Name, c.Type.String(), c.Comment); c.MaxLength > 0 {
			(*l)[len(*l)-1][1] = text(fmt.Sprintf("varchar(%d)", c.MaxLength))
		}
		if c.Comment == "" {
			(*l)[len(*l)-1][2] = expr.Literal(types.Of(types.String), types.Value{Null: true})
		}
	}
}

func (s *statement) describe(ctx context.Context, query *syntax.Query) (*Query, error) {
	described, err := s.bind(ctx, query)
	if err != nil {
		return nil, err
	}
	var rows listing
	rows.addColumns(described.columns())
	return s.list(rows, "col_name", "data_type", "comment"), nil
}

func (s *statement) describeTable(ctx context.Context, c *syntax.DescribeTable) (*Query, error) {
	described, err := s.bind(ctx, &syntax.Query{Origin: c.Origin, Relation: c.Table})
	if err != nil {
		return nil, err
	}
	name, _ := s.nameOf(c.Table.Name) // What is not the catalog's has no reading.
	r, t := s.readings[name], &catalog.Table{Columns: described.columns()}
	if len(c.Table.Name) == 1 && s.views[name.Table] != nil {
		r = nil
	}
	if r != nil && r.table != nil && types.SameColumns(r.version.Fields(), described.Fields()) {
		t = &r.version.Table
	}
	if c.Column != "" {
		return s.describeColumn(t, r, c)
	}
	var rows listing
	if rows.addColumns(t.Columns); t.Folders > 0 {
		rows.add("# Partition Information", "", "")
		rows.add("# col_name", "data_type", "comment")
		rows.addColumns(t.Columns[len(t.Columns)-t.Folders:])
	}
	if c.Extended && r != nil {
		rows.addDetails(r, s.settings)
	}
	return s.list(rows, "col_name", "data_type", "comment"), nil
}

func (l *listing) addDetails(r *reading, given settings.Settings) {
	v := r.version
	l.add("", "", "")
	l.add("# Detailed Table Information", "", "")
	add := func(name, value string) {
		if value != "" && value != "[]" {
			l.add(name, value, "")
		}
	}
	add("Catalog", "spark_catalog")
	add("Database", v.Name.Database)
	add("Table", v.Name.Table)
	add("Created Time", v.Created.Format(time.UnixDate))
	add("Type", string(v.Kind))
	add("Provider", v.Format)
	if b := v.Buckets; b != nil {
		add("Num Buckets", fmt.Sprint(b.Count))
		add("Bucket Columns", quotedColumns(&v.Table, b.Columns))
		add("Sort Columns", quotedColumns(&v.Table, b.SortedBy))
	}
	add("Comment", v.Comment)
	add("Table Properties", pairs(v.Properties, given))
	if r.table == nil {
		add("View Text", v.Query.SQL)
		return
	}
	switch counted := r.table.Stats(); {
	case counted == nil && v.Statistics != nil:
		add("Statistics", "outdated by the files; run ANALYZE TABLE")
	case counted != nil && counted.Rows < 0:
		add("Statistics", fmt.Sprintf("%d bytes", counted.Bytes))
	case counted != nil:
		add("Statistics", fmt.Sprintf("%d bytes, %d rows", counted.Bytes, counted.Rows))
	}
	if v.Folder() != "" {
		add("Location", locationURL(r.table.Describe().Location))
	}
	add("Storage Properties", pairs(v.Options, given))
}

func locationURL(path string) string {
	if storage.IsURL(path) {
		return path
	}
	return "file:" + path
}

func quotedColumns(t *catalog.Table, places []int) string {
	names := make([]string, len(places))
	for i, place := range places {
		names[i] = "`" + t.Columns[place].Name + "`"
	}
	return "[" + strings.Join(names, ", ") + "]"
}

func pairs(values map[string]string, given settings.Settings) string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		all = append(all, key+"="+given.Redact(key, values[key]))
	}
	return "[" + strings.Join(all, ", ") + "]"
}

func (s *statement) describeColumn(t *catalog.Table, r *reading, c *syntax.DescribeTable) (*Query, error) {
	place := t.Place(c.Column)
	if place < 0 {
		return nil, sqlerr.UnresolvedColumnWithSuggestion.New("the table has no column `%s`", c.Column).At(c.Span)
	}
	column := t.Columns[place]
	spell := func(v types.Value) string {
		if v.Null {
			return "NULL"
		}
		return string(expr.AppendText(nil, column.Type.Type, v, s.env))
	}
	var rows listing
	rows.add("col_name", column.Name)
	rows.add("data_type", column.Type.String())
	rows.add("comment", cmp.Or(column.Comment, "NULL"))
	facts := [...]string{5: ""}
	if r != nil && r.files != nil && r.files.Statistics != nil && t.Statistics.Column(place, column.Type.Type) != nil {
		counted := t.Statistics.Column(place, column.Type.Type).Summary(place)
		var frequent []string
		for _, f := range counted.Frequent {
			frequent = append(frequent, fmt.Sprintf("%s (%d)", spell(f.Value), f.Rows))
		}
		width := counted.TextBytes
		if layout := column.Type.Layout(); layout != types.BytesLayout {
			width = float64(layout.Width())
		}
		facts = [...]string{spell(counted.Min), spell(counted.Max), fmt.Sprint(counted.Nulls), fmt.Sprint(counted.Distinct), fmt.Sprintf("%.0f", width), strings.Join(frequent, ", ")}
	}
	for i, name := range []string{"min", "max", "num_nulls", "distinct_count", "avg_col_len", "most_frequent"} {
		if c.Extended {
			rows.add(name, cmp.Or(facts[i], "NULL"))
		}
	}
	return s.list(rows, "info_name", "info_value"), nil
}

// matching returns the names that a pattern of SHOW matches. As in Spark, a pattern that is no pattern matches nothing.
func matching(names []string, pattern string) []string {
	pattern = strings.NewReplacer(`\*`, ".*", `\|`, "|").Replace(regexp.QuoteMeta(strings.TrimSpace(pattern)))
	matches, err := regexp.Compile("(?i)^(?:" + pattern + ")$")
	return slices.DeleteFunc(names, func(name string) bool { return err != nil || !matches.MatchString(name) })
}

func (s *statement) show(c *syntax.Show) (*Query, error) {
	var rows listing
	if c.Databases {
		names, err := s.catalog().Databases()
		for _, name := range matching(names, c.Pattern) {
			rows.add(name)
		}
		return s.list(rows, "namespace"), err
	}
	in, err := s.nameOf(append(slices.Clip(c.In), ""))
	if err != nil {
		return nil, err
	}
	stored, err := s.storedNames(in.Database, c.Views)
	add := func(database string, names []string) {
		for _, name := range matching(names, c.Pattern) {
			rows = append(rows, []*expr.Expr{text(database), text(name), expr.Literal(types.Of(types.Boolean), types.BoolValue(database == "" || database == bind.GlobalViews))})
		}
	}
	add(in.Database, stored)
	add("", s.ViewNames())
	q := s.list(rows, "namespace", "tableName", "isTemporary")
	columns := q.plan.Output()
	if columns[2].Type = types.Of(types.Boolean); c.Views {
		columns[1].Name = "viewName"
	}
	return q, err
}

func (s *statement) storedNames(database string, onlyViews bool) ([]string, error) {
	if database == bind.GlobalViews {
		return s.session.engine.global.names(), nil
	}
	names, err := s.catalog().Tables(database)
	return slices.DeleteFunc(names, func(name string) bool {
		if !onlyViews || err != nil {
			return false
		}
		var version *catalog.Version
		version, err = s.catalog().Load(catalog.Name{Database: database, Table: name})
		defer version.Release()
		return version == nil || version.Kind != catalog.View
	}), err
}

func (s *statement) showParts(ctx context.Context, c *syntax.TableCommand) (*Query, error) {
	var rows listing
	if c.Verb == syntax.ShowColumns {
		q, err := s.bind(ctx, &syntax.Query{Origin: c.Origin, Relation: &syntax.Table{Origin: c.Origin, Name: c.Name}})
		if err != nil {
			return nil, err
		}
		for _, field := range q.Fields() {
			rows.add(field.Name)
		}
		return s.list(rows, "col_name"), nil
	}
	r, err := s.readFiles(ctx, c.Name, "SHOW PARTITIONS")
	if err != nil {
		return nil, err
	}
	if r.version.Folders+len(r.files.PartitionFields) == 0 {
		return nil, sqlerr.InvalidPartitionOperationPartitionSchemaIsEmpty.New("the table %s is not partitioned", r.version.Name)
	}
	if c.Partitions != nil && !s.traits(r.version.Format).Listed {
		return nil, sqlerr.Unsupported("SHOW PARTITIONS with PARTITION for the format %s", r.version.Format)
	}
	tests, err := s.partitionTests(ctx, &r.version.Table, c.Partitions)
	if err != nil {
		return nil, err
	}
	folders := map[string]bool{}
	for i := range r.files.NumFiles() {
		file := dataset.File{Partition: r.files.PartitionOf(i)}
		if names := s.foldersOf(r.files, file); tests == nil || tests[0](names) {
			folders[strings.TrimSuffix(strings.Join(names, ""), "/")] = true
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		rows.add(folder)
	}
	return s.list(rows, "partition"), nil
}

func (s *statement) describeDatabase(c *syntax.TableCommand) (*Query, error) {
	database, err := databaseName(c.Name)
	var rows listing
	rows.add("Catalog Name", "spark_catalog")
	rows.add("Namespace Name", database)
	rows.add("Location", locationURL(s.catalog().Folder(database)))
	return s.list(rows, "info_name", "info_value"), cmp.Or(err, catalog.RequireDatabase(s.catalog(), database))
}

func (s *statement) showSettings(c *syntax.ShowSettings) *Query {
	entries := s.settings.List()
	if c.Key != "" {
		entries = []settings.Entry{s.settings.Show(c.Key)}
	} else if c.Verbose {
		entries = nil
		for _, key := range slices.Sorted(slices.Values(settings.Names())) {
			entries = append(entries, s.settings.Show(key))
		}
	}
	return s.listSettings(entries...)
}

func (s *statement) listSettings(entries ...settings.Entry) *Query {
	var rows listing
	for _, entry := range entries {
		rows.add(entry.Key, entry.Value)
	}
	return s.list(rows, "key", "value")
}
