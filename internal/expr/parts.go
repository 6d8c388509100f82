package expr

import (
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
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
		if err := f.expectParts(f.longPartsOf(f.args...)); err != nil {
			return nil, err
		}
		return k(f)
	})
}

// longPartsOf counts the parts in the longest value of each array or map among the arguments, if that is long.
func (f *frame) longPartsOf(args ...*vector.Vector) (parts int) {
	for _, v := range args {
		if !v.Type.IsNested() || v.Type.Kind == types.Struct {
			continue
		}
		longest := ""
		for row, value := range operandOf[string](v).values {
			if len(value) > len(longest) && (v.IsConstant() || !f.isNull(row) && !v.IsNull(row)) {
				longest = value
			}
		}
		if len(longest) > maxKeptScratch {
			parts += countParts(v.Type.Fields, longest)
		}
	}
	return parts
}

// expectParts charges for n more parts of a long value, which eachList and newPartSet then make room for.
func (f *frame) expectParts(n int) error {
	f.longParts += n
	return f.arena.Charge(n * nested.PartOverhead)
}

// countParts returns the number of parts in an array or a map whose type has the fields.
func countParts(fields []types.Field, list string) int {
	return nested.Length(&types.Type{Fields: fields}, list) * len(fields)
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
		if len(value) > maxKeptScratch && len(l.parts) == 0 {
			// Growing step by step would leave several times as much garbage.
			l.parts = make([]string, 0, countParts(l.fields, value))
		}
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
	parts := make([]string, 0, f.longParts+1)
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

func checkArrayLength(elements uint64) error {
	if elements > maxArrayLength {
		return sqlerr.CollectionSizeLimitExceededParameter.New(
			"an array cannot have more than %d elements", maxArrayLength)
	}
	return nil
}

// listRoom returns an empty buffer for an array of a number of elements that take a number of bytes.
func (f *frame) listRoom(elements, bytes uint64) ([]byte, error) {
	if err := checkArrayLength(elements); err != nil {
		return nil, err
	}
	return f.textRoom(int64(bytes) + 1)
}

func endList(list []byte) string { return vector.AsString(append(list, nested.End)) }

// An ordering turns parts of a type into keys, which compare as bytes as the parts do in Spark.
type ordering struct{ floats *types.Type } // nil if parts are their own keys

func orderingOf(t types.Type) ordering {
	if t.HoldsFloats() {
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

// keepNulls makes the result NULL where one of the arguments is, for a function that is not strict in all.
func (f *frame) keepNulls(args ...*vector.Vector) {
	for _, v := range args {
		f.nulls = vector.Either(f.arena, f.nulls, v.Nulls)
	}
}

func firstIsNullable(args []*Expr) bool { return args[0].Nullable }
