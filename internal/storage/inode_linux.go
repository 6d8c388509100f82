package storage

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// keepsInodes reports whether a file keeps its inode's number for as long as it exists.
// Some file systems make the numbers up, and forget them when memory is short.
func keepsInodes(path string) bool {
	var system unix.Statfs_t
	if err := unix.Statfs(path, &system); err != nil {
		return true
	}
	switch system.Type {
	case unix.FUSE_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC,
		unix.MSDOS_SUPER_MAGIC, unix.EXFAT_SUPER_MAGIC:
		return false
	}
	return true
}

// ctime returns when a file or its inode last changed. Unlike the time of the last write, no program can set it.
func ctime(stat *syscall.Stat_t) int64 { return stat.Ctim.Nano() }
