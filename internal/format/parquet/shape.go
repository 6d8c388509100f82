package parquet

import (
	"cmp"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	fileformat "github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A shape says how to assemble a nested value, or a part of one, from the leaves of its column.
type shape struct {
	kind     shapeKind
	present  uint32 // the definition level from which it is not NULL
	inner    levels // of a list
	ifNull   error  // nil if it may be NULL
	parts    []shape
	from, to int // its leaves, of which the first decides what is NULL and where a list ends
}

type shapeKind uint8

const (
	absentShape shapeKind = iota // The file lacks it, so it is NULL.
	valueShape                   // a leaf
	structShape                  // its parts once
	listShape                    // an array or a map: its parts any number of times
	probeShape                   // a leaf that is passed over, where all the parts that are wanted are absent
)

// A nestedLeaf is a chunk that a nested column is assembled from.
type nestedLeaf struct {
	*Column
	markerBytes int // the most bytes that an entry adds to a row, besides its value
}

// nestedColumn plans the reading of a stored column as a type of the same kind.
func (f *File) nestedColumn(
	stored *storedColumn, name string, target types.Type, at fileformat.Locator,
) (*Column, error) {
	c := &Column{storedColumn: stored, file: f, name: name, target: target}
	whole, err := c.planShape(stored, name, target, at)
	c.shape = &whole
	return c, err
}

// planShape adds the leaves of a part, which may be nil, and returns its shape.
func (c *Column) planShape(
	stored *storedColumn, name string, target types.Type, at fileformat.Locator,
) (shape, error) {
	if isUUID(stored, at) {
		leaf := nestedLeaf{Column: c.file.uuidColumn(stored, name), markerBytes: 2 + uuidTextBytes - uuidBytes}
		c.leaves = append(c.leaves, leaf)
		return shape{kind: valueShape, present: stored.definition, from: len(c.leaves) - 1, to: len(c.leaves)}, nil
	}
	stored, err := admit(stored, name, target)
	if stored == nil {
		return shape{kind: absentShape}, err
	}
	s := shape{kind: valueShape, present: stored.definition, inner: stored.inner, from: len(c.leaves)}
	if target.IsNested() {
		err = c.planParts(&s, stored, name, target, at)
	} else {
		var column *Column
		column, err = c.file.leafColumn(stored, name, target)
		c.leaves = append(c.leaves, nestedLeaf{Column: column, markerBytes: 2})
	}
	s.to = len(c.leaves)
	return s, err
}

// planParts matches the fields of a struct by name or id, and the parts of an array or a map by position.
func (c *Column) planParts(
	s *shape, stored *storedColumn, name string, target types.Type, at fileformat.Locator,
) (err error) {
	s.kind = listShape
	s.parts = make([]shape, len(target.Fields))
	var index nameIndex
	if target.Kind == types.Struct {
		s.kind = structShape
		index = indexNames(stored.parts)
	}
	markerBytes := 2
	for i, field := range target.Fields {
		var part *storedColumn
		if s.kind == listShape {
			part = &stored.parts[i]
		} else if part, err = c.file.locate(stored.parts, index, field.Name, at.Part(i)); err != nil {
			return err
		}
		if s.parts[i], err = c.planShape(part, name+"."+field.Name, field.Type, at.Part(i)); err != nil {
			return err
		}
		s.parts[i].ifNull = ifNull(at.Part(i), name+"."+field.Name)
		if target.Kind == types.Map && i == 0 {
			s.parts[i].ifNull = errNullKey
		}
		if s.parts[i].kind == absentShape {
			markerBytes++
		}
	}
	if len(c.leaves) == s.from {
		c.addProbeLeaf(s, stored, name)
	}
	c.leaves[s.from].markerBytes += markerBytes
	return nil
}

// addProbeLeaf gives a part that has no leaf the one that is likely to be the smallest.
// Its levels alone tell where the part is NULL.
func (c *Column) addProbeLeaf(s *shape, stored *storedColumn, name string) {
	isText := func(leaf *storedColumn) bool { return leaf.element.Type.V == format.ByteArray }
	probe := slices.MinFunc(stored.leaves(nil), func(a, b *storedColumn) int {
		return cmp.Or(cmp.Compare(a.repetition, b.repetition), vector.Bit(isText(a))-vector.Bit(isText(b)))
	})
	deepest := levels{repetition: max(stored.repetition, stored.inner.repetition)}
	s.parts = append(s.parts, shape{kind: probeShape, inner: deepest, from: s.from, to: s.from + 1})
	levelsOnly := &Column{storedColumn: probe, file: c.file, name: name, target: types.Of(types.Null)}
	c.leaves = append(c.leaves, nestedLeaf{Column: levelsOnly})
}

func (c *Column) nestedSizes(group Group) (stored, decoded int64) {
	decoded = group.meta.Rows * int64(types.BytesLayout.Width())
	for _, l := range c.leaves {
		meta := l.meta(group)
		stored += meta.CompressedSize
		decoded += min(meta.Values, maxTextEstimate) * int64(l.fixedBytes())
		if l.isText() {
			decoded += l.textBytes(group)
		}
	}
	return stored, decoded
}

// fixedBytes returns the most that an entry adds to a row, besides text.
func (l nestedLeaf) fixedBytes() int {
	if l.isText() {
		return l.markerBytes
	}
	return l.markerBytes + l.target.Layout().Width()
}
