package storage

import (
	"slices"

	"golang.org/x/sys/unix"
)

// keepsInodes reports whether a file keeps its inode's number for as long as it exists.
// Some file systems make the numbers up, and forget them when memory is short.
func keepsInodes(path string) bool {
	var system unix.Statfs_t
	if err := unix.Statfs(path, &system); err != nil {
		return true
	}
	return slices.Contains([]string{"apfs", "hfs", "nfs"}, unix.ByteSliceToString(system.Fstypename[:]))
}
