package shuffle

import (
	"math"
	"math/bits"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// A writer has one open page for each partition, as large as its share allows within these bounds.
const (
	minPageBytes = 512
	maxPageBytes = 32 << 10
	// Pages start at firstPageBytes and grow with their partition, so that the last, half empty, is a small part of it.
	firstPageBytes = 8 << 10
	pagesPerGrowth = 8
	// Pages of several sizes leave holes as they spill, which a budget below this has no room for.
	minGrowthBudget = 512 << 20
	// With more partitions than the share has pages for, a writer closes all its pages whenever it has this many.
	maxCrowdedPages = 16 << 10
)

// prefetchOffset reaches past the start of a row, whose cache line the row before it has loaded.
const prefetchOffset = 24

// A Writer adds one goroutine's rows to a store.
type Writer struct {
	store      *Store
	shard      *shard
	account    *memory.Account
	arena      *vector.Arena
	prepared   rows.Prepared
	pageBytes  int
	firstBytes int // of a partition's first page

	cursors []cursor // by partition; all that the loop over rows touches
	open    []openPage
	// openPages counts the partitions that have one.
	openPages, maxOpenPages int
	// full pages wait here until their rows are written: once in the shard, they can be spilled.
	full      []fullPage
	fullBytes int

	hasNulls   []bool
	maxRow     int
	hasWritten bool
}

// A cursor is the unused part of an open page.
type cursor struct{ next, end rows.Addr }

type openPage struct {
	data  []byte
	rows  int32 // counted only if rows differ in size
	turns int32 // the pages before it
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
	// Pages are powers of two, and so are most budgets. Without some slack, a few footers would halve the pages.
	room := r.Share + r.Share/8
	perPartition := min(max(room/int64(s.partitions), minPageBytes), maxPageBytes)
	pageBytes, firstBytes := 1<<(bits.Len64(uint64(perPartition))-1), firstPageBytes
	if r.Account.Budget().Limit() < minGrowthBudget {
		firstBytes = pageBytes
	}
	maxOpenPages := s.partitions
	if int64(s.partitions)*minPageBytes > r.Share {
		maxOpenPages = maxCrowdedPages
	}
	return &Writer{
		store: s, shard: shard, account: r.Account, arena: r.NewArena(), pageBytes: pageBytes, firstBytes: firstBytes,
		cursors: cursors, open: open,
		maxOpenPages: maxOpenPages,
		hasNulls:     make([]bool, len(s.columns)), maxRow: s.layout.Width(),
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
	if w.dealsRows() {
		return w.dealOut(partitions[:b.Len])
	}
	addrs := vector.Alloc[rows.Addr](w.arena, b.Len)
	for done := 0; done < b.Len; {
		end, err := w.place(addrs, partitions, done)
		if err != nil {
			return err
		}
		w.scatter(addrs[:end], done)
		w.handOver()
		done = end
	}
	return nil
}

// scatter writes the rows from the given one on. It goes column by column, so it takes only as many
// rows at a time as stay in the first-level cache, and asks for the next ones' memory meanwhile.
func (w *Writer) scatter(addrs []rows.Addr, from int) {
	const cacheLine, tileLines, maxRowLines = 64, 256, 8
	size := w.shard.layout.Width()
	if sizes := w.prepared.Sizes; sizes != nil && from < len(addrs) {
		size = sizes[from]
	}
	lines := min(1+size/cacheLine, maxRowLines)
	tile := tileLines / lines
	for at := from - tile; at < len(addrs); at += tile {
		for line := 0; line < lines && w.store.partitions > 1; line++ {
			rows.Prefetch(addrs[min(at+tile, len(addrs)):min(at+2*tile, len(addrs))], prefetchOffset+line*cacheLine)
		}
		if at >= from {
			w.prepared.Scatter(at, addrs[at:min(at+tile, len(addrs))])
		}
	}
}

// place finds room for the rows from the given one on, and returns where it stopped: at the
// end, or when so many pages are full that they should be handed over.
func (w *Writer) place(addrs []rows.Addr, partitions []uint32, i int) (int, error) {
	size := w.shard.layout.Width()
	for w.fullBytes < vector.BatchBytes {
		if sizes := w.prepared.Sizes; sizes == nil {
			i += placeFixed(addrs[i:], partitions[i:], w.cursors, rows.Addr(size))
		} else if i += w.placeSized(addrs[i:], partitions[i:], sizes[i:]); i < len(addrs) {
			size = sizes[i]
		}
		if i == len(addrs) {
			break
		}
		if err := w.turnPage(int(partitions[i]), size); err != nil {
			return 0, err
		}
	}
	return i, nil
}

// placeFixed places rows until one does not fit, and returns how many it placed.
//
//go:noinline
func placeFixed(addrs []rows.Addr, partitions []uint32, cursors []cursor, size rows.Addr) int {
	partitions = partitions[:len(addrs)]
	for i := range addrs {
		c := &cursors[partitions[i]]
		row := c.next
		if row+size > c.end {
			return i
		}
		addrs[i], c.next = row, row+size
	}
	return len(addrs)
}

func (w *Writer) placeSized(addrs []rows.Addr, partitions []uint32, sizes []int) int {
	for i := range addrs {
		c := &w.cursors[partitions[i]]
		row, size := c.next, sizes[i]
		if row+rows.Addr(size) > c.end {
			return i
		}
		addrs[i], c.next = row, row+rows.Addr(size)
		w.open[partitions[i]].rows++
		w.maxRow = max(w.maxRow, size)
		if size > w.pageBytes { // An open page this large would count against the share.
			w.closePage(int(partitions[i]))
		}
	}
	return len(addrs)
}

// turnPage gives the partition a new page with room for a row of the size.
func (w *Writer) turnPage(partition, size int) error {
	turns := w.open[partition].turns
	w.closePage(partition)
	if w.openPages >= w.maxOpenPages {
		for other := range w.open {
			w.closePage(other)
		}
	}
	// Spilling its own pages, rather than waiting for the budget to ask, lets writers spill side by side.
	if budget := w.account.Budget(); budget.Free() < int64(size)+budget.Limit()/64 {
		if _, err := w.shard.spill(0); err != nil {
			return err
		}
	}
	data, err := w.store.allocPage(max(size, min(w.firstBytes<<min(turns/pagesPerGrowth, 8), w.pageBytes)))
	if err != nil {
		return err
	}
	room := len(data)
	if turns == 0 {
		// Partitions fill at one pace. In step, their cursors would all compete for the same few cache sets.
		room = size + keys.Partition(keys.Mix(uint64(partition)), room-size+1)
	}
	w.openPages++
	w.open[partition] = openPage{data: data, turns: turns + 1}
	w.cursors[partition] = cursor{next: rows.AddrOf(data), end: rows.AddrOf(data) + rows.Addr(room)}
	return nil
}

func (w *Writer) closePage(partition int) {
	open, c := &w.open[partition], &w.cursors[partition]
	if open.data == nil {
		return
	}
	data := open.data[:c.next-rows.AddrOf(open.data)]
	if !w.store.layout.HasText() {
		open.rows = int32(len(data) / w.shard.layout.Width())
	}
	w.full, w.fullBytes = append(w.full, fullPage{partition, data, open.rows}), w.fullBytes+cap(data)
	w.openPages--
	*open, c.end = openPage{turns: open.turns}, c.next
}

// closePages hands all open pages to the shard.
func (w *Writer) closePages() {
	for partition := range w.open {
		w.closePage(partition)
		if w.fullBytes >= vector.BatchBytes {
			w.handOver()
		}
	}
	w.handOver()
}

func (w *Writer) handOver() {
	if len(w.full) > 0 {
		w.shard.add(w.full)
		w.full, w.fullBytes = w.full[:0], 0
	}
}

// Spill moves all rows written so far to disk, in a store that does not keep them narrow.
func (w *Writer) Spill() error {
	w.closePages()
	_, err := w.shard.spill(math.MaxInt64)
	return err
}

// Close hands the open pages to the store, which owns them from then on. Call it after errors too. It can be called again.
func (w *Writer) Close() {
	w.closePages()
	memory.Free(w.account, w.open)
	memory.Free(w.account, w.cursors)
	w.open, w.cursors = nil, nil

	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	s.maxRow = max(s.maxRow, w.maxRow)
	s.hasSmallPages = s.hasSmallPages || w.pageBytes <= smallPageBytes
	for i, has := range w.hasNulls {
		s.hasNulls[i] = s.hasNulls[i] || has
	}
}
