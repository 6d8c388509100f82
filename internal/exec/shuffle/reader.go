package shuffle

import (
	"context"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/base/spill"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Range is part of a store, as plain data: the partitions [From, To), or, if Pieces is above 1,
// one of that many equal pieces of each.
type Range struct {
	From, To      int
	Piece, Pieces int
}

// Whole returns the range of one whole partition.
func Whole(partition int) Range { return Range{From: partition, To: partition + 1} }

// Rows returns the numbers [first, end) of the range's rows in a partition that has the given count.
func (r Range) Rows(count int64) (first, end int64) {
	if r.Pieces <= 1 {
		return 0, count
	}
	return count * int64(r.Piece) / int64(r.Pieces), count * int64(r.Piece+1) / int64(r.Pieces)
}

const (
	// readBufferBytes holds several extents, so that small ones still make full batches.
	readBufferBytes = 2 * extentBytes
	// A batch ends once the pages and extents that it lies in have maxHeldBytes.
	// That bounds its text, and the memory that a reader keeps from spilling.
	maxHeldBytes = vector.BatchBytes / 4
)

// A Reader reads ranges of stores with the same columns, for one goroutine.
// It copies no rows from pages: a batch is a list of addresses, whose columns are gathered when they are read.
type Reader struct {
	account *memory.Account
	layout  *rows.Layout // of the shard being read
	rows    *rows.Reader
	extents []extent
	indexes []indexCache // by shard

	// The batch being collected, and what its rows lie in.
	addrs     []rows.Addr
	pinned    []pin
	buffer    []byte // extents that have been read
	heldBytes int    // of those pages and extents
}

type pin struct {
	shard *shard
	page  *page
}

// NewReader returns a reader for this store, and for others of the same columns.
func (s *Store) NewReader(r exec.Resources) *Reader {
	return &Reader{
		account: r.Account,
		layout:  s.layout,
		rows:    s.layout.NewReader(r.NewArena()),
		addrs:   make([]rows.Addr, 0, r.BatchRows),
	}
}

// Read pushes the rows of a range to emit. The rows stay in the store.
func (r *Reader) Read(ctx context.Context, s *Store, part Range, emit vector.Emit) error {
	defer r.discard()
	r.rows.ExpectNulls(s.hasNulls)
	if len(r.indexes) < len(s.shards) {
		r.indexes = make([]indexCache, len(s.shards))
	}
	emitUnlessCanceled := func(b *vector.Batch) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return emit(b)
	}
	for partition := part.From; partition < part.To; partition++ {
		first, end := part.Rows(s.Size(partition).Rows)
		if err := r.readPartition(s, partition, first, end, emitUnlessCanceled); err != nil {
			return err
		}
	}
	return r.flush(emitUnlessCanceled)
}

// readPartition collects the rows [first, end) of a partition.
func (r *Reader) readPartition(s *Store, partition int, first, end int64, emit vector.Emit) error {
	var start int64 // the number in the partition of the chain's first row
	if s.absent != nil {
		start = s.absent[partition].before
	}
	for _, shard := range s.shards {
		if start >= end {
			break
		}
		chain, err := shard.state(partition, &r.indexes[shard.index])
		if err != nil {
			return err
		}
		if err := r.readChain(shard, partition, max(first-start, 0), min(end-start, chain.rows), emit); err != nil {
			return err
		}
		start += chain.rows
	}
	return nil
}

// Addrs returns the rows of the batch that is being emitted. They outlast it only in a store that is held.
func (r *Reader) Addrs() []rows.Addr { return r.rows.Addrs() }

// readChain collects the rows [row, end) of a chain, each from memory or from disk, wherever it is at the time.
func (r *Reader) readChain(s *shard, partition int, row, end int64, emit vector.Emit) error {
	if row >= end {
		return nil
	}
	if err := r.useLayout(s.layout, emit); err != nil {
		return err
	}
	for row < end {
		if err := r.limitHeld(emit); err != nil {
			return err
		}
		p := s.pin(partition, row)
		if p == nil {
			next, err := r.readSpilled(s, partition, row, end, emit)
			if err != nil {
				return err
			}
			row = next
			continue
		}
		r.pinned = append(r.pinned, pin{shard: s, page: p})
		pageStart := p.end - int64(p.rows)
		if err := r.collect(p.data, row-pageStart, min(p.end, end)-row, emit); err != nil {
			return err
		}
		row = p.end
	}
	return nil
}

