package jsontext

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dovetail/dovetail/internal/value/datetime"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/types"
)

// An Inference finds the type of JSON values as Spark does, for files and for schema_of_json. It notes each value
// in a [Shape], and makes the type at the end, so the order of the values does not matter. It is for one goroutine.
type Inference struct {
	// These are Spark's options.
	PrimitivesAsString, PrefersDecimal, InferTimestamp, DropFieldIfAllNull bool
	Timestamps                                                             *datetime.Pattern // or nil

	// ExactNumbers gives numbers a type that changes none of them, unless PrefersDecimal is set.
	ExactNumbers bool
	// KeepsRepeats makes a field of each member, even if an object has a name twice.
	KeepsRepeats bool
	// MaxFields, unless it is 0, is how many fields are kept. See IsFull.
	MaxFields int

	fieldCount int
}

// A Shape is what the values at one path have in common. Its zero value is that of no values.
type Shape struct {
	kinds   uint32 // a bit for each types.Kind that has been met
	numbers types.Numbers
	// The digits of the values that are taken for decimals.
	whole, scale int
	fields       map[string]*Shape
	element      *Shape
	repeat       *Shape // of the next member with the same name
}

func (s *Shape) note(kind types.Kind) { s.kinds |= 1 << kind }

func (s *Shape) isOnly(kinds ...types.Kind) bool {
	others := s.kinds
	for _, kind := range kinds {
		others &^= 1 << kind
	}
	return others == 0
}

// orNew returns the shape in a slot, which it fills if it is empty.
func orNew(slot **Shape) *Shape {
	if *slot == nil {
		*slot = &Shape{}
	}
	return *slot
}

// IsFull reports whether fields have been left out, for being more than MaxFields.
func (n *Inference) IsFull() bool { return n.MaxFields > 0 && n.fieldCount > n.MaxFields }

func (n *Inference) field(s *Shape, name string) *Shape {
	if field := s.fields[name]; field != nil {
		return field
	}
	field := &Shape{}
	n.fieldCount++
	if s.fields == nil {
		s.fields = map[string]*Shape{}
	}
	if !n.IsFull() {
		s.fields[strings.Clone(name)] = field
	}
	return field
}

// Observe notes a value, of which it keeps no part.
func (n *Inference) Observe(s *Shape, v Value) {
	switch kind := v.Kind(); {
	case kind == Object && n.KeepsRepeats:
		n.observeRepeats(s, v)
	case kind == Object:
		s.note(types.Struct)
		for name, value := range v.Members() {
			n.Observe(n.field(s, name.Text()), value)
		}
	case kind == Array:
		s.note(types.Array)
		for value := range v.Elements() {
			n.Observe(orNew(&s.element), value)
		}
	case kind == Null, kind == String && len(v) == len(`""`):
	case kind == String:
		n.observeString(s, v)
	case n.PrimitivesAsString:
		s.note(types.String)
	case kind == Boolean:
		s.note(types.Boolean)
	default:
		n.observeNumber(s, string(v), kind == Integer)
	}
}

// ObserveText notes an object whose one member is a string, such as the text of a malformed record.
func (n *Inference) ObserveText(s *Shape, name string) {
	s.note(types.Struct)
	n.field(s, name).note(types.String)
}

func (n *Inference) observeRepeats(s *Shape, object Value) {
	s.note(types.Struct)
	last := map[*Shape]*Shape{} // for the first member of each name, the latest
	for name, value := range object.Members() {
		first := n.field(s, name.Text())
		field := first
		if previous := last[first]; previous != nil {
			field = orNew(&previous.repeat)
		}
		last[first] = field
		n.Observe(field, value)
	}
}

func (n *Inference) observeString(s *Shape, v Value) {
	if s.kinds&(1<<types.String) != 0 {
		return
	}
	if n.PrefersDecimal {
		if whole, scale, ok := decimalDigits(v.Text()); ok {
			s.noteDecimal(whole, scale)
			return
		}
	}
	if n.InferTimestamp && n.isTimestamp(v.Text()) {
		s.note(types.Timestamp)
	} else {
		s.note(types.String)
	}
}

