package types

import (
	"cmp"
	"fmt"
	"strings"
)

// String returns the type as Spark's schemas spell it: "bigint", "decimal(12,2)", "array<int>".
func (t Type) String() string {
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case YearMonthInterval, DayTimeInterval:
		if t.From == t.To {
			return "interval " + t.From.String()
		}
		return fmt.Sprintf("interval %s to %s", t.From, t.To)
	case Array:
		return fmt.Sprintf("array<%s>", t.Fields[0].Type)
	case Map:
		return fmt.Sprintf("map<%s,%s>", t.Fields[0].Type, t.Fields[1].Type)
	case Struct:
		parts := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			parts[i] = f.Name + ":" + f.Type.String()
		}
		return "struct<" + strings.Join(parts, ",") + ">"
	default:
		return kinds[t.Kind].name
	}
}

// SQL returns the type as error messages spell it: "BIGINT".
func (t Type) SQL() string { return strings.ToUpper(t.String()) }

// JSONName returns the type's name in Spark's JSON and in printSchema: "long", "decimal(12,2)", "array".
func (t Type) JSONName() string {
	if name := kinds[t.Kind].jsonName; name != "" {
		return name
	}
	return t.String()
}

// FromJSONName is the inverse of JSONName, for a type that is not nested.
func FromJSONName(name string) (_ Type, ok bool) {
	for kind, row := range kinds {
		if row.name != "" && name == cmp.Or(row.jsonName, row.name) {
			return Of(Kind(kind)), true
		}
	}
	var precision, scale int
	if _, err := fmt.Sscanf(name, "decimal(%d,%d)", &precision, &scale); err == nil {
		isValid := 1 <= precision && precision <= MaxPrecision && 0 <= scale && scale <= precision
		return DecimalOf(precision, scale), isValid
	}
	for from := Year; from <= Second; from++ {
		for to := from; to <= Second; to++ {
			mixesMonthsAndDays := from <= Month && to > Month
			if t := IntervalOf(from, to); !mixesMonthsAndDays && t.String() == name {
				return t, true
			}
		}
	}
	return Type{}, false
}

// DDL returns the type as a statement would declare it: "STRUCT<`a b`: INT NOT NULL>". Unlike SQL, it can be parsed.
func (t Type) DDL() string {
	switch t.Kind {
	case Array:
		return "ARRAY<" + t.Fields[0].Type.DDL() + ">"
	case Map:
		return "MAP<" + t.Fields[0].Type.DDL() + ", " + t.Fields[1].Type.DDL() + ">"
	case Struct:
		return "STRUCT<" + declare(t.Fields, ": ", ", ") + ">"
	default:
		return t.SQL()
	}
}

// ColumnsDDL spells columns as Spark's StructType.toDDL does: "id INT NOT NULL,name STRING".
func ColumnsDDL(columns []Field) string { return declare(columns, " ", ",") }

func declare(fields []Field, afterName, between string) string {
	parts := make([]string, len(fields))
	for i, field := range fields {
		parts[i] = QuoteIfNeeded(field.Name) + afterName + field.Type.DDL()
		if !field.Nullable {
			parts[i] += " NOT NULL"
		}
	}
	return strings.Join(parts, between)
}

// Quote spells a name of one or more parts in backticks: `a`.`b`.
func Quote(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = "`" + strings.ReplaceAll(part, "`", "``") + "`"
	}
	return strings.Join(quoted, ".")
}

// QuoteIfNeeded quotes a name unless it is ASCII letters, digits and underscores, and starts with no digit.
func QuoteIfNeeded(name string) string {
	for i, r := range name {
		isLetter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		isDigit := '0' <= r && r <= '9'
		if !isLetter && (!isDigit || i == 0) {
			return Quote(name)
		}
	}
	return cmp.Or(name, Quote(""))
}
