package exec

import (
	"github.com/dovetail/dovetail/internal/expr"
	"github.com/dovetail/dovetail/internal/nested"
	"github.com/dovetail/dovetail/internal/types"
	"github.com/dovetail/dovetail/internal/vector"
)

// An entrySource turns the entries of one collection after another into the columns of a Generate's batch.
type entrySource interface {
	// begin makes room for a batch of so many rows.
	begin(a *vector.Arena, rows int)
	// open goes to the start of a collection, which is not NULL.
	open(collection string) error
	// take makes its next entries the rows from at on, up to end or until they pass maxBytes.
	take(at, end, maxBytes int) (taken, error)
	// appendColumns appends the vectors of the first n rows. Those that are padded were skipped, and are NULL.
	appendColumns(a *vector.Arena, columns []vector.Column, n int, padded []bool) ([]vector.Column, error)
}

type taken struct {
	entries, bytes int
	wereLast       bool
}

// storedEntries reads arrays and maps.
type storedEntries struct {
	fields []types.Field // of the parts
	inline bool
	parts  [][]string // of each field, by row
	rest   string     // of the open collection
}

func newStoredEntries(collection types.Type, inline bool) *storedEntries {
	fields := collection.Fields
	if inline {
		fields = fields[0].Type.Fields
	}
	return &storedEntries{fields: fields, inline: inline, parts: make([][]string, len(fields))}
}

func (s *storedEntries) begin(a *vector.Arena, rows int) {
	for i := range s.parts {
		s.parts[i] = a.Strings(rows)
	}
}

func (s *storedEntries) open(collection string) error {
	s.rest = collection
	return nil
}

func (s *storedEntries) take(at, end, maxBytes int) (taken, error) {
	row, rest := at, s.rest
	for ; row < end && rest[0] != nested.End && len(s.rest)-len(rest) < maxBytes; row++ {
		rest = s.cutEntry(row, rest)
	}
	t := taken{entries: row - at, bytes: len(s.rest) - len(rest), wereLast: rest[0] == nested.End}
	s.rest = rest
	return t, nil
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

// sequenceEntries reads the values of expr.AsProgression.
type sequenceEntries struct {
	element     types.Type
	progression *expr.Progression
	values      []int64
}

func (s *sequenceEntries) begin(a *vector.Arena, rows int) { s.values = vector.Zeroed[int64](a, rows) }

func (s *sequenceEntries) open(collection string) error { return s.progression.Open(collection) }

func (s *sequenceEntries) take(at, end, _ int) (taken, error) {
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
