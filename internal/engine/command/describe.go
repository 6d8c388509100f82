package command

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/value/types"
)

// describeQuery is DESCRIBE QUERY.
func describeQuery(ctx context.Context, env *Env, c *syntax.Describe) (*result, error) {
	query, metadata, err := env.Planner.Bind(ctx, c.Query)
	if err != nil {
		return nil, err
	}
	return listColumns(tables.Columns(query.Fields(), metadata)), nil
}

// describeTable is DESCRIBE TABLE, of a whole table or of one column.
func describeTable(ctx context.Context, env *Env, c *syntax.DescribeTable) (*result, error) {
	query, metadata, err := env.Planner.Bind(ctx, &syntax.Query{Origin: c.Origin, Relation: c.Table})
	if err != nil {
		return nil, err
	}
	stored := boundAs(env, c.Table.Name)
	t := &catalog.Table{Columns: tables.Columns(query.Fields(), metadata)}
	if stored != nil && stored.Table != nil && types.SameColumns(stored.Version.Fields(), query.Fields()) {
		t = &stored.Version.Table // It also knows the partitions, and the lengths of VARCHARs.
	}
	if c.Column != "" {
		return describeColumn(env, t, stored, c)
	}
	rows := listColumns(t.Columns)
	if t.Folders > 0 {
		rows.add("# Partition Information", "", "")
		rows.add("# col_name", "data_type", "comment")
		appendColumns(rows, t.Columns[firstPartition(t):])
	}
	if c.Extended && stored != nil {
		appendDetails(rows, stored, env.Settings)
	}
	return rows, nil
}

// boundAs returns what the catalog gave the binder for a name, or nil if the name stood for something else.
func boundAs(env *Env, parts []string) *tables.Stored {
	name, err := env.Tables.Name(parts)
	if err != nil || env.Tables.IsHidden(parts) {
		return nil
	}
	return env.Tables.Loaded[name]
}

func listColumns(columns []catalog.Column) *result {
	rows := newResult("col_name", "data_type", "comment")
	appendColumns(rows, columns)
	return rows
}

func appendColumns(rows *result, columns []catalog.Column) {
	for _, c := range columns {
		dataType := c.Type.String()
		if c.MaxLength > 0 {
			dataType = fmt.Sprintf("varchar(%d)", c.MaxLength)
		}
		comment := types.Value{Str: c.Comment, Null: c.Comment == ""}
		rows.addValues(types.Value{Str: c.Name}, types.Value{Str: dataType}, comment)
	}
}

// appendDetails adds the rows of DESCRIBE EXTENDED.
func appendDetails(rows *result, stored *tables.Stored, given settings.Settings) {
	rows.add("", "", "")
	rows.add("# Detailed Table Information", "", "")
	addUnlessEmpty := func(name, value string) {
		if value != "" && value != "[]" {
			rows.add(name, value, "")
		}
	}
	v := stored.Version
	addUnlessEmpty("Catalog", sessionCatalog)
	addUnlessEmpty("Database", v.Name.Database)
	addUnlessEmpty("Table", v.Name.Table)
	addUnlessEmpty("Created Time", v.Created.Format(time.UnixDate))
	addUnlessEmpty("Type", string(v.Kind))
	addUnlessEmpty("Provider", v.Format)
	if b := v.Buckets; b != nil {
		addUnlessEmpty("Num Buckets", strconv.Itoa(b.Count))
		addUnlessEmpty("Bucket Columns", quotedList(namesAt(&v.Table, b.Columns)))
		addUnlessEmpty("Sort Columns", quotedList(namesAt(&v.Table, b.SortedBy)))
	}
	addUnlessEmpty("Comment", v.Comment)
	addUnlessEmpty("Table Properties", pairList(v.Properties, given))
	if stored.Table == nil {
		addUnlessEmpty("View Text", v.Query.SQL)
		return
	}
	addUnlessEmpty("Statistics", statisticsText(stored))
	if v.Folder() != "" {
		addUnlessEmpty("Location", tables.LocationURL(stored.Table.Describe().Location))
	}
	addUnlessEmpty("Storage Properties", pairList(v.Options, given))
}

func statisticsText(stored *tables.Stored) string {
	counted := stored.Table.Stats()
	switch {
	case counted == nil && stored.Version.Statistics == nil:
		return ""
	case counted == nil:
		return "outdated by the files; run ANALYZE TABLE"
	case counted.Rows < 0:
		return fmt.Sprintf("%d bytes", counted.Bytes)
	default:
		return fmt.Sprintf("%d bytes, %d rows", counted.Bytes, counted.Rows)
	}
}

// quotedList spells names as Spark does here, which leaves a backtick in one as it is.
func quotedList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = "`" + name + "`"
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// pairList spells options or properties, with secrets hidden.
func pairList(values map[string]string, given settings.Settings) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, key+"="+given.Redact(key, values[key]))
	}
	return "[" + strings.Join(pairs, ", ") + "]"
}

// describeColumn describes a column of a definition. stored is nil unless that is the catalog's.
func describeColumn(env *Env, t *catalog.Table, stored *tables.Stored, c *syntax.DescribeTable) (*result, error) {
	index := t.IndexOf(c.Column)
	if index < 0 {
		return nil, sqlerr.UnresolvedColumnWithSuggestion.New("the table has no column `%s`", c.Column).At(c.Span)
	}
	column := t.Columns[index]
	rows := newResult("info_name", "info_value")
	rows.add("col_name", column.Name)
	rows.add("data_type", column.Type.String())
	rows.add("comment", cmp.Or(column.Comment, "NULL"))
	if !c.Extended {
		return rows, nil
	}
	var facts map[string]string
	areStatisticsValid := stored != nil && stored.Files != nil && stored.Files.Statistics != nil
	if areStatisticsValid && t.Statistics != nil {
		facts = columnFacts(t.Statistics, index, column.Type.Type, env.Binding.Env)
	}
	for _, name := range []string{"min", "max", "num_nulls", "distinct_count", "avg_col_len", "most_frequent"} {
		rows.add(name, cmp.Or(facts[name], "NULL"))
	}
	return rows, nil
}

// columnFacts spells the statistics of a column, by their names. It returns nil if the column was not counted.
func columnFacts(statistics *catalog.Statistics, index int, t types.Type, env expr.Env) map[string]string {
	counts := statistics.Column(index, t)
	if counts == nil {
		return nil
	}
	spell := func(v types.Value) string {
		if v.Null {
			return "NULL"
		}
		return string(expr.AppendText(nil, t, v, env))
	}
	summary := counts.Summary(index)
	var frequent []string
	for _, f := range summary.Frequent {
		frequent = append(frequent, fmt.Sprintf("%s (%d)", spell(f.Value), f.Rows))
	}
	width := summary.TextBytes
	if layout := t.Layout(); layout != types.BytesLayout {
		width = float64(layout.Width())
	}
	return map[string]string{
		"min":            spell(summary.Min),
		"max":            spell(summary.Max),
		"num_nulls":      fmt.Sprint(summary.Nulls),
		"distinct_count": fmt.Sprint(summary.Distinct),
		"avg_col_len":    fmt.Sprintf("%.0f", width),
		"most_frequent":  strings.Join(frequent, ", "),
	}
}
