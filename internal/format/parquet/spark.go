package parquet

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
)

// What Spark notes in the footers that it writes.
const (
	sparkSchemaKey      = "org.apache.spark.sql.parquet.row.metadata"
	sparkVersionKey     = "org.apache.spark.version"
	sparkZoneKey        = "org.apache.spark.timeZone"
	sparkLegacyDatesKey = "org.apache.spark.legacyDateTime"
	sparkLegacyInt96Key = "org.apache.spark.legacyINT96"
	sparkCollationsKey  = "__COLLATIONS"
)

// usesOldCalendar reports whether the file's dates and timestamps, or its INT96 values, are Julian before 1582.
func (f *File) usesOldCalendar(int96 bool) bool {
	key, firstProleptic := sparkLegacyDatesKey, "3.0.0"
	if int96 {
		key, firstProleptic = sparkLegacyInt96Key, "3.1.0"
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
	if !strings.Contains(text, `"interval `) && !strings.Contains(text, `"void"`) && !strings.Contains(text, sparkCollationsKey) {
		return
	}
	var schema any
	if json.Unmarshal([]byte(text), &schema) != nil {
		return
	}
	refineFields(f.columns, schema)
}

// refineFields changes the types of columns where a struct type of Spark's, as decoded JSON, says more.
func refineFields(columns []storedColumn, spark any) {
	index := indexNames(columns)
	fields, _ := member(spark, "fields").([]any)
	for _, field := range fields {
		name, _ := member(field, "name").(string)
		column, _ := index.find(columns, name) // An ambiguous name is refused when it is read.
		if column == nil {
			continue
		}
		column.refine(member(field, "type"))
		if collations, _ := member(member(field, "metadata"), sparkCollationsKey).(map[string]any); len(collations) > 0 {
			column.refusal = sqlerr.Unsupported("collations, and column `%s` has one", name)
		}
	}
}

func member(object any, key string) any {
	members, _ := object.(map[string]any)
	return members[key]
}

func (c *storedColumn) refine(spark any) {
	t := &c.field.Type
	switch t.Kind {
	case types.Array:
		c.parts[0].refine(member(spark, "elementType"))
	case types.Map:
		c.parts[0].refine(member(spark, "keyType"))
		c.parts[1].refine(member(spark, "valueType"))
	case types.Struct:
		refineFields(c.parts, spark)
	default:
		name, _ := spark.(string)
		if name == "void" {
			*t = types.Of(types.Null)
		} else if interval, ok := intervalNamed(name); ok && holdsInterval(*t, interval) {
			*t = interval
		}
	}
	for i := range c.parts {
		t.Fields[i].Type = c.parts[i].field.Type
	}
}

func intervalNamed(name string) (types.Type, bool) {
	if !strings.HasPrefix(name, "interval ") {
		return types.Type{}, false
	}
	for from := types.Year; from <= types.Second; from++ {
		for to := from; to <= types.Second && (from > types.Month || to <= types.Month); to++ {
			if t := types.IntervalOf(from, to); t.String() == name {
				return t, true
			}
		}
	}
	return types.Type{}, false
}

// holdsInterval reports whether stored is the integer that Spark writes the interval as.
func holdsInterval(stored, interval types.Type) bool {
	return stored.Kind == types.Int && interval.Kind == types.YearMonthInterval ||
		stored.Kind == types.Long && interval.Kind == types.DayTimeInterval
}
