// Package types describes Spark's SQL types, how each is held in memory, and single values of them.
package types

import (
	"fmt"
	"slices"
	"strings"
)

// A Kind is a SQL type without its parameters.
type Kind uint8

// The kinds. Numeric ones stand in Spark's order of precedence.
const (
	Null Kind = iota // the type of a bare NULL
	Boolean
	Byte
	Short
	Int
	Long
	Decimal
	Float
	Double
	String
	Binary
	Date              // days since 1970-01-01, proleptic Gregorian
	Timestamp         // microseconds since 1970-01-01 00:00 UTC
	TimestampNTZ      // microseconds since 1970-01-01 00:00 on a wall clock
	YearMonthInterval // months
	DayTimeInterval   // microseconds
	CalendarInterval  // months, days and microseconds, as datetime.CalendarInterval packs them
	Array
	Map
	Struct
)

// Limits of DECIMAL.
const (
	MaxPrecision      = 38
	MaxInt64Precision = 18 // a decimal up to this precision is held in an int64
)

// A Unit is a field of an interval type.
type Unit uint8

// The units, from the largest.
const (
	Year Unit = iota
	Month
	Day
	Hour
	Minute
	Second
)

func (u Unit) String() string {
	return [...]string{"year", "month", "day", "hour", "minute", "second"}[u]
}

// A Type is a SQL type. It is immutable.
type Type struct {
	Kind             Kind
	Precision, Scale uint8   // Decimal
	From, To         Unit    // intervals
	Fields           []Field // Array: the element. Map: key and value. Struct: the fields.
}

// A Field is a named column, or a part of a nested type.
type Field struct {
	Name     string
	Type     Type
	Nullable bool
}

// Of returns the type of a kind that has no parameters.
func Of(kind Kind) Type { return Type{Kind: kind} }

// DecimalOf returns DECIMAL(precision, scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: uint8(precision), Scale: uint8(scale)}
}

// IntervalOf returns INTERVAL from TO to.
func IntervalOf(from, to Unit) Type {
	if from <= Month {
		return Type{Kind: YearMonthInterval, From: from, To: to}
	}
	return Type{Kind: DayTimeInterval, From: from, To: to}
}

// ArrayOf returns ARRAY<element>.
func ArrayOf(element Type, nullable bool) Type {
	return Type{Kind: Array, Fields: []Field{{Name: "element", Type: element, Nullable: nullable}}}
}

// MapOf returns MAP<key, value>.
func MapOf(key, value Type, nullable bool) Type {
	return Type{Kind: Map, Fields: []Field{{Name: "key", Type: key}, {Name: "value", Type: value, Nullable: nullable}}}
}

// StructOf returns STRUCT<fields>.
func StructOf(fields ...Field) Type { return Type{Kind: Struct, Fields: fields} }

// Equal reports whether the types are the same, apart from the nullability of their parts.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale && t.From == u.From && t.To == u.To &&
		slices.EqualFunc(t.Fields, u.Fields, func(a, b Field) bool {
			return strings.EqualFold(a.Name, b.Name) && a.Type.Equal(b.Type)
		})
}

// NamedAs returns t with the names that u has for its fields, if they differ in no more than names. Otherwise it returns t.
func (t Type) NamedAs(u Type) Type {
	if !t.IsNested() || len(t.Fields) != len(u.Fields) {
		return t
	}
	named := Type{Kind: t.Kind, Fields: slices.Clone(t.Fields)}
	for i, f := range u.Fields {
		named.Fields[i].Name, named.Fields[i].Type = f.Name, t.Fields[i].Type.NamedAs(f.Type)
	}
	if !named.Equal(u) {
		return t
	}
	return named
}

// AsNullable returns t with NULL allowed for every part but the keys of maps.
func (t Type) AsNullable() Type {
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		t.Fields[i].Type, t.Fields[i].Nullable = f.Type.AsNullable(), t.Kind != Map || i > 0
	}
	return t
}

// IsIntegral reports whether t is TINYINT, SMALLINT, INT or BIGINT.
func (t Type) IsIntegral() bool { return Byte <= t.Kind && t.Kind <= Long }

// IsFloating reports whether t is FLOAT or DOUBLE.
func (t Type) IsFloating() bool { return t.Kind == Float || t.Kind == Double }

// IsNumeric reports whether t is integral, decimal or floating.
func (t Type) IsNumeric() bool { return Byte <= t.Kind && t.Kind <= Double }

// IsDatetime reports whether t is DATE, TIMESTAMP or TIMESTAMP_NTZ.
func (t Type) IsDatetime() bool { return Date <= t.Kind && t.Kind <= TimestampNTZ }

// IsInterval reports whether t is an interval with units, which a calendar interval is not.
func (t Type) IsInterval() bool { return t.Kind == YearMonthInterval || t.Kind == DayTimeInterval }

// IsNested reports whether t is an array, a map or a struct.
func (t Type) IsNested() bool { return t.Kind >= Array }

// Leaves returns how many types that are not nested t is made of: the columns that a columnar file has for it.
func (t Type) Leaves() (n int) {
	if !t.IsNested() {
		return 1
	}
	for _, field := range t.Fields {
		n += field.Type.Leaves()
	}
	return n
}

// HoldsMap reports whether t is a map or has one in it. Such values have no order and no equality.
func (t Type) HoldsMap() bool { return t.Holds(Map) }

// Holds reports whether t, or a part of it, is of the kind.
func (t Type) Holds(kind Kind) bool {
	return t.Kind == kind || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Holds(kind) })
}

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
	}
	return [...]string{
		Null: "void", Boolean: "boolean", Byte: "tinyint", Short: "smallint", Int: "int", Long: "bigint",
		Float: "float", Double: "double", String: "string", Binary: "binary",
		Date: "date", Timestamp: "timestamp", TimestampNTZ: "timestamp_ntz", CalendarInterval: "interval",
	}[t.Kind]
}

// SQL returns the type as error messages and generated SQL spell it: "BIGINT".
func (t Type) SQL() string { return strings.ToUpper(t.String()) }
