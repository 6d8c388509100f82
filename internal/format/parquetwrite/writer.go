// Package parquetwrite writes batches as a Parquet file that Spark, DuckDB and Arrow read
// with the same types and values.
//
// A file is
//
//	"PAR1" | row group... | footer | footer's length | "PAR1"
//
// A row group has one chunk for each leaf of the schema, and a chunk is an optional dictionary page and then
// data pages, each with a CRC-32 of its stored bytes. A chunk is made in one of two ways.
//
// It is encoded: values go into a dictionary for as long as that pays, and after that are PLAIN,
// or DELTA_BINARY_PACKED on pages of integers that this shrinks. A coded vector is looked up once
// for each entry that it uses, not for each row.
//
// Or it is copied: when the rows of an input chunk arrive whole and in order, and the chunk is
// stored as this writer could have stored it, its pages go to the file still compressed. Until
// that is certain the column is only a backlog, a count of rows, which is decoded at the first gap.
//
// A nested column is shredded into the entries of its leaves, each of which is then encoded like a
// flat column. Lists and maps have the three levels of the standard, and every part but a key is optional.
package parquetwrite

import (
	"cmp"
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	fileformat "github.com/dovetail/dovetail/internal/format"
	"github.com/dovetail/dovetail/internal/format/codec"
	"github.com/dovetail/dovetail/internal/storage"
	"github.com/dovetail/dovetail/internal/value/types"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// maxGroupRows keeps row groups small enough for a reader to share among its cores and to skip by statistics.
const maxGroupRows = 1 << 20

// Options say how to write a file.
type Options struct {
	Codec      format.CompressionCodec
	Timestamps TimestampType
	// BufferBytes is the most that the writer holds of a row group; 0 means 64 MiB. It is raised to
	// 2 MiB and to 16 KiB for each column, or 48 KiB for each of its leaves.
	// A row larger than a sixteenth of it is written all the same.
	BufferBytes int64
	// Spill, if it is set, takes a large footer, and the pages of a row group of many columns.
	// A Close that succeeds leaves no file in it.
	Spill *spill.Space
}

// A Writer writes one file. It is for one goroutine, and after an error returns only that error.
type Writer struct {
	space   *workspace
	file    *file
	footer  *footer
	columns []column
	rows    int // in the open row group
	stats   fileformat.WriteStats
	err     error
}

// A column is one field's part of the open row group: a backlog, or else what its encoders hold.
type column struct {
	field   types.Field
	leaves  []leaf
	sink    rowSink        // a shredder, or the encoder of a flat column's only leaf
	backlog backlog        // only a flat column has one
	loaded  *vector.Vector // of the batch being written; nil if the backlog took it
}

// A leaf is what has a chunk in each row group.
type leaf struct {
	path    []string
	element format.SchemaElement
	encoder encoder
}

func newColumn(space *workspace, field types.Field) column {
	if field.Type.IsNested() {
		s := newShredder(space, field)
		return column{field: field, leaves: s.leaves, sink: s}
	}
	element := schemaElement(field, space.timestamps)
	levels := pageLevels(noLevels{})
	if field.Nullable {
		levels = new(nullLevels)
	}
	e := newEncoder(space, field.Type, element, levels)
	return column{field: field, leaves: []leaf{{path: []string{field.Name}, element: element, encoder: e}}, sink: e}
}

// NewWriter starts a file with the fields as its columns. Its memory is freed by a
// Close that succeeds, and otherwise with the account.
func NewWriter(out storage.Writer, fields []types.Field, account *memory.Account, options Options) (*Writer, error) {
	if err := CheckFields(fields); err != nil {
		return nil, err
	}
	if err := account.Reserve(codec.CompressorBytes(options.Codec)); err != nil {
		return nil, err
	}
	space := newWorkspace(account, options, pagesOpen(fields))
	w := &Writer{space: space, file: newFile(out), footer: newFooter(fields, space)}
	for _, field := range fields {
		w.columns = append(w.columns, newColumn(w.space, field))
	}
	return w, w.file.write([]byte(magic))
}

// Write adds the batch's rows. The chunks of its scanned columns must stay usable until Close.
func (w *Writer) Write(batch *vector.Batch) error {
	if w.err == nil {
		w.err = w.write(batch)
	}
	return w.err
}

// Close writes what is left and the footer. It does not close the file.
func (w *Writer) Close() error {
	if w.err != nil {
		return w.err
	}
	err := w.flush()
	if err == nil {
		err = w.footer.writeTo(w.file)
	}
	w.space.trimScratch(0)
	w.space.closeArenas()
	w.footer.release()
	w.space.account.Release(codec.CompressorBytes(w.space.codec))
	w.err = cmp.Or(err, errClosed)
	return err
}

// Stats returns the writer's counts.
func (w *Writer) Stats() fileformat.WriteStats {
	stats := w.stats
	stats.Bytes = w.file.offset
	return stats
}

func (w *Writer) write(batch *vector.Batch) error {
	if err := w.prepareGroup(batch); err != nil {
		return err
	}
	for from := 0; from < batch.Len; {
		if err := w.load(batch); err != nil {
			return err
		}
		to := w.stepEnd(from, batch.Len)
		if err := w.encode(from, to); err != nil {
			return err
		}
		w.rows += to - from
		from = to
		if w.space.endsGroup() || w.groupIsDone() {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// load loads the columns that have no backlog. A flush in the middle of a batch ends every backlog.
func (w *Writer) load(batch *vector.Batch) error {
	for i := range w.columns {
		c := &w.columns[i]
		c.loaded = nil
		if c.backlog.chunk != nil {
			continue
		}
		v, err := batch.Columns[i].Load()
		if err != nil {
			return err
		}
		if !c.field.Nullable && vector.NilIfNone(v.Nulls) != nil {
			return fmt.Errorf("column `%s` is declared NOT NULL and holds a NULL", c.field.Name)
		}
		c.loaded = v
	}
	return nil
}

// stepEnd returns how far to encode before looking at the buffer again.
func (w *Writer) stepEnd(from, end int) int {
	return w.space.stepEnd(from, end, func(from, to int) (bytes int) {
		for i := range w.columns {
			if c := &w.columns[i]; c.loaded != nil {
				bytes += c.sink.plainBound(c.loaded, from, to)
			}
		}
		return bytes
	})
}

func (w *Writer) encode(from, to int) error {
	for i := range w.columns {
		if c := &w.columns[i]; c.loaded != nil {
			if err := c.sink.add(c.loaded, from, to); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush ends the open row group, if it has rows.
func (w *Writer) flush() error {
	if w.rows == 0 {
		return nil
	}
	var chunks []columnChunk
	for i := range w.columns {
		c := &w.columns[i]
		for _, l := range c.leaves {
			meta, err := w.writeChunk(c, l.encoder)
			if err != nil {
				return err
			}
			meta.Type = l.element.Type.V
			meta.Path = l.path
			meta.Codec = w.space.codec
			chunks = append(chunks, columnChunk{MetaData: meta})
		}
		c.backlog = backlog{}
	}
	rows := int64(w.rows)
	w.rows = 0
	w.stats.Rows += rows
	w.space.waitingPages.close()
	w.space.trimScratch(2 * w.space.pageBytes)
	return w.footer.addRowGroup(rows, chunks)
}

func (w *Writer) writeChunk(c *column, e encoder) (chunkMetaData, error) {
	if c.backlog.isWhole(w.rows) {
		w.stats.ChunksCopied++
		return w.copyChunk(c.backlog.chunk)
	}
	w.stats.ChunksEncoded++
	if c.backlog.chunk != nil {
		// The chunks before this one are written, so a backlog of any size can stream to the file.
		if err := w.replay(c, func() error { return e.drain(w.file) }); err != nil {
			return chunkMetaData{}, err
		}
	}
	return e.finish(w.file)
}
