package shuffle

import (
	"math"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A Writer adds one goroutine's rows to a store.
//
// It writes a batch in two steps: it allocates room for each row in the open page of its partition, and
// then scatters the columns to those addresses. Short rows for many partitions go another way (distribute.go).
type Writer struct {
	store    *Store
	shard    *shard
	account  *memory.Account
	arena    *vector.Arena
	prepared rows.Prepared
	limits   pageLimits

	// By partition. The cursors are apart, being all that the loop over rows of one width touches.
	cursors   []cursor
	open      []openPage
	openPages int // how many partitions have one

	// Full pages wait here until their rows are written: once in the shard, they can be spilled.
	full      []fullPage
	fullBytes int

	hasNulls   []bool
	maxRow     int
	hasWritten bool
}

// NewWriter returns a writer whose open pages take about the share at most, or 8 MiB.
// It must be closed before the store is read or closed.
func (s *Store) NewWriter(r exec.Resources) (*Writer, error) {
	shard, err := s.newShard(s.firstLayout(r.Share))
	if err != nil {
		return nil, err
	}
	cursors, err := memory.Make[cursor](r.Account, s.partitions)
	if err != nil {
		return nil, err
	}
	open, err := memory.Make[openPage](r.Account, s.partitions)
	if err != nil {
		memory.Free(r.Account, cursors)
		return nil, err
	}
	return &Writer{
		store:    s,
		shard:    shard,
		account:  r.Account,
		arena:    r.NewArena(),
		limits:   choosePageLimits(r, s.partitions),
		cursors:  cursors,
		open:     open,
		hasNulls: make([]bool, len(s.columns)),
		maxRow:   s.layout.Width(),
	}, nil
}

// Write adds each row of the batch to its partition. With nil partitions all go to the first.
func (w *Writer) Write(b *vector.Batch, partitions []uint32) error {
	if err := w.arena.Reset(); err != nil {
		return err
	}
	if err := w.store.layout.Prepare(w.arena, b, &w.prepared); err != nil {
		return err
	}
	w.prepared.NoteNulls(w.hasNulls)
	if partitions == nil {
		partitions = vector.Zeroed[uint32](w.arena, b.Len)
	}
	if err := w.fitLayout(); err != nil {
		return err
	}
	if w.stagesRows() {
		return w.writeStaged(partitions[:b.Len])
	}
	addrs := vector.Alloc[rows.Addr](w.arena, b.Len)
	for done := 0; done < b.Len; {
		end, err := w.allocate(addrs, partitions, done)
		if err != nil {
			return err
		}
		w.scatter(addrs[:end], done)
		w.publish()
		done = end
	}
	return nil
}

// allocate sets addrs to room for the rows from the given one on, and returns where it stopped: at the
// end, or when so many pages are full that they should be published, so that they can spill.
func (w *Writer) allocate(addrs []rows.Addr, partitions []uint32, i int) (int, error) {
	size := w.shard.layout.Width()
	sizes := w.prepared.Sizes
	for w.fullBytes < vector.BatchBytes {
		if sizes == nil {
			i += allocateFixed(addrs[i:], partitions[i:], w.cursors, rows.Addr(size))
		} else {
			i += w.allocateSized(addrs[i:], partitions[i:], sizes[i:])
		}
		if i == len(addrs) {
			break
		}
		if sizes != nil {
			size = sizes[i]
		}
		if err := w.nextPage(int(partitions[i]), size); err != nil {
			return 0, err
		}
	}
	return i, nil
}

// allocateFixed finds room for rows of one size until one does not fit, and returns for how many.
// It leaves new pages to its caller, so that the loop has no call and stays in registers.
//
//go:noinline
func allocateFixed(addrs []rows.Addr, partitions []uint32, cursors []cursor, size rows.Addr) int {
	partitions = partitions[:len(addrs)]
	for i := range addrs {
		c := &cursors[partitions[i]]
		row := c.next
		if row+size > c.end {
			return i
		}
		addrs[i] = row
		c.next = row + size
	}
	return len(addrs)
}

// allocateSized is allocateFixed for rows that differ in size.
func (w *Writer) allocateSized(addrs []rows.Addr, partitions []uint32, sizes []int) int {
	for i := range addrs {
		c := &w.cursors[partitions[i]]
		row := c.next
		size := sizes[i]
		if row+rows.Addr(size) > c.end {
			return i
		}
		addrs[i] = row
		c.next = row + rows.Addr(size)
		w.open[partitions[i]].rows++
		w.maxRow = max(w.maxRow, size)
		if size > w.limits.pageBytes { // An open page this large would count against the share.
			w.closePage(int(partitions[i]))
		}
	}
	return len(addrs)
}

const (
	cacheLine = 64
	// tileLines is how many cache lines scatter works on at a time, so that they stay in the first-level cache.
	tileLines = 256
	// maxRowLines is the most that it prefetches of one row.
	maxRowLines = 8
	// prefetchOffset reaches past the start of a row, whose cache line the row before it has loaded.
	prefetchOffset = 24
)

// scatter writes the rows from the given one on. Each column is a pass over the rows, so it takes
// them a tile at a time, and prefetches the next tile while it writes one.
func (w *Writer) scatter(addrs []rows.Addr, from int) {
	size := w.shard.layout.Width()
	if sizes := w.prepared.Sizes; sizes != nil && from < len(addrs) {
		size = sizes[from] // The first row stands for all.
	}
	lines := min(1+size/cacheLine, maxRowLines)
	tile := tileLines / lines

	// The first round only prefetches.
	for at := from - tile; at < len(addrs); at += tile {
		end := min(at+tile, len(addrs))
		if w.store.partitions > 1 { // One partition is written in order, which the processor prefetches by itself.
			nextTile := addrs[end:min(end+tile, len(addrs))]
			for line := range lines {
				rows.Prefetch(nextTile, prefetchOffset+line*cacheLine)
			}
		}
		if at >= from {
			w.prepared.Scatter(at, addrs[at:end])
		}
	}
}

// Spill moves all rows written so far to disk, in a store that does not keep them narrow.
func (w *Writer) Spill() error {
	w.closePages()
	_, err := w.shard.spill(math.MaxInt64)
	return err
}

// Close gives the open pages to the store, which owns them from then on.
// Call it after errors too. It can be called again.
func (w *Writer) Close() {
	w.closePages()
	memory.Free(w.account, w.open)
	memory.Free(w.account, w.cursors)
	w.open = nil
	w.cursors = nil

	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noteRows(w.hasNulls, w.maxRow)
	if w.limits.pageBytes <= smallPageBytes {
		s.hasSmallPages = true
	}
}
