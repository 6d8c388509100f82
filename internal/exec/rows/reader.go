package rows

import "github.com/dovetail/dovetail/internal/value/vector"

// A Reader turns rows back into batches, for one goroutine.
type Reader struct {
	layout  *Layout
	arena   *vector.Arena
	addrs   []Addr
	lazy    []lazyColumn
	columns []vector.Column
	batch   vector.Batch
}

// NewReader returns a reader that makes its vectors in the arena, which it resets for each batch.
func (l *Layout) NewReader(a *vector.Arena) *Reader {
	r := &Reader{layout: l, arena: a, lazy: make([]lazyColumn, len(l.fields))}
	for i := range r.lazy {
		r.lazy[i] = lazyColumn{reader: r, column: i, mayBeNull: l.fields[i].nullMask != 0}
		r.columns = append(r.columns, &r.lazy[i])
	}
	return r
}

// Use says that the rows of later batches have another layout of the same columns.
func (r *Reader) Use(l *Layout) { r.layout = l }

// ExpectNulls says which columns hold any NULL, which spares reading the flags of the others.
func (r *Reader) ExpectNulls(hasNulls []bool) {
	for i := range r.lazy {
		r.lazy[i].mayBeNull = hasNulls[i]
	}
}

// Batch returns the rows as a batch of lazy columns. It is valid until the next call, and
// while the addresses and their pages stay as they are.
func (r *Reader) Batch(addrs []Addr) (*vector.Batch, error) {
	for i := range r.lazy {
		r.lazy[i].loaded = nil
	}
	r.addrs = addrs
	r.batch = vector.Batch{Len: len(addrs), Columns: r.columns}
	return &r.batch, r.arena.Reset()
}

// Addrs returns the rows of the last batch.
func (r *Reader) Addrs() []Addr { return r.addrs }

// A lazyColumn is a column of the reader's batch, gathered when it is first read.
type lazyColumn struct {
	reader    *Reader
	column    int
	mayBeNull bool
	loaded    *vector.Vector
}

func (c *lazyColumn) Load() (*vector.Vector, error) {
	if c.loaded != nil {
		return c.loaded, nil
	}
	r := c.reader
	c.loaded = r.layout.Column(r.arena, c.column, r.addrs, c.mayBeNull)
	return c.loaded, nil
}
