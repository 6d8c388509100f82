package nested

import (
	"slices"
	"strings"

	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// NeedsNormalizing reports whether t is a nested type whose equal values may have different bytes.
func NeedsNormalizing(t types.Type) bool { return t.IsNested() && (t.HoldsFloats() || t.HoldsMap()) }

// Normalize returns nested values with every -0.0 as 0.0 and every map in order of its keys, so that
// equal values have equal bytes. It returns a vector of any other type as it is.
func Normalize(a *vector.Arena, v *vector.Vector) (*vector.Vector, error) {
	if !NeedsNormalizing(v.Type) {
		return v, nil
	}
	// A map's entries are sorted on the Go heap, where a long one takes several times its size.
	const longValue, sortingFactor = 64 << 10, 5
	out := a.Strings(v.Len)
	for row, value := range Values(a, v) {
		if value == "" {
			continue
		}
		if len(value) > longValue && v.Type.HoldsMap() {
			if err := a.Expect(sortingFactor * len(value)); err != nil {
				return nil, err
			}
		}
		room, err := a.Bytes(len(value))
		if err != nil {
			return nil, err
		}
		copy(room, value)
		normalize(&v.Type, room)
		out[row] = vector.AsString(room)
	}
	return vector.Wrap(a, v.Type, out, v.Nulls), nil
}

// The zeros of a DOUBLE. Those of a FLOAT are their first halves.
const (
	negativeZero = "\x7f\xff\xff\xff\xff\xff\xff\xff"
	positiveZero = "\x80\x00\x00\x00\x00\x00\x00\x00"
)

// NormalPart is Normalize for one part that holds no map. It allocates only if that may hold -0.0.
func NormalPart(t *types.Type, part string) string {
	if !strings.Contains(part, negativeZero[:4]) {
		return part
	}
	data := []byte(part)
	normalizePart(t, data)
	return vector.AsString(data)
}

// NormalValue is NormalPart for a whole value.
func NormalValue(t *types.Type, value string) string {
	if !strings.Contains(value, negativeZero[:4]) {
		return value
	}
	data := []byte(value)
	normalize(t, data)
	return vector.AsString(data)
}

// normalizePart changes the part at the start of data, and returns what follows it.
func normalizePart(t *types.Type, data []byte) []byte {
	if t.IsNested() && data[0] == Present {
		return normalize(t, data[1:])
	}
	part, _ := CutPart(t, vector.AsString(data))
	width := len(part) - 1
	if t.IsFloating() && part[1:] == negativeZero[:width] {
		copy(data[1:], positiveZero[:width])
	}
	return data[len(part):]
}

// normalize is normalizePart for a nested value.
func normalize(t *types.Type, data []byte) []byte {
	var entries []string
	rest := data
	for t.Kind == types.Struct || rest[0] != End {
		entry := rest
		for i := range t.Fields {
			rest = normalizePart(&t.Fields[i].Type, rest)
		}
		if t.Kind == types.Struct {
			return rest
		}
		if t.Kind == types.Map {
			entries = append(entries, vector.AsString(entry[:len(entry)-len(rest)]))
		}
	}
	if !slices.IsSorted(entries) {
		slices.Sort(entries)
		copy(data, strings.Join(entries, ""))
	}
	return rest[1:]
}
