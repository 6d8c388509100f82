//go:build !race

package memory

const heapBlocks = false
