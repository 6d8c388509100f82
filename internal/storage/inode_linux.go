package storage

import "golang.org/x/sys/unix"

// keepsInodes reports whether a file keeps its inode's number for as long as it exists.
// Some file systems make the numbers up, and forget them when memory is short.
func keepsInodes(path string) bool {
	var system unix.Statfs_t
	if err := unix.Statfs(path, &system); err != nil {
		return true
	}
	switch system.Type {
	case unix.FUSE_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.MSDOS_SUPER_MAGIC, unix.EXFAT_SUPER_MAGIC:
		return false
	}
	return true
}
