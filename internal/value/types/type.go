// Package types describes Spark's SQL types, how each is held in memory, and single values of them.
package types

import (
	"slices"
	"strings"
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
	Kind Kind
	Parameters
	Fields []Field // Array: the element. Map: key and value. Struct: the fields.
}

// Parameters tell apart the types of one kind. Equal compares them all, so a further one, such as a
// string's collation, is one more field here. There is room for three bytes before Type grows.
type Parameters struct {
	Precision, Scale uint8 // Decimal
	From, To         Unit  // intervals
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
	return Type{Kind: Decimal, Parameters: Parameters{Precision: uint8(precision), Scale: uint8(scale)}}
}

// IntervalOf returns INTERVAL from TO to.
func IntervalOf(from, to Unit) Type {
	if from <= Month {
		return Type{Kind: YearMonthInterval, Parameters: Parameters{From: from, To: to}}
	}
	return Type{Kind: DayTimeInterval, Parameters: Parameters{From: from, To: to}}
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
	return t.Kind == u.Kind && t.Parameters == u.Parameters &&
		slices.EqualFunc(t.Fields, u.Fields, func(a, b Field) bool {
			return strings.EqualFold(a.Name, b.Name) && a.Type.Equal(b.Type)
		})
}

// NamedAs returns t with the names that u has for its fields, if they differ in no more than names.
// Otherwise it returns t.
func (t Type) NamedAs(u Type) Type {
	if !t.IsNested() || len(t.Fields) != len(u.Fields) {
		return t
	}
	named := Type{Kind: t.Kind, Fields: slices.Clone(t.Fields)}
	for i, f := range u.Fields {
		named.Fields[i].Name = f.Name
		named.Fields[i].Type = t.Fields[i].Type.NamedAs(f.Type)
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
		t.Fields[i].Type = f.Type.AsNullable()
		t.Fields[i].Nullable = t.Kind != Map || i > 0
	}
	return t
}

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

// Any reports whether the test holds for t, or for a part of it at any depth.
func (t Type) Any(test func(Type) bool) bool {
	for _, field := range t.Fields {
		if field.Type.Any(test) {
			return true
		}
	}
	return test(t)
}

// Holds reports whether t, or a part of it, is of the kind.
func (t Type) Holds(kind Kind) bool {
	return t.Any(func(part Type) bool { return part.Kind == kind })
}

// HoldsMap reports whether t is a map or has one in it. Such values have no order and no equality.
func (t Type) HoldsMap() bool { return t.Holds(Map) }

// HoldsFloats reports whether t, or a part of it, is FLOAT or DOUBLE. Equal values of those may differ in their bits.
func (t Type) HoldsFloats() bool { return t.Any(Type.IsFloating) }
