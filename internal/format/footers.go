package format

import (
	"sync"

	"github.com/dovetail/dovetail/internal/base/memory"
	"github.com/dovetail/dovetail/internal/storage"
)

// The footers that are kept, apart from the newest, take a sixteenth of a query's memory, within these bounds.
// A mebibyte holds about 3,000 of Parquet's column chunks.
const (
	minCachedBytes = 4 << 20
	maxCachedBytes = 64 << 20
)

// A Footer is what a format has parsed of a file. It is immutable, and keeps nothing open.
type Footer interface {
	// Footprint estimates the memory that it holds.
	Footprint() int64
}

// A FooterParser reads a file's footer from a store. It holds about heldBytes of the stored footer at most.
type FooterParser[F Footer] func(store storage.Store, path string, size, heldBytes int64) (F, error)

// LoadFooter returns a file's footer, which it parses unless the query still has it.
func LoadFooter[F Footer](a *Access, file *File, parse FooterParser[F]) (F, error) {
	cache := &a.footers
	key := footerKey{path: file.Path, version: file.Version, kind: (*F)(nil)}
	cache.mu.Lock()
	load, ok := cache.loaders[key].(func() (F, error))
	if !ok {
		load = sync.OnceValues(func() (F, error) {
			// Many footers are opened at once, and each takes a few times its size.
			footer, err := parse(a.Pinned(file), file.Path, file.Size, cache.limit/16)
			if err == nil {
				cache.admit(cachedFooter{key, footer.Footprint()})
			}
			return footer, err
		})
		cache.loaders[key] = load
	}
	cache.mu.Unlock()
	return load()
}

// ChargeFooters charges the account for the footers that are kept. If the budget has no room, it forgets them.
func (a *Access) ChargeFooters(account *memory.Account) error {
	cache := &a.footers
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.bytes == 0 {
		return nil
	}
	err := account.Reserve(cache.bytes)
	if !memory.IsExceeded(err) {
		return err
	}
	for len(cache.cached) > 0 {
		cache.forgetOldest()
	}
	return nil
}

type footerCache struct {
	limit int64

	mu      sync.Mutex
	loaders map[footerKey]any // functions that parse a footer once, however many wait for it
	cached  []cachedFooter    // oldest first
	bytes   int64
}

type footerKey struct {
	path, version string
	kind          any // a nil pointer to the footer's type, since one file can be read as two formats
}

type cachedFooter struct {
	key   footerKey
	bytes int64
}

// admit counts a new footer, and forgets the oldest ones to make room for it.
func (c *footerCache) admit(footer cachedFooter) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cached = append(c.cached, footer)
	c.bytes += footer.bytes
	for c.bytes > c.limit && len(c.cached) > 1 {
		c.forgetOldest()
	}
}

func (c *footerCache) forgetOldest() {
	delete(c.loaders, c.cached[0].key)
	c.bytes -= c.cached[0].bytes
	c.cached = c.cached[1:]
}
