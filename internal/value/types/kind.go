package types

// A Kind is a SQL type without its parameters. A new one needs a row in kinds, below. The linter then
// names each switch over kinds that has no default.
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

	numKinds = iota
)

// A family is a set of kinds that most code treats alike.
type family uint8

const (
	alone family = iota
	integral
	fixedPoint
	floating
	datetime
	interval
	nested
)

// kinds has all that follows from a kind. It is never changed.
var kinds = [numKinds]struct {
	name     string // in SQL, if the kind has no parameters
	jsonName string // in Spark's JSON and printSchema, where that is another
	layout   Layout
	family   family
}{
	Null:              {"void", "", BoolLayout, alone},
	Boolean:           {"boolean", "", BoolLayout, alone},
	Byte:              {"tinyint", "byte", Int32Layout, integral},
	Short:             {"smallint", "short", Int32Layout, integral},
	Int:               {"int", "integer", Int32Layout, integral},
	Long:              {"bigint", "long", Int64Layout, integral},
	Decimal:           {"", "", Int64Layout, fixedPoint}, // or Int128Layout, by its precision
	Float:             {"float", "", Float32Layout, floating},
	Double:            {"double", "", Float64Layout, floating},
	String:            {"string", "", BytesLayout, alone},
	Binary:            {"binary", "", BytesLayout, alone},
	Date:              {"date", "", Int32Layout, datetime},
	Timestamp:         {"timestamp", "", Int64Layout, datetime},
	TimestampNTZ:      {"timestamp_ntz", "", Int64Layout, datetime},
	YearMonthInterval: {"", "", Int32Layout, interval},
	DayTimeInterval:   {"", "", Int64Layout, interval},
	CalendarInterval:  {"interval", "", Int128Layout, alone},
	Array:             {"", "array", BytesLayout, nested},
	Map:               {"", "map", BytesLayout, nested},
	Struct:            {"", "struct", BytesLayout, nested},
}

// IsIntegral reports whether t is TINYINT, SMALLINT, INT or BIGINT.
func (t Type) IsIntegral() bool { return kinds[t.Kind].family == integral }

// IsFloating reports whether t is FLOAT or DOUBLE.
func (t Type) IsFloating() bool { return kinds[t.Kind].family == floating }

// IsNumeric reports whether t is integral, decimal or floating.
func (t Type) IsNumeric() bool {
	f := kinds[t.Kind].family
	return f == integral || f == fixedPoint || f == floating
}

// IsDatetime reports whether t is DATE, TIMESTAMP or TIMESTAMP_NTZ.
func (t Type) IsDatetime() bool { return kinds[t.Kind].family == datetime }

// IsInterval reports whether t is an interval with units, which a calendar interval is not.
func (t Type) IsInterval() bool { return kinds[t.Kind].family == interval }

// IsNested reports whether t is an array, a map or a struct.
func (t Type) IsNested() bool { return kinds[t.Kind].family == nested }
