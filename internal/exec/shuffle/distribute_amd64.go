package shuffle

// deal is dealEach, asking for each partition's next cache line meanwhile. Every partition has a cursor.
//
//go:noescape
func deal(staged []byte, size int, partitions []uint32, cursors []cursor) int
