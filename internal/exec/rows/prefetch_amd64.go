package rows

// Prefetch starts loading the byte at an offset of each row into the cache,
// so that the misses of a whole batch overlap.
//
//go:noescape
func Prefetch(addrs []Addr, offset int)

// prefetchRows does so for each cache line of the first bytes of each row.
//
//go:noescape
func prefetchRows(addrs []Addr, bytes int)
