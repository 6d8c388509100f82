//go:build !amd64

package rows

// Prefetch is a hint that only amd64 takes.
func Prefetch([]Addr, int) {}

// prefetchRows is a hint that only amd64 takes.
func prefetchRows([]Addr, int) {}
