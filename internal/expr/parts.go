package expr

import (
	"slices"

	"github.com/dovetail/dovetail/internal/nested"
	"github.com/dovetail/dovetail/internal/sqlerr"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

// This file is what the functions of nested values share. They move and compare the encoded parts
// of their arguments, so each has one kernel for all types of element.

var (
	arrayParam = param{types.Array}
	mapParam   = param{types.Map}
)

const nullPart = string(rune(nested.Null))

func element(e *Expr) types.Field  { return e.Type.Fields[0] }
func mapKey(e *Expr) types.Field   { return e.Type.Fields[0] }
func mapValue(e *Expr) types.Field { return e.Type.Fields[1] }

// onParts is fixed for a kernel that reads partLists. Those of long values are charged first.
func onParts(k kernel) maker {
	return fixed(func(f *frame) (*vector.Vector, error) {
		for _, v := range f.args {
			if !v.Type.IsNested() {
				continue
			}
			longest := ""
			for row, value := range operandOf[string](v).values {
				if len(value) > len(longest) && !f.isNull(row) && !v.IsNull(row) {
					longest = value
				}
			}
			if len(longest) > maxKeptScratch && v.Type.Kind != types.Struct {
				if err := f.arena.Expect(nested.Length(&v.Type, longest) * len(v.Type.Fields) * nested.PartOverhead); err != nil {
					return nil, err
				}
			}
		}
		return k(f)
	})
}

// A partList reads an argument one row at a time, as its fields, its elements, or its keys and values in turn.
type partList struct {
	fields []types.Field
	values operand[string]
	last   string
	parts  []string
}

func partsOf(v *vector.Vector) *partList {
	return &partList{fields: v.Type.Fields, values: operandOf[string](v)}
}

func allPartsOf(args []*vector.Vector) []*partList {
	lists := make([]*partList, len(args))
	for i, v := range args {
		lists[i] = partsOf(v)
	}
	return lists
}

// at returns the parts of a row that is not NULL. They are not to be changed, and last until the next call.
func (l *partList) at(row int) []string {
	if value := l.values.at(row); value != l.last {
		l.last, l.parts = value, nested.AppendParts(l.parts[:0], l.fields, value)
	}
	return l.parts
}

// asParts returns each row of an argument of any type as a part.
func asParts(a *vector.Arena, v *vector.Vector) (operand[string], error) {
	mask := -1
	if v.IsConstant() && v.Nulls == nil {
		v, mask = v.Dict.Values, 0
	}
	parts := a.Strings(v.Len)
	return operand[string]{values: parts, mask: mask}, nested.Encode(a, v, parts)
}

// eachList is eachRow for a function that appends the parts of a nested result to out, which is empty.
func eachList(f *frame, fn func(out []string, row int) ([]string, error)) (*vector.Vector, error) {
	values := output[string](f)
	var parts []string
	for row := range values {
		if f.isNull(row) {
			continue
		}
		made, err := fn(parts[:0], row)
		if err != nil {
			err = f.fail(row, err)
		} else {
			if parts = made; f.typ.Kind != types.Struct {
				parts = append(parts, string(rune(nested.End)))
			}
			values[row], err = f.join("", parts...)
		}
		if err != nil {
			return nil, err
		}
	}
	return finish(f, values)
}

// eachPart is eachRow for a function that returns its result as a part.
func eachPart(f *frame, fn func(row int) (string, error)) (*vector.Vector, error) {
	parts := f.arena.Strings(f.rows)
	for row := range parts {
		if f.isNull(row) {
			continue
		}
		part, err := fn(row)
		if err == nil {
			parts[row] = part
		} else if err = f.fail(row, err); err != nil {
			return nil, err
		}
	}
	return nested.Decode(f.arena, f.typ, parts)
}

// maxArrayLength is the most elements that an array of Spark's can have.
const maxArrayLength = 1<<31 - 16

// listRoom returns an empty buffer for an array of a number of elements that take a number of bytes.
func (f *frame) listRoom(elements, bytes uint64) ([]byte, error) {
	if elements > maxArrayLength {
		return nil, sqlerr.New("COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER", "an array cannot have more than %d elements", maxArrayLength)
	}
	return f.textRoom(int64(bytes) + 1)
}

func endList(list []byte) string { return vector.AsString(append(list, nested.End)) }

// An ordering turns parts of a type into keys, which compare as bytes as the parts do in Spark.
type ordering struct{ floats *types.Type } // nil if parts are their own keys

func orderingOf(t types.Type) ordering {
	if nested.HasFloats(t) {
		return ordering{&t}
	}
	return ordering{}
}

func (o ordering) key(part string) string {
	if o.floats == nil {
		return part
	}
	return nested.NormalPart(o.floats, part)
}

// index returns the place of the first of every stride parts that equals the wanted one, or -1.
func (o ordering) index(parts []string, stride int, wanted string) int {
	wanted = o.key(wanted)
	for i := 0; i < len(parts); i += stride {
		if o.key(parts[i]) == wanted {
			return i
		}
	}
	return -1
}

// A partSet numbers the distinct parts that it is given.
type partSet struct {
	ordering
	keys   []string
	places map[string]int // once there are too many to scan
}

func (s *partSet) reset() { s.keys, s.places = s.keys[:0], nil }

// find returns the number of a part, or -1.
func (s *partSet) find(part string) int {
	if s.places == nil {
		return slices.Index(s.keys, s.key(part))
	}
	return s.places[s.key(part)] - 1
}

// add reports whether the part is new.
func (s *partSet) add(part string) bool {
	const maxScanned = 32
	if s.find(part) >= 0 {
		return false
	}
	if s.keys = append(s.keys, s.key(part)); len(s.keys) <= maxScanned {
		return true
	}
	if s.places == nil {
		s.places = map[string]int{}
	}
	for i := len(s.places); i < len(s.keys); i++ {
		s.places[s.keys[i]] = i + 1
	}
	return true
}

// fill makes the parts all that the set has.
func (s *partSet) fill(parts []string) {
	s.reset()
	for _, part := range parts {
		s.add(part)
	}
}

// keepNulls makes the result NULL where one of the arguments is, for a function that is not strict in all.
func (f *frame) keepNulls(args ...*vector.Vector) {
	for _, v := range args {
		f.nulls = vector.Either(f.arena, f.nulls, v.Nulls)
	}
}

func firstIsNullable(args []*Expr) bool { return args[0].Nullable }
