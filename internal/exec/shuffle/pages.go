package shuffle

import (
	"math/bits"

	"github.com/dovetail/dovetail/internal/exec"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/value/keys"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	// A writer has one open page for each partition, as large as its share allows within these bounds.
	minPageBytes = 512
	maxPageBytes = 32 << 10

	// Pages start at firstPageBytes and double after each pagesPerGrowth of their partition,
	// so that the last, half empty, is a small part of it.
	firstPageBytes = 8 << 10
	pagesPerGrowth = 8
	// maxDoublings is enough for any page, and keeps the shift from overflowing.
	maxDoublings = 8
	// Pages of several sizes leave holes as they spill, which a budget below minGrowthBudget has no room for.
	minGrowthBudget = 512 << 20

	// With more partitions than the share has pages for, a writer closes all its pages whenever it has this many.
	maxCrowdedPages = 16 << 10

	// A writer spills its own pages once less than one part in spillHeadroom of the budget is free.
	spillHeadroom = 64
)

// pageLimits bound the open pages of a writer.
type pageLimits struct {
	firstBytes int // of a partition's first page
	pageBytes  int // of any page, unless one row needs more
	maxOpen    int
}

func choosePageLimits(r exec.Resources, partitions int) pageLimits {
	// Pages are powers of two, and so are most budgets. Without some slack, a share that is
	// just short of one, because a few file footers are charged, would halve the pages.
	room := r.Share + r.Share/8
	perPartition := min(max(room/int64(partitions), minPageBytes), maxPageBytes)
	limits := pageLimits{
		firstBytes: firstPageBytes,
		pageBytes:  1 << (bits.Len64(uint64(perPartition)) - 1),
		maxOpen:    partitions,
	}
	if r.Account.Budget().Limit() < minGrowthBudget {
		limits.firstBytes = limits.pageBytes
	}
	if int64(partitions)*minPageBytes > r.Share {
		limits.maxOpen = maxCrowdedPages
	}
	return limits
}

// bytesAfter returns the size of a partition's page that follows so many others.
func (l pageLimits) bytesAfter(pages int32) int {
	return min(l.firstBytes<<min(pages/pagesPerGrowth, maxDoublings), l.pageBytes)
}

// A cursor is the unused part of an open page. distribute_amd64.s knows its layout.
type cursor struct{ next, end rows.Addr }

// An openPage is the page that a writer is filling for one partition.
type openPage struct {
	data   []byte // nil if there is none
	rows   int32  // counted only if rows differ in size
	opened int32  // how many pages the partition has had, this one included
}

// nextPage closes the partition's page, and opens one with room for a row of the size.
func (w *Writer) nextPage(partition, size int) error {
	opened := w.open[partition].opened
	w.closePage(partition)
	if err := w.makeRoom(size); err != nil {
		return err
	}
	data, err := w.store.allocPage(max(size, w.limits.bytesAfter(opened)))
	if err != nil {
		return err
	}
	room := len(data)
	if opened == 0 {
		// Partitions fill at one pace. In step, their cursors would all compete for the same
		// few cache sets, so each first page is cut short at a length of its own.
		room = size + keys.Partition(keys.Mix(uint64(partition)), room-size+1)
	}
	w.openPages++
	w.open[partition] = openPage{data: data, opened: opened + 1}
	start := rows.AddrOf(data)
	w.cursors[partition] = cursor{next: start, end: start + rows.Addr(room)}
	return nil
}

// makeRoom keeps the writer within its limits as it is about to open a page for a row of the size.
func (w *Writer) makeRoom(size int) error {
	if w.openPages >= w.limits.maxOpen {
		for partition := range w.open {
			w.closePage(partition)
		}
	}
	budget := w.account.Budget()
	if budget.Free() >= int64(size)+budget.Limit()/spillHeadroom {
		return nil
	}
	// Spilling its own pages, rather than waiting for the budget to ask, lets writers spill in parallel.
	_, err := w.shard.spill(0)
	return err
}

// closePage moves the partition's open page, if it has one, to the full ones.
func (w *Writer) closePage(partition int) {
	open := &w.open[partition]
	c := &w.cursors[partition]
	if open.data == nil {
		return
	}
	data := open.data[:c.next-rows.AddrOf(open.data)]
	if !w.store.layout.HasText() {
		open.rows = int32(len(data) / w.shard.layout.Width())
	}
	w.full = append(w.full, fullPage{partition: partition, data: data, rows: open.rows})
	w.fullBytes += cap(data)
	w.openPages--
	*open = openPage{opened: open.opened}
	c.end = c.next // No row fits, so the next one opens a page.
}

// closePages closes and publishes all open pages.
func (w *Writer) closePages() {
	for partition := range w.open {
		w.closePage(partition)
		if w.fullBytes >= vector.BatchBytes {
			w.publish()
		}
	}
	w.publish()
}

// publish gives the full pages, whose rows must have been written, to the shard.
func (w *Writer) publish() {
	if len(w.full) == 0 {
		return
	}
	w.shard.add(w.full)
	w.full = w.full[:0]
	w.fullBytes = 0
}