func (n *Inference) isTimestamp(text string) (ok bool) {
	if n.Timestamps == nil {
		_, ok = datetime.ParseTimestamp(text, time.UTC)
	} else {
		_, ok, _ = n.Timestamps.Parse(text, time.UTC) // What fails is a string.
	}
	return ok
}

func (n *Inference) wantsExactNumbers() bool { return n.ExactNumbers && !n.PrefersDecimal }

func (n *Inference) observeNumber(s *Shape, text string, integer bool) {
	if n.wantsExactNumbers() {
		if isFinite := s.numbers.Add(text); !isFinite {
			s.numbers.NonFinite = true
		}
		s.note(types.Double)
		return
	}
	if integer && (len(text) <= types.MaxInt64Precision || isLong(text)) {
		s.note(types.Long)
		return
	}
	if integer || n.PrefersDecimal {
		if whole, scale, ok := decimalDigits(text); ok {
			s.noteDecimal(whole, scale)
			return
		}
	}
	s.note(types.Double)
}

func isLong(text string) bool {
	x, err := decimal.Parse(text, 0)
	return err == nil && x.IsInt64()
}

// decimalDigits returns the digits on each side of a number's point, if a DECIMAL holds it.
func decimalDigits(text string) (whole, scale int, ok bool) {
	spelling, ok := decimal.Scan(text)
	scale = len(spelling.Fraction) - spelling.Exponent
	digits := max(len(strings.TrimLeft(spelling.Whole+spelling.Fraction, "0")), scale, 1)
	return digits - scale, scale, ok && scale >= 0 && digits <= types.MaxPrecision
}

func (s *Shape) noteDecimal(whole, scale int) {
	s.note(types.Decimal)
	s.whole = max(s.whole, whole)
	s.scale = max(s.scale, scale)
}

// Merge notes in s all the values that other has noted.
func (n *Inference) Merge(s, other *Shape) {
	s.kinds |= other.kinds
	s.whole = max(s.whole, other.whole)
	s.scale = max(s.scale, other.scale)
	s.numbers.Merge(other.numbers)
	for name, field := range other.fields {
		n.Merge(n.field(s, name), field)
	}
	if other.element != nil {
		n.Merge(orNew(&s.element), other.element)
	}
	if other.repeat != nil {
		n.Merge(orNew(&s.repeat), other.repeat)
	}
}

// TypeOf returns the type that holds all the values, which at worst is STRING. Fields are in the order of their names.
func (n *Inference) TypeOf(s *Shape) types.Type {
	t, _ := n.typeOf(s)
	return t
}

// typeOf also reports whether a field of the shape is kept, and not dropped for having nothing in it.
func (n *Inference) typeOf(s *Shape) (t types.Type, keep bool) {
	switch {
	case s.kinds == 0:
		return types.Of(types.String), !n.DropFieldIfAllNull
	case s.isOnly(types.Struct):
		t = n.structOf(s)
		return t, len(t.Fields) > 0
	case s.isOnly(types.Array):
		element, keep := n.typeOf(orNew(&s.element))
		return types.ArrayOf(element, true), keep
	case s.isOnly(types.Long, types.Decimal, types.Double):
		return n.numberType(s), true
	case s.isOnly(types.Boolean):
		return types.Of(types.Boolean), true
	case s.isOnly(types.Timestamp):
		return types.Of(types.Timestamp), true
	}
	return types.Of(types.String), true
}

func (n *Inference) structOf(s *Shape) types.Type {
	t := types.StructOf()
	for _, name := range slices.Sorted(maps.Keys(s.fields)) {
		for member := s.fields[name]; member != nil; member = member.repeat {
			if field, keep := n.typeOf(member); keep {
				t.Fields = append(t.Fields, types.Field{Name: name, Type: field, Nullable: true})
			}
		}
	}
	return t
}

func (n *Inference) numberType(s *Shape) types.Type {
	const longDigits = 20 // as Spark counts them
	if n.wantsExactNumbers() {
		return s.numbers.Type()
	}
	if s.isOnly(types.Long) {
		return types.Of(types.Long)
	}
	whole := s.whole
	if !s.isOnly(types.Decimal) {
		whole = max(whole, longDigits)
	}
	if s.isOnly(types.Long, types.Decimal) && whole+s.scale <= types.MaxPrecision {
		return types.DecimalOf(whole+s.scale, s.scale)
	}
	return types.Of(types.Double)
}
