package parquetwrite

import (
	"errors"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dovetail/dovetail/internal/format/parquet"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A row group is worth its place in the footer, and a reader's visit, from either of these sizes.
// No smaller one is made for the sake of copying.
const (
	minGroupRows  = 1 << 16
	minGroupBytes = 4 << 20
)

const (
	// maxCopyBufferBytes holds the pages of most writers, which are then read only once.
	maxCopyBufferBytes = 4 << 20
	// minCopyBufferBytes leaves room for a page's header to grow.
	minCopyBufferBytes = 1 << 10
)

// A backlog stands for the first rows of an input chunk: as many as the open row group has.
type backlog struct {
	chunk *parquet.Chunk // nil if there is no backlog
	bytes int64          // of the whole chunk, compressed
}

func (b backlog) isWhole(rows int) bool {
	return b.chunk != nil && b.chunk.NumRows() == rows
}

// isContinuedBy reports whether the column is the rows that follow the backlog's.
func (b backlog) isContinuedBy(column vector.Column, rows int) bool {
	next, ok := column.(*parquet.Rows)
	return ok && next.Chunk == b.chunk && next.Start == rows
}

func isLarge(rows, bytes int64) bool { return rows >= minGroupRows || bytes >= minGroupBytes }

// prepareGroup leaves a backlog on just those columns that the batch begins or continues one for.
func (w *Writer) prepareGroup(batch *vector.Batch) error {
	if w.groupIsLarge() && (w.hasGap(batch) || w.startsLargeChunks(batch)) {
		if err := w.flush(); err != nil {
			return err
		}
	}
	if w.hasGap(batch) {
		if err := w.encodeBacklogs(); err != nil {
			return err
		}
	}
	if w.rows == 0 {
		for i := range w.columns {
			w.columns[i].backlog = w.startBacklog(i, batch)
		}
	}
	return nil
}

func (w *Writer) groupIsLarge() bool {
	bytes := w.space.sealedBytes
	for i := range w.columns {
		if b := w.columns[i].backlog; b.chunk != nil {
			bytes += b.bytes / int64(b.chunk.NumRows()) * int64(w.rows)
		}
	}
	return isLarge(int64(w.rows), bytes)
}

// groupIsDone reports whether the row group has all the rows that it should get.
func (w *Writer) groupIsDone() bool {
	for i := range w.columns {
		if b := w.columns[i].backlog; b.chunk != nil {
			return b.isWhole(w.rows) && w.groupIsLarge()
		}
	}
	return w.rows >= maxGroupRows
}

func (w *Writer) hasGap(batch *vector.Batch) bool {
	for i := range w.columns {
		if b := w.columns[i].backlog; b.chunk != nil && !b.isContinuedBy(batch.Columns[i], w.rows) {
			return true
		}
	}
	return false
}

func (w *Writer) startsLargeChunks(batch *vector.Batch) bool {
	var rows, bytes int64
	for i := range w.columns {
		if b := w.startBacklog(i, batch); b.chunk != nil {
			rows = int64(b.chunk.NumRows())
			bytes += b.bytes
		}
	}
	return isLarge(rows, bytes)
}

// startBacklog returns a backlog if the batch's column i is the start of a chunk that could be copied.
func (w *Writer) startBacklog(i int, batch *vector.Batch) backlog {
	rows, ok := batch.Columns[i].(*parquet.Rows)
	if !ok || rows.Start != 0 {
		return backlog{}
	}
	element, meta, ok := rows.Chunk.Stored()
	if !ok || meta.Codec != w.space.codec || !storedAlike(element, w.columns[i].leaves[0].element) ||
		slices.Contains(meta.Encoding, format.ByteStreamSplit) { // Spark's vectorized reader refuses it.
		return backlog{}
	}
	return backlog{chunk: rows.Chunk, bytes: meta.TotalCompressedSize}
}

var errBufferFull = errors.New("the buffer is full")

// encodeBacklogs moves the backlogs into the encoders so that the row group can go on, or ends it if they do not fit.
func (w *Writer) encodeBacklogs() error {
	var err error
	for i := 0; i < len(w.columns) && err == nil; i++ {
		if c := &w.columns[i]; c.backlog.chunk != nil {
			err = w.replay(c, func() error { return errBufferFull })
		}
	}
	full := errors.Is(err, errBufferFull)
	for i := range w.columns {
		if c := &w.columns[i]; !full {
			c.backlog = backlog{}
		} else if c.backlog.chunk != nil {
			c.leaves[0].encoder.reset()
		}
	}
	if full {
		return w.flush()
	}
	return err
}

// replay encodes a column's backlog, and calls makeRoom whenever the buffer has none.
func (w *Writer) replay(c *column, makeRoom func() error) error {
	return c.backlog.chunk.Decode(w.space.account, w.rows, func(v *vector.Vector) error {
		for from := 0; from < v.Len; {
			if !w.space.hasRoom(0) {
				if err := makeRoom(); err != nil {
					return err
				}
			}
			to := w.space.stepEnd(from, v.Len, func(from, to int) int { return c.sink.plainBound(v, from, to) })
			if err := c.sink.add(v, from, to); err != nil {
				return err
			}
			from = to
		}
		return nil
	})
}

// copyChunk appends the chunk to the file. Its page indexes and Bloom filter stay behind.
func (w *Writer) copyChunk(chunk *parquet.Chunk) (chunkMetaData, error) {
	// No page is being encoded or compressed meanwhile, so the copy takes their two sixteenths of the buffer.
	// It takes no more than the chunk needs, since a block of several megabytes is mapped anew each time.
	_, stored, _ := chunk.Stored()
	size := min(w.space.limit/8, maxCopyBufferBytes, stored.TotalCompressedSize+minCopyBufferBytes)
	buffer, err := w.space.account.Alloc(int(size))
	if err != nil {
		return chunkMetaData{}, err
	}
	defer w.space.account.Free(buffer)
	if err := w.file.flush(); err != nil {
		return chunkMetaData{}, err
	}

	meta := chunkMetaData{
		Values:     stored.NumValues,
		Encodings:  stored.Encoding,
		DataOffset: w.file.offset,
		Statistics: statistics{
			Min:       stored.Statistics.MinValue,
			Max:       stored.Statistics.MaxValue,
			NullCount: thrift.Null[int64]{V: stored.Statistics.NullCount, Valid: chunk.NullCountKnown()},
		},
	}
	err = chunk.CopyTo(w.file.out, buffer, func(page parquet.CopiedPage) {
		if page.Type == format.DictionaryPage {
			meta.DictionaryOffset = meta.DataOffset
			meta.DataOffset += page.StoredBytes
		}
		meta.CompressedBytes += page.StoredBytes
		meta.UncompressedBytes += page.UncompressedBytes
		meta.countPage(page.Type, page.Encoding)
	})
	w.file.offset += meta.CompressedBytes
	return meta, err
}
