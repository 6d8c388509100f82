//go:build !amd64

package shuffle

func deal(staged []byte, size int, partitions []uint32, cursors []cursor) int {
	return dealEach(staged, size, partitions, cursors)
}
