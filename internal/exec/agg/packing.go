package agg

import (
	"math"

	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/value/decimal"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A packing lays a key out as words and strings that are equal exactly when the keys are. The
// words hold every fixed-width column and a bit for each nullable one. A NULL is zero or empty.
//
//	(INT, nullable DATE, STRING):  | date: 32 | int: 32 |  | unused | date is NULL: 1 |  string
type packing struct {
	columns      []packedColumn
	words, texts int
}

type packedColumn struct {
	expr.Column
	parts []bitField // one for each of keys.Word
	text  int        // which string, if there are no parts
	null  bitField
}

type bitField struct {
	word  int
	shift uint
	mask  uint64
}

// packedKeys is keys one after another: those of a batch's rows, or of a table's groups.
type packedKeys struct {
	words []uint64
	texts []string
}

func newPacking(columns []expr.Column) *packing {
	p := &packing{}
	var used []uint
	allocate := func(bits uint) bitField {
		word := 0
		for word < len(used) && used[word]+bits > 64 {
			word++
		}
		if word == len(used) {
			used = append(used, 0)
		}
		used[word] += bits
		return bitField{word, used[word] - bits, math.MaxUint64 >> (64 - bits)}
	}
	for _, column := range columns {
		packed := packedColumn{Column: column, text: p.texts}
		for range keys.WordCount(column.Type) {
			packed.parts = append(packed.parts, allocate(wordBits(column.Type)))
		}
		if packed.parts == nil {
			p.texts++
		}
		if column.Nullable {
			packed.null = allocate(1)
		}
		p.columns = append(p.columns, packed)
	}
	p.words = len(used)
	return p
}

// wordBits returns how many low bits of a keys.Word tell the type's values apart.
func wordBits(t types.Type) uint {
	switch t.Layout() {
	case types.BoolLayout:
		return 1
	case types.Int32Layout:
		return 32
	default:
		return 64
	}
}

func (p *packing) pack(a *vector.Arena, columns []*vector.Vector) packedKeys {
	n := columns[0].Len
	out := packedKeys{vector.Zeroed[uint64](a, n*p.words), a.Strings(n * p.texts)}
	for i, v := range columns {
		c := &p.columns[i]
		for part, field := range c.parts {
			field.put(out.words, p.words, keys.Word(a, v, part), v.Nulls)
		}
		if c.parts == nil {
			for row, text := range vector.Values[string](vector.Flatten(a, v)) {
				if !v.IsNull(row) {
					out.texts[row*p.texts+c.text] = text
				}
			}
		}
		if c.Nullable {
			for row, null := range v.Nulls {
				out.words[row*p.words+c.null.word] |= uint64(vector.Bit(null)) << (c.null.shift & 63)
			}
		}
	}
	return out
}

//go:noinline
func (f bitField) put(words []uint64, stride int, values []int64, nulls []bool) {
	at := f.word
	shift := f.shift & 63
	for i, value := range values {
		mask := f.mask
		if nulls != nil {
			mask &= uint64(vector.Bit(nulls[i]) - 1)
		}
		words[at] |= uint64(value) & mask << shift
		at += stride
	}
}

// extract sets out to the field of one key after another.
func extract[T uint8 | uint32 | uint64](out []T, f bitField, words []uint64, stride int) []T {
	for i := range out {
		out[i] = T(words[i*stride+f.word] >> (f.shift & 63) & f.mask)
	}
	return out
}

// unpack appends the columns of the keys [from, to).
func (p *packing) unpack(a *vector.Arena, into []*vector.Vector, all packedKeys, from, to int) []*vector.Vector {
	span := packedKeys{all.words[from*p.words:], all.texts[from*p.texts:]}
	for i := range p.columns {
		c := &p.columns[i]
		v := vector.New(a, c.Type, to-from)
		p.unpackValues(a, v, c, span)
		if c.Nullable {
			nulls := vector.New(a, types.Of(types.Boolean), v.Len)
			extract(vector.Values[uint8](nulls), c.null, span.words, p.words)
			v.Nulls = vector.NilIfNone(vector.Values[bool](nulls))
		}
		into = append(into, v)
	}
	return into
}

func (p *packing) unpackValues(a *vector.Arena, v *vector.Vector, c *packedColumn, from packedKeys) {
	part := func(i int) []uint64 { return extract(vector.Alloc[uint64](a, v.Len), c.parts[i], from.words, p.words) }
	switch v.Type.Layout() {
	case types.BoolLayout:
		extract(vector.Values[uint8](v), c.parts[0], from.words, p.words)
	case types.Int32Layout:
		extract(vector.Values[uint32](v), c.parts[0], from.words, p.words)
	case types.Int64Layout:
		extract(vector.Values[uint64](v), c.parts[0], from.words, p.words)
	case types.Float32Layout:
		keys.Floats(vector.Values[float32](v), part(0))
	case types.Float64Layout:
		keys.Floats(vector.Values[float64](v), part(0))
	case types.Int128Layout:
		keys.Wides(vector.Values[decimal.Int128](v), part(0), part(1))
	default:
		texts := vector.Values[string](v)
		for i := range texts {
			texts[i] = from.texts[i*p.texts+c.text]
		}
	}
}
