package types

// A Layout is how the values of a type are held in memory. Kernels are written once for each layout.
type Layout uint8

// The layouts, with the Go type of one value. TINYINT and SMALLINT are int32, as in Parquet.
const (
	BoolLayout    Layout = iota // bool; also the NULL type, whose every row is NULL
	Int32Layout                 // int32
	Int64Layout                 // int64
	Int128Layout                // decimal.Int128
	Float32Layout               // float32
	Float64Layout               // float64
	BytesLayout                 // string, for STRING and BINARY, and for nested types as package nested encodes them
)

// Layout returns how values of t are held.
func (t Type) Layout() Layout {
	if t.Kind == Decimal && t.Precision > MaxInt64Precision {
		return Int128Layout
	}
	return kinds[t.Kind].layout
}

// IsVariableWidth reports whether values of t are strings of bytes: text, binary or nested ones.
func (t Type) IsVariableWidth() bool { return kinds[t.Kind].layout == BytesLayout }

// Width returns the bytes that one value takes in a vector: for BytesLayout the string
// header without its text.
func (l Layout) Width() int {
	return [...]int{1, 4, 8, 16, 4, 8, 16}[l]
}
