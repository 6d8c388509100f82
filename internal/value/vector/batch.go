package vector

// Bounds of a batch. Its columns should stay in the core's second-level cache from source to sink.
const (
	BatchRows  = 4096
	BatchBytes = 1 << 20 // of text; a batch of one row may be larger
)

// A Column is a vector that may not have been computed yet. A column that nobody loads is never
// decoded, and one that is passed on as it is can still be recognised by a sink.
type Column interface {
	// Load returns the vector, computing it the first time.
	Load() (*Vector, error)
}

// Load makes a vector a Column.
func (v *Vector) Load() (*Vector, error) { return v, nil }

// A Batch is Len rows, at least one. It may have no columns.
type Batch struct {
	Len     int
	Columns []Column
}

// Emit receives batches. A batch is valid only during the call, and is not to be changed.
type Emit func(*Batch) error

// Select returns the given rows of every column, each gathered when it is first loaded.
func (b *Batch) Select(a *Arena, rows []uint32) Batch {
	columns := a.Columns(len(b.Columns))
	for i, column := range b.Columns {
		columns[i] = Select(a, column, rows)
	}
	return Batch{Len: len(rows), Columns: columns}
}

// Range returns the rows [from, to): the batch itself if that is all of them.
func (b *Batch) Range(a *Arena, from, to int) *Batch {
	if to-from == b.Len {
		return b
	}
	rows := b.Select(a, Sequence(Alloc[uint32](a, to-from), uint32(from)))
	return &rows
}

// LoadAll loads every column, appending the vectors to into[:0].
func (b *Batch) LoadAll(into []*Vector) ([]*Vector, error) {
	into = into[:0]
	for _, column := range b.Columns {
		v, err := column.Load()
		if err != nil {
			return nil, err
		}
		into = append(into, v)
	}
	return into, nil
}

// Select returns the given rows of a column, gathered when it is first loaded.
func Select(a *Arena, column Column, rows []uint32) Column {
	s := &a.lazy.take(1)[0]
	*s = selected{arena: a, source: column, rows: rows}
	return s
}

type selected struct {
	arena  *Arena
	source Column
	rows   []uint32
	loaded *Vector
}

func (s *selected) Load() (*Vector, error) {
	if s.loaded == nil {
		source, err := s.source.Load()
		if err != nil {
			return nil, err
		}
		s.loaded = Take(s.arena, source, s.rows)
	}
	return s.loaded, nil
}
