package sort

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"

	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An order compares rows where they lie. It is immutable.
type order struct {
	layout *rows.Layout
	terms  []term
}

// A term is a sort key that is a column.
type term struct {
	column     int
	field      rows.Field
	layout     types.Layout
	descending bool
	nullsFirst bool
	flip       uint64 // all ones if descending
}

func newTerm(key expr.SortKey, column int) term {
	return term{
		column:     column,
		layout:     key.Expr.Type.Layout(),
		descending: key.Descending,
		nullsFirst: key.NullsFirst,
		flip:       -uint64(vector.Bit(key.Descending)),
	}
}

func newOrder(layout *rows.Layout, terms []term) *order {
	for i := range terms {
		terms[i].field = layout.Field(terms[i].column)
	}
	return &order{layout: layout, terms: terms}
}

// nullRank orders a NULL against the values: it is 0 for what comes first, and otherwise 1.
func (t *term) nullRank(isNull bool) int { return vector.Bit(isNull != t.nullsFirst) }

// directed turns the comparison of two values into that of their rows.
func (t *term) directed(comparison int) int {
	if t.descending {
		return -comparison
	}
	return comparison
}

// compare orders two rows by the terms from first on.
func (o *order) compare(a, b rows.Addr, first int) int {
	for i := first; i < len(o.terms); i++ {
		if c := o.compareTerm(&o.terms[i], a, b); c != 0 {
			return c
		}
	}
	return 0
}

func (o *order) compareTerm(t *term, a, b rows.Addr) int {
	aNull := t.field.IsNull(a)
	bNull := t.field.IsNull(b)
	if aNull || bNull {
		return t.nullRank(aNull) - t.nullRank(bNull)
	}
	if t.layout == types.BytesLayout {
		return t.directed(strings.Compare(o.layout.Text(a, t.column), o.layout.Text(b, t.column)))
	}
	c := cmp.Compare(o.word(t, a, 0), o.word(t, b, 0))
	if c == 0 && t.layout == types.Int128Layout {
		return cmp.Compare(o.word(t, a, 1), o.word(t, b, 1))
	}
	return c
}

const signBit = 1 << 63

// word returns a word of a value that is not NULL: number part of a fixed-width one, or the one
// that starts at byte number part of a string.
func (o *order) word(t *term, row rows.Addr, part int) uint64 {
	var signed int64
	switch t.layout {
	case types.BoolLayout:
		signed = int64(rows.Get[uint8](t.field, row))
	case types.Int32Layout:
		signed = int64(rows.Get[int32](t.field, row))
	case types.Int64Layout:
		signed = rows.Get[int64](t.field, row)
	case types.Int128Layout:
		signed = keys.WideWord(rows.Get[decimal.Int128](t.field, row), part)
	case types.Float32Layout:
		signed = keys.FloatWord(float64(rows.Get[float32](t.field, row)))
	case types.Float64Layout:
		signed = keys.FloatWord(rows.Get[float64](t.field, row))
	default:
		return textWord(o.layout.Text(row, t.column)[part:]) ^ t.flip
	}
	return uint64(signed) ^ signBit ^ t.flip
}

// textWordBytes is how much of a string one word holds, padded with zeros. The word's last byte is
// the length of that much, or textGoesOn if there is more.
const (
	textWordBytes = 7
	textGoesOn    = 8
)

func textWord(text string) uint64 {
	if len(text) > textWordBytes {
		return binary.BigEndian.Uint64(vector.AsBytes(text))&^0xFF | textGoesOn
	}
	word := uint64(len(text))
	for i := range len(text) {
		word |= uint64(text[i]) << ((56 - 8*i) & 63)
	}
	return word
}

// nextPart returns the part that follows a word of a value, or false if the word is the last.
func (t *term) nextPart(word uint64, part int) (int, bool) {
	if t.layout == types.BytesLayout {
		return part + textWordBytes, byte(word^t.flip) == textGoesOn
	}
	return 1, t.layout == types.Int128Layout && part == 0
}

// prefix returns a word that orders rows wherever it differs.
func (o *order) prefix(row rows.Addr) uint64 {
	if len(o.terms) == 0 {
		return 0
	}
	t := &o.terms[0]
	if t.field.IsNull(row) {
		return -uint64(t.nullRank(true))
	}
	return o.word(t, row, 0)
}

// compareTied orders two rows that have the same prefix.
func (o *order) compareTied(a, b rows.Addr, prefix uint64) int {
	if prefix == 0 || prefix == math.MaxUint64 { // Either may be a NULL.
		return o.compare(a, b, 0)
	}
	_, more := o.terms[0].nextPart(prefix, 0)
	return o.compare(a, b, vector.Bit(!more))
}