// readSpilled collects those of a chain's rows [row, end) that are on disk by now, and returns the row after them.
func (r *Reader) readSpilled(s *shard, partition int, row, end int64, emit vector.Emit) (int64, error) {
	// More pages may have moved to disk since the chain was last looked at.
	chain, err := s.state(partition, &r.indexes[s.index])
	if err != nil {
		return 0, err
	}
	r.extents, err = chain.extents(r.extents, row)
	if err != nil {
		return 0, err
	}
	for _, e := range r.extents {
		if row >= end {
			break
		}
		if err := r.limitHeld(emit); err != nil {
			return 0, err
		}
		data, err := r.load(chain.file, e.data, emit)
		if err != nil {
			return 0, err
		}
		extentStart := e.end - e.rows
		if err := r.collect(data, row-extentStart, min(e.end, end)-row, emit); err != nil {
			return 0, err
		}
		row = e.end
	}
	return row, nil
}

// useLayout prepares for rows of the layout. A batch has only one, so a change ends it.
func (r *Reader) useLayout(layout *rows.Layout, emit vector.Emit) error {
	if layout == r.layout {
		return nil
	}
	if err := r.flush(emit); err != nil {
		return err
	}
	r.layout = layout
	r.rows.Use(layout)
	return nil
}

// limitHeld ends the batch if it holds enough.
func (r *Reader) limitHeld(emit vector.Emit) error {
	if r.heldBytes < maxHeldBytes {
		return nil
	}
	if err := r.flush(emit); err != nil {
		return err
	}
	r.discard()
	return nil
}

// load reads an extent into the buffer, first emitting the rows that are there if it needs their room.
func (r *Reader) load(file *spill.File, e link, emit vector.Emit) ([]byte, error) {
	size := int(e.Len)
	if size > cap(r.buffer)-len(r.buffer) {
		if err := r.flush(emit); err != nil {
			return nil, err
		}
		r.discard()
	}
	if size > cap(r.buffer) {
		r.account.Free(r.buffer)
		r.buffer = nil
		block, err := r.account.Alloc(max(size, readBufferBytes))
		if err != nil {
			return nil, err
		}
		r.buffer = block[:0]
	}
	start := len(r.buffer)
	r.buffer = r.buffer[:start+size]
	return file.Read(r.buffer[start:], e)
}

// collect adds count rows of a page or an extent, after the first skip, emitting each batch that fills.
func (r *Reader) collect(data []byte, skip, count int64, emit vector.Emit) error {
	r.heldBytes += len(data)
	data = r.skipRows(data, skip)
	if r.heldBytes <= vector.BatchBytes {
		_, err := r.walk(data, count, emit)
		return err
	}
	// Only a very large row takes a batch this far, and such a row ends its page or extent. It goes alone.
	data, err := r.walk(data, count-1, emit)
	if err != nil {
		return err
	}
	if err := r.flush(emit); err != nil {
		return err
	}
	_, err = r.walk(data, 1, emit)
	return err
}

// skipRows returns the data after its first count rows.
func (r *Reader) skipRows(data []byte, count int64) []byte {
	if !r.layout.HasText() {
		return data[int(count)*r.layout.Width():]
	}
	for range count {
		data = data[r.layout.Size(rows.AddrOf(data)):]
	}
	return data
}

// walk adds the first count rows of the data, and returns the rest.
func (r *Reader) walk(data []byte, count int64, emit vector.Emit) ([]byte, error) {
	for count > 0 {
		// Walk fills a slice to its capacity, so that is cut to the rows wanted.
		before := len(r.addrs)
		limit := min(int64(cap(r.addrs)), int64(before)+count)
		addrs, rest := r.layout.Walk(r.addrs[:before:limit], data)
		r.addrs = r.addrs[:len(addrs)]
		count -= int64(len(addrs) - before)
		data = rest
		if len(r.addrs) == cap(r.addrs) {
			if err := r.flush(emit); err != nil {
				return nil, err
			}
		}
	}
	return data, nil
}

// flush emits the collected rows. What they lie in stays held, as the next rows may lie there too.
func (r *Reader) flush(emit vector.Emit) error {
	if len(r.addrs) == 0 {
		return nil
	}
	batch, err := r.rows.Batch(r.addrs)
	r.addrs = r.addrs[:0]
	if err != nil {
		return err
	}
	return emit(batch)
}

// discard drops the collected rows, and releases what they lie in.
func (r *Reader) discard() {
	for _, p := range r.pinned {
		p.shard.unpin(p.page)
	}
	r.addrs = r.addrs[:0]
	r.pinned = r.pinned[:0]
	r.buffer = r.buffer[:0]
	r.heldBytes = 0
}
