//go:build race

package memory

// heapBlocks takes blocks from the Go heap, since the race detector does not see mapped memory.
const heapBlocks = true
