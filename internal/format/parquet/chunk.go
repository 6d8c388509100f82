package parquet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/sqlerr"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Rows is the column that a scan yields for Len rows of a chunk from Start. It is valid for as
// long as its batch is; a sink that wants the rows later keeps Chunk, Start and Len.
type Rows struct {
	Chunk      *Chunk
	Start, Len int

	cursor *cursor
	loaded *vector.Vector
}

// Load decodes the rows, the first time that it is called.
func (r *Rows) Load() (*vector.Vector, error) {
	if r.loaded != nil {
		return r.loaded, nil
	}
	v, err := r.cursor.load(r.Start, r.Len)
	if err != nil {
		return nil, err
	}
	if column := r.Chunk.column; column.required && hasNull(v) {
		// The cursor has moved on, so a second Load would decode other rows.
		r.cursor.err = storage.ReadError(column.file.path, NullError(column.name))
		return nil, r.cursor.err
	}
	r.loaded = v
	return v, nil
}

// A Chunk is one column of one row group. It is immutable, its address is its identity,
// and it stays usable after the scan that yielded it has ended.
type Chunk struct {
	column  *Column
	group   Group
	options Options // of the scan
}

func (c *Chunk) meta() *chunkMeta { return c.column.meta(c.group) }

// NumRows returns the number of rows in the chunk.
func (c *Chunk) NumRows() int { return int(c.meta().Values) }

// Stored describes the chunk as its file has it, with only the statistics that can be trusted.
// It returns false unless the stored values are exactly the column's.
func (c *Chunk) Stored() (element format.SchemaElement, meta format.ColumnMetaData, ok bool) {
	if !c.column.exact() {
		return element, meta, false
	}
	m := c.meta()
	meta = format.ColumnMetaData{
		Type: m.Type, PathInSchema: []string{c.column.field.Name}, Codec: m.Codec, NumValues: m.Values,
		Encoding:              slices.Clone(m.Encodings),
		TotalUncompressedSize: m.UncompressedSize, TotalCompressedSize: m.CompressedSize,
	}
	meta.Statistics.NullCount, _ = c.column.nullCount(m)
	// The copy could not say that a bound is truncated, and a reader might take it for a value.
	// Most writers leave NaN out of the bounds of floats, and Spark would then skip rows that match.
	isFloat := m.Type == format.Float || m.Type == format.Double
	if c.column.Statistics(c.group).Bounded && !isTruncated(&m.Statistics) && !isFloat {
		lo, hi := c.column.storedBounds(m)
		meta.Statistics.MinValue = slices.Clone(lo)
		meta.Statistics.MaxValue = slices.Clone(hi)
	}
	return *c.column.element, meta, true
}

// NullCountKnown reports whether the null count that Stored gives means anything.
func (c *Chunk) NullCountKnown() bool {
	_, known := c.column.nullCount(c.meta())
	return known
}

// Decode emits the chunk's first rows, a batch at a time, independently of any scan.
func (c *Chunk) Decode(account *memory.Account, rows int, emit func(*vector.Vector) error) error {
	options := c.options
	options.BatchRows = vector.BatchRows
	s := NewScanner(account, options)
	defer s.Close()
	sources := []Source{{Column: c.column}}
	return s.scan(context.Background(), c.group, min(rows, c.NumRows()), sources, func(b *vector.Batch) error {
		v, err := b.Columns[0].Load()
		if err != nil {
			return err
		}
		return emit(v)
	})
}

func (c *Chunk) readError(err error) error {
	if storage.IsNotOfFile(err) {
		return err
	}
	where := fmt.Sprintf("column `%s` of row group %d", c.column.name, c.group.number)
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		return storage.ReadError(c.column.file.path, known.Prefixed(where))
	}
	return storage.ReadError(c.column.file.path, fmt.Errorf("%s: %w", where, err))
}
