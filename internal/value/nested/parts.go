package nested

import (
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Parts is a vector of a nested type, opened one level.
type Parts struct {
	Type  types.Type
	Len   int
	Nulls []bool
	// A struct has a child of Len rows for each field. An array has one child and a map two, and
	// their row i is the children's rows Offsets[i] to Offsets[i+1].
	Children []*vector.Vector
	Offsets  []int
}

// Span returns the children's rows that make up a row.
func (p *Parts) Span(row int) (from, to int) {
	if p.Type.Kind == types.Struct {
		return row, row + 1
	}
	return p.Offsets[row], p.Offsets[row+1]
}

// Count returns the number of rows of each child.
func (p *Parts) Count() int {
	if p.Type.Kind == types.Struct {
		return p.Len
	}
	return p.Offsets[p.Len]
}

// PartOverhead is what an unpacked part takes, besides its text: a string, a value and a flag.
const PartOverhead = 32

// Unpack opens a vector. A NULL, or the blank entry of a dictionary, has no elements and only NULL fields.
func Unpack(a *vector.Arena, v *vector.Vector) (*Parts, error) {
	p := &Parts{Type: v.Type, Len: v.Len, Nulls: v.Nulls}
	values := Values(a, v)
	fields := v.Type.Fields
	if v.Type.Kind != types.Struct {
		p.Offsets = vector.Zeroed[int](a, v.Len+1)
		for row, value := range values {
			p.Offsets[row+1] = p.Offsets[row] + Length(&v.Type, value)
		}
		if err := a.Expect(p.Count() * len(fields) * PartOverhead); err != nil {
			return nil, err
		}
	}
	parts := make([][]string, len(fields))
	for i := range parts {
		parts[i] = a.Strings(p.Count())
	}
	for row, rest := range values {
		for at, end := p.Span(row); at < end && rest != ""; at++ {
			for i := range fields {
				parts[i][at], rest = CutPart(&fields[i].Type, rest)
			}
		}
	}
	for i, field := range fields {
		child, err := Decode(a, field.Type, parts[i])
		if err != nil {
			return nil, err
		}
		p.Children = append(p.Children, child)
	}
	return p, nil
}

// Values returns the bytes of each row, and none for a NULL.
func Values(a *vector.Arena, v *vector.Vector) []string {
	values := vector.Values[string](vector.Flatten(a, v))
	if v.Nulls == nil {
		return values
	}
	present := a.Strings(v.Len)
	for row, value := range values {
		if !v.Nulls[row] {
			present[row] = value
		}
	}
	return present
}

// Length returns the number of elements of an array, or entries of a map.
func Length(t *types.Type, value string) (n int) {
	for ; value != "" && value[0] != End; n++ {
		for i := range t.Fields {
			_, value = CutPart(&t.Fields[i].Type, value)
		}
	}
	return n
}

// AppendParts appends the parts of a value, whose type has the fields.
func AppendParts(parts []string, fields []types.Field, value string) []string {
	for value != "" && value[0] != End {
		for i := range fields {
			var part string
			part, value = CutPart(&fields[i].Type, value)
			parts = append(parts, part)
		}
	}
	return parts
}

// Field returns one field of a vector of structs.
func Field(a *vector.Arena, v *vector.Vector, field int) (*vector.Vector, error) {
	parts := a.Strings(v.Len)
	for row, rest := range Values(a, v) {
		for i := 0; i <= field && rest != ""; i++ {
			parts[row], rest = CutPart(&v.Type.Fields[i].Type, rest)
		}
	}
	return Decode(a, v.Type.Fields[field].Type, parts)
}

// Pack undoes Unpack. The children may be coded.
func Pack(a *vector.Arena, p *Parts) (*vector.Vector, error) {
	isList := p.Type.Kind != types.Struct
	size := p.Len
	for row := range p.Len {
		for at, end := p.Span(row); at < end && (p.Nulls == nil || !p.Nulls[row]); at++ {
			for _, child := range p.Children {
				size += PartSize(child, at)
			}
		}
	}
	room, err := a.Bytes(size)
	if err != nil {
		return nil, err
	}
	values := a.Strings(p.Len)
	for row := range values {
		if p.Nulls != nil && p.Nulls[row] {
			continue
		}
		value := room[:0]
		for at, end := p.Span(row); at < end; at++ {
			for _, child := range p.Children {
				value = AppendPart(value, child, at)
			}
		}
		if isList {
			value = append(value, End)
		}
		values[row] = vector.AsString(value)
		room = room[len(value):]
	}
	return vector.Wrap(a, p.Type, values, p.Nulls), nil
}
