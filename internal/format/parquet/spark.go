package parquet

import (
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/spark/schemajson"
	"github.com/dovetail/dovetail/internal/value/types"
)

// What Spark notes in the footers that it writes.
const (
	sparkSchemaKey      = "org.apache.spark.sql.parquet.row.metadata"
	sparkVersionKey     = "org.apache.spark.version"
	sparkZoneKey        = "org.apache.spark.timeZone"
	sparkLegacyDatesKey = "org.apache.spark.legacyDateTime"
	sparkLegacyInt96Key = "org.apache.spark.legacyINT96"
)

// usesOldCalendar reports whether the file's dates and timestamps, or its INT96 values, are Julian before 1582.
func (f *File) usesOldCalendar(int96 bool) bool {
	key := sparkLegacyDatesKey
	firstProleptic := "3.0.0"
	if int96 {
		key = sparkLegacyInt96Key
		firstProleptic = "3.1.0"
	}
	version, bySpark := f.property(sparkVersionKey)
	_, legacy := f.property(key)
	return bySpark && (legacy || version < firstProleptic)
}

// writerZone returns the zone in which old timestamps were written. Like Spark, it assumes
// the machine's if the file does not say.
func (f *File) writerZone() (*time.Location, error) {
	if name, ok := f.property(sparkZoneKey); ok {
		return datetime.LoadZone(name)
	}
	return time.Local, nil
}

// applySparkSchema takes from Spark's own schema what Parquet's cannot say: intervals, VOID and
// collations. Like Spark, it ignores a schema that does not parse.
func (f *File) applySparkSchema() {
	text, _ := f.property(sparkSchemaKey)
	mentions := func(word string) bool { return strings.Contains(text, word) }
	if !mentions(`"interval `) && !mentions(`"void"`) && !mentions(schemajson.CollationsKey) {
		return // Most files have none, and are spared the parsing.
	}
	if schema, err := schemajson.Parse(text); err == nil {
		refineFields(f.columns, schema.Parts)
	}
}

// refineFields changes the types of columns where the fields of Spark's schema say more.
func refineFields(columns []storedColumn, fields []schemajson.Field) {
	index := indexNames(columns)
	for _, field := range fields {
		column, _ := index.find(columns, field.Name) // An ambiguous name is refused when it is read.
		if column == nil {
			continue
		}
		column.refine(field.Type)
		if field.HasCollation() {
			column.refusal = sqlerr.Unsupported("collations, and column `%s` has one", field.Name)
		}
	}
}

func (c *storedColumn) refine(spark schemajson.Type) {
	t := &c.field.Type
	switch {
	case !t.IsNested():
		named, ok := types.FromJSONName(spark.Name)
		if ok && (named.Kind == types.Null || holdsInterval(*t, named)) {
			*t = named
		}
	case spark.Name != t.JSONName(): // The schemas disagree, and Parquet's stands.
	case t.Kind == types.Struct:
		refineFields(c.parts, spark.Parts)
	default:
		for i, part := range spark.Parts {
			c.parts[i].refine(part.Type)
		}
	}
	for i := range c.parts {
		t.Fields[i].Type = c.parts[i].field.Type
	}
}

// holdsInterval reports whether stored is the integer that Spark writes the interval as.
func holdsInterval(stored, interval types.Type) bool {
	return stored.Kind == types.Int && interval.Kind == types.YearMonthInterval ||
		stored.Kind == types.Long && interval.Kind == types.DayTimeInterval
}
