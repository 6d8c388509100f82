package rows

// Prefetch starts loading the rows into the cache, so that the misses of a whole batch overlap.
//
//go:noescape
func Prefetch(addrs []Addr)
