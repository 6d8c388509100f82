package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/run/settings"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table"
	"github.com/dovetail/dovetail/internal/table/catalog"
	"github.com/dovetail/dovetail/internal/value/types"
)

func (s *statement) showCreate(ctx context.Context, c *syntax.TableCommand) (*Query, error) {
	r, err := s.readTable(ctx, c.Name, string(c.Verb))
	if sqlerr.Is(err, sqlerr.ExpectTableNotView) {
		return nil, sqlerr.Unsupported("SHOW CREATE TABLE of a view; DESCRIBE EXTENDED shows its text")
	}
	if err != nil {
		return nil, err
	}
	var rows listing
	rows.add(createText(r.version, s.traits(r.version.Format), s.settings))
	return s.list(rows, "createtab_stmt"), nil
}

// createText returns the statement that defines a table, laid out as by Spark, with secrets hidden.
func createText(v *catalog.Version, traits table.Traits, given settings.Settings) string {
	var out strings.Builder
	clause := func(format string, items []string, separator string) {
		if text := strings.Join(items, separator); text != "" {
			fmt.Fprintf(&out, format, text)
		}
	}
	var columns, partitions []string
	for place, column := range v.Columns {
		text := column.Type.AsNullable().DDL()
		if column.MaxLength > 0 {
			text = fmt.Sprintf("VARCHAR(%d)", column.MaxLength)
		}
		if column.Comment != "" {
			text += " COMMENT " + stringText(column.Comment)
		}
		if columns = append(columns, types.QuoteIfNeeded(column.Name)+" "+text); place >= len(v.Columns)-v.Folders {
			partitions = append(partitions, column.Name)
		}
	}
	fmt.Fprintf(&out, "CREATE TABLE spark_catalog.%s.%s", types.QuoteIfNeeded(v.Name.Database), types.QuoteIfNeeded(v.Name.Table))
	if !traits.OwnSchema {
		clause(" (\n  %s)", columns, ",\n  ")
	}
	fmt.Fprintf(&out, "\nUSING %s\n", v.Format)
	clause("OPTIONS (\n  %s)\n", pairTexts(v.Options, given), ",\n  ")
	clause("PARTITIONED BY (%s)\n", nameTexts(partitions), ", ")
	if b := v.Buckets; b != nil {
		clause("CLUSTERED BY (%s)\n", nameTexts(namesAt(&v.Table, b.Columns)), ", ")
		clause("SORTED BY (%s)\n", nameTexts(namesAt(&v.Table, b.SortedBy)), ", ")
		fmt.Fprintf(&out, "INTO %d BUCKETS\n", b.Count)
	}
	if v.Comment != "" {
		fmt.Fprintf(&out, "COMMENT %s\n", stringText(v.Comment))
	}
	if v.Location != "" {
		fmt.Fprintf(&out, "LOCATION %s\n", stringText(locationURL(v.Location)))
	}
	clause("TBLPROPERTIES (\n  %s)\n", pairTexts(v.Properties, given), ",\n  ")
	return out.String()
}

func stringText(s string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(s) + "'"
}

func nameTexts(names []string) (texts []string) {
	for _, name := range names {
		texts = append(texts, types.QuoteIfNeeded(name))
	}
	return texts
}

func pairTexts(values map[string]string, given settings.Settings) (texts []string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		texts = append(texts, stringText(key)+" = "+stringText(given.Redact(key, values[key])))
	}
	return texts
}
