package sort

import (
	"context"
	"unsafe"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/exec/rows"
	"github.com/dovetail/dovetail/internal/value/vector"
)

const (
	entryBytes = 8
	// maxTableRows keeps counts of entries within 32 bits.
	maxTableRows = 1 << 31
	// cachedBytes is the most rows that are likely to be in cache still when they are read in order.
	cachedBytes = 1 << 20
)

// A memTable is the rows that are in memory. It reserves the room to sort them as they come, so
// sorting, which is the way to free memory, never asks the budget for any.
type memTable struct {
	account  *memory.Account
	buffer   *rows.Buffer
	reserved int64 // for the entries and their scratch
	step     int64 // the most that one batch has grown the buffer

	index   index
	block   []byte   // holds the entries
	entries []uint64 // those not yet read
}

func newMemTable(account *memory.Account, o *order) *memTable {
	return &memTable{account: account, buffer: o.layout.NewBuffer(account), index: index{order: o}}
}

func sortingBytes(rows int) int64 { return 2 * int64(memory.BlockSize(rows*entryBytes)) }

// fits reports whether a batch of n more rows is likely to fit in the room.
func (t *memTable) fits(n int, room int64) bool {
	n += t.buffer.Len()
	return n <= maxTableRows && t.buffer.Bytes()+t.step+sortingBytes(n) <= room
}

// add copies the batch, or none of it.
func (t *memTable) add(b *vector.Batch) error {
	if more := sortingBytes(t.buffer.Len()+b.Len) - t.reserved; more > 0 {
		if err := t.account.Reserve(more); err != nil {
			return err
		}
		t.reserved += more
	}
	before := t.buffer.Bytes()
	_, err := t.buffer.Append(b)
	t.step = max(t.step, t.buffer.Bytes()-before)
	return err
}

// sort readies the rows to be read in order.
func (t *memTable) sort(ctx context.Context) (err error) {
	if t.buffer.Len() == 0 {
		return nil
	}
	t.block, t.entries, err = t.allocEntries()
	if err != nil {
		return err
	}
	block, scratch, err := t.allocEntries()
	if err != nil {
		return err
	}
	defer t.account.Free(block)
	return t.index.build(ctx, t.buffer, t.entries, scratch)
}

// allocEntries turns half of what is reserved into a block, with an entry for each row.
func (t *memTable) allocEntries() ([]byte, []uint64, error) {
	n := t.buffer.Len()
	t.reserved -= int64(memory.BlockSize(n * entryBytes))
	block, err := t.account.AllocReserved(n * entryBytes)
	entries := unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(block))), len(block)/entryBytes)
	return block, entries, err
}

// next fills addrs, or its start, with the next rows: at most a batch's bytes of them.
func (t *memTable) next(addrs []rows.Addr) []rows.Addr {
	layout := t.index.order.layout
	addrs = addrs[:min(len(addrs), len(t.entries))]
	locate(addrs, t.entries, t.index.locator)
	if t.buffer.Bytes() > cachedBytes { // A row may span two cache lines, so both its ends are prefetched.
		rows.Prefetch(addrs, 0)
		rows.Prefetch(addrs, layout.Width()-1)
	}
	if layout.HasText() && t.buffer.Bytes() > vector.BatchBytes {
		addrs = addrs[:fittingText(layout, addrs)]
	}
	t.entries = t.entries[len(addrs):]
	return addrs
}

// fittingText returns how many of the rows have no more text than a batch may, but always takes the first.
func fittingText(layout *rows.Layout, addrs []rows.Addr) int {
	bytes := 0
	for i, row := range addrs {
		bytes += layout.Size(row) - layout.Width()
		if bytes > vector.BatchBytes {
			return max(i, 1)
		}
	}
	return len(addrs)
}

//go:noinline
func locate(addrs []rows.Addr, entries []uint64, l locator) {
	for i, e := range entries[:len(addrs)] {
		addrs[i] = l.row(e)
	}
}

func (t *memTable) reset() {
	t.buffer.Reset()
	t.account.Free(t.block)
	t.account.Release(t.reserved)
	t.block = nil
	t.entries = nil
	t.reserved = 0
	t.step = 0
}
