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

// A table is the rows that are in memory. It reserves the room to sort them as they come, so
// sorting, which is the way to free memory, never asks the budget for any.
type table struct {
	account  *memory.Account
	buffer   *rows.Buffer
	reserved int64 // for the entries and their scratch
	step     int64 // the most that one batch has grown the buffer

	index   index
	block   []byte   // holds the entries
	entries []uint64 // those not yet read
}

func newTable(account *memory.Account, o *order) *table {
	return &table{account: account, buffer: o.layout.NewBuffer(account), index: index{order: o}}
}

func sortingBytes(rows int) int64 { return 2 * int64(memory.BlockSize(rows*entryBytes)) }

// fits reports whether a batch of n more rows is likely to fit in the room.
func (t *table) fits(n int, room int64) bool {
	n += t.buffer.Len()
	return n <= maxTableRows && t.buffer.Bytes()+t.step+sortingBytes(n) <= room
}

// add copies the batch, or none of it.
func (t *table) add(b *vector.Batch) error {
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
func (t *table) sort(ctx context.Context) (err error) {
	if t.buffer.Len() == 0 {
		return nil
	}
	if t.block, t.entries, err = t.allocEntries(); err != nil {
		return err
	}
	block, scratch, err := t.allocEntries()
	if err != nil {
		return err
	}
	defer t.account.Free(block)
	return t.index.build(ctx, t.buffer, t.entries, scratch)
}

func (t *table) allocEntries() ([]byte, []uint64, error) {
	n := t.buffer.Len()
	t.reserved -= int64(memory.BlockSize(n * entryBytes))
	block, err := t.account.AllocReserved(n * entryBytes)
	return block, unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(block))), len(block)/entryBytes), err
}

// next fills addrs, or its start, with the next rows: at most a batch's bytes of them.
func (t *table) next(addrs []rows.Addr) []rows.Addr {
	addrs = addrs[:min(len(addrs), len(t.entries))]
	locate(addrs, t.entries, t.index.locator)
	if t.buffer.Bytes() > cachedBytes {
		rows.Prefetch(addrs, 0)
		rows.Prefetch(addrs, t.index.order.layout.Width()-1)
	}
	if layout := t.index.order.layout; layout.HasText() && t.buffer.Bytes() > vector.BatchBytes {
		bytes := 0
		for i, row := range addrs {
			if bytes += layout.Size(row) - layout.Width(); bytes > vector.BatchBytes {
				addrs = addrs[:max(i, 1)]
				break
			}
		}
	}
	t.entries = t.entries[len(addrs):]
	return addrs
}

//go:noinline
func locate(addrs []rows.Addr, entries []uint64, l locator) {
	for i, e := range entries[:len(addrs)] {
		addrs[i] = l.row(e)
	}
}

func (t *table) reset() {
	t.buffer.Reset()
	t.account.Free(t.block)
	t.account.Release(t.reserved)
	t.block, t.entries, t.reserved, t.step = nil, nil, 0, 0
}
