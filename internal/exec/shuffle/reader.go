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

// readBufferBytes holds several extents, so that small ones still make full batches.
const readBufferBytes = 2 * extentBytes

// A Reader reads ranges of stores with the same columns, for one goroutine.
type Reader struct {
	account *memory.Account
	layout  *rows.Layout
	rows    *rows.Reader
	extents []extent
	indexes []indexCache // by shard

	// The batch being collected, and what its rows lie in.
	addrs  []rows.Addr
	bytes  int
	pinned []pin
	buffer []byte
}

type pin struct {
	shard *shard
	page  *page
}

// NewReader returns a reader for this store, and for others of the same columns.
func (s *Store) NewReader(r exec.Resources) *Reader {
	return &Reader{
		account: r.Account, layout: s.layout, rows: s.layout.NewReader(r.NewArena()),
		addrs: make([]rows.Addr, 0, r.BatchRows),
	}
}

// Read pushes the rows of a range to emit. The rows stay in the store.
func (r *Reader) Read(ctx context.Context, s *Store, part Range, emit vector.Emit) error {
	defer r.discard()
	r.rows.ExpectNulls(s.hasNulls)
	if len(r.indexes) < len(s.shards) {
		r.indexes = make([]indexCache, len(s.shards))
	}
	checked := func(b *vector.Batch) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return emit(b)
	}
	for partition := part.From; partition < part.To; partition++ {
		first, end := part.Rows(s.Size(partition).Rows)
		if s.absent != nil {
			first, end = first-s.absent[partition].before, end-s.absent[partition].before
		}
		for i := 0; i < len(s.shards) && end > 0; i++ {
			shard := s.shards[i]
			chain, err := shard.state(partition, &r.indexes[shard.index])
			if err != nil {
				return err
			}
			count := chain.rows
			if err := r.readChain(shard, partition, max(first, 0), min(end, count), checked); err != nil {
				return err
			}
			first, end = first-count, end-count
		}
	}
	return r.flush(checked)
}

// Addrs returns the rows of the batch that is being emitted. They outlast it only in a store that is held.
func (r *Reader) Addrs() []rows.Addr { return r.rows.Addrs() }

func (r *Reader) readChain(s *shard, partition int, row, end int64, emit vector.Emit) error {
	var (
		chain   chainState
		extents []extent
		err     error
	)
	if row < end && s.layout != r.layout {
		if err := r.flush(emit); err != nil {
			return err
		}
		r.layout = s.layout
		r.rows.Use(s.layout)
	}
	for row < end {
		if r.bytes >= vector.BatchBytes/4 {
			if err := r.flush(emit); err != nil {
				return err
			}
			r.discard()
		}
		if len(extents) == 0 {
			if p := s.pin(partition, row); p != nil {
				r.pinned = append(r.pinned, pin{s, p})
				if err := r.collect(p.data, row-(p.end-int64(p.rows)), min(p.end, end)-row, emit); err != nil {
					return err
				}
				row = p.end
				continue
			}
			// Its pages may have moved to disk since the chain was last looked at.
			if chain, err = s.state(partition, &r.indexes[s.index]); err != nil {
				return err
			}
			if r.extents, err = chain.extents(r.extents, row); err != nil {
				return err
			}
			extents = r.extents
		}
		e := extents[0]
		data, err := r.load(chain.file, e.data, emit)
		if err != nil {
			return err
		}
		if err := r.collect(data, row-(e.end-e.rows), min(e.end, end)-row, emit); err != nil {
			return err
		}
		row, extents = e.end, extents[1:]
	}
	return nil
}

// load reads an extent into the buffer, first emitting the rows that are there if it needs their room.
func (r *Reader) load(file *spill.File, e spill.Extent, emit vector.Emit) ([]byte, error) {
	size := int(e.Len)
	if size > cap(r.buffer)-len(r.buffer) {
		if err := r.flush(emit); err != nil {
			return nil, err
		}
		r.discard()
	}
	if size > cap(r.buffer) {
		r.account.Free(r.buffer)
		block, err := r.account.Alloc(max(size, readBufferBytes))
		if r.buffer = block[:0]; err != nil {
			return nil, err
		}
	}
	start := len(r.buffer)
	r.buffer = r.buffer[:start+size]
	return file.Read(r.buffer[start:], e)
}

// collect adds count rows of the data, after the first skip, emitting each batch that fills.
func (r *Reader) collect(data []byte, skip, count int64, emit vector.Emit) error {
	r.bytes += len(data)
	if !r.layout.HasText() {
		data, skip = data[int(skip)*r.layout.Width():], 0
	}
	for ; skip > 0; skip-- {
		data = data[r.layout.Size(rows.AddrOf(data)):]
	}
	if r.bytes <= vector.BatchBytes {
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

// walk adds the first count rows of the data, and returns the rest.
func (r *Reader) walk(data []byte, count int64, emit vector.Emit) ([]byte, error) {
	for count > 0 {
		before := len(r.addrs)
		var addrs []rows.Addr
		addrs, data = r.layout.Walk(r.addrs[:before:min(int64(cap(r.addrs)), int64(before)+count)], data)
		r.addrs, count = r.addrs[:len(addrs)], count-int64(len(addrs)-before)
		if len(r.addrs) == cap(r.addrs) {
			if err := r.flush(emit); err != nil {
				return nil, err
			}
		}
	}
	return data, nil
}

func (r *Reader) flush(emit vector.Emit) error {
	if len(r.addrs) == 0 {
		return nil
	}
	batch, err := r.rows.Batch(r.addrs)
	if r.addrs = r.addrs[:0]; err != nil {
		return err
	}
	return emit(batch)
}

// discard lets go of the collected rows and of what they lie in.
func (r *Reader) discard() {
	for _, p := range r.pinned {
		p.shard.unpin(p.page)
	}
	r.addrs, r.bytes, r.pinned, r.buffer = r.addrs[:0], 0, r.pinned[:0], r.buffer[:0]
}
