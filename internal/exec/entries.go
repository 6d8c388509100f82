package exec

import (
	"github.com/dovetail/dovetail/internal/expr/fn/collectionfn"
	"github.com/dovetail/dovetail/internal/value/nested"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// An entrySource turns the entries of one collection after another into the columns of a Generate's batch.
type entrySource interface {
	// begin makes room for a batch of so many rows.
	begin(a *vector.Arena, rows int)
	// take makes the next entries of a collection, which is not NULL, the rows from at on. It stops at end,
	// or when they pass maxBytes. Unless the collection is new, it goes on from where it stopped before.
	take(collection string, isNew bool, at, end, maxBytes int) (taken, error)
	// appendColumns appends the vectors of the first n rows. Those that are padded were skipped, and are NULL.
	appendColumns(a *vector.Arena, columns []vector.Column, n int, padded []bool) ([]vector.Column, error)
}

type taken struct {
	entries, bytes int
	wereLast       bool
}

// storedEntries reads arrays and maps.
type storedEntries struct {
	fields       []types.Field // of the parts
	inline       bool
	isPlainArray bool       // an entry is one part
	parts        [][]string // of each field, by row
	offset       int        // of the next entry in its collection
}

func newStoredEntries(collection types.Type, inline bool) *storedEntries {
	fields := collection.Fields
	if inline {
		fields = fields[0].Type.Fields
	}
	return &storedEntries{
		fields:       fields,
		inline:       inline,
		isPlainArray: len(fields) == 1 && !inline,
		parts:        make([][]string, len(fields)),
	}
}

func (s *storedEntries) begin(a *vector.Arena, rows int) {
	for i := range s.parts {
		s.parts[i] = a.Strings(rows)
	}
}

func (s *storedEntries) take(collection string, isNew bool, at, end, maxBytes int) (taken, error) {
	if isNew {
		s.offset = 0
	}
	data := collection[s.offset:]
	row := at
	rest := data
	for ; row < end && rest[0] != nested.End && len(data)-len(rest) < maxBytes; row++ {
		if s.isPlainArray { // It is by far the most common, and spares each element a call and a loop.
			s.parts[0][row], rest = nested.CutPart(&s.fields[0].Type, rest)
		} else {
			rest = s.cutEntry(row, rest)
		}
	}
	s.offset += len(data) - len(rest)
	return taken{entries: row - at, bytes: len(data) - len(rest), wereLast: rest[0] == nested.End}, nil
}

// cutEntry makes the entry at the start of data a row, and returns what follows it.
func (s *storedEntries) cutEntry(row int, data string) (rest string) {
	rest = data
	if s.inline {
		rest = data[1:]
		if data[0] == nested.Null {
			return rest
		}
	}
	for i := range s.fields {
		s.parts[i][row], rest = nested.CutPart(&s.fields[i].Type, rest)
	}
	return rest
}

func (s *storedEntries) appendColumns(
	a *vector.Arena, columns []vector.Column, n int, _ []bool,
) ([]vector.Column, error) {
	for i, field := range s.fields {
		v, err := nested.Decode(a, field.Type, s.parts[i][:n])
		if err != nil {
			return nil, err
		}
		columns = append(columns, v)
	}
	return columns, nil
}

// sequenceEntries reads the values of collectionfn.AsProgression.
type sequenceEntries struct {
	element     types.Type
	progression *collectionfn.Progression
	values      []int64
}

func (s *sequenceEntries) begin(a *vector.Arena, rows int) { s.values = vector.Zeroed[int64](a, rows) }

func (s *sequenceEntries) take(collection string, isNew bool, at, end, _ int) (taken, error) {
	if isNew {
		if err := s.progression.Open(collection); err != nil {
			return taken{}, err
		}
	}
	n, done, err := s.progression.Next(s.values[at:end])
	return taken{entries: n, wereLast: done}, err
}

func (s *sequenceEntries) appendColumns(
	a *vector.Arena, columns []vector.Column, n int, padded []bool,
) ([]vector.Column, error) {
	if s.element.Layout() == types.Int64Layout {
		return append(columns, vector.Wrap(a, s.element, s.values[:n], padded)), nil
	}
	narrow := vector.Alloc[int32](a, n)
	for i, value := range s.values[:n] {
		narrow[i] = int32(value)
	}
	return append(columns, vector.Wrap(a, s.element, narrow, padded)), nil
}
