package shuffle

// distribute is distributeGeneric with moves of 16 or 32 bytes, and a prefetch of each partition's next cache line.
// It checks no bounds: every partition must have a cursor.
//
//go:noescape
func distribute(staged []byte, size int, partitions []uint32, cursors []cursor) int
