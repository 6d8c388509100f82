package command

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/engine/tables"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/value/types"
)

// showCreate is SHOW CREATE TABLE.
func showCreate(ctx context.Context, env *Env, c *syntax.TableCommand) (*result, error) {
	stored, err := env.Tables.Table(ctx, c.Name, string(c.Verb))
	if sqlerr.Is(err, sqlerr.ExpectTableNotView) {
		return nil, sqlerr.Unsupported("SHOW CREATE TABLE of a view; DESCRIBE EXTENDED shows its text")
	}
	if err != nil {
		return nil, err
	}
	rows := newResult("createtab_stmt")
	rows.add(createText(stored.Version, env.traits(stored.Version.Format), env.Settings))
	return rows, nil
}

// createText returns the statement that defines a table, laid out as by Spark, with secrets hidden.
func createText(v *catalog.Version, traits table.Traits, given settings.Settings) string {
	var out strings.Builder
	clause := func(layout string, items []string, separator string) {
		if len(items) > 0 {
			fmt.Fprintf(&out, layout, strings.Join(items, separator))
		}
	}
	name := nameTexts([]string{sessionCatalog, v.Name.Database, v.Name.Table})
	clause("CREATE TABLE %s", name, ".")
	if !traits.OwnSchema {
		clause(" (\n  %s)", columnTexts(v.Columns), ",\n  ")
	}
	fmt.Fprintf(&out, "\nUSING %s\n", v.Format)
	clause("OPTIONS (\n  %s)\n", pairTexts(v.Options, given), ",\n  ")
	clause("PARTITIONED BY (%s)\n", nameTexts(partitionNames(&v.Table)), ", ")
	if b := v.Buckets; b != nil {
		clause("CLUSTERED BY (%s)\n", nameTexts(namesAt(&v.Table, b.Columns)), ", ")
		clause("SORTED BY (%s)\n", nameTexts(namesAt(&v.Table, b.SortedBy)), ", ")
		fmt.Fprintf(&out, "INTO %d BUCKETS\n", b.Count)
	}
	if v.Comment != "" {
		fmt.Fprintf(&out, "COMMENT %s\n", stringText(v.Comment))
	}
	if v.Location != "" {
		fmt.Fprintf(&out, "LOCATION %s\n", stringText(tables.LocationURL(v.Location)))
	}
	clause("TBLPROPERTIES (\n  %s)\n", pairTexts(v.Properties, given), ",\n  ")
	return out.String()
}

func columnTexts(columns []catalog.Column) []string {
	var texts []string
	for _, column := range columns {
		dataType := column.Type.AsNullable().DDL()
		if column.MaxLength > 0 {
			dataType = fmt.Sprintf("VARCHAR(%d)", column.MaxLength)
		}
		text := types.QuoteIfNeeded(column.Name) + " " + dataType
		if column.Comment != "" {
			text += " COMMENT " + stringText(column.Comment)
		}
		texts = append(texts, text)
	}
	return texts
}

func nameTexts(names []string) []string {
	var texts []string
	for _, name := range names {
		texts = append(texts, types.QuoteIfNeeded(name))
	}
	return texts
}

func pairTexts(values map[string]string, given settings.Settings) []string {
	var texts []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		texts = append(texts, stringText(key)+" = "+stringText(given.Redact(key, values[key])))
	}
	return texts
}

func stringText(s string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(s) + "'"
}
