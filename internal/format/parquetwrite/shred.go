package parquetwrite

import (
	"fmt"
	"slices"

	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// The entries that all the windows of a column hold together, and the bounds of one window.
const (
	columnEntries                      = 8 << 10
	minWindowEntries, maxWindowEntries = 64, 2 << 10
)

// A shredder cuts the rows of a nested column into the entries of its leaves. Each leaf's entries gather in
// a window, which goes to its encoder when it is full, so a row of any size is shredded in the same memory.
type shredder struct {
	space   *workspace
	name    string
	shape   shape
	leaves  []leaf
	windows []*window // one for each leaf
	text    textMeter
	err     error // the first failure
}

// A shape is a part of a nested type, and the levels that stand for it.
type shape struct {
	t          types.Type
	optional   bool
	present    uint32 // the definition level if it is not NULL; a list with elements has one more
	repetition uint32 // of a list's elements after the first
	parts      []shape
	from, to   int // its leaves
}

// A window is the entries of a leaf that its encoder has yet to see.
type window struct {
	t       types.Type
	encoder encoder
	levels  entryLevels

	n                        int
	repetitions, definitions []uint32
	parts                    []string // empty for an entry with no value
}

func newShredder(space *workspace, field types.Field) *shredder {
	s := &shredder{space: space, name: field.Name}
	s.shape = s.plan(field, nil, 0, 0)
	return s
}

// plan adds the leaves of a field, given the path and the levels of its parent.
func (s *shredder) plan(field types.Field, path []string, definition, repetition uint32) shape {
	path = append(slices.Clone(path), field.Name)
	if field.Nullable {
		definition++
	}
	part := shape{t: field.Type, optional: field.Nullable, present: definition, from: len(s.leaves)}
	if field.Type.IsNested() {
		repeated, parts := storedParts(field.Type)
		part.repetition = repetition + uint32(len(repeated))
		innerPath := slices.Concat(path, repeated)
		innerDefinition := definition + uint32(len(repeated))
		for _, inner := range parts {
			part.parts = append(part.parts, s.plan(inner, innerPath, innerDefinition, part.repetition))
		}
	} else {
		element := schemaElement(field, s.space.timestamps)
		w := &window{t: field.Type}
		w.levels.repetitions.most = repetition
		w.levels.definitions.most = definition
		w.encoder = newEncoder(s.space, field.Type, element, &w.levels)
		s.leaves = append(s.leaves, leaf{path: path, element: element, encoder: w.encoder})
		s.windows = append(s.windows, w)
	}
	part.to = len(s.leaves)
	return part
}

// plainBound counts on an empty string, which has two bytes here and four as PLAIN, being what grows most.
func (s *shredder) plainBound(v *vector.Vector, from, to int) int {
	return 2 * s.text.bound(v, from, to)
}

func (s *shredder) add(v *vector.Vector, from, to int) error {
	a := s.space.windows
	size := min(max(columnEntries/len(s.windows), minWindowEntries), maxWindowEntries)
	if err := a.Reset(); err != nil {
		return err
	}
	for _, w := range s.windows {
		w.repetitions = vector.Alloc[uint32](a, size)
		w.definitions = vector.Alloc[uint32](a, size)
		w.parts = a.Strings(size)
	}
	for row, value := range nested.Values(a, v.Slice(a, from, to)) {
		if v.IsNull(from + row) {
			s.shredNull(&s.shape, 0)
		} else {
			s.shredValue(&s.shape, value, 0)
		}
	}
	for _, w := range s.windows {
		s.flush(w)
	}
	return s.err
}

// shredPart shreds the part that data starts with, and returns what follows it.
func (s *shredder) shredPart(part *shape, data string, repetition uint32) (rest string) {
	switch {
	case data[0] == nested.Null:
		s.shredNull(part, repetition)
		return data[1:]
	case part.parts != nil:
		return s.shredValue(part, data[1:], repetition)
	}
	value, rest := nested.CutPart(&part.t, data)
	s.addEntry(s.windows[part.from], value, repetition, part.present)
	return rest
}

// shredValue is shredPart for a nested value that is not NULL.
func (s *shredder) shredValue(part *shape, data string, repetition uint32) (rest string) {
	if part.t.Kind == types.Struct {
		return s.shredParts(part, data, repetition)
	}
	if data[0] == nested.End {
		s.addGap(part, repetition, part.present)
	}
	for ; data[0] != nested.End; repetition = part.repetition {
		data = s.shredParts(part, data, repetition)
	}
	return data[1:]
}

func (s *shredder) shredParts(part *shape, data string, repetition uint32) (rest string) {
	for i := range part.parts {
		data = s.shredPart(&part.parts[i], data, repetition)
	}
	return data
}

func (s *shredder) shredNull(part *shape, repetition uint32) {
	if !part.optional && s.err == nil {
		s.err = fmt.Errorf("column `%s` holds a map with a NULL key", s.name)
	}
	s.addGap(part, repetition, part.present-1)
}

// addGap adds the entry that stands for a NULL or an empty list to each leaf below it.
func (s *shredder) addGap(part *shape, repetition, definition uint32) {
	for _, w := range s.windows[part.from:part.to] {
		s.addEntry(w, "", repetition, definition)
	}
}

func (s *shredder) addEntry(w *window, part string, repetition, definition uint32) {
	w.parts[w.n] = part
	w.repetitions[w.n] = repetition
	w.definitions[w.n] = definition
	w.n++
	if w.n == len(w.parts) {
		s.flush(w)
	}
}

func (s *shredder) flush(w *window) {
	if s.err == nil && w.n > 0 {
		s.err = w.encode(s.space.parts)
	}
	clear(w.parts[:w.n]) // They view a batch that will be gone.
	w.n = 0
}

func (w *window) encode(a *vector.Arena) error {
	if err := a.Reset(); err != nil {
		return err
	}
	v, err := nested.Decode(a, w.t, w.parts[:w.n])
	if err != nil {
		return err
	}
	w.levels.repetitions.coming = w.repetitions
	w.levels.definitions.coming = w.definitions
	return w.encoder.add(v, 0, w.n)
}
