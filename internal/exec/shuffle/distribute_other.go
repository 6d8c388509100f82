//go:build !amd64

package shuffle

func distribute(staged []byte, size int, partitions []uint32, cursors []cursor) int {
	return distributeGeneric(staged, size, partitions, cursors)
}
