package csvtext

import (
	"slices"

	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/types"
)

// An Inference finds the types of cells as Spark does, for a file's inferSchema and for schema_of_csv.
type Inference struct {
	Syntax     *Syntax
	Times      *datetime.FieldParser
	PreferDate bool
}

// TypeOf returns the first type that holds a text, in Spark's order and from its column's kind so far.
func (n Inference) TypeOf(text string, soFar types.Kind) types.Type {
	order := [...]types.Kind{
		types.Int, types.Long, types.Decimal, types.Double, types.Date, types.Timestamp, types.Boolean,
	}
	for _, kind := range order[max(slices.Index(order[:], soFar), 0):] {
		if kind == types.Decimal {
			if t, ok := wholeDecimal(text); ok {
				return t
			}
		} else if n.holds(kind, text) {
			return types.Of(kind)
		}
	}
	return types.Of(types.String)
}

func (n Inference) holds(kind types.Kind, text string) (ok bool) {
	switch kind {
	case types.Int, types.Long:
		_, ok = ParseInteger(text, kind)
	case types.Double:
		_, ok = n.Syntax.Float(text, 64)
	case types.Date:
		ok = n.PreferDate && n.isDate(text)
	case types.Timestamp:
		ok = n.isTimestamp(text)
	default:
		_, ok = ParseBoolean(text)
	}
	return ok
}

// isDate is stricter than reading a date, which would take the start of a timestamp.
func (n Inference) isDate(text string) bool {
	if n.Times.HasPattern(types.Date) {
		_, ok, _ := n.Times.ByPattern(text, types.Date, types.Date) // What fails is of another type.
		return ok
	}
	_, ok := datetime.ISODate(text)
	return ok && len(text) == datetime.ISODateBytes
}

func (n Inference) isTimestamp(text string) bool {
	if !n.Times.HasPattern(types.Timestamp) {
		if _, rest, ok := datetime.ISOTime(text); ok && rest == "" {
			return true
		}
	}
	_, ok, _ := n.Times.Parse(text, types.Of(types.Timestamp)) // What fails is of another type.
	return ok
}
