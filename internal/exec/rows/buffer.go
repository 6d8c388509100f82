package rows

import (
	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/value/vector"
)

// Pages of a buffer double from the first size to the last, so a small buffer stays small.
const (
	firstPageBytes = 4 << 10
	lastPageBytes  = 256 << 10
)

// A Buffer holds rows in memory, in the order that they came, for one goroutine. Rows never move.
type Buffer struct {
	layout   *Layout
	account  *memory.Account
	arena    *vector.Arena
	prepared Prepared

	pages    [][]byte
	rows     int
	bytes    int64
	hasNulls []bool
}

// NewBuffer returns an empty buffer that charges the account.
func (l *Layout) NewBuffer(account *memory.Account) *Buffer {
	return &Buffer{
		layout:   l,
		account:  account,
		arena:    vector.NewArena(account),
		hasNulls: make([]bool, len(l.fields)),
	}
}

// Append copies the batch, and returns its rows' addresses in a slice that the next call reuses.
// After an error the buffer holds the rows that it held before.
func (b *Buffer) Append(batch *vector.Batch) ([]Addr, error) {
	if err := b.arena.Reset(); err != nil {
		return nil, err
	}
	if err := b.layout.Prepare(b.arena, batch, &b.prepared); err != nil {
		return nil, err
	}
	addrs := vector.Alloc[Addr](b.arena, batch.Len)
	if err := b.allocate(addrs, b.prepared.Sizes); err != nil {
		return nil, err
	}
	b.prepared.Scatter(0, addrs)
	b.prepared.NoteNulls(b.hasNulls)
	b.rows += batch.Len
	return addrs, nil
}

// allocate sets addrs to room for rows of the sizes, where nil is the layout's width for all.
// After an error the pages are as they were.
func (b *Buffer) allocate(addrs []Addr, sizes []int) error {
	var page []byte // the last, whose length in b.pages lags until setLastPage
	oldPages := len(b.pages)
	if oldPages > 0 {
		page = b.pages[oldPages-1]
	}
	oldLastPage := page
	size := b.layout.width
	for i := 0; i < len(addrs); {
		if sizes != nil {
			size = sizes[i]
		}
		if cap(page)-len(page) < size {
			block, err := b.account.Alloc(max(size, b.nextPageBytes()))
			if err != nil {
				b.truncate(oldPages)
				b.setLastPage(oldLastPage)
				return err
			}
			b.setLastPage(page)
			page = block[:0]
			b.pages = append(b.pages, page)
			b.bytes += int64(cap(page))
		}
		count, bytes := b.layout.fit(addrs, sizes, i, page[len(page):cap(page)])
		i += count
		page = page[:len(page)+bytes]
	}
	b.setLastPage(page)
	return nil
}

func (b *Buffer) nextPageBytes() int { return min(max(int(b.bytes), firstPageBytes), lastPageBytes) }

// fit sets the addresses of as many rows from first on as fit in the room, and returns their number and bytes.
func (l *Layout) fit(addrs []Addr, sizes []int, first int, room []byte) (count, bytes int) {
	if sizes == nil {
		fitted, rest := l.Walk(addrs[first:first:len(addrs)], room)
		return len(fitted), len(room) - len(rest)
	}
	for i, size := range sizes[first:] {
		if bytes+size > len(room) {
			return i, bytes
		}
		addrs[first+i] = AddrOf(room) + Addr(bytes)
		bytes += size
	}
	return len(addrs) - first, bytes
}

func (b *Buffer) setLastPage(page []byte) {
	if len(b.pages) > 0 {
		b.pages[len(b.pages)-1] = page
	}
}

func (b *Buffer) truncate(pages int) {
	for _, page := range b.pages[pages:] {
		b.bytes -= int64(cap(page))
		b.account.Free(page)
	}
	b.pages = b.pages[:pages]
}

// Len returns the number of rows.
func (b *Buffer) Len() int { return b.rows }

// Bytes returns the memory that the pages take.
func (b *Buffer) Bytes() int64 { return b.bytes }

// Pages returns the pages, each a run of whole rows.
func (b *Buffer) Pages() [][]byte { return b.pages }

// HasNulls says, for each column, whether it may hold a NULL.
func (b *Buffer) HasNulls() []bool { return b.hasNulls }

// Reset frees the rows.
func (b *Buffer) Reset() {
	b.truncate(0)
	b.rows = 0
	clear(b.hasNulls)
}
